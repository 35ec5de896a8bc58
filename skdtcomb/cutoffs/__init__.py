"""Cut-offs on a score."""

from ._bootstrap import BootstrapCutoff, bootstrap_cutoff
from ._inconclusive import InconclusiveRange, inconclusive_range
from ._optimal import CutoffResult, optimal_cutoff
from ._search import InfeasibleCutoffError
from ._table import threshold_table
from ._threshold import depends_on_class as depends_on_class
from ._threshold import fit_threshold as fit_threshold
from ._threshold import fit_thresholds as fit_thresholds
from ._threshold import fixed_thresholds as fixed_thresholds
from ._threshold import is_empirical as is_empirical
from ._threshold import is_fixed as is_fixed
from ._threshold import is_plain_youden as is_plain_youden
from ._threshold import promises_floor as promises_floor

__all__ = [
    "BootstrapCutoff",
    "CutoffResult",
    "InconclusiveRange",
    "InfeasibleCutoffError",
    "bootstrap_cutoff",
    "inconclusive_range",
    "optimal_cutoff",
    "threshold_table",
]
