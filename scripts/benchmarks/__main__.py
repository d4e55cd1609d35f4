import argparse
import os
import platform
import tempfile
from importlib import metadata
from pathlib import Path

from benchmarks import goals, inputs, peers, scaling

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("kind", nargs="?", default="all", choices=["all", "goals", "peers", "scaling", "scipy"])
parser.add_argument("--ascend", type=Path, help="Ascend's own list. Default: a generated one of its size and shape.")
parser.add_argument("--earlier", type=Path, help="The Python of an environment with an earlier Skipper to compare.")
parser.add_argument("--only", nargs="+", help="The rows or shapes to measure, of one kind.")
options = parser.parse_args()
if options.only and options.kind == "all":
    parser.error("--only needs a kind.")

print(f"Python {platform.python_version()}, pytest {metadata.version('pytest')}, {os.cpu_count()} cores\n")
with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    ascend = options.ascend or inputs.ascend_json(scratch / "ascend.json", inputs.names(inputs.ASCEND_SIZE))
    if options.kind in ("all", "goals"):
        (scratch / "goals").mkdir()
        earlier = options.earlier and options.earlier.absolute()
        goals.table(scratch / "goals", ascend.resolve(), earlier, options.only or list(goals.GOALS))
        print()
    if options.kind in ("all", "peers"):
        peers.table(scratch, ascend.resolve(), options.only or list(peers.ROWS))
    if options.kind == "scaling":
        scaling.table(scratch, options.only or list(scaling.SHAPES))
    if options.kind == "scipy":
        scaling.scipy(scratch)
