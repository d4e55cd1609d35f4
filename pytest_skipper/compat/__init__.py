"""Every use of a private name of pytest, pytest-xdist, torch, Hypothesis or a backend."""
