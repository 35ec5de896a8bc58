"""A panel's held-out AUC against its size or cost, over the markers that it holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._public import public
from ..model_selection import PanelCurveResult
from . import _style

_MOST_MARKERS = 12
# Inches: the height of the curve, and of each marker's row beneath it.
_CURVE_HEIGHT, _ROW_HEIGHT = 2.4, 0.22


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class PanelCurveDisplay(_style.Display):
    """Held-out AUC by a panel's size or budget, and how often each marker is chosen.

    Attributes
    ----------
    result : PanelCurveResult
        What `model_selection.panel_curve` returned.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.model_selection import panel_curve
    >>> from skdtcomb.plot import PanelCurveDisplay
    >>> curve = panel_curve(*make_laboratory_table(random_state=0), max_markers=2)
    >>> PanelCurveDisplay(curve).plot().ax_.get_xlabel()
    'Markers in the panel'
    """

    result: PanelCurveResult

    def _draw(self, ax: Any) -> None:
        table, selection = self.result.table, self.result.selection
        shown, at = selection.iloc[:_MOST_MARKERS], np.arange(len(table))
        grid_height = _ROW_HEIGHT * (len(shown) + 1.6)
        self._size = max(5.2, 2 + 0.45 * len(at)), 0.7 + _CURVE_HEIGHT + grid_height
        # The grid and the curve share the axes that were given, and their x axis.
        split = grid_height / (grid_height + _CURVE_HEIGHT)
        xlim = (-0.5, len(at) - 0.5)
        curve = ax.inset_axes([0, split, 1, 1 - split], xlim=xlim, xticks=[])
        entries = self._draw_curve(curve)
        self._draw_grid(ax, shown.to_numpy(), len(selection))
        names = [_style.shortened(name) for name in shown.index]
        ax.set_yticks(np.arange(len(names)), names, **_style.AS_TYPED)
        ax.set_xticks(at, [f"{limit:,.10g}" for limit in table.index])
        rows = (len(shown) + 1.6) / split
        ax.set(xlim=xlim, ylim=(len(shown) - 0.5, len(shown) - 0.5 - rows))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        by_size = table.index.name == "size"
        _style.label_axes(ax, "Markers in the panel" if by_size else "Budget", "")
        _style.add_legend(ax, entries)

    def _draw_curve(self, ax: Any) -> list[tuple[Any, str]]:
        table, at = self.result.table, np.arange(len(self.result.table))
        ax.vlines(at, table.auc_low, table.auc_high, _style.BLUE, linewidth=1.4)
        (line,) = ax.plot(at, table.auc, "o-", color=_style.BLUE, markersize=4)
        place = table.index.get_loc(self.result.smallest)
        (ring,) = ax.plot(
            place,
            table.auc.iloc[place],
            "o",
            color=_style.VERMILION,
            markersize=12,
            markerfacecolor="none",
            markeredgewidth=1.6,
        )
        if (bottom := ax.get_ylim()[0]) < 0.5:
            ax.axhline(0.5, color=_style.GREY, linewidth=0.6, zorder=1)
        ax.set_ylim(bottom, min(ax.get_ylim()[1], 1.005))
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=_style.FONT_SIZE)
        _style.label_axes(ax, "", "Held-out AUC")
        level = f"{100 * self.result.confidence_level:g}%"
        return [
            (line, f"AUC with its {level} interval"),
            (ring, "Smallest panel not shown to be worse than the best"),
        ]

    @staticmethod
    def _draw_grid(ax: Any, shares: np.ndarray, n_chosen: int) -> None:
        some = f" ({len(shares)} of {n_chosen} shown)" * (n_chosen > len(shares))
        font = {"fontsize": _style.FONT_SIZE, "va": "center"}
        ax.text(-0.5, -1.1, f"Folds that chose each marker{some}", **font)
        for (row, column), share in np.ndenumerate(shares):
            if share:
                ax.fill_between(
                    [column - 0.48, column + 0.48],
                    row - 0.46,
                    row + 0.46,
                    color=_style.SKY,
                    alpha=0.08 + 0.72 * share,
                    linewidth=0,
                )
                ax.text(column, row, f"{share:.0%}", ha="center", **font)
