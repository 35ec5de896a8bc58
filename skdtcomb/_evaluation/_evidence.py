"""A cross-validated AUC with its uncertainty, computed within folds."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._numerics import Bools, Floats, Ints
from .._numerics.ranks import count_table, cutoff_places, twice_above
from .._resampling import Cohort, class_counts, guess_patients
from ..metrics import confidence_limits


class Fold(NamedTuple):
    """Test rows, their placements, and those under models with fewer training rows."""

    rows: Ints
    placements: Floats
    perturbed: tuple[Floats, ...] = ()


def placements(score: Floats, positive: Bools) -> Floats:
    """Return the share of each row's pairs with the other class that are in order."""
    counts = count_table(score, positive, None)
    places = cutoff_places(score, counts.cutoffs)
    return np.where(
        positive,
        1 - twice_above(counts.fp)[places] / (2 * counts.n_negative),
        twice_above(counts.tp)[places] / (2 * counts.n_positive),
    )


class Evidence(NamedTuple):
    """A mean of the folds' AUCs, or a difference of two, with the terms of its error.

    The terms are linear in the placements, so those of a paired difference are the
    differences of the terms.
    """

    value: float
    influence: Floats  # of each patient as a test case: DeLong's terms
    unpooled: Floats  # the same within each fold, as if the folds were not repeated
    instability: Floats  # of the placements as training rows are left out
    degrees: int

    def minus(self, other: "Evidence") -> "Evidence":
        """Pair this with another method's evidence on the same folds."""
        return Evidence(
            self.value - other.value,
            self.influence - other.influence,
            self.unpooled - other.unpooled,
            self.instability - other.instability,
            self.degrees,
        )

    def test_error(self) -> float:
        """Return the standard error that would hold if the models were given."""
        return float(np.sqrt(self.influence @ self.influence * (1 + 1 / self.degrees)))

    def error(self) -> float:
        """Return the standard error, given that test rows train the other folds.

        A pair of patients in different folds acts twice, as each trains the model
        that scores the other. That adds a covariance which is at most the variance
        that training causes, and at most DeLong's variance, which includes it.
        The bound is that of one repeat: over several, what training causes averages
        out of DeLong's terms, but not out of the AUC.
        """
        variance = self.test_error() ** 2
        bound = max(variance, float(self.unpooled @ self.unpooled))
        training = float(self.instability @ self.instability)
        return float(np.sqrt(variance + min(training, bound)))

    def difference_interval(self, tail: float) -> Floats:
        """Return the interval of a difference."""
        limits = confidence_limits(self.value, self.error(), self.degrees, tail)
        return limits.clip(-1, 1)

    def auc_interval(self, tail: float) -> Floats:
        """Return the interval of an AUC, as `metrics.delong_auc` shapes it."""
        if self.value in (0, 1):
            bound = tail ** (1 / (self.degrees + 1))
            return np.array([bound, 1] if self.value else [0, 1 - bound])
        spread = self.error() / (self.value * (1 - self.value))
        return expit(confidence_limits(logit(self.value), spread, self.degrees, tail))


class Weigher:
    """Turns placements into `Evidence`, with each group or set of copies as a unit."""

    def __init__(self, cohort: Cohort) -> None:
        self.positive = cohort.positive
        classes = cohort.positive.astype(np.int64)
        self.patients = (
            guess_patients(cohort.X, classes)
            if cohort.groups is None
            else cohort.groups
        )
        patients = np.count_nonzero(class_counts(self.patients, classes), axis=1)
        self.degrees = max(int(patients.min()) - 1, 1)

    def weigh(self, folds: list[Fold]) -> Evidence:
        """Average the folds' AUCs, each with the same weight."""
        weights = [self._class_shares(fold.rows) / len(folds) for fold in folds]
        rows, weight = np.concatenate([f.rows for f in folds]), np.concatenate(weights)
        placed = np.concatenate([fold.placements for fold in folds])
        # Centring on the overall AUC keeps the variance of folds with a single case.
        value = float(np.average(placed, weights=weight))
        influence = self._by_patient(rows, weight * (placed - value))
        total = self._by_patient(rows, weight)[self.patients]
        unpooled = np.concatenate(
            [
                self._as_sole_test(fold, own, total, value)
                for fold, own in zip(folds, weights, strict=True)
            ]
        )
        instability = [
            _jackknife_terms(np.array(fold.perturbed)) * np.sqrt(own * total[fold.rows])
            for fold, own in zip(folds, weights, strict=True)
            if fold.perturbed
        ]
        terms = np.concatenate([[], *map(np.ravel, instability)])
        return Evidence(value, influence, unpooled, terms, self.degrees)

    def _as_sole_test(
        self, fold: Fold, weight: Floats, total: Floats, value: float
    ) -> Floats:
        """Return a fold's terms by patient, scaled to the variance of one repeat."""
        share = self._by_patient(fold.rows, weight)
        scale = np.sqrt(total[fold.rows] / share[self.patients[fold.rows]])
        terms = self._by_patient(fold.rows, scale * weight * (fold.placements - value))
        return terms.compress(share > 0)

    def _by_patient(self, rows: Ints, values: Floats) -> Floats:
        sums = np.bincount(self.patients[rows], values, len(self.patients))
        return sums.astype(np.float64, copy=False)

    def _class_shares(self, rows: Ints) -> Floats:
        positive = self.positive[rows]
        n_cases = np.count_nonzero(positive)
        return np.where(positive, 1 / n_cases, 1 / (len(rows) - n_cases))


def _jackknife_terms(replicates: Floats) -> Floats:
    """Return deviations whose squares add up to the jackknife variance."""
    return (replicates - replicates.mean(axis=0)) * np.sqrt(1 - 1 / len(replicates))
