"""A seeded model of a team's year, whose truth is known, that drives the real `update` each night.

`world` is the truth, `team` changes it by day, and `machines` test it by night. `ledger` notes what the honest results
have shown, and `properties` holds each update to that. `year` puts them together. The update runs `in_memory`, which is
fast, or `on_disk` through the command line, real git and real pytest, which keeps the model true to them.
"""
