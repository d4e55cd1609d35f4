"""Changes to a registry: planned, read back, then written atomically."""
