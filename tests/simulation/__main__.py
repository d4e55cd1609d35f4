"""Runs many seeds. `scripts/simulate` starts it."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from simulation.in_memory import InMemory
from simulation.on_disk import OnDisk
from simulation.year import Year


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/simulate")
    parser.add_argument("--seeds", type=seed_range, default="0-273", help="One seed, or FIRST-LAST. Each is a team.")
    parser.add_argument("--nights", type=int, default=365, help="For each seed.")
    parser.add_argument("--log", type=Path, help="Note each finished seed here, and pass over those that it has.")
    parser.add_argument("--command", metavar="SKIPPER", help="Drive this `skipper` command, with real git.")
    parser.add_argument("--first-format", action="store_true", help="Give it only the keys that 0.1.0 reads.")
    parser.add_argument("--keep-going", action="store_true", help="Don't end a year at its first violation.")
    parser.add_argument("--story", action="store_true", help="Print each commit, and its edit to the registry.")
    return parser.parse_args()


def simulate(seed, options):
    checkout = InMemory
    if options.command:
        checkout = partial(OnDisk, command=[options.command], first_format=options.first_format)
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        year = Year(seed, Path(folder, "project"), checkout)
        violations = year.live(options.nights, stop_early=not options.keep_going)
    if options.story:
        print("\n".join(year.story()))
    first_of_each = {violation.rule: violation for violation in reversed(violations)}
    for violation in first_of_each.values() if options.keep_going else violations[:1]:
        print(f"\nSeed {seed}, {violation}\n  {year.team.habits}", flush=True)
    return {
        "seed": seed,
        "nights": year.team.night,
        "seconds": round(time.process_time() - start, 2),
        "seen": year.judge.seen,
        "broken": {f"{it.property}: {it.rule}": it.night for it in first_of_each.values()},
    }


def summarise(years):
    seen = Counter()
    broken = defaultdict(list)
    for year in years:
        seen.update(year["seen"])
        for rule, night in year["broken"].items():
            broken[rule].append((night, year["seed"]))
    nights = sum(year["nights"] for year in years)
    seconds = sum(year["seconds"] for year in years)
    print(f"\n{nights:,} nights of {len(years):,} teams, in {seconds:,.0f} s of this process's CPU.")
    for kind, number in sorted(seen.items()):
        print(f"{number:9,}  {kind}")
    for rule, found in sorted(broken.items()):
        earliest = ", ".join(f"seed {seed} on night {night}" for night, seed in sorted(found)[:3])
        print(f"Property {rule}: {len(found):,} teams, first {earliest}")
    if not broken:
        print("No property was broken.")
    return not broken


def main():
    options = parse_options()
    years = {}
    if options.log and options.log.exists():
        years = {year["seed"]: year for year in map(json.loads, options.log.read_text().splitlines())}
    for seed in options.seeds:
        if seed not in years:
            years[seed] = simulate(seed, options)
            if options.log:
                with options.log.open("a") as log:
                    print(json.dumps(years[seed]), file=log)
    sys.exit(not summarise([years[seed] for seed in options.seeds]))


main()
