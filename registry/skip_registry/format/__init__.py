"""From YAML files to validated entries."""
