"""What to fix next: the causes that block the most tests, and a table of what works."""

from skip_registry.findings.triage.matrix import Cell, Matrix, Support, build_matrix
from skip_registry.findings.triage.ranking import RankedCause, Ranking, rank_causes

__all__ = ["Cell", "Matrix", "RankedCause", "Ranking", "Support", "build_matrix", "rank_causes"]
