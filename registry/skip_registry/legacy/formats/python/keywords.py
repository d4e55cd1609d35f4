"""Names that a runner hands to `pytest -k "not a and not b"`."""

import re

from skip_registry.analysis.claim import Claim
from skip_registry.legacy.formats.python.module import Name
from skip_registry.legacy.formats.substrings import closed
from skip_registry.legacy.lines import Listed, Rejected, listed

KEYWORD_SKIP = Claim(naming="keyword", is_about_machine=True)


def keyword_line(name: Name, path: str | None, claim: Claim, group: str) -> Listed | Rejected:
    """The line for one keyword, in the files that `path` matches or else in any."""
    if re.search(r"\s|::", name.text):
        return Rejected(name.place, f"{name.text!r} isn't a single name")
    text = f"{path}::{closed(name.text)}" if path else closed(name.text)
    return listed(name.place, text, claim.explained_by(name.comment), group)
