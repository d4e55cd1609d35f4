"""Puts the page together."""

import base64
import datetime
import hashlib
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from string import Template

from skip_registry.analysis.generated_names import OUT_OF_TREE
from skip_registry.model.names import CLASSIC_DTYPES, DEVICES, DTYPES
from skip_registry.model.selector import pytorch_methods
from skip_registry.results.evidence import Evidence
from skip_registry.results.run import Run
from skip_registry.review.dashboard import triaged
from skip_registry.review.dashboard.dtypes import dtype_grid
from skip_registry.review.dashboard.grid import Grid
from skip_registry.review.dashboard.listed import Breakdown, Listed, ListedTable
from skip_registry.review.dashboard.machines import machine_grid
from skip_registry.review.dashboard.selections import Figure, Selection, Selections
from skip_registry.review.dashboard.tested import Results, Tested, TestedTable
from skip_registry.review.history.timeline import Timeline
from skip_registry.store.registry import Registry

#: They become one script, so each can use what those before it define.
_SCRIPTS = ("base.js", "selectors.js", "search.js", "table.js", "cards.js", "chart.js", "main.js")


@dataclass
class Inputs:
    registry: Registry
    today: datetime.date
    history: Timeline | None = None
    #: What to say in place of the chart, if there is no history.
    why_no_history: str = "The registry hasn't been committed yet."
    #: Every run that was read, whether it counts or not.
    runs: Sequence[Run] = ()
    evidence: Evidence | None = None


@dataclass
class _Data:
    """All that the script draws."""

    today: str
    totals: list[Figure]
    rankings: list[triaged.Causes]
    grids: list[Grid]
    breakdowns: list[Breakdown]
    #: For each commit: its day, then its xfails, skips and untriaged selectors.
    history: list[tuple[str, int, int, int]]
    why_no_history: str
    results: Results | None
    listed: ListedTable
    tested: TestedTable | None
    selections: dict[str, Selection]
    names: dict[str, list[str]]


def dashboard(inputs: Inputs) -> str:
    script = "\n".join(map(_asset, _SCRIPTS))
    style = _asset("style.css")
    data = json.dumps(_gather(inputs), default=vars, separators=(",", ":"), ensure_ascii=False)
    return Template(_asset("page.html")).substitute(
        project=html.escape(inputs.registry.root.name),
        today=inputs.today,
        # With no "<" in it, nothing in the data can end its element.
        data=data.replace("<", "\\u003c"),
        script=script,
        script_digest=_digest(script),
        style=style,
        style_digest=_digest(style),
    )


def _gather(inputs: Inputs) -> _Data:
    registry, evidence = inputs.registry, inputs.evidence
    selections = Selections()
    listed = Listed(registry, inputs.history, inputs.today, selections)
    rankings = [triaged.causes_in_registry(registry, listed)]
    results = support = tested_table = None
    if evidence:
        tested = Tested(inputs.runs, evidence, selections)
        results = tested.results()
        rankings.insert(0, triaged.causes_in_results(evidence, tested))
        support = triaged.support_grid(evidence, tested)
        tested_table = tested.table()
    # The results of one small run mustn't push the whole registry's causes out of sight.
    rankings.sort(key=lambda causes: -causes.blocked)

    grids = [support or dtype_grid(listed), machine_grid(registry, listed) if registry.entries else None]
    points = inputs.history.points if inputs.history else []
    return _Data(
        today=inputs.today.isoformat(),
        totals=listed.totals(),
        rankings=rankings,
        grids=[grid for grid in grids if grid],
        breakdowns=listed.breakdowns(),
        history=[(point.revision.date.date().isoformat(), *point.size) for point in points],
        why_no_history=inputs.why_no_history,
        results=results,
        listed=listed.table(),
        tested=tested_table,
        selections=selections.by_key,
        names=_known_names(),
    )


def _known_names() -> dict[str, list[str]]:
    """What the script needs to read a generated test's name as the library does."""
    dropped = [device for device in DEVICES if "test" in pytorch_methods(f"test_{device}_bool")]
    return {
        "devices": sorted(DEVICES),
        "out_of_tree": sorted(OUT_OF_TREE),
        "dropped_devices": sorted(dropped),
        "dtypes": sorted(DTYPES),
        "classic_dtypes": sorted(CLASSIC_DTYPES),
    }


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    """The page's security policy lets nothing run or apply but the script and the style with these digests."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
