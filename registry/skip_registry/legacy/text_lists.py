"""Lists with a test on each line or in each file's name: plain node ids, TensorRT-LLM's waives, Dynamo's folders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skip_registry.analysis.claim import MARK_PHASES, Claim, with_comment
from skip_registry.errors import SkipperError
from skip_registry.legacy.items import Found, Item, Note, Rejected, files_in, item, read_text
from skip_registry.model.condition import Condition
from skip_registry.model.pattern import check_regex, literal
from skip_registry.wording import shown

_SUFFIXES = (".txt", ".list")
_BY_TARGET = "a platform became a target, so name it with --skipper-target"


def _lines(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that isn't blank or a comment, with the comment above its block."""
    comment: list[str] = []
    in_comment = False
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if not line:
            comment, in_comment = [], False
        elif not line.startswith("#"):
            in_comment = False
            yield number, line, comment
        elif not re.match(r"#+\s*\S+\.py::", line):  # A test that was commented out explains nothing.
            comment, in_comment = [*(comment if in_comment else ()), line.lstrip("#")], True


def text(paths: list[Path], action: str | None = None) -> Iterator[Found]:
    for path in paths:
        if (path / "default").is_dir():
            yield from _platform_folders(path, action)
        else:
            for file in files_in([path], *_SUFFIXES):
                yield from _text_file(file, action)


def _text_file(path: Path, action: str | None) -> Iterator[Found]:
    file, content = read_text(path)
    name = path.name.lower()
    claim = Claim()
    if (action or ("xfail" if "xfail" in name or "quarantine" in name else "skip")) == "xfail":
        # Of the tools that read such lists, only pytest-xfaillist is strict, and this is its file.
        claim = Claim("xfail", strict=name == "xfails.list", during=MARK_PHASES)
    for number, line, comment in _lines(content):
        regex = None
        if marked := re.fullmatch(r'(.+)\[r"(.*?)"\]@regexp', line):
            try:
                line, regex = marked[1], _anchored(check_regex(marked[2]))
            except ValueError as error:
                yield Rejected(file, number, str(error).partition("\n")[0])
                continue
        line = line.removesuffix("@regexp")
        if re.search(r"\s\S+\.py::", line):
            yield Rejected(file, number, "two ids are joined on one line, so it disabled nothing")
        elif re.search(r"\s", line.rpartition("]")[2].rpartition(".py")[2]):
            yield Rejected(file, number, "text follows the id, so it disabled nothing")
        else:
            yield item(file, number, literal(line), with_comment(claim, comment), path.stem, regex)


def _anchored(expression: str) -> str | None:
    """pytest-skip matches from the start of the parameters, and params_regex searches. None stands for any."""
    if expression in ("", ".*", "^.*", ".*$", "^.*$"):
        return None
    flags, rest = re.fullmatch(r"(?s)((?:\(\?[aiLmsux]+\))?)(.*)", expression).groups()  # type: ignore[union-attr]
    return f"{flags}^(?:{rest})" if "|" in rest else f"{flags}^{rest.removeprefix('^')}"


def _platform_folders(top: Path, action: str | None) -> Iterator[Found]:
    """A platform's folder replaces `default/`. A test that several share is listed once."""
    platforms = sorted(path.name for path in top.iterdir() if path.is_dir() and not path.name.startswith("."))
    others = [name for name in platforms if name != "default"]
    listed: defaultdict[object, list[tuple[str, Item]]] = defaultdict(list)
    for platform in platforms:
        for file in files_in([top / platform], *_SUFFIXES):
            for found in _text_file(file, action):
                if isinstance(found, Item):
                    listed[found.selector.key, found.claim.action].append((platform, found))
                else:
                    yield found
    for file in sorted(top.iterdir()):
        if file.suffix in _SUFFIXES:
            yield Rejected(shown(file), 1, "the file is in no platform's folder")
    yield Note(shown(top), 1, _BY_TARGET, f"{', '.join(others)}; any other target gets what default/ listed")
    for members in listed.values():
        where = {platform for platform, _ in members}
        claim = max((found.claim for _, found in members), key=lambda claim: (bool(claim.reason), bool(claim.issue)))
        if "default" not in where:
            claim = claim._replace(when=[{"target": sorted(where)}])
        elif without := [name for name in others if name not in where]:
            claim = claim._replace(unless=[{"target": without}])
        yield from (found._replace(claim=claim) for _, found in members)


def waives(paths: list[Path]) -> Iterator[Found]:
    for path in files_in(paths, *_SUFFIXES):
        file, content = read_text(path)
        found: list[Found] = []
        positions: dict[object, int] = {}
        for number, line, comment in _lines(content):
            parts = re.fullmatch(r"(?:full:([^/\s][^/]*)/)?(.+?)\s(?i:(SKIP|XFAIL))\s*(?:\((.*)\))?\s*(?:#(.*))?", line)
            if parts is None:
                found.append(Rejected(file, number, "the line isn't `id SKIP (reason)` or `id XFAIL (reason)`"))
                continue
            platform, test, marker, reason, remark = parts.groups()
            claim = Claim() if marker.upper() == "SKIP" else Claim("xfail", strict=False, during=MARK_PHASES)
            when: Condition = [{"target": [platform]}] if platform else []
            claim = with_comment(
                claim._replace(when=when), [reason or "", remark or ""] if reason or remark else comment
            )
            if (earlier := positions.get((platform, test))) is not None and isinstance(old := found[earlier], Item):
                found[earlier] = old._replace(superseded=True)
            positions[platform, test] = len(found)
            found.append(item(file, number, literal(test.strip()), claim, path.stem))
            if platform:
                found.append(Note(file, number, _BY_TARGET, platform))
        yield from found


def dynamo_dir(paths: list[Path]) -> Iterator[Found]:
    for path in paths:
        known = [path] if _FOLDER.fullmatch(path.resolve().name) else sorted(filter(_is_dynamo_folder, path.iterdir()))
        if not known:
            raise SkipperError(f"{shown(path)} is not, and doesn't hold, dynamo_expected_failures/ or dynamo_skips/.")
        for folder in known:
            mode, kind = folder.resolve().name.split("_", 1)
            backends = ["inductor"] if mode == "inductor" else ["aot_eager", "dynamo"]
            # torch runs a test in dynamo_skips too, and ignores its result.
            claim = Claim("xfail", strict=kind != "skips", when=[{"backend": backends}])
            for file in sorted(folder.iterdir()):
                cls, dot, rest = file.name.partition(".test")
                if cls and dot and file.name.isprintable():
                    yield item(shown(file), 1, literal(f"{cls}::test{rest}"), claim, f"{mode}_{kind}")
                else:
                    yield Rejected(shown(file), 1, "the name isn't Class.test_method")


_FOLDER = re.compile(r"(dynamo|inductor)_(expected_failures|skips)")


def _is_dynamo_folder(path: Path) -> bool:
    return path.is_dir() and _FOLDER.fullmatch(path.name) is not None
