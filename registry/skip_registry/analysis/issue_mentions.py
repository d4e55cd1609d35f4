"""Finds the issue that a comment mentions, among links to source files, manuals and CI logs."""

import re

_LINK = re.compile(r"https?://[^\s<>\"']*[^\s<>\"'.,;:)\]]")
_NOT_A_TRACKER = re.compile(
    r"/(?:blob|blame|tree|raw|commits?|actions|runs|jobs?|pipelines)/|//(?:docs|raw|[\w-]*discuss|forums?)\."
)
_TRACKER = re.compile(r"/(?:issues?|pulls?|merge_requests|bugs?|browse|tickets?)/\w|show_bug")
_ENDS_IN_A_NUMBER = re.compile(r"//[^/]+/(?:[^#?]*/)?(?:[A-Z]+-?)?\d+/?(?:[#?]|$)")

_NUMBER = re.compile(r"(?<![\w&/#.-])(?:[\w.-]+/[\w.-]+)?#[1-9]\d{0,8}(?!\w)")
#: After one of these words a number counts things, as in "frame #2".
_COUNTED = re.compile(r"(?i)\b(?:arg|argument|case|frame|input|item|line|operand|output|rank|sample|step|test) $")


def find_issue(text: str) -> re.Match[str] | None:
    """Where the text first links to an issue or, failing that, cites one as `#2309` or `owner/name#2309`."""
    for link in _LINK.finditer(text):
        if _leads_to_an_issue(link[0]):
            return link
    for number in _NUMBER.finditer(text):
        if not _COUNTED.search(text, max(0, number.start() - 20), number.start()):
            return number
    return None


def _leads_to_an_issue(link: str) -> bool:
    if _NOT_A_TRACKER.search(link):
        return False
    return bool(_TRACKER.search(link) or _ENDS_IN_A_NUMBER.search(link))


def comment_text(comment: str) -> str:
    """A comment without its marker. In `#2309 no kernel`, the marker is part of the text."""
    return re.sub(r"^#+(?![#\d])", "", comment.strip()).strip()
