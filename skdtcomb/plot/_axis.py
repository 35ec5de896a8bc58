"""The range and the scale of an axis that shows a marker or a score."""

from typing import Any, NamedTuple

import numpy as np

from .._evaluation import is_discrete
from .._numerics import Floats
from . import _style

# matplotlib's "symlog" gives the stretch from 0 to its threshold this many decades.
_LINEAR_PART = 1 / 0.9


class Axis(NamedTuple):
    """Ends, and a scale. A logarithmic axis that shows 0 is linear below `floor`."""

    low: float
    high: float
    scale: str = "linear"
    floor: float = 1.0

    @classmethod
    def of(cls, values: Floats, cutoff: float | None = None) -> Axis:
        """Take logarithms if they unfold values that a linear axis would crowd.

        That is when the middle half fills under a fifth of the linear axis, and half
        as much again of the logarithmic one.
        """
        linear = cls(*_style.visible_range(values, cutoff))
        least = min(values.min(), np.inf if cutoff is None else cutoff)
        if least < 0 or is_discrete(values) or not values.any():
            return linear
        small = np.quantile(values[values > 0], 0.02)
        # Beyond six decades, as with risks near 0, a decade is too narrow to read.
        floor = 10 ** np.floor(np.log10(max(small, linear.high / 1e6)))
        log = cls(0, 1, "log" if least >= floor / 10 else "symlog", floor)
        placed = None if cutoff is None else float(log.place(cutoff))
        low, high = log.value(np.array(_style.visible_range(log.place(values), placed)))
        log = log._replace(low=low, high=high)
        quartiles = np.quantile(values, [0.25, 0.75])
        crowded, unfolded = (np.ptp(axis.share(quartiles)) for axis in (linear, log))
        return log if crowded < 1 / 5 and unfolded > 1.5 * crowded else linear

    def place(self, values: Any) -> Floats:
        """Put values on the scale on which the axis is even."""
        if self.scale == "linear":
            return np.asarray(values)
        if self.scale == "log":
            return np.log10(values)
        x = np.divide(values, self.floor)
        return np.minimum(x, 1) * _LINEAR_PART + np.log10(np.maximum(x, 1))

    def value(self, places: Floats) -> Floats:
        """Undo `place`."""
        if self.scale != "symlog":
            return places if self.scale == "linear" else 10**places
        above = 10 ** (places - _LINEAR_PART)
        return self.floor * np.where(above > 1, above, places / _LINEAR_PART)

    def share(self, values: Any) -> Floats:
        """Say how far along the axis some values lie, from 0 to 1."""
        low, high = self.place([self.low, self.high])
        return np.round((self.place(values) - low) / (high - low), 12)

    def grid(self, size: int) -> Floats:
        """Return values that are evenly spaced on the axis, with both its ends."""
        low, high = self.place([self.low, self.high])
        return self.value(np.linspace(low, high, size))

    def apply(self, ax: Any, which: str = "x") -> None:
        """Set the scale and the limits of a matplotlib axis, with plain numbers."""
        if self.scale != "linear":
            options = {"linthresh": self.floor} if self.scale == "symlog" else {}
            getattr(ax, f"set_{which}scale")(self.scale, **options)
            axis, ticker = (
                getattr(ax, f"{which}axis"),
                _style.require("matplotlib.ticker"),
            )
            if self.scale == "log" and self.high < 100 * self.low:
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
            axis.set_minor_formatter(ticker.NullFormatter())
        ends = _style.padded(*self.place([self.low, self.high]))
        getattr(ax, f"set_{which}lim")(self.value(np.array(ends)))
