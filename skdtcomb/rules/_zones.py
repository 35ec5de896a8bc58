"""Rules with two cut-offs, behind pipelines and searches and in cross-validation."""

from typing import Any

import numpy as np

from .._validation import check_aligned, check_labels, check_weights
from ._classifier import ZONES, ScoreRule
from ._inspect import unwrap


def has_two_cutoffs(estimator: Any) -> bool:
    """Say whether a fitted classifier, pipeline or search has two cut-offs."""
    return getattr(unwrap(estimator)[1], "rule_in_threshold_", None) is not None


def predict_zone(estimator: Any, X: Any) -> np.ndarray:
    """Rule each row out, rule it in, or leave it open.

    This is the method of the same name, for pipelines and searches too.

    Parameters
    ----------
    estimator : classifier
        A fitted estimator with ``cutoff="rule_out_rule_in"`` or a pair of cut-offs,
        alone or as the last step of a pipeline, or a search over either.
    X : array-like of shape (n_samples, ...)
        Anything that `estimator` takes.

    Returns
    -------
    ndarray of shape (n_samples,)
        "negative", "inconclusive" or "positive".

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.impute import SimpleImputer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.rules import predict_zone
    >>> model = make_pipeline(SimpleImputer(), LogisticCombiner(cutoff=(0.2, 0.8)))
    >>> model = model.fit([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1])
    >>> predict_zone(model, [[1], [3], [6]]).tolist()
    ['negative', 'inconclusive', 'positive']
    """
    steps, rule = unwrap(estimator)
    if not isinstance(rule, ScoreRule):
        raise ValueError(
            f"{type(rule).__name__} has no zones. Fit it inside "
            "CutoffClassifier(estimator, 'rule_out_rule_in')."
        )
    for step in steps:
        X = step.transform(X)
    return rule.predict_zone(X)


def zone_scores(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None
) -> dict[str, float]:
    """Assess a rule with two cut-offs. Pass this as `scoring` to `cross_validate`.

    Parameters
    ----------
    estimator : classifier
        As in `predict_zone`.
    X : array-like of shape (n_samples, ...)
        Rows that it was not fitted to.
    y : array-like of shape (n_samples,)
        Their labels, of both classes.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.

    Returns
    -------
    dict
        "sensitivity", the share of cases that are not ruled out; "specificity", the
        share of controls that are not ruled in; and "inconclusive", that share of all.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_validate
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.rules import zone_scores
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(cutoff="rule_out_rule_in", pos_label=0)
    >>> scores = cross_validate(model, X[:, :2], y, scoring=zone_scores)
    >>> print(scores["test_inconclusive"].mean().round(1))
    0.2
    """
    negative, inconclusive, positive = predict_zone(estimator, X) == ZONES[:, None]
    check_aligned(X=X, y=y, sample_weight=sample_weight)
    labels = check_labels(y, unwrap(estimator)[1].pos_label_, need_pos_label=True)
    weights = check_weights(sample_weight, labels)
    weights = np.ones(len(negative)) if weights is None else weights
    return {
        "sensitivity": float(np.average(~negative, weights=weights * labels.positive)),
        "specificity": float(np.average(~positive, weights=weights * ~labels.positive)),
        "inconclusive": float(np.average(inconclusive, weights=weights)),
    }
