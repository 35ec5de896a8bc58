"""Fitting what the combination is to improve on: an estimator, or some columns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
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
from ._risks import prevalence_of
from ._study import Reference, Study


def fit_reference(study: Study, given: Any, **parallel: Any) -> Reference:
    """Assess a reference on the rows and the folds of the combination."""
    if hasattr(given, "fit"):
        return _of_estimator(study, check_classifier(given), parallel)
    X, table = study.cohort.X, study.table
    places = named_in(X, "reference", given)
    if places is None:
        named = given_columns(X, "reference", given)
        # A copy of a column of X has its codes for blanks, and its development rows.
        own = {name: _place_of(table, name, cells) for name, cells in named.items()}
        places = [place for place in own.values() if place is not None]
        if len(places) < len(own):
            read = [
                read_column(named[name], name) if j is None else table.read(j)
                for name, j in own.items()
            ]
            return _of_columns(study, read)
    if not study.is_external:
        return _of_columns(study, list(map(table.read, places)))
    earlier = MarkerTable(study.cohort_of(APPARENT).X, [study.model])
    trained = [earlier.read(earlier.labels.index(table.labels[j])) for j in places]
    read = list(map(table.read, places, [kind for _, kind in trained], strict=True))
    return _of_columns(study, read, np.column_stack([v for v, _ in trained]))


def _place_of(table: MarkerTable, name: str, cells: pd.Series) -> int | None:
    """Find the column of X that has this name and these cells, if there is one."""
    if name not in table.labels:
        return None
    place = table.labels.index(name)
    ours, theirs = (pd.Index(each) for each in (table.cells(place), cells))
    return place if ours.equals(theirs) else None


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
    if trained is not None:
        # Who was measured follows the work-up, which does not carry over to another
        # cohort. So the risks are for all development rows, as the combination's are.
        shift = logit(prevalence_of(folds)) - logit(prevalence_of(folds.among(usable)))
        logits = [each + shift for each in logits]
    fits = [Prediction(each, each > 0) for each in logits]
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
        fitted = source[train] @ slopes + intercept
        loss = weights @ np.logaddexp(0, np.where(positive, -fitted, fitted))
        # Unlike a matrix product, this gives equal rows equal bits, and keeps NaN.
        fits.append((loss, (target * slopes).sum(axis=1) + intercept))
    return min(fits, key=lambda fit: fit[0])[1]
