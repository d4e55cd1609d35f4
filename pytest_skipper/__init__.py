"""The pytest plugin of Skipper, and the `skipper` command."""

import sys

# pytest rewrites the asserts in every package of a plugin. Ours have none, and where the result can't be cached, as
# in a read-only image, rewriting them would add 70 ms to each run. There is no public way to decline.
for _finder in sys.meta_path:
    getattr(_finder, "_must_rewrite", set()).difference_update((__name__, "skip_registry"))
