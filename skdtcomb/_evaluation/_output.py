"""A fitted classifier's score in its own units, with its cut-off."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError

from .._numerics import Bools, Floats, Ints
from .._resampling import Cohort, check_cohort
from ..rules import ScoreRule, has_two_cutoffs, unwrap
from ._scoring import Prediction, predict_rows

COMBINATION = "Combination"
_Rule = tuple[Floats, float | None, str]  # a score, its cut-off and its direction


class ModelOutput(NamedTuple):
    """What a classifier makes of some rows. `cutoff` applies to `score`."""

    prediction: Prediction
    score: Floats
    cutoff: float | None  # None where no cut-off on the score gives the calls
    direction: str
    probability: Floats | None
    is_probability: bool  # whether that is the score
    # Of a rule with two cut-offs, whose `cutoff` and calls rule out.
    rule_in_cutoff: float | None = None
    ruled_in: Bools | None = None

    @property
    def score_name(self) -> str:
        """The label of an axis that shows the score."""
        return "Predicted probability" if self.is_probability else "Score"

    def take(self, rows: Ints) -> ModelOutput:
        """Return the output for some of the rows."""
        return self._replace(
            prediction=Prediction._make(part[rows] for part in self.prediction),
            score=self.score[rows],
            probability=None if self.probability is None else self.probability[rows],
            ruled_in=None if self.ruled_in is None else self.ruled_in[rows],
        )


def check_fitted(
    model: Any, X: Any, y: Any, pos_label: Any, groups: Any = None
) -> Cohort:
    """Check a fitted classifier against labelled rows."""
    if not hasattr(model, "classes_"):
        raise NotFittedError(f"{model!r} is not a fitted classifier. Fit it first.")
    # What reads a censored outcome lies outside the classifier that makes the calls.
    parts = model, *getattr(model, "get_params", dict)().values()
    readers = [part for part in parts if hasattr(part, "label_outcome")]
    cohort = check_cohort(X, y, groups, pos_label, readers[:1] or [unwrap(model)[1]])
    known = np.asarray(model.classes_).tolist()
    if set(known) != set(class_labels(cohort)):
        raise ValueError(
            f"The estimator was fitted on the classes {known}, but y holds "
            f"{sorted(class_labels(cohort))}. Use the same labels."
        )
    return cohort


def class_labels(cohort: Cohort) -> tuple[Any, Any]:
    """Return the label of the controls and that of the cases."""
    if cohort.y.dtype.names or cohort.y.ndim > 1:  # times and events
        return 0, 1
    return cohort.y.item(cohort.positive.argmin()), cohort.pos_label


def known_rows(cohort: Cohort) -> tuple[Ints, Floats | None]:
    """Return the rows whose class no censoring hides, and their weights."""
    if (weights := cohort.weights) is None:
        return np.arange(len(cohort.y)), None
    rows = np.flatnonzero(weights)
    return rows, weights[rows]


def apply_model(model: Any, cohort: Cohort) -> ModelOutput:
    """Apply a fitted classifier, pipeline or search to all rows."""
    transformers, core = unwrap(model)
    X = cohort.X
    for transformer in transformers:
        X = transformer.transform(X)
    prediction = predict_rows(core, cohort._replace(X=X))
    probability = None
    if not hasattr(core, "decision_function"):
        probability = prediction.score
    elif hasattr(core, "predict_proba"):
        column = int(core.classes_[1] == cohort.pos_label)
        probability = np.asarray(core.predict_proba(X), float)[:, column]
    if isinstance(core, ScoreRule):
        rule = _own_rule(core, X, probability, cohort.pos_label)
    else:
        rule = _inferred_rule(core, prediction, probability)
    output = ModelOutput(prediction, *rule, probability, rule[0] is probability)
    if not has_two_cutoffs(core):
        return output
    ruled_in = core.predict_zone(X) == "positive"
    return output._replace(rule_in_cutoff=core.rule_in_threshold_, ruled_in=ruled_in)


def _own_rule(core: Any, X: Any, probability: Floats | None, pos_label: Any) -> _Rule:
    # A rule fitted without pos_label may be stated for the healthy class.
    cutoff, agrees = core.threshold_, core.pos_label_ == pos_label
    if probability is not None and core._is_probability:
        return probability, cutoff if agrees else 1 - cutoff, "higher"
    direction = "higher" if (core.direction_ == "higher") == agrees else "lower"
    return core.combination_score(X), cutoff, direction


def _inferred_rule(
    core: Any, prediction: Prediction, probability: Floats | None
) -> _Rule:
    """Find the score and cut-off by which one of scikit-learn's classifiers calls."""
    stated = getattr(core, "best_threshold_", getattr(core, "threshold", None))
    for score, usual in [(probability, 0.5), (prediction.score, 0.0)]:
        if score is None:
            continue
        own = float(stated) if isinstance(stated, Real) else usual
        for cutoff in own, 2 * usual - own:  # it may be stated for the other class
            if np.array_equal(score >= cutoff, prediction.called):
                return score, cutoff, "higher"
            if np.array_equal(score > cutoff, prediction.called):  # tied votes lose
                above = score.min(where=prediction.called, initial=cutoff + 0.5)
                return score, float(cutoff + above) / 2, "higher"
    return prediction.score, None, "higher"
