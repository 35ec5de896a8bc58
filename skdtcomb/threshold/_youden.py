"""The cut-off of Youden's index on the score of any classifier."""

from typing import Any

from .._public import public
from ._cutoff import CutoffClassifier


@public("skdtcomb")
class YoudenThresholdClassifier(CutoffClassifier):
    """Give any binary classifier the cut-off that maximises Youden's index.

    This is `CutoffClassifier` with ``cutoff="youden"``, and has its attributes.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search with `predict_proba` or `decision_function`.
    cv : int, splitter, iterable of splits, "prefit" or None, default=5
        The folds that give out-of-fold scores. None uses the training scores.
        "prefit" takes `estimator` as fitted, on other rows.
    pos_label : label, default=None
        The class whose score `threshold_` applies to, as in `CutoffClassifier`.
    response_method : {"auto", "predict_proba", "decision_function"}, default="auto"
        The method that gives the score. "auto" prefers `predict_proba`.
    random_state : int, RandomState or None, default=0
        Shuffles the folds.

    References
    ----------
    Youden (1950). Index for rating diagnostic tests. *Cancer* 3, 32-35.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skdtcomb import YoudenThresholdClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = YoudenThresholdClassifier(LogisticRegression()).fit(X[:, :2], y)
    >>> round(model.score(X[:, :2], y), 1)
    0.9
    """

    def __init__(
        self,
        estimator: Any,
        cv: Any = 5,
        *,
        pos_label: Any = None,
        response_method: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.pos_label = pos_label
        self.response_method = response_method
        self.random_state = random_state

    def _cutoff_rule(self) -> tuple[Any, dict[str, Any] | None]:
        return "youden", None
