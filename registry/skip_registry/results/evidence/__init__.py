"""Says whether a result counts, and for what. Everything that draws a conclusion from results asks here.

`weigh` works in two stages. It sets aside the results that don't count (`admission`, `health`) and puts the rest in
order (`lineage`). Then it folds them into one `History` for each test and target (`folding`, `builds`).
"""

from skip_registry.results.evidence.git import Git, NoGit, RegistryChange
from skip_registry.results.evidence.history import Attempt, History, Standing
from skip_registry.results.evidence.local_git import LocalGit
from skip_registry.results.evidence.repeating import could_change_an_edit
from skip_registry.results.evidence.set_aside import SetAside
from skip_registry.results.evidence.weighing import Evidence, as_seen, weigh

__all__ = [
    "Attempt",
    "Evidence",
    "Git",
    "History",
    "LocalGit",
    "NoGit",
    "RegistryChange",
    "SetAside",
    "Standing",
    "as_seen",
    "could_change_an_edit",
    "weigh",
]
