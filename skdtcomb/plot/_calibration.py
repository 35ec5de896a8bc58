"""Observed against predicted risk."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from .._evaluation import apply_model, calibration_table, check_fitted
from .._public import public
from .._validation import check_number
from ..metrics import check_sample
from . import _style


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class CalibrationCurveDisplay(_style.Display):
    """The share of cases, with its interval, in groups of like predicted risk.

    Attributes
    ----------
    table : DataFrame
        For each group its size n, the mean `predicted` probability, and the `observed`
        share of cases from `low` to `high`.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import CalibrationCurveDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = CalibrationCurveDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> len(display.table)
    10
    """

    table: pd.DataFrame

    _size = (4.8, 4.8)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        pos_label: Any = None,
        n_bins: int = 10,
        confidence_level: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Draw the calibration of a fitted classifier that has `predict_proba`.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X : array-like of shape (n_samples, n_markers)
            Marker values. On the training rows the figure is optimistic.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        n_bins : int, default=10
            The most groups of equal size. Each has at least 20 rows.
        confidence_level : float, default=0.95
            The level of the Wilson intervals.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        CalibrationCurveDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        if (risk := apply_model(estimator, cohort).probability) is None:
            raise ValueError(
                f"{type(estimator).__name__} gives no probabilities to calibrate. Use "
                "a probability model, such as LogisticCombiner."
            )
        table = calibration_table(cohort.positive, risk, confidence_level, n_bins)
        return cls(table).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_proba: Any,
        *,
        pos_label: Any = None,
        n_bins: int = 10,
        confidence_level: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Draw the calibration of any probabilities.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_proba : array-like of shape (n_samples,)
            Probabilities of `pos_label`.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        n_bins : int, default=10
            The most groups of equal size. Each has at least 20 rows.
        confidence_level : float, default=0.95
            The level of the Wilson intervals.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        CalibrationCurveDisplay
            The drawn display.
        """
        sample = check_sample(y_true, {"y_proba": y_proba}, pos_label, None, None)
        (risk,) = sample.columns
        for extreme in risk.min(), risk.max():
            check_number("Each value of y_proba", float(extreme), 0, 1)
        table = calibration_table(sample.positive, risk, confidence_level, n_bins)
        return cls(table).plot(ax)

    def _draw(self, ax: Any) -> None:
        table = self.table
        _style.unit_square(ax, "Predicted probability", "Observed share of cases")
        line = _style.draw_series(ax, table.predicted, table.observed, "Observed")
        line.set(marker="o", markersize=5, linewidth=1)
        ax.vlines(table.predicted, table.low, table.high, line.get_color(), linewidth=1)
