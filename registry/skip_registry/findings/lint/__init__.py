"""`skipper lint`. Each rule is a function beside its name and severity; docs/lint.md has a section for each."""
