"""The single markers to set beside a combination."""

import warnings
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from .._numerics import Bools, Floats, Ints, lowest_equal
from .._numerics.glm import fit_logistic
from .._resampling import Cohort
from .._validation import Column, check_number, looks_like_id
from ..cutoffs import fit_threshold, is_empirical
from ..metrics import SIGNS
from ._auc import Folds
from ._columns import MarkerTable, unused_name
from ._performance import Performance
from ._scoring import Prediction, auc

_FEWEST_MEASURED = 10
_UNSCREENED = 5
_KNOTS = np.linspace(0.02, 0.98, 13)


class SingleMarker(NamedTuple):
    """A column of X as a test by itself, with the rule that all training rows give."""

    kind: Column
    column: int
    values: Floats  # NaN for a blank, and a category's place among `levels`
    screening: float
    direction: str
    threshold: float

    @property
    def label(self) -> str:
        """The name of the column."""
        return self.kind.name

    @property
    def levels(self) -> tuple[Any, ...]:
        """The ordered categories, if the column holds any."""
        return self.kind.levels

    def predict(self, values: Floats) -> Prediction:
        """Score and call values of the marker."""
        sign = SIGNS[self.direction]
        return _at_least(sign * values, sign * self.threshold)


class Baselines:
    """The `limit` columns with the best apparent AUC, each as a test by itself.

    `markers` holds them by a name that is not `taken`, the best first, and `left_out`
    says why some columns cannot serve. `criterion` is a cut-off with its parameters.
    The columns in `include` are kept beyond any limit but 0. A marker is assessed on
    the patients who have it.

    Being picked flatters a marker, so the k-th best of p has p / k times less error
    rate (Benjamini and Yekutieli, 2005). The best five count as one pick, which leaves
    the intervals of a small panel as they are. No figure depends on `limit`.
    """

    def __init__(
        self,
        training: Cohort,
        models: Iterable[Any],
        limit: int | None,
        criterion: tuple[Any, Any] = ("youden", None),
        taken: Iterable[str] = (),
        include: Container[str] = (),
    ) -> None:
        if limit is not None:
            check_number("max_markers", limit, 0, integer=True)
        self.criterion, self.limit = criterion, limit
        self.markers: dict[str, SingleMarker] = {}
        self.left_out: dict[str, str] = {}
        self._models, self._training = list(models), Folds.of(training)
        self._groups = training.groups
        table, folds = MarkerTable(training.X, self._models), self._training
        names, strength = dict.fromkeys(taken), {}
        for column, label in enumerate([] if limit == 0 else table.labels):
            names[name := unused_name(label, names)] = None
            try:
                strength[name, column] = _strength(*table.read(column), folds)
            except (TypeError, ValueError) as error:
                self.left_out[name] = str(error)
        self.n_usable = len(strength)
        ranked = sorted(strength, key=lambda key: -strength[key])
        for rank, (name, column) in enumerate(ranked, 1):
            if rank > (limit or rank) and table.labels[column] not in include:
                continue
            values, kind = table.read(column)
            screening = max(self.n_usable / max(rank, _UNSCREENED), 1)
            try:
                rule = self._fit(values, folds.tested)
            except ValueError as error:
                self.left_out[name] = str(error)
                continue
            self.markers[name] = SingleMarker(
                kind, column, values.copy(), screening, *rule
            )

    def cross_validate(self, folds: Folds) -> dict[str, Performance]:
        """Assess each marker with a direction and cut-off from each fold's training."""

        def assess(marker: SingleMarker) -> Performance:
            scores, fits = {"higher": marker.values, "lower": -marker.values}, []
            for train, _ in folds.splits:
                direction, threshold = self._fit(marker.values, train)
                fits.append(_at_least(scores[direction], SIGNS[direction] * threshold))
            final, own = marker.predict(marker.values), ~np.isnan(marker.values)
            return Performance(folds, fits, final, screening=marker.screening).among(
                own
            )

        with warnings.catch_warnings(action="ignore"):  # the final rule has warned
            return self._each(assess)

    def apply(
        self, cohort: Cohort, sample: str, *, new: bool
    ) -> dict[str, Performance]:
        """Assess the final rules on the training rows, or on `new` ones."""
        table, folds = MarkerTable(cohort.X, self._models), Folds.of(cohort)

        def assess(marker: SingleMarker) -> Performance:
            values = _read_new(marker, table) if new else marker.values
            own, screening = marker.predict(values), 1 if new else marker.screening
            result = Performance(folds, [own], own, sample, screening)
            return result.among(~np.isnan(values))

        return self._each(assess)

    def risks(
        self, name: str, folds: Folds | None = None, cohort: Cohort | None = None
    ) -> list[Floats]:
        """Return a marker's risks of all rows, or NaN at blanks, from each fold's fit.

        Without `folds` the one fit to all training rows gives them, for the rows of
        another `cohort` if there is one.
        """
        marker = self.markers[name]
        values = marker.values
        if cohort is not None:
            values = _read_new(marker, MarkerTable(cohort.X, self._models))
        return [
            _marker_risk(values, *_measured(marker.values, self._training, train)[:3])
            for train, _ in (folds or self._training).splits
        ]

    def _each(
        self, assess: Callable[[SingleMarker], Performance]
    ) -> dict[str, Performance]:
        """Assess every marker, and leave out those that fail, with the reason."""
        results = {}
        for name, marker in list(self.markers.items()):
            try:
                results[name] = assess(marker)
            except (TypeError, ValueError) as error:
                del self.markers[name]
                self.left_out[name] = str(error)
        return results

    def _fit(self, values: Floats, rows: Ints) -> tuple[str, float]:
        known, positive, weights, rows = _measured(values, self._training, rows)
        sample = known, positive, weights
        if positive.all() or not positive.any():
            raise ValueError("Some training sets have it in one class only.")
        direction = "higher" if auc(*sample) >= 0.5 else "lower"
        groups = None if self._groups is None else self._groups[rows]
        threshold = fit_threshold(*sample, *self.criterion, direction, groups=groups)
        if is_empirical(*self.criterion):  # a result that occurs, as in optimal_cutoff
            sign = SIGNS[direction]
            reached = (sign * known)[sign * known >= sign * threshold]
            threshold = sign * float(reached.min()) if len(reached) else threshold
        return direction, threshold


