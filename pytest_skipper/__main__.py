"""`python -m pytest_skipper` is the `skipper` command."""

from pytest_skipper.cli import main

main()
