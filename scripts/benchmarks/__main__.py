import argparse
import os
import platform
import tempfile
from importlib import metadata
from pathlib import Path

from benchmarks import inputs, peers, scaling

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("kind", nargs="?", default="peers", choices=["peers", "scaling", "scipy"])
parser.add_argument("--ascend", type=Path, help="Ascend's own list. Default: a generated one of its size and shape.")
parser.add_argument("--only", nargs="+", help="The rows or shapes to measure.")
options = parser.parse_args()

print(f"Python {platform.python_version()}, pytest {metadata.version('pytest')}, {os.cpu_count()} cores\n")
with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    if options.kind == "peers":
        ascend = options.ascend or inputs.ascend_json(scratch / "ascend.json", inputs.names(inputs.ASCEND_SIZE))
        peers.table(scratch, ascend.resolve(), options.only or list(peers.ROWS))
    elif options.kind == "scaling":
        scaling.table(scratch, options.only or list(scaling.SHAPES))
    else:
        scaling.scipy(scratch)
