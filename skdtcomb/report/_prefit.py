"""A report's study of a fitted model, and the checks that its test rows are new."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from .._evaluation import APPARENT, HELD_OUT, Performance, apply_model
from .._resampling import Cohort, table_digest
from ..rules import unwrap
from ._names import Names
from ._study import Settings, Study

_BEYOND_CHANCE = 1e-4
_TRUSTED = (
    "Held-out figures are those of the fitted model on these rows. Without its "
    "training rows, nothing can show that none of these was among them."
)
_SEEN = (
    "These rows are the table that the model was fitted to, so all figures are "
    "apparent, and optimistic. For held-out ones, cross-validate or pass a test set."
)
_UNTRAINED = (
    " No training rows were given (train=), so each marker's direction and cut-off "
    "come from these same rows, and its figures are apparent."
)
_REMEDY = "Pass a separate test set, or leave out cv and train to cross-validate."


def evaluate(
    model: Any,
    cohort: Cohort,
    training: Cohort | None,
    settings: Settings,
    names: Names,
    given: Any,
) -> Study:
    """Apply a fitted model to a test set, and to any training rows.

    `given` is the test set's X as the caller wrote it, which is what a fit digests.
    """
    output, seen = apply_model(model, cohort), _was_fitted_to(model, given, cohort.y)
    if seen and training is not None:
        raise ValueError(
            "The test rows are the table that the model was fitted to, so they are "
            f"not new patients. {_REMEDY}"
        )
    study = Study(model, cohort, cohort if seen else training, settings, names)
    study.outputs = [output]
    if training is None:
        has_markers = bool(study.baselines.markers)
        study.design = _SEEN if seen else _TRUSTED + _UNTRAINED * has_markers
        study.add_whole(cohort, output, APPARENT if seen else HELD_OUT, APPARENT)
        return study

    study.design = (
        "Validation figures are those of the fitted model, with its cut-off unchanged, "
        "on rows that are not among the development rows. Development figures are on "
        "the rows that trained it and gave each marker its direction and cut-off, so "
        "they are apparent, and optimistic."
    )
    study.add_whole(cohort, output, HELD_OUT, HELD_OUT)
    study.add_whole(training, apply_model(model, training), APPARENT, APPARENT)
    _refuse_overlap(*map(_row_keys, study.panels))
    return study


def _was_fitted_to(model: Any, X: Any, y: Any) -> bool:
    """Compare each digest that a step keeps with that of what would reach it."""

    def knows(part: Any, X: Any) -> bool:
        digest = getattr(part, "training_digest_", None)
        return digest is not None and digest == table_digest(X, y)

    steps, core = unwrap(model)
    if knows(model, X):
        return True
    for step in steps:
        if knows(step, X):
            return True
        X = step.transform(X)
    return core is not model and knows(core, X)


def _row_keys(panel: dict[str, Performance]) -> np.ndarray:
    """Hash each row's score with its markers: trees give new rows old scores."""
    columns = pd.DataFrame({name: rule.final.score for name, rule in panel.items()})
    return np.asarray(pd.util.hash_pandas_object(columns, index=False))


def _refuse_overlap(test: np.ndarray, train: np.ndarray) -> None:
    """Refuse test rows that equal training rows more often than chance allows.

    Of the values that occur twice in all, chance puts a known share across the sets.
    """
    counts = pd.Series(train).value_counts(sort=False)
    in_training = counts.reindex(test, fill_value=0).to_numpy()
    across = np.count_nonzero((in_training == 1) & ~pd.Index(test).duplicated(False))
    pairs = across + np.count_nonzero(counts == 2)
    share = 2 * len(test) / (2 * len(test) + len(train))
    is_same = np.array_equal(np.sort(test), np.sort(train)) and len(counts) > 2
    if is_same or bdtrc(across - 1, pairs, share) < _BEYOND_CHANCE:
        raise ValueError(
            f"{np.count_nonzero(in_training)} of the {len(test)} test rows have "
            "exactly the score and markers of a training row, so they are not new "
            "patients. " + _REMEDY
        )
