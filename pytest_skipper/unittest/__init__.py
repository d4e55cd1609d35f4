"""`skipper exec`: the registry's decisions and results for plain `unittest` runs, in any child process."""
