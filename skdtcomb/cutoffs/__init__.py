"""Cut-offs on a score."""

from ._optimal import CutoffResult, optimal_cutoff
from ._search import InfeasibleCutoffError

__all__ = ["CutoffResult", "InfeasibleCutoffError", "optimal_cutoff"]
