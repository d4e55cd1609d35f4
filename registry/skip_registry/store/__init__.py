"""From a folder of YAML files, or a commit, to a validated registry and its index."""
