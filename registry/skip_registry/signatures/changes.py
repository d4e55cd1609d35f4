"""Says in words how a message differs from what an expression expected of it."""

import re

from skip_registry.model.failure import Failure
from skip_registry.signatures.closeness import read_closeness
from skip_registry.signatures.gist import gist
from skip_registry.signatures.masking import mask

_MOST_SHOWN = 300


def changed_message(expression: str, failure: Failure) -> str:
    """Names the code, op or dtype that has changed, if one has."""
    now = " ".join(gist(failure))
    if "difference" in expression and (error := read_closeness(failure.text)):
        return f"the message matched `{expression}`, and the error is now {error.abs:g}"
    expected = mask(re.sub(r"\\(\W)|\\\w\+?|\.\*|^\(\?\w+\)", lambda found: found[1] or " ", expression))
    seen = mask(now)
    for kind in ("code", "op", "dtype"):
        before = [piece.text for piece in expected if piece.kind == kind]
        after = [piece.text for piece in seen if piece.kind == kind]
        gone = [text for text in before if text not in after]
        new = [text for text in after if text not in before]
        if gone and new:
            return f"the {kind} was {' or '.join(dict.fromkeys(gone))}, and is now {new[0]}"
    return f"the message matched `{expression}`, and is now {f'`{now[:_MOST_SHOWN]}`' if now else 'empty'}"
