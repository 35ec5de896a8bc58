"""Figures for an outcome with follow-up."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._public import public
from .._validation import check_aligned, check_number
from ..metrics import label_column, missing_rows
from ..survival import check_outcome, risk_curve, with_rows
from . import _style

_MOST_CURVES = 8
_ROW_HEIGHT = 12  # points
_TABLE_DROP = 44  # points from the axis to the numbers at risk


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class KaplanMeierDisplay(_style.Display):
    """The risk of the event over time in some kinds of patient, with numbers at risk.

    Each curve is one minus Kaplan-Meier's, or with competing causes Aalen-Johansen's.

    Attributes
    ----------
    curves : dict of DataFrame
        By name, each distinct time with the risk by then and the number at_risk.
    horizon : float or None
        A time to mark.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.plot import KaplanMeierDisplay
    >>> X, outcome = make_follow_up(random_state=0)
    >>> display = KaplanMeierDisplay.from_predictions(outcome, X["pain"])
    >>> list(display.curves)
    ['none', 'mild', 'severe']
    """

    curves: dict[str, pd.DataFrame]
    horizon: float | None = None

    @classmethod
    def from_predictions(
        cls,
        outcome: Any,
        y_pred: Any,
        *,
        horizon: float | None = None,
        cause: Any = None,
        ax: Any = None,
    ) -> Self:
        """Draw a curve for each call, or for each value of any other category.

        Parameters
        ----------
        outcome : DataFrame or structured array
            The columns time and event.
        y_pred : array-like of shape (n_samples,)
            At most 8 distinct values. Calls of a model on its training rows flatter it.
        horizon : float, default=None
            A time to mark.
        cause : int or str, default=None
            The event of interest, if there are competing ones.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        KaplanMeierDisplay
            The drawn display.
        """
        checked, calls = check_outcome(outcome, cause), label_column("y_pred", y_pred)
        check_aligned(outcome=with_rows(outcome), y_pred=y_pred)
        missing_rows({"y_pred": calls}, None)
        codes, names = pd.factorize(
            y_pred if isinstance(y_pred, pd.Series) else calls, sort=True
        )
        if len(names) > _MOST_CURVES:
            raise ValueError(
                f"y_pred has {len(names)} values; the limit is {_MOST_CURVES}. "
                "Pass calls, or put scores in bands as with pandas.cut."
            )
        curves = {
            str(name): risk_curve(checked.take(codes == code))
            for code, name in enumerate(names)
        }
        if horizon is not None:
            horizon = check_number("horizon", horizon, 0)
        return cls(curves, horizon).plot(ax)

    def _draw(self, ax: Any) -> None:
        self._size = 5.8, 3.2 + 0.1 * len(self.curves)
        end, lines = max(curve.time.iloc[-1] for curve in self.curves.values()), []
        for name, curve in self.curves.items():
            times, risks = np.append(0, curve.time), np.append(0, curve.risk)
            kept = _style.thin(times, risks)
            lines.append(_style.draw_series(ax, times[kept], risks[kept], name))
            lines[-1].set_drawstyle("steps-post")
        ax.set(
            xlim=_style.padded(0, end or 1),
            ylim=(0, min(ax.get_ylim()[1] * 1.25, 1.02)),
        )
        ticker = _style.require("matplotlib.ticker")
        ticks = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end or 1)
        ax.set_xticks(ticks := ticks[(ticks >= 0) & (ticks <= end)])
        _style.label_axes(ax, "Time", "Risk of the event")
        marks = _mark_horizon(ax, self.horizon)
        legend = ax.legend(
            [*lines, *(line for line, _ in marks)],
            ["-"] * (len(lines) + len(marks)),
            loc="upper left",
            fontsize=_style.FONT_SIZE,
            frameon=False,
        )
        words = [*self.curves, *(text for _, text in marks)]
        for text, name in zip(legend.get_texts(), words, strict=True):
            text.set(text=_style.wrap(name, 30), **_style.AS_TYPED)

        _write(ax, "At risk", None, 0, fontweight="bold")
        for row, (name, curve) in enumerate(self.curves.items(), 1):
            _write(ax, _style.shortened(name), None, row)
            counts = np.append(curve.at_risk, 0)[curve.time.searchsorted(ticks)]
            for tick, count in zip(ticks, counts, strict=True):
                _write(ax, f"{count:,}", tick, row)


def _write(ax: Any, text: str, time: float | None, row: int, **font: Any) -> None:
    """Write a cell below the axes: at a time, or for None to the left of them all."""
    ax.annotate(
        text,
        (time or 0, 0),
        (-22 if time is None else 0, -_TABLE_DROP - _ROW_HEIGHT * row),
        xycoords=ax.get_xaxis_transform(),
        textcoords="offset points",
        horizontalalignment="right" if time is None else "center",
        fontsize=_style.FONT_SIZE,
        annotation_clip=False,
        **font,
        **_style.AS_TYPED,
    )


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class HorizonCurveDisplay(_style.Display):
    """The time-dependent AUC against the horizon.

    Draw several scores on one `ax` to compare them.

    Attributes
    ----------
    table : DataFrame
        By horizon, the auc and its limits low and high, as from
        `survival.time_dependent_auc`.
    name : str
        The score's name in the legend.
    horizon : float or None
        A time to mark.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.plot import HorizonCurveDisplay
    >>> from skdtcomb.survival import time_dependent_auc
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> table = time_dependent_auc(outcome, X["crp"], [365, 730, 1826])
    >>> HorizonCurveDisplay(table, "CRP").plot().ax_.get_xlabel()
    'Horizon'
    """

    table: pd.DataFrame
    name: str = "Score"
    horizon: float | None = None

    def _draw(self, ax: Any) -> None:
        table = self.table.sort_index()
        line = _style.draw_series(ax, table.index, table.auc, self.name)
        line.set(marker="o", markersize=4)
        color = line.get_color()
        ax.fill_between(
            table.index, table.low, table.high, color=color, alpha=0.15, lw=0
        )
        ax.axhline(0.5, color=_style.GREY, linewidth=0.6, zorder=1)
        ax.set_ylim(max(min(ax.dataLim.y0, 0.5) - 0.05, -0.02), 1.02)
        _style.label_axes(ax, "Horizon", "Area under the ROC curve")
        _style.add_legend(ax, [(line, self.name), *_mark_horizon(ax, self.horizon)])


def _mark_horizon(ax: Any, horizon: float | None) -> list[tuple[Any, str]]:
    marks = _style.draw_cutoff(ax, horizon)
    return [(line, f"Horizon {horizon:g}") for line, _ in marks]
