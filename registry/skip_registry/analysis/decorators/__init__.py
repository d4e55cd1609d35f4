"""What the skip and xfail decorators in the tests' source mean, read without running it."""
