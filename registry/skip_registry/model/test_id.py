"""What a test is called, whatever the working directory, the rootdir or the way pytest was started."""

from collections.abc import Sequence
from typing import NamedTuple


class TestId(NamedTuple):
    """A test, or with no names a module whose import is the thing tested."""

    path: str
    names: tuple[str, ...] = ()
    params: str | None = None
    #: For a test that PyTorch generated: the function it came from, then the other names of its class.
    origin: Sequence[str] = ()

    def __str__(self) -> str:
        text = "::".join((self.path, *self.names) if self.path else self.names)
        return text if self.params is None else f"{text}[{self.params}]"

    @classmethod
    def parse(cls, text: str, origin: Sequence[str] = ()) -> "TestId":
        """The inverse of `str`, for an id that starts with a path."""
        path, _, rest = text.partition("::")
        rest, params = split_params(rest)
        names = rest.split("::") if rest else []
        if origin and len(names) > 2:
            names = _with_generated_name_whole(names, function=origin[0])
        return cls(path, tuple(names), params, origin)

    @property
    def case_name(self) -> str:
        """The function's name with any parameters, as in `test_add[int8]`."""
        function = self.names[-1] if self.names else ""
        return function if self.params is None else f"{function}[{self.params}]"

    def spellings(self) -> Sequence[tuple[str, ...]]:
        """Each chain of names that this test answers to."""
        if not self.origin:
            return (self.names,)
        functions = dict.fromkeys((self.names[-1], self.origin[0]))
        if len(self.names) == 1:
            return [(function,) for function in functions]
        classes = dict.fromkeys((self.names[-2], *self.origin[1:]))
        return [(*self.names[:-2], cls, function) for cls in classes for function in functions]


def _with_generated_name_whole(names: list[str], function: str) -> list[str]:
    """A name that PyTorch generated may hold "::" itself. It begins with the name of the function that it came from."""
    for position in range(1, len(names)):
        if names[position].startswith(function):
            return [*names[:position], "::".join(names[position:])]
    return names


def split_params(text: str) -> tuple[str, str | None]:
    """Split `names[params]`. A non-ASCII parameter id is escaped as pytest escapes it."""
    if not text.endswith("]") or "[" not in text:
        return text, None
    names, _, params = text[:-1].partition("[")
    return names, params if params.isascii() else params.encode("ascii", "backslashreplace").decode()
