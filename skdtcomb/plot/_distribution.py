"""The score in each class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._evaluation import (
    apply_model,
    check_fitted,
    class_labels,
    is_discrete,
    known_rows,
    score_density,
)
from .._numerics import Floats
from .._public import public
from .._validation import check_number
from ..metrics import check_sample
from . import _style
from ._axis import Axis

_BINS = 512


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class ScoreDistributionDisplay(_style.Display):
    """The density and the individual values of a score in each class.

    At most 1,000 values of a class are drawn. The density uses all. A score of
    few values gets bars instead, and a skewed one a logarithmic axis.

    Attributes
    ----------
    scores : dict of label to ndarray
        The scores of the controls, then of the cases.
    cutoff : float or None
        The cut-off to mark.
    name : str
        The label of the axis.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import ScoreDistributionDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = ScoreDistributionDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> display.name
    'Predicted probability'
    """

    scores: dict[Any, Floats]
    cutoff: float | None = None
    name: str = "Score"

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, pos_label: Any = None, ax: Any = None
    ) -> Self:
        """Draw a fitted classifier's scores, with its cut-off.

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
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ScoreDistributionDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        output = apply_model(estimator, cohort)
        rows, (control, case) = known_rows(cohort)[0], class_labels(cohort)
        score, positive = output.score[rows], cohort.positive[rows]
        scores = {control: score[~positive], case: score[positive]}
        return cls(scores, output.cutoff, output.score_name).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        cutoff: float | None = None,
        *,
        pos_label: Any = None,
        name: str = "Score",
        ax: Any = None,
    ) -> Self:
        """Draw any score or marker.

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
        name : str, default="Score"
            The label of the axis.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ScoreDistributionDisplay
            The drawn display.
        """
        sample = check_sample(y_true, {"y_score": y_score}, pos_label, None, None)
        cutoff = None if cutoff is None else check_number("cutoff", cutoff)
        (score,), (classes, positive, case) = sample.columns, sample.labels
        (control,) = (label for label in classes.tolist() if label != case)
        scores = {control: score[~positive], case: score[positive]}
        return cls(scores, cutoff, name).plot(ax)

    def _draw(self, ax: Any) -> None:
        values = np.concatenate(list(self.scores.values()))
        if is_discrete(values):
            entries = self._draw_bars(ax, np.unique(values))
            height = "Share of the class"
        else:
            entries = self._draw_densities(ax, Axis.of(values, self.cutoff))
            height = "Individual values and density"
        _style.label_axes(ax, self.name, height)
        _style.add_legend(ax, entries[::-1] + _style.draw_cutoff(ax, self.cutoff))

    def _draw_bars(self, ax: Any, steps: Floats) -> list[tuple[Any, str]]:
        span = np.ptp(steps) or 1
        width, entries = 0.8 * max(np.diff(steps).min(initial=span), span / 50), []
        for row, (label, values) in enumerate(self.scores.items()):
            shares = np.bincount(steps.searchsorted(values), minlength=len(steps))
            # Side by side, the two bars of a cut-off would lie on either side of it.
            bars = ax.bar(
                steps,
                shares / len(values),
                width / (1 + row),
                color=_style.CLASS_COLORS[row],
                alpha=[0.4, 1][row],  # which tells them apart in grey
            )
            entries.append(
                (bars[0], _style.class_entry(label, len(values), len(values)))
            )
        _style.whole_ticks(ax, steps)
        return entries

    def _draw_densities(self, ax: Any, axis: Axis) -> list[tuple[Any, str]]:
        axis.apply(ax)
        grid, shares = axis.grid(_BINS), list(map(axis.share, self.scores.values()))
        densities = [score_density(each, _BINS) for each in shares]
        tallest = np.max(densities) or 1
        jitter, entries = np.random.default_rng(0), []
        for row, (label, values) in enumerate(self.scores.items()):
            color, density = _style.CLASS_COLORS[row], densities[row] / tallest
            ax.fill_between(grid, density, color=color, alpha=0.2, linewidth=0)
            ax.plot(grid, density, color=color, linestyle=["--", "-"][row])
            inside = np.flatnonzero((shares[row] >= 0) & (shares[row] <= 1))
            shown = values[_style.some_rows(inside)]
            dots = ax.scatter(
                shown,
                jitter.uniform(-0.07, 0.07, len(shown)) - 0.33 + 0.2 * row,
                s=16 if len(shown) < 300 else 9,
                color=color,
                marker=_style.CLASS_SYMBOLS[row],
                alpha=0.6,
                linewidths=0,
            )
            entries.append((dots, _style.class_entry(label, len(shown), len(values))))
        ax.axhline(0, color=_style.GREY, linewidth=0.6)
        ax.set(ylim=(-0.45, 1.05), yticks=[])
        return entries
