"""Accuracy by subgroup, as a forest plot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._public import public
from . import _style


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class SubgroupDisplay(_style.Display):
    """Sensitivity and specificity in each subgroup, at one common cut-off.

    Attributes
    ----------
    table : DataFrame
        The `subgroups` of a report.
    overall : (float, float) or None
        The sensitivity and specificity of all rows, which are drawn as lines.
    confidence_level : float
        The level of the intervals.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb import LogisticCombiner, diagnostic_report
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.plot import SubgroupDisplay
    >>> X, y = make_laboratory_table(numeric=True, random_state=0)
    >>> report = diagnostic_report(LogisticCombiner(), X, y, subgroups="smoker")
    >>> SubgroupDisplay(report.subgroups).plot().ax_.get_xlabel()
    'Sensitivity and specificity (95% interval)'
    """

    table: pd.DataFrame
    overall: tuple[float, float] | None = None
    confidence_level: float = 0.95

    def _draw(self, ax: Any) -> None:
        names, is_heading = [], []
        for variable, part in self.table.groupby(level=0, sort=False):
            names += [variable, *part.index.get_level_values(1)]
            is_heading += [True] + [False] * len(part)
        rows = _style.forest_rows(ax, names, is_heading)[~np.array(is_heading)]
        self._size = 5.6, 1.1 + 0.27 * ax.get_ylim()[0]
        entries = []
        for number, measure in enumerate(["sensitivity", "specificity"]):
            color, at = _style.CLASS_COLORS[1 - number], rows - 0.17 + 0.34 * number
            limits = self.table[f"{measure}_low"], self.table[f"{measure}_high"]
            ax.hlines(at, *limits, color, linewidth=1.4)
            symbol = _style.CLASS_SYMBOLS[1 - number]
            (dots,) = ax.plot(
                self.table[measure], at, symbol, color=color, markersize=5
            )
            entries.append((dots, measure.capitalize()))
            if self.overall is not None:
                ax.axvline(self.overall[number], color=color, lw=0.8, ls=":", zorder=1)
        if self.overall is not None:
            entries.append((ax.plot([], [], ":", color=_style.INK)[0], "All rows"))
        ax.set_xlim(max(ax.get_xlim()[0], -0.02), 1.02)
        level = f"{100 * self.confidence_level:g}%"
        _style.label_axes(ax, f"Sensitivity and specificity ({level} interval)", "")
        _style.add_legend(ax, entries, columns=3)
