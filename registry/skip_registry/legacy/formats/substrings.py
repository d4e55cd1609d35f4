"""Selectors for the text of tools that match only a part of an id."""

from skip_registry.model.pattern import literal


def closed(text: str) -> str:
    """The text as a pattern. If it stops inside a parameter id, the rest of that id may be anything."""
    return literal(text) + "*]" if _stops_in_parameters(text) else literal(text)


def ending_anywhere(text: str) -> str:
    """The pattern for ids that go on after the text."""
    return closed(text) if "[" in text else literal(text) + "*"


def _stops_in_parameters(text: str) -> bool:
    return text.rfind("[") > text.rfind("]")
