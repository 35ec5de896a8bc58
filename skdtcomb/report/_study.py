"""What a report's study holds, and running one by cross-validation."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._evaluation import (
    APPARENT,
    COMBINATION,
    HELD_OUT,
    Assessment,
    Marker,
    MarkerRule,
    Reading,
    Rows,
    Weigher,
    assess,
    best_markers,
    fit_marker,
    marker_names,
    marker_table,
    read_model,
)
from .._numerics import Floats, Ints
from .._numerics.ranks import match_scale
from .._resampling import Cohort, Job, Outcome, Split, run_job, run_jobs
from ..metrics import SIGNS
from ..model_selection import unused_name
from ..rules import own_criterion, unwrap


class Settings(NamedTuple):
    """The checked options of a report."""

    confidence_level: float
    prevalence: float | None
    max_markers: int | None


class Scores(NamedTuple):
    """The combination's reading of some rows of a cohort, each of them once."""

    rows: Ints
    positive: np.ndarray
    reading: Reading


@dataclass
class Study:
    """All that the tables and figures are made from.

    Each of `panels` holds the rules that were assessed on the same rows, held out
    before apparent. `left_out` says why some columns are not among them.
    """

    model: Any
    cohort: Cohort
    settings: Settings
    design: str = ""
    panels: list[dict[str, Assessment]] = field(default_factory=list)
    scores: dict[str, Scores] = field(default_factory=dict)
    markers: dict[str, MarkerRule] = field(default_factory=dict)
    n_columns: int = 0
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def marker_rule(self) -> tuple[Any, Any]:
        """The criterion for markers: the combination's own, if it has one."""
        return own_criterion(self.model) or ("youden", None)

    @property
    def screening(self) -> float:
        """The number of usable columns for each marker that was asked for."""
        return max(self.n_columns / (self.settings.max_markers or np.inf), 1)

    def learn_markers(self, training: Cohort) -> dict[str, Marker]:
        """Pick the best markers, and learn the direction and cut-off of each."""
        table = marker_table(training.X, [unwrap(self.model)[1]])
        best, self.left_out = best_markers(
            table, training.positive, self.settings.max_markers
        )
        self.n_columns = len(marker_names(table)) - len(self.left_out)
        kept: dict[str, Marker] = {}
        for marker in best:
            name = unused_name(marker.name, {COMBINATION, *kept})
            try:
                rule = fit_marker(marker.values, training.positive, *self.marker_rule)
            except ValueError as error:
                self.left_out[name] = str(error)
            else:
                kept[name], self.markers[name] = marker, rule
        return kept

    def leave_out(self, name: str, error: Exception) -> None:
        """Drop a marker that cannot be held out, and keep the reason."""
        del self.markers[name]
        self.left_out[name] = str(error)

    def add_whole(
        self,
        cohort: Cohort,
        reading: Reading,
        values: dict[str, Floats],
        sample: str,
        marker_sample: str,
    ) -> None:
        """Assess the final rules on all rows of a cohort."""
        weigher = None if cohort.groups is None else Weigher(cohort)
        rows = Rows(cohort.positive, [np.arange(len(cohort.y))], weigher)
        level, own = self.settings.confidence_level, reading.prediction
        panel = {COMBINATION: Assessment(sample, rows, [own], fitted_here=True)}
        if sample == HELD_OUT:
            panel[COMBINATION] = assess(sample, rows, [own], own, level)
        screening = self.screening if marker_sample == APPARENT else 1
        # Training rows that come without their groups have an unknown variance.
        unknown = weigher is None and self.cohort.groups is not None
        for name, rule in self.markers.items():
            own = rule.predict(values[name])
            result = assess(marker_sample, rows, [own], own, level, screening)
            panel[name] = result._replace(fitted_here=unknown)
        self.panels.append(panel)
        self.scores[sample] = Scores(rows.tested, cohort.positive, reading)


def cross_validate(
    template: Any,
    cohort: Cohort,
    splits: list[Split],
    settings: Settings,
    **parallel: Any,
) -> tuple[Study, list[Outcome]]:
    """Fit to all rows and to each fold. The outcomes carry the fits' warnings."""
    whole = run_job(cohort, Job(template, None, _keep_model))
    jobs = [Job(template, train, read_model) for train, _ in splits]
    outcomes = run_jobs(cohort, jobs, len(jobs), **parallel)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise ValueError(
            f"The estimator fits all rows, but fails in {len(errors)} of {len(jobs)} "
            f"folds, so there are no held-out figures. {errors[0]}"
        )
    (model, final), readings = whole.value, [outcome.value for outcome in outcomes]
    study, level = Study(model, cohort, settings), settings.confidence_level
    study.design = (
        f"Held-out figures come from cross-validation with {len(splits)} splits. Each "
        "refits the model, and each marker's direction and cut-off, without its test "
        "rows. Apparent figures are those of the fit to all rows, on those rows, and "
        "are optimistic."
    )
    rows = Rows(cohort.positive, [test for _, test in splits], Weigher(cohort))
    fits = [reading.prediction for reading in readings]
    panel = {COMBINATION: assess(HELD_OUT, rows, fits, final.prediction, level)}
    values = {name: each.values for name, each in study.learn_markers(cohort).items()}
    for name, column in values.items():
        try:
            fits = [
                fit_marker(
                    column[train], cohort.positive[train], *study.marker_rule
                ).predict(column)
                for train, _ in splits
            ]
        except ValueError as error:
            study.leave_out(name, error)
        else:
            own = study.markers[name].predict(column)
            panel[name] = assess(HELD_OUT, rows, fits, own, level, study.screening)
    study.panels.append(panel)
    study.scores[HELD_OUT] = _pool(readings, final, splits, cohort)
    study.add_whole(cohort, final, values, APPARENT, APPARENT)
    return study, [whole, *outcomes]


def _keep_model(model: Any, cohort: Cohort) -> tuple[Any, Reading]:
    return model, read_model(model, cohort)


def _pool(
    readings: list[Reading], final: Reading, splits: list[Split], cohort: Cohort
) -> Scores:
    """Gather each row's first held-out score, on the scale of the final model."""
    tests = [test for _, test in splits]
    rows, first = np.unique(np.concatenate(tests), return_index=True)

    def gather(parts: list[Any]) -> Any:
        return np.concatenate([p[t] for p, t in zip(parts, tests, strict=True)])[first]

    matched = [
        _on_scale_of(final, reading, train)
        for reading, (train, _) in zip(readings, splits, strict=True)
    ]
    score, probability = gather(matched), None
    if all(each.probability is not None for each in (final, *readings)):
        probability = gather([each.probability for each in readings])
    called = gather([each.prediction.called for each in readings])
    prediction = final.prediction._replace(
        score=SIGNS[final.direction] * score, called=called
    )
    pooled = final._replace(prediction=prediction, score=score, probability=probability)
    return Scores(rows, cohort.positive[rows], pooled)


def _on_scale_of(final: Reading, fold: Reading, train: Ints) -> Floats:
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
