"""`skipper lint`. A rule is one function: its check, its messages and, as its docstring, its documentation."""
