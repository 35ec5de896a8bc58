"""Choosing a method, and replaying that choice inside each fold's training rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._evaluation import (
    AUCEstimate,
    CrossValidated,
    Folds,
    Performance,
    estimate_auc,
    predict_rows,
)
from .._numerics import Floats, Ints
from .._resampling import Cohort, Job, PatientKFold, Split, run_jobs
from ..combiners import AutoCombiner, BaseCombiner, LinearLogitCombiner
from ..longitudinal import LongitudinalQDA
from ..rules import unwrap

_FAVOURITE = -1
_PRICE_OF_SIMPLICITY = 0.005  # in AUC
_INNER_FOLDS = 4
_MOST_SHARED_FOLDS = 10


def rank(model: Any, n_markers: int) -> float:
    """Order fitted models: auto, logistic, other formulas, curves, all else."""
    core = unwrap(model, deep=True)[1]
    if isinstance(core, AutoCombiner) and not core.readable:
        return _FAVOURITE
    if isinstance(core, LongitudinalQDA):
        return 3 - 1 / core.n_parameters_  # curved, and ordered among themselves
    if isinstance(core, LinearLogitCombiner):
        return 0
    if isinstance(core, BaseCombiner):
        return 2 if core._is_probability else 1
    if hasattr(core, "coef_"):
        return 1 if np.size(core.coef_) <= n_markers else 2
    return 3


def choose(aucs: dict[str, AUCEstimate], ranks: dict[str, float]) -> str:
    """Name the method to use, given held-out AUCs on the same folds.

    A small lead is mostly luck, and `AutoCombiner` averages what a choice would pick
    from. So only a lead of two standard errors displaces it. Among the others, the
    simplest wins if it is within one standard error of the best and costs little.
    """
    first = min(aucs, key=lambda name: (ranks[name], -aucs[name].value))
    if ranks[first] == _FAVOURITE:
        leads = {name: each.minus(aucs[first]) for name, each in aucs.items()}
        ahead = [name for name, by in leads.items() if by.value > 2 * by.test_error()]
        aucs = {name: aucs[name] for name in ahead or [first]}
    best = max(aucs.values(), key=lambda each: each.value)
    gaps = {name: best.minus(each) for name, each in aucs.items()}
    close = [
        name
        for name, gap in gaps.items()
        if gap.value <= min(gap.test_error(), _PRICE_OF_SIMPLICITY)
    ]
    return min(close, key=lambda name: (ranks[name], gaps[name].value))


def replay_choice(
    templates: dict[str, Any],
    results: dict[str, CrossValidated],
    ranks: dict[str, float],
    cohort: Cohort,
    seed: int,
    **parallel: Any,
) -> Performance:
    """Choose on each fold's training rows, and score the choice on its test rows."""
    first = next(iter(results.values())).performance
    if len(results) == 1:
        return first
    inner = _inner_splits(first.folds, seed)
    # The fit that leaves out folds j and k serves both, which halves the inner fits.
    fits: dict[bytes, Split] = {}
    for train, test in (split for splits in inner for split in splits):
        known = fits.get(train.tobytes(), (train, test))[1]
        fits[train.tobytes()] = train, np.union1d(known, test)
    jobs = {
        (name, key): Job(templates[name], train, partial(_score_rows, rows))
        for key, (train, rows) in fits.items()
        for name in results
    }
    outcomes = run_jobs(cohort, jobs.values(), len(jobs), **parallel)
    scores = {key: each.value for key, each in zip(jobs, outcomes, strict=True)}
    chosen = []
    for number, splits in enumerate(inner):
        folds, aucs = first.folds.split(splits), {}
        for name in results:
            own = [scores[name, train.tobytes()] for train, _ in splits]
            if all(score is not None for score in own):
                aucs[name] = estimate_auc(folds, own, training=False)
        first_choice = min(results, key=lambda name: ranks[name])
        name = choose(aucs, ranks) if aucs else first_choice
        chosen.append(results[name].performance.fits[number])
    return replace(first, fits=chosen)


def _score_rows(rows: Ints, model: Any, cohort: Cohort) -> Floats:
    score = np.full(len(cohort.y), np.nan)
    score[rows] = predict_rows(model, cohort, rows).score
    return score


def _inner_splits(folds: Folds, seed: int) -> list[list[Split]]:
    """Split each training set again, by the other folds where they partition it."""
    inner = []
    for number, (train, _) in enumerate(folds.splits):
        others = [folds.splits[k][1] for k in folds.siblings(number) if k != number]
        if 1 < len(others) < _MOST_SHARED_FOLDS and np.array_equal(
            np.sort(np.concatenate(others)), np.sort(train)
        ):
            inner.append([(train[~np.isin(train, test)], test) for test in others])
            continue
        splitter = PatientKFold(_INNER_FOLDS, random_state=seed)
        try:
            again = splitter.split(train, folds.positive[train], folds.patients[train])
            inner.append([(train[fit], np.unique(train[test])) for fit, test in again])
        except ValueError:
            raise ValueError(
                "Too few patients to compare methods: the training rows of each fold "
                "are split again, so each class needs at least 3 patients, or 3 groups."
            ) from None
    return inner
