"""`skipper run`: a crash or a hang costs one test's result, and not the run.

Three kinds of process take part. The `launcher` starts pytest, and bounds it. In that pytest, which is pytest-xdist's
controller, the `supervisor` starts workers and decides who is to blame when one dies. In each worker, `selection`
picks the tests and `guard` says what the worker is doing.
"""
