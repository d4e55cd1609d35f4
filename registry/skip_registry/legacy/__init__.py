"""Moving in and out: legacy lists, and decorators in the tests' source."""
