"""What any test runner needs in order to apply a registry. Nothing here imports pytest."""
