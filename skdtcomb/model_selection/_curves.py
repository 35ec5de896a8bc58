"""Error rates at a grid of cut-offs, and the .632 rules that blend them."""

import numpy as np
from scipy.special import ndtri

from .._numerics import Bools, Floats
from .._numerics.ranks import Counts

_IN_BAG_SHARE = 0.632  # of distinct rows; the literature rounds 1 - 1/e so


class Samples:
    """One score under several weightings of the rows, from one sort.

    The first weighting is that of all rows, and the second that of the training rows.
    """

    def __init__(self, score: Floats, positive: Bools, weights: list[Floats]) -> None:
        counted = weights[0] > 0
        self.values, rank = np.unique(score[counted], return_inverse=True)
        size = len(self.values) + 1
        cell = rank + 1 + size * ~positive[counted]
        at = np.array([np.bincount(cell, w[counted], 2 * size) for w in weights])
        # By sample and class, cases first: the weight below each value, and in all.
        self.below = at.reshape(-1, 2, size).cumsum(axis=2)

    def aucs(self) -> list[float]:
        """Return each sample's AUC."""
        above = self.below[:, :, -1:] - self.below[:, :, :-1]
        return [Counts(self.values, *each).auc() for each in above]

    def errors(self, levels: Floats, quantiles: str) -> Floats:
        """Return the FNR and FPR of each later sample when `levels` are negative.

        An empirical cut-off inside a tie calls a matching share of the tied rows, which
        is the straight line that an ROC curve draws there.
        """
        shares = self.below[1:] / self.below[1:, :, -1:]
        if quantiles == "empirical":
            pooled = self.below[0].sum(axis=0) / self.below[0, :, -1].sum()
            rates = np.array(
                [[np.interp(levels, pooled, c) for c in s] for s in shares]
            )
        elif np.count_nonzero(np.diff(self.below[1].sum(axis=0))) == 1:
            rates = np.tile(levels, (len(shares), 2, 1))
        else:
            cutoffs = self.cutoffs(levels, quantiles)
            rates = shares[:, :, self.values.searchsorted(cutoffs, "right")]
        rates[:, 1] = 1 - rates[:, 1]
        return rates

    def cutoffs(self, levels: Floats, quantiles: str) -> Floats:
        """Return quantiles of the training scores, or of a normal fitted to them."""
        below = self.below[1].sum(axis=0)
        if quantiles == "empirical":  # a level between two values gets the middle
            places = (below[1:] / below[-1]).searchsorted(
                [levels - 1e-12, levels + 1e-12]
            )
            return self.values.take(places, mode="clip").mean(axis=0)
        mean = np.diff(below) @ self.values / below[-1]
        variance = np.diff(below) @ (self.values - mean) ** 2 / (below[-1] - 1)
        return mean + np.sqrt(variance) * ndtri(levels)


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
