"""`skipper history`: the registry over its commits."""
