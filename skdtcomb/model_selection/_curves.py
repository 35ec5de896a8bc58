"""Error rates at a grid of cut-offs, and the .632 rules that blend them."""

import numpy as np
from scipy.special import ndtri

from .._numerics import Bools, Floats, Ints

_IN_BAG_SHARE = 0.632  # of distinct rows; the literature rounds 1 - 1/e so


def empirical_errors(
    score: Floats, positive: Bools, samples: list[Ints], levels: Floats
) -> list[Floats]:
    """Return each sample's FNR and FPR when a share `levels` of all rows is negative.

    A cut-off inside a tie calls a matching share of the tied rows, which is the
    straight line that an ROC curve draws there.
    """
    _, rank, ties = np.unique(score, return_inverse=True, return_counts=True)
    share = np.append(0, ties.cumsum()) / len(score)

    def negative(rows: Ints) -> Floats:
        below = np.bincount(rank[rows] + 1, minlength=len(share)).cumsum()
        return np.interp(levels, share, below / len(rows))

    return [
        np.array([negative(rows[positive[rows]]), 1 - negative(rows[~positive[rows]])])
        for rows in samples
    ]


def normal_errors(
    score: Floats, positive: Bools, samples: list[Ints], levels: Floats
) -> list[Floats]:
    """Return each sample's FNR and FPR at normal quantiles fitted to the first."""
    if np.ptp(score[samples[0]]) == 0:
        return [no_information(levels) for _ in samples]
    cutoffs = normal_cutoffs(score[samples[0]], levels)

    def negative(rows: Ints) -> Floats:
        return np.sort(score[rows]).searchsorted(cutoffs, side="right") / len(rows)

    return [
        np.array([negative(rows[positive[rows]]), 1 - negative(rows[~positive[rows]])])
        for rows in samples
    ]


def empirical_cutoffs(score: Floats, levels: Floats) -> Floats:
    """Return the scores at or below which a share `levels` of the rows lie."""
    return np.quantile(score, levels, method="averaged_inverted_cdf")


def normal_cutoffs(score: Floats, levels: Floats) -> Floats:
    """Return the quantiles of a normal distribution fitted to the scores."""
    return score.mean() + score.std(ddof=1) * ndtri(levels)


def no_information(negative_share: Floats | np.floating) -> Floats:
    """Return the FNR and FPR of calling that share of rows negative at random."""
    return np.array([negative_share, 1 - negative_share])


def blend(in_bag: Floats, out_of_bag: Floats, chance: Floats) -> dict[str, Floats]:
    """Return in-bag and out-of-bag error rates with their .632 and .632+ estimates."""
    gap, room = out_of_bag - in_bag, chance - in_bag
    overfitting = np.divide(gap, room, out=np.zeros_like(gap), where=abs(room) > 1e-12)
    weight = _IN_BAG_SHARE / (1 - (1 - _IN_BAG_SHARE) * overfitting.clip(0, 1))
    return {
        "in_bag": in_bag,
        "out_of_bag": out_of_bag,
        "632": in_bag + _IN_BAG_SHARE * gap,
        "632+": in_bag + weight * gap,
    }


def area(errors: Floats) -> float:
    """Integrate the curve through some (FNR, FPR) from (0, 0) to (1, 1)."""
    order = np.lexsort((-errors[0], errors[1]))
    tpr, fpr = np.r_[0, 1 - errors[0, order], 1], np.r_[0, errors[1, order], 1]
    return float(np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2)
