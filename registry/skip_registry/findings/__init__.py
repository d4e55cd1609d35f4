"""What the registry and the results have to tell a person."""
