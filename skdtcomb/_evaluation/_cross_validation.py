"""Fitting estimators to all rows and to the same folds."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._resampling import Cohort, Job, Outcome, run_job, run_jobs
from ._auc import Folds
from ._columns import refuse_ids
from ._output import ModelOutput, apply_model
from ._performance import Performance


class CrossValidated(NamedTuple):
    """An estimator fitted to all rows, and how its fits to the folds did."""

    model: Any
    final: ModelOutput
    outputs: list[ModelOutput]  # of each fold's fit, for all rows
    performance: Performance
    outcomes: list[Outcome]  # the seconds and warnings of each fit, the final one first
    descriptions: list[Any]  # what `describe` made of each fold's fit

    def brier_score(self) -> float:
        """Return the mean squared error of the held-out risks, or NaN without any."""
        folds, errors = self.performance.folds, []
        for fit, test in folds.tests.items():
            if (risk := self.outputs[fit].probability) is None:
                return np.nan
            errors.append((risk[test] - folds.positive[test]) ** 2)
        weights = folds.weights_of(folds.tested)
        return float(np.average(np.concatenate(errors), weights=weights))


def cross_validate(
    templates: dict[str, Any],
    cohort: Cohort,
    folds: Folds,
    *,
    strict: bool = False,
    describe: Callable[[Any], Any] | None = None,
    **parallel: Any,
) -> tuple[dict[str, CrossValidated], dict[str, str]]:
    """Return the result of each estimator that runs, and why the others do not.

    With `strict`, a failure is raised instead.
    """
    whole = [Job(template, None, _keep_model) for template in templates.values()]
    if strict:
        finals = [run_job(cohort, job) for job in whole]
    else:
        finals = run_jobs(cohort, whole, len(whole), **parallel)
    named = dict(zip(templates, finals, strict=True))
    failures = {name: final.error for name, final in named.items() if final.error}
    fitted = [name for name in templates if name not in failures]
    refuse_ids(cohort, [named[name].value[0] for name in fitted])
    # Estimators alternate, so that batches are alike and the progress is even.
    jobs = [
        Job(templates[name], train, partial(_apply_and_describe, describe))
        for train, _ in folds.splits
        for name in fitted
    ]
    outcomes, results = run_jobs(cohort, jobs, len(jobs), **parallel), {}
    for place, name in enumerate(fitted):
        own = outcomes[place :: len(fitted)]
        if errors := [outcome.error for outcome in own if outcome.error]:
            count = f"{len(errors)} of {len(own)} folds"
            if strict:
                raise ValueError(
                    f"The estimator fits all rows, but fails in {count}, so there are "
                    f"no held-out figures. {errors[0]}"
                )
            failures[name] = f"Failed in {count}. {errors[0]}"
            continue
        (model, final), outputs = named[name].value, [each.value[0] for each in own]
        descriptions = [each.value[1] for each in own] if describe else []
        fits = [output.prediction for output in outputs]
        performance = Performance(folds, fits, final.prediction)
        results[name] = CrossValidated(
            model, final, outputs, performance, [named[name], *own], descriptions
        )
    return results, failures


def _apply_and_describe(
    describe: Callable[[Any], Any] | None, model: Any, cohort: Cohort
) -> tuple[ModelOutput, Any]:
    return apply_model(model, cohort), describe(model) if describe else None


def _keep_model(model: Any, cohort: Cohort) -> tuple[Any, ModelOutput]:
    return model, apply_model(model, cohort)
