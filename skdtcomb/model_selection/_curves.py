"""Error rates at a grid of cut-offs, and the .632 rules that blend them."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from .._numerics import Bools, Floats

_IN_BAG_SHARE = 0.632  # of distinct rows; the literature rounds 1 - 1/e so


def empirical_errors(
    score: Floats, positive: Bools, samples: list[Floats], levels: Floats
) -> list[Floats]:
    """Return each sample's FNR and FPR when a share `levels` of all rows is negative.

    A sample is a weight for each row. The first is that of all rows, and gets no
    result. A cut-off inside a tie calls a matching share of the tied rows, which is
    the straight line that an ROC curve draws there.
    """
    rank = np.unique(score, return_inverse=True)[1] + 1

    def below(weights: Floats) -> Floats:
        return np.bincount(rank, weights).cumsum() / weights.sum()

    share = below(samples[0])
    return _errors(lambda w: np.interp(levels, share, below(w)), positive, samples)


def normal_errors(
    score: Floats, positive: Bools, samples: list[Floats], levels: Floats
) -> list[Floats]:
    """Return each sample's FNR and FPR at normal quantiles fitted to the second."""
    if np.ptp(score[samples[1] > 0]) == 0:
        return [no_information(levels) for _ in samples[1:]]
    order = score.argsort()
    places = score[order].searchsorted(
        normal_cutoffs(score, samples[1], levels), "right"
    )
    return _errors(
        lambda w: np.append(0, w[order].cumsum())[places] / w.sum(), positive, samples
    )


def _errors(
    negative: Callable[[Floats], Floats], positive: Bools, samples: list[Floats]
) -> list[Floats]:
    return [
        np.array([negative(weights * positive), 1 - negative(weights * ~positive)])
        for weights in samples[1:]
    ]


def empirical_cutoffs(score: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the scores at or below which a share `levels` of the weight lies."""
    order = np.flatnonzero(weights)[score[weights > 0].argsort()]
    shares = weights[order].cumsum() / weights.sum()
    # A level that falls between two rows gets the middle.
    places = shares.searchsorted([levels - 1e-12, levels + 1e-12])
    return score[order].take(places, mode="clip").mean(axis=0)


def normal_cutoffs(score: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the quantiles of a normal distribution fitted to the scores."""
    mean = np.average(score, weights=weights)
    return mean + np.sqrt(weights @ (score - mean) ** 2 / (weights.sum() - 1)) * ndtri(
        levels
    )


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
