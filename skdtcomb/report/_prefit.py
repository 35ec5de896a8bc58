"""A report's study of a fitted model, and the signs that its test rows are not new."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from .._evaluation import (
    APPARENT,
    HELD_OUT,
    Marker,
    Reading,
    marker_names,
    marker_table,
    marker_values,
    read_model,
)
from .._numerics import Floats
from .._resampling import Cohort
from ..cutoffs import fit_threshold
from ..rules import own_criterion, unwrap
from ._study import Settings, Study

_BEYOND_CHANCE = 1e-4


def evaluate(
    model: Any, cohort: Cohort, training: Cohort | None, settings: Settings
) -> Study:
    """Apply a fitted model to a test set, and to any training rows."""
    study, reading = Study(model, cohort, settings), read_model(model, cohort)
    markers = study.learn_markers(cohort if training is None else training)
    values = {name: marker.values for name, marker in markers.items()}
    if training is None:
        seen = _chose_cutoff_here(model, reading, cohort)
        study.design = (_SEEN if seen else _TRUSTED) + (_UNTRAINED if markers else "")
        sample = APPARENT if seen else HELD_OUT
        study.add_whole(cohort, reading, values, sample, APPARENT)
        return study

    apparent = read_model(model, training)
    table, tested = marker_table(cohort.X, [unwrap(model)[1]]), {}
    names = marker_names(table)
    for name, marker in markers.items():
        try:
            tested[name] = marker_values(table, _column(marker, names), name)
        except (TypeError, ValueError) as error:
            study.leave_out(name, error)
    _refuse_overlap(
        _row_keys(reading, list(tested.values())),
        _row_keys(apparent, [values[name] for name in tested]),
    )
    study.design = (
        "Held-out figures are those of the fitted model on the test rows. Apparent "
        f"figures are on its {len(training.y):,} training rows, which also gave each "
        "marker its direction and cut-off, and are optimistic."
    )
    study.add_whole(cohort, reading, tested, HELD_OUT, HELD_OUT)
    study.add_whole(training, apparent, values, APPARENT, APPARENT)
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


def _column(marker: Marker, names: list[str]) -> int:
    """Find a training marker among the test columns, which a pipeline may reorder."""
    same_place = names[marker.column : marker.column + 1] == [marker.name]
    if not same_place and marker.name not in names:
        raise ValueError("The test rows have no such column.")
    return marker.column if same_place else names.index(marker.name)


def _is_continuous(score: np.ndarray) -> bool:
    """Say whether equal scores point to the same patient rather than to chance."""
    return len(np.unique(score)) > 0.8 * len(score)


def _chose_cutoff_here(model: Any, reading: Reading, cohort: Cohort) -> bool:
    if (rule := own_criterion(model)) is None:
        return False
    with contextlib.suppress(ValueError):  # the criterion cannot be met on these rows
        own = fit_threshold(
            reading.score, cohort.positive, None, *rule, reading.direction
        )
        return own == reading.cutoff and _is_continuous(reading.prediction.score)
    return False


def _row_keys(reading: Reading, markers: list[Floats]) -> np.ndarray:
    """Hash each row's score with its markers: trees give new rows old scores."""
    columns = pd.DataFrame(dict(enumerate([reading.prediction.score, *markers])))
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
