"""Rules about what a signature lets through, and about what a failure's message may have left in the registry."""

import re
from collections import defaultdict
from collections.abc import Iterator

from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Line, Violation, rule
from skip_registry.model.entry import Listing
from skip_registry.redaction import REDACTED, find_secret
from skip_registry.signatures.weakness import weakness

#: A wildcard where a secret would be, or a URL's user with no password, as in `ssh://git@`.
_NO_SECRET = r"\.[*+]|\\[Swd][*+]|(?<=://)[a-z]+(?=@)"


@rule("secret", "error")
def secret(context: Context) -> Iterator[Violation]:
    """A registry file holds what looks like a password or a token, or the value of a secret environment variable.

    Revoke it, as git keeps it, and then take it out. In a `match`, write `.*` in its place.
    """
    registry = context.registry
    listings: defaultdict[str, list[Listing]] = defaultdict(list)
    for listing in registry.listings:
        listings[listing.entry.file].append(listing)
    for file, content in registry.snapshot.items():
        lines = _without_selectors(content, listings[file])
        if find_secret("\n".join(lines)) is None:
            continue
        for number, line in enumerate(lines, 1):
            if kind := find_secret(line):
                message = f"this line holds {kind}. Revoke it and take it out. In a `match`, write .* in its place."
                yield Violation(Line(registry.folder / file, number), message)


def _without_selectors(content: bytes, listings: list[Listing]) -> list[str]:
    """A file's lines, less the backslashes of its expressions. A token in a test's name is that test's own data."""
    lines = content.decode(errors="replace").split("\n")
    for listing in listings:
        if listing.line <= len(lines):
            lines[listing.line - 1] = lines[listing.line - 1].replace(listing.selector.text, "")
    return re.sub(_NO_SECRET, REDACTED, "\n".join(lines)).replace("\\", "").split("\n")


@rule("weak-signature", "advice")
def weak_signature(context: Context) -> Iterator[Violation]:
    """A signature names only a common exception or the stock words of a check, so a new bug would fit it too.

    Add `at` for a failed check, `within` for results that are not close, and otherwise a `match`.
    """
    for entry in context.triaged:
        if not entry.is_skip and (problem := weakness(entry.signature)):
            yield Violation(entry, f"this signature {problem}.", key="match" if entry.signature.match else "raises")
