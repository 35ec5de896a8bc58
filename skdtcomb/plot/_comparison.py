"""A comparison of methods as a forest plot."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._public import public
from .._validation import check_number
from ..model_selection import ComparisonResult, compare_combiners
from . import _style

_KINDS = {"method": (_style.BLUE, "s"), "marker": (_style.VERMILION, "o")}
_NAME_WIDTH = 28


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
        names = [_style.wrap(name, _NAME_WIDTH) for name in table.index]
        heights = np.array([1 + 0.6 * name.count("\n") for name in names])
        places = heights.cumsum() - heights / 2
        self._size = 6.8, 1 + 0.27 * heights.sum()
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
        ax.set(xlim=(left, min(ax.get_xlim()[1], 1.005)), ylim=(heights.sum(), 0))
        ax.set_yticks(places, names, **_style.AS_TYPED)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        for row, place, label in zip(
            table.itertuples(), places, ax.get_yticklabels(), strict=True
        ):
            weight = "bold" if row.Index == self.result.best_method else "normal"
            label.set_fontweight(weight)
            ax.text(
                1.03,
                place,
                f"{row.auc:.3f} ({row.auc_low:.3f} to {row.auc_high:.3f})",
                transform=ax.get_yaxis_transform(),
                verticalalignment="center",
                fontsize=_style.FONT_SIZE,
                fontweight=weight,
            )
        level = f"{100 * self.result.confidence_level:g}%"
        _style.label_axes(ax, f"Held-out AUC ({level} interval)", "")
        _style.add_legend(ax, [*entries, (ticks, "Apparent")], columns=3)
