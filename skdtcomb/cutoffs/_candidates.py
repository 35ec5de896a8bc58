"""The table that every criterion reads."""

from functools import cached_property

import numpy as np

from .._numerics import Floats
from .._numerics.ranks import Counts, weight_at


class Candidates:
    """The measures at each cut-off, computed when first read.

    Cut-offs run along the last axis, from the one that calls everybody positive.
    A first axis, if there is one, holds resamples with equal class sizes. Read
    under `np.errstate`: an undefined measure is NaN.
    """

    def __init__(self, counts: Counts, sign: int, prevalence: float | None) -> None:
        self._cutoffs, self.tp, self.fp = counts
        self.sign = sign
        self.n_positive, self.n_negative = self.tp.item(0), self.fp.item(0)
        self.n = self.n_positive + self.n_negative
        self.prevalence = prevalence or self.n_positive / self.n

    @cached_property
    def weight(self) -> Floats:
        """The weight of the subjects whose score equals the cut-off."""
        return weight_at(self.tp + self.fp)

    @cached_property
    def values(self) -> Floats:
        """The cut-offs on the marker's own scale; NaN where a resample lacks one."""
        return np.where(self.weight > 0, self.sign * self._cutoffs, np.nan)

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """The smallest and largest value."""
        return (
            np.nanmin(self.values, axis=-1, keepdims=True),
            np.nanmax(self.values, axis=-1, keepdims=True),
        )

    @property
    def fn(self) -> Floats:
        return self.n_positive - self.tp

    @property
    def tn(self) -> Floats:
        return self.n_negative - self.fp

    @cached_property
    def sensitivity(self) -> Floats:
        return self.tp / self.n_positive

    @cached_property
    def specificity(self) -> Floats:
        return self.tn / self.n_negative

    @property
    def missed(self) -> Floats:
        """The share of the population that is a false negative."""
        return self.fn * (self.prevalence / self.n_positive)

    @property
    def alarmed(self) -> Floats:
        """The share of the population that is a false positive."""
        return self.fp * ((1 - self.prevalence) / self.n_negative)

    @cached_property
    def ppv(self) -> Floats:
        found = self.prevalence * self.sensitivity
        return found / (found + self.alarmed)

    @cached_property
    def npv(self) -> Floats:
        cleared = (1 - self.prevalence) * self.specificity
        return cleared / (cleared + self.missed)

    @cached_property
    def chi_square(self) -> Floats:
        """Pearson's statistic with Yates's correction."""
        called = self.tp + self.fp
        excess = np.abs(self.tp * self.n_negative - self.fp * self.n_positive)
        margins = called * (self.n - called) * (self.n_positive * self.n_negative)
        return self.n * np.maximum(excess - self.n / 2, 0) ** 2 / margins
