"""Ascend's tests import this module for its skip lists. Without them, every test runs."""
