"""Decision curves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import (
    COMBINATION,
    apply_model,
    check_fitted,
    known_rows,
    risk_thresholds,
)
from .._numerics import Bools, Floats
from .._public import public
from ..metrics import check_prevalence, check_sample, net_benefit
from . import _style


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class DecisionCurveDisplay(_style.Display):
    """Net benefit against the risk at which treatment is worth it.

    Attributes
    ----------
    tables : dict of str to DataFrame
        A result of `metrics.net_benefit` for each curve, all of the same rows.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import DecisionCurveDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = DecisionCurveDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> list(display.tables)
    ['Combination']
    """

    tables: dict[str, pd.DataFrame]

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        thresholds: Any = None,
        pos_label: Any = None,
        prevalence: float | None = None,
        name: str = COMBINATION,
        ax: Any = None,
    ) -> Self:
        """Draw the curve of a classifier's probabilities, or else of its calls.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X : array-like of shape (n_samples, n_markers)
            Marker values. On the training rows the figure is optimistic.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        thresholds : array-like, default=None
            Risks in [0, 1). None goes up to about ten times the odds of disease.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        prevalence : float, default=None
            The population's, if the sample's differs. Probabilities must then be
            risks in that population.
        name : str, default="Combination"
            The name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        DecisionCurveDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        output = apply_model(estimator, cohort)
        proba = output.probability
        risk = output.prediction.called if proba is None else proba
        rows, weights = known_rows(cohort)
        outcome = cohort.positive[rows], risk[rows], weights
        return cls({name: _table(*outcome, thresholds, prevalence)}).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        *,
        thresholds: Any = None,
        pos_label: Any = None,
        prevalence: float | None = None,
        name: str = "Score",
        ax: Any = None,
    ) -> Self:
        """Draw one curve. Pass the same `ax` again to add another.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_score : array-like of shape (n_samples,)
            Probabilities of `pos_label`, or booleans for a fixed test.
        thresholds : array-like, default=None
            Risks in [0, 1). None goes up to about ten times the odds of disease.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        prevalence : float, default=None
            The population's, if the sample's differs. Probabilities must then be
            risks in that population.
        name : str, default="Score"
            The name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        DecisionCurveDisplay
            The drawn display.
        """
        sample = check_sample(y_true, {"y_score": y_score}, pos_label, None, None)
        outcome = sample.positive, sample.columns[0], None
        return cls({name: _table(*outcome, thresholds, prevalence)}).plot(ax)

    def _draw(self, ax: Any) -> None:
        entries = []
        for name, table in self.tables.items():
            table = table.sort_values("threshold")
            line = _style.draw_series(ax, table.threshold, table.net_benefit, name)
            entries.append((line, name))
        (everyone,) = ax.plot(table.threshold, table.treat_all, color=_style.GREY, lw=1)
        nobody = ax.axhline(0, color=_style.INK, linewidth=1, linestyle=(0, (1, 2)))
        entries += [(everyone, "Treat all"), (nobody, "Treat none")]
        # No test can gain more than the prevalence, and losses have no bound.
        risk, benefit = table[["threshold", "treat_all"]].iloc[0]
        prevalence = benefit * (1 - risk) + risk
        ax.set_ylim(-0.15 * prevalence, 1.05 * prevalence)
        _style.label_axes(ax, "Threshold probability", "Net benefit")
        _style.add_legend(ax, entries, columns=2)


def _table(
    positive: Bools,
    risk: np.ndarray,
    weights: Floats | None,
    thresholds: Any,
    prevalence: float | None,
) -> pd.DataFrame:
    if thresholds is None:
        share = check_prevalence(prevalence) or np.average(positive, weights=weights)
        thresholds = risk_thresholds(share)
    return net_benefit(
        positive, risk, thresholds, prevalence=prevalence, sample_weight=weights
    )
