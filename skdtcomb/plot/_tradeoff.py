"""Sensitivity and specificity against the cut-off."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import apply_model, check_fitted, known_rows, trade_off
from .._public import public
from .._validation import check_number
from ..cutoffs import InconclusiveRange
from . import _style
from ._axis import Axis

_COLORS = {"sensitivity": _style.VERMILION, "specificity": _style.BLUE}


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class TradeOffDisplay(_style.Display):
    """Sensitivity and specificity against the cut-off: the two-graph ROC (TG-ROC).

    Attributes
    ----------
    table : DataFrame
        The empirical `cutoffs.threshold_table`.
    smooth_table : DataFrame or None
        A smooth one.
    inconclusive : InconclusiveRange or None
        The range to shade.
    cutoff : float or None
        The cut-off to mark.
    name : str
        The name of the score.
    confidence_level : float or None
        The level of the intervals in `table`. None leaves them out.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import TradeOffDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = TradeOffDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> display.inconclusive.empty
    False
    """

    table: pd.DataFrame
    smooth_table: pd.DataFrame | None = None
    inconclusive: InconclusiveRange | None = None
    cutoff: float | None = None
    name: str = "Score"
    confidence_level: float | None = 0.95

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        pos_label: Any = None,
        smooth: str | None = "neural",
        level: float | None = 0.95,
        confidence_level: float | None = 0.95,
        ax: Any = None,
    ) -> Self:
        """Draw the trade-off on a fitted classifier's score, with its cut-off.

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
        smooth : {"neural", "binormal"} or None, default="neural"
            The method of `cutoffs.threshold_table` that gives the smooth curves. A
            score of few values gets none.
        level : float or None, default=0.95
            The sensitivity and specificity wanted outside the inconclusive range.
            None leaves the range out.
        confidence_level : float or None, default=0.95
            The level of the pointwise Wilson intervals. None leaves them out.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        TradeOffDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        if known_rows(cohort)[1] is not None:
            raise ValueError("Censored outcomes have no such figure. Use ROCDisplay.")
        output = apply_model(estimator, cohort)
        return cls.from_predictions(
            cohort.positive,
            output.score,
            output.cutoff,
            direction=output.direction,
            smooth=smooth,
            level=level,
            confidence_level=confidence_level,
            name=output.score_name,
            ax=ax,
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        cutoff: float | None = None,
        *,
        pos_label: Any = None,
        direction: str | None = None,
        smooth: str | None = "neural",
        level: float | None = 0.95,
        confidence_level: float | None = 0.95,
        name: str = "Score",
        ax: Any = None,
    ) -> Self:
        """Draw the trade-off on any score or marker.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_score : array-like of shape (n_samples,)
            A marker or a model's score.
        cutoff : float, default=None
            A cut-off to mark.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        direction : {"higher", "lower"}, default=None
            The scores that point to disease. None is "higher", with a warning if the
            data clearly say otherwise.
        smooth : {"neural", "binormal"} or None, default="neural"
            The method of `cutoffs.threshold_table` that gives the smooth curves. A
            score of few values gets none.
        level : float or None, default=0.95
            The sensitivity and specificity wanted outside the inconclusive range.
            None leaves the range out.
        confidence_level : float or None, default=0.95
            The level of the pointwise Wilson intervals. None leaves them out.
        name : str, default="Score"
            The label of the axis.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        TradeOffDisplay
            The drawn display.
        """
        cutoff = None if cutoff is None else check_number("cutoff", cutoff)
        tables = trade_off(
            y_true, y_score, pos_label, direction, smooth, level, confidence_level
        )
        return cls(*tables, cutoff, name, confidence_level).plot(ax)

    def _draw(self, ax: Any) -> None:
        axis = Axis.of(self._scores(), self.cutoff)
        axis.apply(ax)
        if axis.scale == "linear":
            _style.whole_ticks(ax, self.table.cutoff.to_numpy())
        ax.set_ylim(-0.02, 1.02)
        along = axis.share(self.table.cutoff.clip(axis.low, axis.high))
        path = along, *(self.table[measure] for measure in _COLORS)
        table, smooth = self.table.iloc[_style.thin(*path)], self.smooth_table
        if axis.scale != "linear":  # a curve that was fitted on the linear scale
            smooth = None
        # Between two observed scores, a cut-off acts as the one on its positive side.
        step = "pre" if table.attrs.get("direction", "higher") == "higher" else "post"
        entries = []
        for measure, color in _COLORS.items():
            (line,) = ax.step(table.cutoff, table[measure], where=step, color=color)
            line.set_linewidth(1.8 if measure == "sensitivity" else 1.1)
            entries.append((line, measure.capitalize()))
            if smooth is not None:
                ax.plot(smooth.cutoff, smooth[measure], ":", color=color, linewidth=1.2)
            if self.confidence_level:
                limits = table[f"{measure}_low"], table[f"{measure}_high"]
                ax.fill_between(
                    table.cutoff, *limits, step=step, color=color, alpha=0.15, lw=0
                )
        if self.confidence_level:
            band = ax.fill_between([], [], color=_COLORS["specificity"], alpha=0.15)
            entries.append((band, f"{100 * self.confidence_level:g}% intervals"))
        if smooth is not None:
            entries.append((ax.plot([], [], ":", color=_style.INK)[0], "Smoothed"))
        entries += _style.draw_cutoff(ax, self.cutoff) + self._shade(ax)
        _style.label_axes(ax, self.name, "Sensitivity and specificity")
        _style.add_legend(ax, entries, columns=2)

    def _scores(self) -> np.ndarray:
        """Recover the subjects' scores from the counts at each cut-off."""
        called = (self.table.tp + self.table.fp).to_numpy()
        ends = {"append": 0} if called[0] >= called[-1] else {"prepend": 0}
        counts = np.abs(np.diff(called, **ends)).astype(np.intp)
        return self.table.cutoff.to_numpy().repeat(np.maximum(counts, 1))

    def _shade(self, ax: Any) -> list[tuple[Any, str]]:
        if (grey := self.inconclusive) is None:
            return []
        if grey.empty:
            return [(ax.plot([], [], linestyle="")[0], "No inconclusive range")]
        ends = np.sort([grey.sensitivity_cutoff, grey.specificity_cutoff])
        shade = ax.axvspan(*ends, color="#e8e8e8", linewidth=0, zorder=0)
        span = np.ptp(ax.get_xlim())
        limits = " to ".join(_style.axis_number(end, span) for end in ends)
        return [(shade, f"Inconclusive:\n{limits}")]
