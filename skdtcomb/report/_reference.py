"""Fitting what the combination is to improve on: an estimator, or some columns."""

from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import skew

from .._evaluation import (
    APPARENT,
    Folds,
    MarkerTable,
    Performance,
    Prediction,
    apply_model,
    cross_validate,
)
from .._numerics import Floats, Ints
from .._numerics.glm import fit_logistic
from .._resampling import check_classifier, prepare, warn_once
from .._validation import Column, read_column
from ._columns import given_columns, named_in
from ._study import Reference, Study


def fit_reference(study: Study, given: Any, **parallel: Any) -> Reference:
    """Assess a reference on the rows and the folds of the combination."""
    if hasattr(given, "fit"):
        return _of_estimator(study, check_classifier(given), parallel)
    places = named_in(study.cohort.X, "reference", given)
    if places is None:
        named = given_columns(study.cohort.X, "reference", given)
        return _of_columns(study, [read_column(c, name) for name, c in named.items()])
    if not study.is_external:
        return _of_columns(study, list(map(study.table.read, places)))
    table = MarkerTable(study.cohort_of(APPARENT).X, [study.model])
    trained = [table.read(table.labels.index(study.table.labels[j])) for j in places]
    read = map(study.table.read, places, [kind for _, kind in trained])
    return _of_columns(study, list(read), np.column_stack([v for v, _ in trained]))


def _of_estimator(study: Study, estimator: Any, parallel: dict[str, Any]) -> Reference:
    cohort, main = study.cohort, study.combination
    template = prepare(estimator, cohort.pos_label, study.seed or 0)
    if not study.folds.is_whole:
        results, failures = cross_validate(
            {"": template}, cohort, study.folds, **parallel
        )
        if failures:
            raise ValueError(f"The reference cannot be fitted. {failures['']}")
        warn_once(results[""].outcomes)
        outputs, performance = results[""].outputs, results[""].performance
    else:
        if not hasattr(estimator, "classes_"):
            if study.training is None:
                raise ValueError(
                    "With cv='prefit' the reference must be fitted too. Fit it, pass "
                    "train, or name its columns."
                )
            estimator = template.fit(study.training.X, study.training.y)
        outputs = [apply_model(estimator, cohort)]
        own = outputs[0].prediction
        performance = Performance(study.folds, [own], own, main.sample)
    risks: Any = [output.probability for output in outputs]
    return Reference([], performance, None if risks[0] is None else risks)


def _of_columns(
    study: Study, read: list[tuple[Floats, Column]], trained: Floats | None = None
) -> Reference:
    """Fit a logistic model to the rows that have every column, and test it on those."""
    values, kinds = np.column_stack([v for v, _ in read]), [kind for _, kind in read]
    if trained is None:
        source, folds = values, study.folds
    else:
        source, folds = trained, Folds.of(study.cohort_of(APPARENT))
    usable = ~np.isnan(source.sum(axis=1))
    if folds.weights is not None:
        usable &= folds.weights > 0
    trains = [train[usable[train]] for train, _ in folds.splits]
    names = [kind.name for kind in kinds]
    if any(len(np.unique(folds.positive[train])) < 2 for train in trains):
        raise ValueError(
            f"Too few cases or controls have all of {', '.join(names)} to fit the "
            "reference. Leave out the column with the most blanks."
        )
    # A skewed marker taken as it is would make the reference weak, and easy to beat.
    floors = [
        _log_floor(c, kind) for c, kind in zip(source[usable].T, kinds, strict=True)
    ]
    designs = [
        (_design(source, kinds, each), _design(values, kinds, each))
        for each in dict.fromkeys([(None,) * len(kinds), tuple(floors)])
    ]
    logits = [_best_logits(designs, folds, train) for train in trains]
    fits = [Prediction(logit, logit > 0) for logit in logits]
    performance = Performance(study.folds, fits, fits[0], study.combination.sample)
    performance = performance.among(~np.isnan(values.sum(axis=1)))
    saw_test_rows = trained is None and study.folds.is_whole
    return Reference(names, performance, list(map(expit, logits)), saw_test_rows)


def _log_floor(values: Floats, kind: Column) -> float | None:
    """Return what stands in for 0 under a logarithm, if the column is skewed."""
    if (
        kind.levels
        or values.min() < 0
        or len(np.unique(values)) < 3
        or skew(values) < 1
    ):
        return None
    return float(values[values > 0].min() / 2)


def _design(values: Floats, kinds: list[Column], floors: tuple[Any, ...]) -> Floats:
    columns = []
    for column, kind, floor in zip(values.T, kinds, floors, strict=True):
        if kind.kind == "nominal":
            levels = range(1, len(kind.levels))
            columns += [(column == level) + 0 * column for level in levels]  # keeps NaN
        else:
            columns.append(column if floor is None else np.log(column.clip(floor)))
    return np.column_stack(columns)


def _best_logits(
    designs: list[tuple[Floats, Floats]], folds: Folds, train: Ints
) -> Floats:
    """Fit the first of each pair of designs, and apply the likeliest to its second."""
    positive, weights = folds.positive[train], folds.weights_of(train)
    weights = np.ones(len(train)) if weights is None else weights
    fits = []
    for source, target in designs:
        slopes, intercept = fit_logistic(source[train], positive, weights)
        logit = source[train] @ slopes + intercept
        loss = weights @ np.logaddexp(0, np.where(positive, -logit, logit))
        # Unlike a matrix product, this gives equal rows equal bits, and keeps NaN.
        fits.append((loss, (target * slopes).sum(axis=1) + intercept))
    return min(fits, key=lambda fit: fit[0])[1]
