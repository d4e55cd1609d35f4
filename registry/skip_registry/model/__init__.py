"""The plain values that the rest is built from. Nothing here reads a file."""
