"""A comparison of methods as a forest plot."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from .._public import public
from .._validation import check_number
from ..model_selection import ComparisonResult, compare_combiners
from . import _style

_KINDS = {"method": (_style.BLUE, "s"), "marker": (_style.VERMILION, "o")}


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class ComparisonDisplay(_style.Display):
    """Held-out AUCs of methods and single markers, as a forest plot.

    The chosen method is in bold. Rows that could not run are left out.

    Attributes
    ----------
    result : ComparisonResult
        What `compare_combiners` returned.
    max_markers : int or None
        Draw so many of the best markers. None draws all.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import compare_combiners
    >>> from skdtcomb.plot import ComparisonDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare_combiners(X[:, :2], y, ["logistic"], pos_label=0)
    >>> ComparisonDisplay(result).plot().ax_.get_xlabel()
    'Held-out AUC (95% interval)'
    """

    result: ComparisonResult
    max_markers: int | None = 5

    @classmethod
    def from_estimator(
        cls, methods: Any, X: Any, y: Any, *, ax: Any = None, **params: Any
    ) -> Self:
        """Run `compare_combiners`, and draw its table.

        Parameters
        ----------
        methods : classifier, list, dict or None
            As in `compare_combiners`.
        X : array-like of shape (n_samples, n_markers)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **params
            Passed to `compare_combiners`.

        Returns
        -------
        ComparisonDisplay
            The drawn display.
        """
        _style.require("matplotlib")  # before the long part
        return cls(compare_combiners(X, y, methods, **params)).plot(ax)

    def _rows(self) -> pd.DataFrame:
        table = self.result.table.dropna(subset="auc")
        if self.max_markers is None:
            return table
        limit = check_number("max_markers", self.max_markers, 0, integer=True)
        is_marker = table.kind == "marker"
        return table[~is_marker | (is_marker.cumsum() <= limit)]

    def _draw(self, ax: Any) -> None:
        table = self._rows()
        names = [
            f"{name} (n = {n:,.0f})" if n < table.n.max() else name
            for name, n in table.n.items()
        ]
        is_best = (table.index == self.result.best_method).tolist()
        places = _style.forest_rows(ax, names, is_best)
        self._size = 6.8, 1 + 0.27 * ax.get_ylim()[0]
        entries = []
        for kind, (color, symbol) in _KINDS.items():
            if (chosen := (table.kind == kind).to_numpy()).any():
                rows, at = table[chosen], places[chosen]
                ax.hlines(at, rows.auc_low, rows.auc_high, color, linewidth=1.4)
                (dots,) = ax.plot(rows.auc, at, symbol, color=color, markersize=5)
                entries.append((dots, kind.capitalize()))
        (ticks,) = ax.plot(table.apparent_auc, places, "x", color=_style.INK, ms=4)
        if (left := ax.get_xlim()[0]) < 0.5:
            ax.axvline(0.5, color=_style.GREY, linewidth=0.6, zorder=1)
        ax.set_xlim(left, min(ax.get_xlim()[1], 1.005))
        for row, place, bold in zip(table.itertuples(), places, is_best, strict=True):
            ax.text(
                1.03,
                place,
                _style.auc_text(row.auc, row.auc_low, row.auc_high),
                transform=ax.get_yaxis_transform(),
                verticalalignment="center",
                fontsize=_style.FONT_SIZE,
                fontweight="bold" if bold else "normal",
            )
        level = f"{100 * self.result.confidence_level:g}%"
        _style.label_axes(ax, f"Held-out AUC ({level} interval)", "")
        _style.add_legend(ax, [*entries, (ticks, "Apparent")], columns=3)
