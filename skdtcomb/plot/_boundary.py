"""The decision boundary over two markers."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import (
    MarkerTable,
    apply_model,
    check_fitted,
    class_labels,
    known_rows,
)
from .._numerics import Floats
from .._public import public
from .._resampling import Cohort
from .._validation import Column, as_pandas
from ..metrics import SIGNS
from . import _style
from ._axis import Axis

_GRID = 200


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class BoundaryDisplay(_style.Display):
    """Where a rule on two markers calls positive, in the markers' own units.

    At most 1,000 rows of a class are drawn.

    Attributes
    ----------
    grid : ndarray of shape (2, n_points)
        The values of each marker at which the rule was applied.
    margin : ndarray of shape (n_points, n_points)
        Above 0 where the call is positive, with a row for each value of the second
        marker.
    rows : dict of label to ndarray of shape (n_samples, 2)
        The markers of the controls, then of the cases.
    names : list of str
        The markers' names.
    levels : list of tuple
        Each marker's categories, which stand at 0, 1 and so on. Numbers have none.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import BoundaryDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = BoundaryDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> display.names
    ['x0', 'x1']
    """

    grid: Floats
    margin: Floats
    rows: dict[Any, Floats]
    names: list[str]
    levels: list[tuple[Any, ...]] = field(default_factory=lambda: [(), ()])

    _size = (4.8, 4.2)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, pos_label: Any = None, ax: Any = None
    ) -> Self:
        """Draw the boundary of a classifier that was fitted to two markers.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X : array-like of shape (n_samples, 2)
            The rows to draw. They set the range of the axes.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        BoundaryDisplay
            The drawn display.
        """
        return cls._of(estimator, check_fitted(estimator, X, y, pos_label)).plot(ax)

    @classmethod
    def _of(cls, model: Any, cohort: Cohort) -> Self:
        markers, kinds = _two_markers(MarkerTable(cohort.X, [model]))
        known = known_rows(cohort)[0]
        markers, positive = markers[known], cohort.positive[known]
        levels = [kind.levels for kind in kinds]
        grid = np.array(
            [axis.grid(_GRID) for axis in map(_axis, markers.T, levels, strict=True)]
        )
        points: Any = np.column_stack([axis.ravel() for axis in np.meshgrid(*grid)])
        header = getattr(as_pandas(cohort.X), "columns", None)
        if header is not None or any(levels):
            points = pd.DataFrame(points, columns=header)
            for j, kind in enumerate(kinds):
                if kind.levels:
                    codes, ordered = points.iloc[:, j].round(), kind.kind == "ordered"
                    cells = pd.Categorical.from_codes(
                        codes.astype(int), kind.levels, ordered
                    )
                    points.isetitem(j, cells)
        output = apply_model(model, cohort._replace(X=points))
        distance = np.ones(len(points))
        if output.cutoff is not None:
            distance = SIGNS[output.direction] * (output.score - output.cutoff)
        distance = np.abs(distance).clip(1e-300, 1e300)
        margin = np.where(output.prediction.called, distance, -distance)
        control, case = class_labels(cohort)
        rows = {control: markers[~positive], case: markers[positive]}
        names = [kind.name for kind in kinds]
        return cls(grid, margin.reshape(_GRID, _GRID), rows, names, levels)

    def _draw(self, ax: Any) -> None:
        columns = np.concatenate(list(self.rows.values())).T
        for which, values, levels in zip("xy", columns, self.levels, strict=True):
            _axis(values, levels).apply(ax, which)
            if levels:
                texts = [_style.wrap(level, 12) for level in levels]
                ticks = getattr(ax, f"set_{which}ticks")
                ticks(range(len(levels)), texts, **_style.AS_TYPED)
        ends = self.grid[:, [0, -1]]
        low, high = (ends + [-1e-12, 1e-12] * np.abs(ends)).T
        jitter, spread = np.random.default_rng(0), [0.3 * bool(x) for x in self.levels]
        entries = []
        for row, (label, markers) in enumerate(self.rows.items()):
            inside = ((markers >= low) & (markers <= high)).all(axis=1)
            shown = markers[_style.some_rows(np.flatnonzero(inside))]
            shown = shown + spread * jitter.uniform(-1, 1, shown.shape)
            dots = ax.scatter(
                *shown.T,
                s=16 if len(shown) < 300 else 9,
                color=_style.CLASS_COLORS[row],
                marker=_style.CLASS_SYMBOLS[row],
                alpha=0.7,
                linewidths=0,
                zorder=2,
            )
            entries.append((dots, _style.class_entry(label, len(shown), len(markers))))
        if (top := self.margin.max()) > 0:
            ax.contourf(*self.grid, self.margin, [0, top], colors=["#faebe0"], zorder=0)
        if self.margin.min() < 0 < top:
            ax.contour(*self.grid, self.margin, [0], colors=_style.INK, linewidths=1.2)
        region = ax.fill_between([], [], facecolor="#faebe0", edgecolor=_style.INK)
        _style.label_axes(ax, *self.names)
        _style.add_legend(ax, [*entries[::-1], (region, "Test positive")])


def _axis(values: Floats, levels: tuple[Any, ...]) -> Axis:
    """Stay within the data, since a rule may be undefined beyond them."""
    return (
        Axis(-0.49, len(levels) - 0.51)
        if levels
        else Axis.of(values[~np.isnan(values)])
    )


def _two_markers(table: MarkerTable) -> tuple[Floats, list[Column]]:
    """Return the values of two columns, which may have gaps, and how they were read."""
    if len(table.labels) != 2:
        raise ValueError(
            f"A boundary is drawn over two markers, but X has {len(table.labels)} "
            "columns. For other rules, draw the distribution of the score."
        )
    columns, kinds = zip(*map(table.read, range(2)), strict=True)
    if np.isnan(columns).all(axis=1).any():
        raise ValueError("A marker is missing in every row, so it has no axis.")
    return np.column_stack(columns), list(kinds)
