"""The decision boundary over two markers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import apply_model, check_fitted, class_labels
from .._numerics import Floats
from .._public import public
from .._resampling import Cohort
from .._validation import check_vector
from ..metrics import SIGNS
from . import _style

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
        names, markers = two_markers(cohort.X)
        # The grid stays within the data, since a rule may be undefined beyond them.
        ranges = [_style.visible_range(c[~np.isnan(c)]) for c in markers.T]
        grid = np.array([np.linspace(*ends, _GRID) for ends in ranges])
        points = np.column_stack([axis.ravel() for axis in np.meshgrid(*grid)])
        if hasattr(cohort.X, "columns"):
            points = pd.DataFrame(points, columns=cohort.X.columns)
        output = apply_model(model, cohort._replace(X=points))
        distance = np.ones(len(points))
        if output.cutoff is not None:
            distance = SIGNS[output.direction] * (output.score - output.cutoff)
        distance = np.abs(distance).clip(1e-300, 1e300)
        margin = np.where(output.prediction.called, distance, -distance)
        control, case = class_labels(cohort)
        rows = {control: markers[~cohort.positive], case: markers[cohort.positive]}
        return cls(grid, margin.reshape(_GRID, _GRID), rows, names)

    def _draw(self, ax: Any) -> None:
        low, high = self.grid[:, 0], self.grid[:, -1]
        entries = []
        for row, (label, markers) in enumerate(self.rows.items()):
            inside = ((markers >= low) & (markers <= high)).all(axis=1)
            shown = markers[_style.some_rows(np.flatnonzero(inside))]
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
        ax.set(xlim=_style.padded(low[0], high[0]), ylim=_style.padded(low[1], high[1]))
        _style.label_axes(ax, *self.names)
        _style.add_legend(ax, [*entries[::-1], (region, "Test positive")])


def two_markers(X: Any) -> tuple[list[str], Floats]:
    """Return the names and values of two numeric columns, which may have gaps."""
    table = X if hasattr(X, "columns") else np.asarray(X)
    if len(table.shape) != 2 or table.shape[1] != 2:
        raise ValueError(
            f"A boundary is drawn over two markers, but X has the shape {table.shape}. "
            "For other rules, use ScoreDistributionDisplay."
        )
    names = [str(name) for name in getattr(table, "columns", ["x0", "x1"])]
    source = table.iloc if isinstance(table, pd.DataFrame) else table
    columns = [
        check_vector(f"Marker {name!r}", source[:, j], allow_nan=True)
        for j, name in enumerate(names)
    ]
    if np.isnan(columns).all(axis=1).any():
        raise ValueError("A marker is missing in every row, so it has no axis.")
    return names, np.column_stack(columns)
