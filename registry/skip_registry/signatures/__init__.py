"""Tells one failure from another: compares failures with signatures, and learns signatures from failures."""
