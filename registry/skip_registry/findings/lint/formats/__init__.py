"""One renderer for each of lint's output formats."""
