"""From a fitted classifier, through all that wraps or precedes it, to its rule."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from .._validation import marker_names
from ._arithmetic import Sum
from ._classifier import EVEN_ODDS, ScoreRule
from ._definition import Cut, Definition, MarkerColumn
from ._expression import Expression, map_inputs, used_columns
from ._inputs import Marker
from ._inspect import unwrap
from ._steps import Ranges, cannot_follow, ranges_before, step_outputs, substitute


def follow(estimator: Any) -> Definition:
    """Return the rule of a fitted estimator, over just the columns that it uses."""
    if hasattr(estimator, "best_estimator"):
        raise ValueError("A comparison is not a classifier. Pass its best_estimator.")
    check_is_fitted(estimator)
    rule = _follow(estimator)
    used = used_columns(rule.expression)
    markers = [rule.markers[column] for column in used]
    place = {column: place for place, column in enumerate(used)}
    return replace(
        rule,
        markers=tuple(with_range(m, m.low, m.high) for m in markers),
        expression=map_inputs(
            rule.expression, lambda part: replace(part, column=place[part.column])
        ),
    )


def with_range(marker: MarkerColumn, low: float, high: float) -> MarkerColumn:
    """Record a range, widened to three digits so that it gives no patient away."""
    ends = [
        float(Context(3, rounding).create_decimal(f"{end:.12g}"))
        for end, rounding in [(low, ROUND_FLOOR), (high, ROUND_CEILING)]
    ]
    known = all(map(math.isfinite, ends))
    return MarkerColumn(marker.name, marker.position, *(ends if known else ()))


def _follow(model: Any, method: str = "predict") -> Definition:
    """Follow one method of a classifier, which a wrapper may hand straight on."""
    if isinstance(definition := getattr(model, "definition", None), Definition):
        return definition
    if isinstance(model, FrozenEstimator):
        return _follow(model.estimator, method)
    if hasattr(model, "best_estimator_"):
        return _follow(model.best_estimator_, method)
    if hasattr(model, "steps"):
        *steps, last = (step for _, step in model.steps)
        return _behind(steps, _follow(last, method), last)
    if hasattr(model, "expression_"):
        return _combiner(model)
    if isinstance(model, LogisticRegression):
        return _logistic_regression(model)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        inner = getattr(model, "estimator_", model.estimator)
        if method == "predict":
            return _their_threshold(model, inner)
        return _follow(inner, method)
    if isinstance(model, ScoreRule) and hasattr(model, "estimator_"):
        if method == "predict_proba":
            return _follow(model.estimator_, method)
        return _our_threshold(model)
    if getattr(model, "_delegates", False):
        rule = _follow(model.estimator_, method)
        return replace(rule, training_digest=_digest(model))
    raise cannot_follow(model)


def _digest(model: Any) -> str | None:
    return getattr(model, "training_digest_", None)


def _columns(model: Any, ranges: Ranges) -> dict[str, Any]:
    """Describe all columns that a step takes, as fields of a definition."""
    names = marker_names(model)
    labels = getattr(model, "_column_labels", None)
    if labels and labels != list(range(len(names))):
        names = list(map(str, labels))
    markers = (MarkerColumn(n, j, *ranges.get(j, ())) for j, n in enumerate(names))
    return {"markers": tuple(markers), "n_columns": len(names)}


def _labels(model: Any, positive: Any) -> dict[str, Any]:
    first, second = np.asarray(model.classes_).tolist()
    if positive == first:
        first, second = second, first
    return {"negative": first, "positive": second}


def _cuts(cuts: Sequence[Cut]) -> dict[str, Any]:
    return {"cut": cuts[0], "rule_in": cuts[1] if len(cuts) == 2 else None}


def _combiner(model: Any) -> Definition:
    ends = getattr(model, "marker_ranges_", np.empty((0, 2))).tolist()
    return Definition(
        expression=model.expression_,
        direction=model.direction_,
        link="logit" if model._is_probability else "identity",
        risk=getattr(model, "risk_curve_", None),
        training_digest=_digest(model),
        **_columns(model, dict(enumerate(ends))),
        **_labels(model, model.pos_label_),
        **_cuts(model._cuts),
    )


def _logistic_regression(model: Any) -> Definition:
    if len(model.classes_) != 2 or getattr(model, "multi_class", "") == "multinomial":
        raise cannot_follow(model, "it is multinomial")
    slopes = np.ravel(
        model.coef_.toarray() if hasattr(model.coef_, "nnz") else model.coef_
    )
    markers = map(Marker, range(len(slopes)))
    return Definition(
        expression=Sum.of(markers, slopes, float(np.ravel(model.intercept_)[0])),
        cut=Cut(EVEN_ODDS, 0.0, -math.ulp(0)),  # even odds are negative there
        link="logit",
        **_columns(model, {}),
        **_labels(model, None),
    )


def _behind(steps: list[Any], rule: Definition, classifier: Any) -> Definition:
    """Write a classifier's rule in the columns that enter the steps before it."""
    steps = [step for step in steps if not _is_idle(step)]
    if not steps:
        return rule
    if not hasattr(steps[0], "n_features_in_"):
        raise cannot_follow(steps[0])
    width = steps[0].n_features_in_
    terms: list[Expression] = list(map(Marker, range(width)))
    for step in steps:
        terms = step_outputs(step, terms)
    # A finished rule inside a pipeline has dropped the columns that it does not use.
    own = [terms[marker.position] for marker in rule.markers]
    ranges = ranges_before(own, [(marker.low, marker.high) for marker in rule.markers])
    return replace(
        rule,
        expression=substitute(rule.expression, own, classifier),
        training_digest=_digest(steps[0]),  # later steps saw transformed rows
        **_columns(steps[0], ranges),
    )


