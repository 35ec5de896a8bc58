"""The direction of a score when the caller names none."""

import math
import warnings

from .._numerics.ranks import Counts
from ..exceptions import DirectionWarning
from ..metrics import Sample

# Standard errors below an AUC of 0.5. One useless marker in 160 gets that far.
_CLEARLY_BELOW = 2.5


def directed_counts(sample: Sample, direction: str | None) -> tuple[Counts, str]:
    """Count in `direction`. None is "higher", and warns if the data say otherwise."""
    if direction is not None:
        return sample.counts(direction)
    counts, direction = sample.counts("higher")
    n1, n0 = counts.n_positive, counts.n_negative
    error = math.sqrt((1 / n1 + 1 / n0 + 1 / n1 / n0) / 12)  # Mann and Whitney's
    if error < 0.5 and (auc := counts.auc()) < 0.5 - _CLEARLY_BELOW * error:
        warnings.warn(
            f"The score falls with disease (AUC {auc:.3f}), but high scores are called "
            "positive. Pass direction='lower' or check pos_label; "
            "direction='higher' keeps this result.",
            DirectionWarning,
            stacklevel=3,
        )
    return counts, direction
