"""How one method or marker did in every fit of a nested plan."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._numerics import Bools
from .._resampling import Cohort, Job, NestedPlan, Outcome, View, describe, run_jobs
from ._evidence import Evidence, Fold, Weigher, placements
from ._scoring import (
    Prediction,
    auc,
    call_rates,
    fit_marker,
    keep_model,
    marker_values,
    predict_rows,
)


class Trial(NamedTuple):
    """The held-out results of a method or a marker that could be run."""

    model: Any
    outer: list[Fold]
    inner: list[list[Fold] | None]  # None where one of the inner fits failed
    measures: dict[str, Any]


def try_methods(
    templates: dict[str, Any], cohort: Cohort, plan: NestedPlan, **parallel: Any
) -> tuple[dict[str, Trial | str], dict[str, list[Outcome]]]:
    """Return each method's trial, or why it has none, and all of its outcomes."""
    whole = [Job(template, None, keep_model) for template in templates.values()]
    outcomes = {
        name: [outcome]
        for name, outcome in zip(
            templates, run_jobs(cohort, whole, len(whole), **parallel), strict=True
        )
    }
    fitted = [name for name in templates if not outcomes[name][0].error]
    # Methods alternate, so that batches are alike and the progress is even.
    jobs = [
        Job(templates[name], train, partial(predict_rows, rows=rows))
        for train, rows in plan.fits
        for name in fitted
    ]
    results = run_jobs(cohort, jobs, len(jobs), **parallel)
    for place, name in enumerate(fitted):
        outcomes[name] += results[place :: len(fitted)]
    trials = {n: _method_trial(o, plan, cohort.positive) for n, o in outcomes.items()}
    return trials, outcomes


def _method_trial(
    outcomes: list[Outcome], plan: NestedPlan, positive: Bools
) -> Trial | str:
    whole, *fits = outcomes
    if whole.error:
        return whole.error
    outer = [fits[view.fit] for view in plan.outer]
    if errors := [outcome.error for outcome in outer if outcome.error]:
        return f"Failed in {len(errors)} of {len(outer)} folds. {errors[0]}"
    model, apparent = whole.value
    trial = _trial(model, apparent, [each.value for each in fits], plan, positive)
    # The median leaves out the compilation in a process's first fit.
    trial.measures["fit_time"] = np.median([outcome.seconds for outcome in outer])
    return trial


def try_marker(
    table: Any, column: int, name: str, positive: Bools, plan: NestedPlan, *rule: Any
) -> Trial | str:
    """Try a single marker under a cut-off rule and its parameters."""
    outer = {view.fit for view in plan.outer}
    try:
        values = marker_values(table, column, name)
        whole = fit_marker(values, positive, *rule)
        predictions: list[Prediction | None] = [
            # Inner fits serve only the AUC, so any fixed cut-off will do there.
            fit_marker(
                values[train], positive[train], *(rule if fit in outer else [0])
            ).predict(values[rows])
            for fit, (train, rows) in enumerate(plan.fits)
        ]
    except (TypeError, ValueError) as error:
        return describe(error)
    return _trial(whole, whole.predict(values), predictions, plan, positive)


def _trial(
    model: Any,
    apparent: Prediction,
    predictions: list[Any],
    plan: NestedPlan,
    positive: Bools,
) -> Trial:
    def seen(view: View) -> Prediction:
        places = plan.fits[view.fit][1].searchsorted(view.rows)
        return Prediction(*(part[places] for part in predictions[view.fit]))

    placed = {}

    def fold(view: View) -> Fold:
        if (key := (view.fit, view.rows.tobytes())) not in placed:
            placed[key] = placements(seen(view).score, positive[view.rows])
        return Fold(view.rows, placed[key])

    outer, inner = [], []
    for own, tests, perturbed in zip(
        plan.outer, plan.inner, plan.perturbed, strict=True
    ):
        ran = [predictions[view.fit] is not None for view in tests]
        inner.append([fold(view) for view in tests] if all(ran) else None)
        # Where a smaller fit failed, the fold's own model stands in for it.
        stand_ins = [v if ok else own for v, ok in zip(perturbed, ran, strict=True)]
        replicates = tuple(fold(view).placements for view in stand_ins)
        outer.append(fold(own)._replace(perturbed=replicates))

    held_out = [(seen(view), positive[view.rows]) for view in plan.outer]
    rates = np.mean([call_rates(own.called, truth) for own, truth in held_out], axis=0)
    flat = sum(np.ptp(own.score) == 0 for own, _ in held_out)
    measures = {
        "sensitivity": rates[0],
        "specificity": rates[1],
        "youden": rates.sum() - 1,
        "apparent_auc": auc(apparent.score, positive),
        "note": f"Constant score in {flat} of {len(outer)} folds." if flat else "",
    }
    return Trial(model, outer, inner, measures)


def choose(evidence: dict[str, Evidence], complexity: dict[str, float]) -> str:
    """Name the simplest method within one paired standard error of the best."""
    best = max(evidence.values(), key=lambda each: each.value)
    gaps = {name: best.minus(each) for name, each in evidence.items()}
    close = [name for name, gap in gaps.items() if gap.value <= gap.test_error()]
    return min(close, key=lambda name: (complexity[name], gaps[name].value))


def replay_choice(
    trials: dict[str, Trial], complexity: dict[str, float], weigher: Weigher
) -> Evidence:
    """Choose on each fold's training rows, and score the choice on its test rows."""
    chosen = []
    for split in range(len(next(iter(trials.values())).outer)):
        evidence = {
            name: weigher.weigh(folds)
            for name, trial in trials.items()
            if (folds := trial.inner[split])
        }
        simplest = min(trials, key=lambda name: complexity[name])
        name = choose(evidence, complexity) if evidence else simplest
        chosen.append(trials[name].outer[split])
    return weigher.weigh(chosen)
