"""Pairs of failures, each labelled "same bug" or "another bug", and how well signatures tell which is which."""
