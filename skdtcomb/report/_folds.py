"""A report's study by cross-validation."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._evaluation import (
    APPARENT,
    COMBINATION,
    HELD_OUT,
    Folds,
    ModelOutput,
    cross_validate,
    is_discrete,
    known_rows,
)
from .._numerics import Floats, Ints
from .._numerics.ranks import match_scale
from .._resampling import Cohort, Split, warn_once
from ..metrics import SIGNS
from ._names import Names
from ._study import Scores, Settings, Study, written


def run_folds(
    template: Any,
    cohort: Cohort,
    splits: list[Split],
    settings: Settings,
    names: Names,
    **parallel: Any,
) -> Study:
    """Fit to all rows and to each fold."""
    folds, templates = Folds.of(cohort, splits), {COMBINATION: template}
    result = cross_validate(
        templates, cohort, folds, strict=True, describe=written, **parallel
    )[0][COMBINATION]
    warn_once(result.outcomes)
    study = Study(result.model, cohort, cohort, settings, names)
    study.design = (
        f"Held-out figures come from cross-validation with {len(splits)} splits. Each "
        "refits the model, and each marker's direction and cut-off, without its test "
        "rows. Apparent figures are those of the fit to all rows, on those rows, and "
        "are optimistic."
    )
    markers = study.baselines.cross_validate(folds)
    study.panels.append({COMBINATION: result.performance, **markers})
    study.outputs, study.fold_rules = result.outputs, result.descriptions
    study.scores[HELD_OUT] = _pool(result.outputs, result.final, splits, cohort)
    study.add_whole(cohort, result.final, APPARENT, APPARENT)
    return study


def _pool(
    outputs: list[ModelOutput], final: ModelOutput, splits: list[Split], cohort: Cohort
) -> Scores:
    """Gather each row's first held-out output, with scores on the final scale."""
    tests = [test for _, test in splits]
    rows, first = np.unique(np.concatenate(tests), return_index=True)
    known, weights = known_rows(cohort)
    if weights is not None:
        rows, mine, theirs = np.intersect1d(rows, known, return_indices=True)
        first, weights = first[mine], weights[theirs]

    def gather(parts: list[Any]) -> Any:
        if any(part is None for part in parts):
            return None
        return np.concatenate([p[t] for p, t in zip(parts, tests, strict=True)])[first]

    matched = [
        _on_scale_of(final, output, train)
        for output, (train, _) in zip(outputs, splits, strict=True)
    ]
    score = _on_steps_of(final.score, gather(matched))
    called = gather([each.prediction.called for each in outputs])
    prediction = final.prediction._replace(
        score=SIGNS[final.direction] * score, called=called
    )
    probability = gather([each.probability for each in outputs])
    pooled = final._replace(prediction=prediction, score=score, probability=probability)
    pooled = pooled._replace(ruled_in=gather([each.ruled_in for each in outputs]))
    return Scores(rows, cohort.positive[rows], pooled, weights)


def _on_scale_of(final: ModelOutput, fold: ModelOutput, train: Ints) -> Floats:
    """Give a fold's scores the centre and spread of the final model's."""
    if not (final.is_probability and fold.is_probability):
        sign, own = SIGNS[final.direction], SIGNS[fold.direction] * fold.score
        return sign * match_scale(own, own[train], sign * final.score[train], None)
    if final.score.min() == 0:  # shares of votes, which are on one scale as they are
        return fold.score
    # The logit is cut off about where a float rounds the probability to 1.
    own, target = (logit(p).clip(-37, 37) for p in (fold.score, final.score[train]))
    return expit(match_scale(own, own[train], target, None))


def _on_steps_of(final: Floats, score: Floats) -> Floats:
    """Move scores to the nearest that the final model gives, if it has steps."""
    if not is_discrete(final):
        return score if (final % 1).any() else score.round()
    steps = np.unique(final)
    return steps[((steps[1:] + steps[:-1]) / 2).searchsorted(score)]
