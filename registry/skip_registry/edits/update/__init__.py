"""`skipper update`: the smallest edit that the evidence supports."""
