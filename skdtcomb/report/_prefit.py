"""A report's study of a fitted model, and the signs that its test rows are not new."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from .._evaluation import (
    APPARENT,
    HELD_OUT,
    ModelOutput,
    Performance,
    apply_model,
)
from .._resampling import Cohort
from ..cutoffs import fit_threshold
from ..rules import own_criterion
from ._study import Settings, Study

_BEYOND_CHANCE = 1e-4


def evaluate(
    model: Any, cohort: Cohort, training: Cohort | None, settings: Settings
) -> Study:
    """Apply a fitted model to a test set, and to any training rows."""
    study = Study.of(model, cohort, training or cohort, settings)
    output, markers = apply_model(model, cohort), study.baselines.markers
    if training is None:
        seen = _chose_cutoff_here(model, output, cohort)
        study.design = (_SEEN if seen else _TRUSTED) + (_UNTRAINED if markers else "")
        sample = APPARENT if seen else HELD_OUT
        study.add_whole(cohort, output, sample, APPARENT)
        return study

    study.design = (
        "Held-out figures are those of the fitted model on the test rows. Apparent "
        f"figures are on its {len(training.y):,} training rows, which also gave each "
        "marker its direction and cut-off, and are optimistic."
    )
    study.add_whole(cohort, output, HELD_OUT, HELD_OUT)
    study.add_whole(training, apply_model(model, training), APPARENT, APPARENT)
    _refuse_overlap(*map(_row_keys, study.panels))
    return study


_TRUSTED = (
    "Held-out figures are those of the fitted model on these rows, which are taken to "
    "be new to it."
)
_SEEN = (
    "The model's cut-off is exactly the one that these rows would choose, so they are "
    "taken to be its training rows: all figures are apparent, and optimistic. For "
    "held-out ones, cross-validate or pass a test set."
)
_UNTRAINED = (
    " No training rows were given (train=), so each marker's direction and cut-off "
    "come from these same rows, and its figures are apparent."
)


def _is_continuous(score: np.ndarray) -> bool:
    """Say whether equal scores point to the same patient rather than to chance."""
    return len(np.unique(score)) > 0.8 * len(score)


def _chose_cutoff_here(model: Any, output: ModelOutput, cohort: Cohort) -> bool:
    if (rule := own_criterion(model)) is None:
        return False
    with contextlib.suppress(ValueError):  # the criterion cannot be met on these rows
        own = fit_threshold(
            output.score, cohort.positive, None, *rule, output.direction
        )
        return own == output.cutoff and _is_continuous(output.prediction.score)
    return False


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
    shared = np.count_nonzero(in_training)
    across = np.count_nonzero((in_training == 1) & ~pd.Index(test).duplicated(False))
    pairs = across + np.count_nonzero(counts == 2)
    share = 2 * len(test) / (2 * len(test) + len(train))
    if bdtrc(across - 1, pairs, share) < _BEYOND_CHANCE or (
        shared > len(test) / 2 and _is_continuous(train)
    ):
        raise ValueError(
            f"{shared} of the {len(test)} test rows have exactly the score and markers "
            "of a training row, so they are not new patients. Pass a separate test "
            "set, or leave out cv and train to cross-validate."
        )
