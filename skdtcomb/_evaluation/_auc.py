"""The test rows of each fold, and the mean of their AUCs with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._numerics import Bools, Floats, Ints
from .._numerics.ranks import dense_ranks, placements
from .._resampling import Cohort, Split

_FEWEST_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Folds:
    """Which rows train each fit, and which rows test it.

    `tests` maps the number of a fit to its test rows. It leaves out rows that have no
    weight or lack a marker, and folds that are then left with one class.
    """

    positive: Bools
    weights: Floats | None  # sampling weights, such as those for censoring
    patients: Ints
    splits: list[Split]
    tests: dict[int, Ints]

    @classmethod
    def of(cls, cohort: Cohort, splits: list[Split] | None = None) -> Folds:
        """Test each split's fit on its test rows, or without splits one fit on all."""
        rows, patients = np.arange(len(cohort.y)), cohort.groups
        if patients is None:
            patients = cohort.patients() if splits else rows
        weights = getattr(cohort, "weights", None)
        unsplit = cls(cohort.positive, weights, patients, [], {})
        return unsplit.split(splits or [(rows, rows)])

    def split(self, splits: list[Split]) -> Folds:
        """Return other folds of the same cohort."""
        tests = {fit: test for fit, (_, test) in enumerate(splits)}
        folds = replace(self, splits=splits, tests=tests)
        return folds if self.weights is None else folds.among(self.weights > 0)

    def among(self, kept: Bools) -> Folds:
        """Test only some of the rows."""
        tests = {fit: test[kept[test]] for fit, test in self.tests.items()}
        both = {
            fit: test
            for fit, test in tests.items()
            if 0 < np.count_nonzero(self.positive[test]) < len(test)
        }
        if not both:
            raise ValueError("No test set has both a case and a control with a value.")
        return replace(self, tests=both)

    @cached_property
    def tested(self) -> Ints:
        """All test rows, fold after fold."""
        return np.concatenate(list(self.tests.values()))

    @cached_property
    def seen(self) -> Bools:
        """Whether each row is tested at least once."""
        return np.bincount(self.tested, minlength=len(self.positive)) > 0

    @property
    def is_whole(self) -> bool:
        """Whether one fit is applied to all rows."""
        return len(self.splits[0][1]) == len(self.positive)

    @cached_property
    def is_simple(self) -> bool:
        """Whether, besides, each row is a patient of its own and has no weight."""
        separate = self.is_whole and np.bincount(self.patients).max() == 1
        return bool(separate) and self.weights is None

    @cached_property
    def few_groups(self) -> bool:
        """Whether there are too few groups to tell how much groups vary."""
        n_groups = np.count_nonzero(np.bincount(self.patients))
        return bool(n_groups < min(_FEWEST_GROUPS, len(self.patients)))

    def weights_of(self, rows: Ints | Bools) -> Floats | None:
        """Return the weights of some rows, or None where all count alike."""
        return None if self.weights is None else self.weights[rows]

    def class_sizes(self) -> Floats:
        """Count the cases and the controls that are tested at least once."""
        weights = self.seen if self.weights is None else self.seen * self.weights
        cases = (weights * self.positive).sum()
        return np.array([cases, weights.sum() - cases], float)

    def shares(self, rows: Ints) -> Floats:
        """Return each row's share of the weight of its class among `rows`."""
        classes, weights = self.positive[rows].view(np.int8), self.weights_of(rows)
        totals = np.bincount(classes, weights, 2)[classes]
        return (1 if weights is None else weights) / totals

    def by_patient(self, rows: Ints, values: Floats | Bools) -> Floats:
        """Add up values of some rows for each patient."""
        sums = np.bincount(self.patients[rows], values, len(self.patients))
        return sums.astype(np.float64, copy=False)

    def siblings(self, fit: int) -> range:
        """Return the fits whose test sets, with that of `fit`, make up one repeat."""
        n_tests = sum(len(test) for _, test in self.splits)
        run = round(len(self.positive) * len(self.splits) / n_tests)
        return range(fit - fit % run, min(fit - fit % run + run, len(self.splits)))


class AUCEstimate(NamedTuple):
    """A mean of the folds' AUCs, or a difference of two, with the terms of its error.

    The terms are linear in the placements, so those of a paired difference are the
    differences of the terms.
    """

    value: float
    sizes: tuple[int, int]  # the patients among the cases, and among the controls
    influence: Floats  # of each patient as a test case: DeLong's terms
    unpooled: Floats  # the same within each fold, as if the folds were not repeated
    instability: Floats  # of the placements as training rows are left out
    plain_variance: float = np.nan  # if the rows were patients and the models given

    @property
    def degrees(self) -> int:
        """The degrees of freedom of the standard error."""
        return max(min(self.sizes) - 1, 1)

    def minus(self, other: AUCEstimate) -> AUCEstimate:
        """Pair this with another estimate on the same folds."""
        return AUCEstimate(
            self.value - other.value,
            self.sizes,
            self.influence - other.influence,
            self.unpooled - other.unpooled,
            self.instability - other.instability,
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


def estimate_auc(
    folds: Folds, scores: Sequence[Floats], *, training: bool = True
) -> AUCEstimate:
    """Average the folds' AUCs, given each fit's scores of all rows.

    The fits of a repeat leave out one fold each, so they are a jackknife of what
    `training` causes that needs no more fits. All but one have trained on a fold's
    rows, which errs towards wide intervals.
    """
    rows, tests = folds.tested, folds.tests
    shares = [folds.shares(test) / len(tests) for test in tests.values()]
    own = [_placements(folds, test, scores[fit]) for fit, test in tests.items()]
    share, placed = np.concatenate(shares), np.concatenate(own)
    # Centring on the overall AUC keeps the variance of folds with a single case.
    value = float(np.average(placed, weights=share))
    influence = folds.by_patient(rows, share * (placed - value))
    classes = folds.positive[rows], ~folds.positive[rows]
    cases, controls = (np.count_nonzero(folds.by_patient(rows, c)) for c in classes)
    sizes = int(cases), int(controls)
    if not training:
        return AUCEstimate(value, sizes, influence, np.empty(0), np.empty(0))

    total, unpooled, instability = folds.by_patient(rows, share), [], []
    for (fit, test), weight, mine in zip(tests.items(), shares, own, strict=True):
        patients, here = folds.patients[test], folds.by_patient(test, weight)
        scale = np.sqrt(total[patients] / here[patients])  # to one repeat's variance
        terms = folds.by_patient(test, scale * weight * (mine - value))
        unpooled.append(terms.compress(here > 0))
        jackknife = np.array(
            [
                mine
                if scores[k] is scores[fit]
                else _placements(folds, test, scores[k])
                for k in folds.siblings(fit)
            ]
        )
        jackknife -= jackknife.mean(axis=0)
        factor = (1 - 1 / len(jackknife)) * weight * total[patients]
        instability.append(np.ravel(jackknife * np.sqrt(factor)))
    plain = sum(
        placed[c].var() / n for c, n in zip(classes, folds.class_sizes(), strict=True)
    )
    parts = influence, np.concatenate(unpooled), np.concatenate(instability)
    return AUCEstimate(value, sizes, *parts, plain)


def _placements(folds: Folds, rows: Ints, scores: Floats) -> Floats:
    """Return the share of each row's pairs with the other class that are in order."""
    ranks = dense_ranks(scores[rows])
    return placements(ranks, folds.positive[rows], folds.weights_of(rows))
