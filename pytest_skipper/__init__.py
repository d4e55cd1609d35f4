"""The pytest plugin of Skipper, and the `skipper` command."""
