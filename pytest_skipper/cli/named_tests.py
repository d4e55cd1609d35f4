"""Works out which test a person means by what they typed."""

import os
from pathlib import Path
from typing import NamedTuple

from pytest_skipper.cli.result_files import last_run, read_results
from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import as_test
from skip_registry.errors import SkipperError
from skip_registry.model.fact import FactValues
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.model.unittest_names import as_node_id
from skip_registry.store.registry import Registry
from skip_registry.wording import hanging


class NamedTest(NamedTuple):
    test: TestId
    #: The facts that it brings to any target.
    own_facts: FactValues


def parse_selector(text: str, root: Path) -> Selector:
    """A selector, or a name as unittest prints it. A path may also be relative to the working directory."""
    head, separator, rest = as_node_id(text.strip()).partition("::")
    if "/" in head or head.endswith(".py"):
        head = _path_from_root(head, root)
    try:
        return Selector.parse(head + separator + rest)
    except ValueError as error:
        raise SkipperError(hanging(str(error))) from None


def _path_from_root(path: str, root: Path) -> str:
    is_from_root = not os.path.isabs(path) and os.path.exists(root / path)
    if is_from_root or not os.path.exists(path):
        return path
    relative = Path(os.path.relpath(Path(path).resolve(), root)).as_posix()
    return f"{relative}/" if os.path.isdir(path) else relative


def identify(registry: Registry, selector: Selector) -> NamedTest:
    """The test that a selector names: from the last run if it was there, else from what its name gives away."""
    return _from_last_run(registry, selector) or NamedTest(*guess(as_test(selector)))


def _from_last_run(registry: Registry, selector: Selector) -> NamedTest | None:
    from skip_registry.results.replay import own_facts

    if not selector.names:
        return None
    # Looking for the name is much quicker than reading results.
    name = as_test(selector).names[-1].encode(errors="replace")
    files = [file for file in last_run(registry.folder) if name in file.read_bytes()]
    if not files:
        return None
    wanted = selector.text.replace("\\*", "*")
    for run in read_results(files, registry.folder, required=False):
        for result in run.results:
            if result.test == wanted or result.test.endswith(f"::{wanted}"):
                return NamedTest(run.identify(result), own_facts([run], registry.manifest)[result.test])
    return None