def _at_least(score: Floats, threshold: float) -> Prediction:
    return Prediction(score, score >= lowest_equal(threshold))


def _measured(
    values: Floats, folds: Folds, rows: Ints
) -> tuple[Floats, Bools, Floats | None, Ints]:
    """Return the values, classes, weights and numbers of the rows that have a value."""
    rows = rows[~np.isnan(values[rows])]
    if folds.weights is not None:
        rows = rows[folds.weights[rows] > 0]
    return values[rows], folds.positive[rows], folds.weights_of(rows), rows


def _read_new(marker: SingleMarker, table: MarkerTable) -> Floats:
    """Find a training marker among the test columns, which a pipeline may reorder."""
    if table.labels[marker.column : marker.column + 1] == [marker.label]:
        return table.read(marker.column, marker.kind)[0].copy()
    if marker.label not in table.labels:
        raise ValueError("The test rows have no such column.")
    return table.read(table.labels.index(marker.label), marker.kind)[0].copy()


def _strength(values: Floats, kind: Column, folds: Folds) -> float:
    """Return the distance of the apparent AUC from 0.5, or raise why there is none."""
    if kind.kind == "nominal":
        raise ValueError("Its categories have no order.")
    known, positive, weights, _ = _measured(values, folds, folds.tested)
    needed = np.minimum(np.bincount(folds.positive[folds.tested]) / 2, _FEWEST_MEASURED)
    if (np.bincount(positive, minlength=2) < needed).any():
        raise ValueError("Too few cases or controls have a value.")
    if known.min() == known.max():
        raise ValueError("All values are the same.")
    if looks_like_id(values, kind.name):
        raise ValueError("It looks like an id. If it is one, drop it.")
    return abs(auc(known, positive, weights) - 0.5)


def _marker_risk(
    values: Floats, known: Floats, positive: Bools, weights: Floats | None
) -> Floats:
    """Fit a logistic curve to a marker, on its normal scores where they do better.

    Those remove skew, which would spoil the marker's risks and flatter a model's.
    They must gain one unit of log-likelihood, as a parameter must by Akaike's rule.
    """
    weights = np.ones(len(known)) if weights is None else weights
    knots, first = np.unique(np.quantile(known, _KNOTS), return_index=True)
    both, fits = np.r_[known, values], []
    for price, scaled in enumerate(
        [both, np.interp(both, knots, ndtri(_KNOTS[first]))]
    ):
        own, new = np.split(scaled, [len(known)])
        (slope,), intercept = fit_logistic(own[:, None], positive, weights)
        logit = slope * own + intercept
        loss = weights @ np.logaddexp(0, np.where(positive, -logit, logit))
        fits.append((loss + price, expit(slope * new + intercept)))
    return np.where(np.isnan(values), np.nan, min(fits, key=lambda fit: fit[0])[1])
