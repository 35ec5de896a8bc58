"""Scores of unseen rows, on the scale of the model that was fitted to all rows.

A fitted score flatters its own rows, so a floor that is set on them fails on others.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import indexable

from .._numerics import Bools, Floats, Ints, match_ranks
from .._resampling import (
    Cohort,
    Job,
    group_codes,
    run_job,
    split_weighted,
    with_categories,
)
from ..metrics import SIGNS

_FOLDS = 5


class ScoredRows(NamedTuple):
    """What a cut-off is chosen on."""

    score: Floats
    positive: Bools
    weights: Floats | None
    groups: np.ndarray | None

    def take(self, rows: Ints | slice) -> ScoredRows:
        """Select some rows."""
        parts: list[Any] = [part if part is None else part[rows] for part in self]
        return ScoredRows(*parts)


def held_out_scores(model: Any, X: Any, fitted: ScoredRows) -> ScoredRows:
    """Replace the scores that `model` gives its training rows by out-of-fold ones."""
    try:
        return _out_of_fold(model, indexable(with_categories(X, model))[0], fitted)
    except ValueError as error:
        raise ValueError(
            f"A floor on new patients is set by fitting {type(model).__name__} on "
            f"{_FOLDS} folds, which failed. {error} To set it on the training rows, "
            'add "method": "empirical" to cutoff_params.'
        ) from error


def _out_of_fold(model: Any, X: Any, fitted: ScoredRows) -> ScoredRows:
    y = model.classes_[(fitted.positive == (model.pos_label_ == model.classes_[1])) * 1]
    rows, weights, splits = split_weighted(
        _FOLDS, X, fitted.positive, fitted.weights, groups=fitted.groups
    )
    groups = None if fitted.groups is None else group_codes(fitted.groups)
    cohort = Cohort(X, y, fitted.positive, model.pos_label_, groups)
    if not isinstance(rows, slice):
        cohort, fitted = cohort.take(rows), fitted.take(rows)._replace(weights=weights)
    if weights is not None:
        cohort = cohort._replace(fit_params={"sample_weight": weights})
    template, sign = _score_only(model), SIGNS[model.direction_]
    scores = np.empty(len(fitted.score))
    for train, test in splits:
        # The fit to all rows has given any warning that matters.
        rising = run_job(cohort, Job(template, train, _rising_score)).value
        known = fitted.take(train)
        scores[test] = sign * match_ranks(
            rising[test], rising[train], sign * known.score, known.weights
        )
    return fitted._replace(score=scores)


def _score_only(model: Any) -> Any:
    """Return an estimator that fits the same score, and has no floor."""
    params = model.get_params(deep=False) | {"cutoff": "youden", "cutoff_params": None}
    cv = params.get("cv")
    if hasattr(cv, "test_fold") or not (
        cv is None or isinstance(cv, Integral | str) or hasattr(cv, "split")
    ):
        params["cv"] = _FOLDS  # listed rows would be other patients in a fold
    return type(model)(**params)


def _rising_score(model: Any, cohort: Cohort) -> Floats:
    return SIGNS[model.direction_] * model._linked_score(cohort.X)
