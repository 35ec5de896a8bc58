"""What a report's study holds, and running one by cross-validation."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._evaluation import (
    APPARENT,
    COMBINATION,
    HELD_OUT,
    Baselines,
    Folds,
    ModelOutput,
    Performance,
    cross_validate,
)
from .._numerics import Floats, Ints
from .._numerics.ranks import match_scale
from .._resampling import Cohort, Outcome, Split
from ..metrics import SIGNS
from ..rules import own_criterion


class Settings(NamedTuple):
    """The checked options of a report."""

    confidence_level: float
    prevalence: float | None
    max_markers: int | None


class Scores(NamedTuple):
    """The combination's output of some rows of a cohort, each of them once."""

    rows: Ints
    positive: np.ndarray
    output: ModelOutput


@dataclass
class Study:
    """All that the tables and figures are made from.

    Each of `panels` holds the rules that were assessed on the same rows, held out
    before apparent.
    """

    model: Any
    cohort: Cohort
    settings: Settings
    baselines: Baselines
    design: str = ""
    panels: list[dict[str, Performance]] = field(default_factory=list)
    scores: dict[str, Scores] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: Any, cohort: Cohort, training: Cohort, settings: Settings
    ) -> "Study":
        """Start a study, whose markers take the model's own criterion if it has one."""
        criterion = own_criterion(model) or ("youden", None)
        limit, taken = settings.max_markers, [COMBINATION]
        baselines = Baselines(training, [model], limit, criterion, taken)
        return cls(model, cohort, settings, baselines)

    def add_whole(
        self, cohort: Cohort, output: ModelOutput, sample: str, marker_sample: str
    ) -> None:
        """Assess the final rules on all rows of a cohort."""
        folds, own = Folds.of(cohort), output.prediction
        rule = Performance(folds, [own], own, sample, fitted_here=sample == APPARENT)
        new = marker_sample == HELD_OUT
        markers = self.baselines.apply(cohort, marker_sample, new=new)
        # Training rows that come without their groups have an unknown variance.
        if cohort.groups is None and self.cohort.groups is not None:
            markers = {n: replace(m, fitted_here=True) for n, m in markers.items()}
        self.panels.append({COMBINATION: rule, **markers})
        self.scores[sample] = Scores(np.arange(len(cohort.y)), cohort.positive, output)


def run_folds(
    template: Any,
    cohort: Cohort,
    splits: list[Split],
    settings: Settings,
    **parallel: Any,
) -> tuple[Study, list[Outcome]]:
    """Fit to all rows and to each fold. The outcomes carry the fits' warnings."""
    folds, templates = Folds.of(cohort, splits), {COMBINATION: template}
    results, _ = cross_validate(templates, cohort, folds, strict=True, **parallel)
    model, final, outputs, performance, outcomes, _ = results[COMBINATION]
    study = Study.of(model, cohort, cohort, settings)
    study.design = (
        f"Held-out figures come from cross-validation with {len(splits)} splits. Each "
        "refits the model, and each marker's direction and cut-off, without its test "
        "rows. Apparent figures are those of the fit to all rows, on those rows, and "
        "are optimistic."
    )
    markers = study.baselines.cross_validate(folds)
    study.panels.append({COMBINATION: performance, **markers})
    study.scores[HELD_OUT] = _pool(outputs, final, splits, cohort)
    study.add_whole(cohort, final, APPARENT, APPARENT)
    return study, outcomes


def _pool(
    outputs: list[ModelOutput], final: ModelOutput, splits: list[Split], cohort: Cohort
) -> Scores:
    """Gather each row's first held-out score, on the scale of the final model."""
    tests = [test for _, test in splits]
    rows, first = np.unique(np.concatenate(tests), return_index=True)

    def gather(parts: list[Any]) -> Any:
        return np.concatenate([p[t] for p, t in zip(parts, tests, strict=True)])[first]

    matched = [
        _on_scale_of(final, output, train)
        for output, (train, _) in zip(outputs, splits, strict=True)
    ]
    score, probability = gather(matched), None
    if all(each.probability is not None for each in (final, *outputs)):
        probability = gather([each.probability for each in outputs])
    called = gather([each.prediction.called for each in outputs])
    prediction = final.prediction._replace(
        score=SIGNS[final.direction] * score, called=called
    )
    pooled = final._replace(prediction=prediction, score=score, probability=probability)
    return Scores(rows, cohort.positive[rows], pooled)


def _on_scale_of(final: ModelOutput, fold: ModelOutput, train: Ints) -> Floats:
    """Give a fold's scores the centre and spread of the final model's."""
    if not (final.is_probability and fold.is_probability):
        sign, own = SIGNS[final.direction], SIGNS[fold.direction] * fold.score
        return sign * match_scale(own, own[train], sign * final.score[train], None)
    if final.score.min() == 0:  # shares of votes, which are on one scale as they are
        return fold.score
    own, target = finite_logit(fold.score), finite_logit(final.score[train])
    return expit(match_scale(own, own[train], target, None))


def finite_logit(probability: Floats) -> Floats:
    """Return the logit, cut off about where a float rounds the probability to 1."""
    return logit(probability).clip(-37, 37)