def _is_idle(step: Any) -> bool:
    """Say whether a step leaves new rows as they are, as samplers do."""
    return step is None or isinstance(step, str) or hasattr(step, "fit_resample")


def _our_threshold(model: Any) -> Definition:
    is_risk = model.response_method_ == "predict_proba"
    rule = _response(model.estimator_, is_risk, model.pos_label_)
    risk = None if is_risk else getattr(model, "risk_curve_", None)
    return replace(
        rule, **_cuts(model._cuts), risk=risk, training_digest=_digest(model)
    )


def _their_threshold(model: Any, inner: Any) -> Definition:
    method = model.response_method
    is_risk = method != "decision_function" and hasattr(inner, "predict_proba")
    if isinstance(model, FixedThresholdClassifier):
        threshold, positive = model.threshold, model.pos_label
        if threshold == "auto":
            threshold = EVEN_ODDS if is_risk else 0.0
    else:
        threshold, positive = model.best_threshold_, _scorers_label(model)
    limit = logit(np.clip(threshold, 0, 1)).clip(-745, 37) if is_risk else threshold
    rule = _response(inner, is_risk, positive)
    return replace(rule, cut=Cut(float(threshold), float(limit), 0.0))


def _scorers_label(model: Any) -> Any:
    """Return the class that a tuned threshold is for, which only its scorer has."""
    try:
        return model._curve_scorer._get_pos_label()
    except AttributeError:
        raise cannot_follow(model, "its positive class cannot be read") from None


def _response(model: Any, is_risk: bool, positive: Any) -> Definition:
    """Return a rule whose score is a classifier's probability or decision value."""
    rule = _follow(model, "predict_proba" if is_risk else "decision_function")
    labels = _labels(model, positive)
    sign = 1 if labels["positive"] == rule.positive else -1
    score = rule.expression
    if is_risk and rule.risk is not None:
        score = substitute(rule.risk, [score], model)
    elif not is_risk:
        if getattr(unwrap(model, deep=True)[1], "log_distance_", False):
            raise cannot_follow(model, "its decision values are on a logarithmic scale")
        sign *= 1 if rule.direction == "higher" else -1
        score = Sum.of([score], constant=-rule.cut.linked)
    return replace(
        rule,
        expression=score if sign > 0 else Sum.of([score], [-1]),
        direction="higher",
        link="logit" if is_risk else "identity",
        risk=None,
        rule_in=None,
        **labels,
    )
