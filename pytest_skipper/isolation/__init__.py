"""`skipper run`: a crash or a hang costs one test's result, and not the run."""
