"""The registry through git: what a change does, and how the debt moves."""
