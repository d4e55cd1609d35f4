"""What can be told about selectors, conditions and the tests' source without a run."""
