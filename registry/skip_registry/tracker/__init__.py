"""Keeps the registry and its GitHub issues in step. Only commands come here: a test run never uses the network."""
