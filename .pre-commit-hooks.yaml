- id: skipper-lint
  name: skipper lint
  description: Check the registry of known test failures.
  entry: skipper lint
  language: python
  pass_filenames: false
  # Deleting or renaming a test can break the registry too.
  always_run: true
