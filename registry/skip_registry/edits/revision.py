"""Sets and clears the keys of an entry."""

from skip_registry.edits.draft import Draft
from skip_registry.edits.render import Data
from skip_registry.model.entry import Entry

_SIGNATURE_KEYS = ("raises", "match", "at", "within")
#: The keys that the format refuses beside each action.
_MEANINGLESS = {
    "skip": (*_SIGNATURE_KEYS, "strict"),
    "pass": (*_SIGNATURE_KEYS, "strict", "during"),
    "allow": ("strict",),
}


def revise(draft: Draft, entry: Entry, keys: Data) -> list[str]:
    """Give the keys their values as typed, or remove those that are None. Returns the keys that change.

    With a new action, the keys that mean nothing beside it go too.
    """
    typed = draft.registry.typed[entry.number]
    if "action" in keys:
        action = keys["action"] or "xfail"
        keys = dict.fromkeys(_MEANINGLESS.get(action, ())) | keys
        if action != "skip" and not entry.is_untriaged:
            keys.setdefault("cause", None)
    changed = [key for key, value in keys.items() if value != typed.get(key)]
    for key in changed:
        draft.set(entry, key, keys[key])
    return changed
