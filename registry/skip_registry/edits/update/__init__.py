"""`skipper update`: the smallest edit that the evidence supports.

`results.evidence` says which results count, and folds them into histories. From there:

1. `fates` says what should become of each history's entries, and what the test should newly be listed for.
2. `places` says where each history was made, and where the test may run without having given a result.
3. `conditions` finds the fewest conditions that tell some places from the others.
4. `revisions` and `additions` turn all that into changes to a draft.
"""

from skip_registry.edits.update.options import Options
from skip_registry.edits.update.updating import Update, plan_update

__all__ = ["Options", "Update", "plan_update"]
