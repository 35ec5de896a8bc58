"""What each marker adds to a score, over the marker's own units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .._numerics import Floats
from .._public import public
from .._validation import marker_names
from ..rules import unwrap
from . import _style
from ._axis import Axis

_MOST_MARKERS, _COLUMNS = 12, 3
_NAME_WIDTH, _LEVEL_WIDTH = 22, 16
_GRID = 200


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class MarkerCurveDisplay(_style.Display):
    """Each marker's effect on the log odds, in panels that share the vertical scale.

    A blank has the effect 0, which is the thin line.

    Attributes
    ----------
    curves : DataFrame
        The columns marker, value and effect, as from `AutoCombiner.curves`.
    categorical : tuple of str
        The markers whose values are levels.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn. The panels divide the place of a given `ax`, which
        becomes the first of them.
    axes_ : dict of str to matplotlib Axes
        Each marker's panel.

    Examples
    --------
    >>> from skdtcomb import AutoCombiner
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.plot import MarkerCurveDisplay
    >>> model = AutoCombiner(readable=True).fit(*make_laboratory_table(random_state=0))
    >>> display = MarkerCurveDisplay.from_estimator(model, ["ferritin", "pain"])
    >>> display.axes_["ferritin"].get_xscale()
    'log'
    """

    curves: pd.DataFrame
    categorical: tuple[str, ...] = ()

    @classmethod
    def from_estimator(
        cls, estimator: Any, markers: Any = None, *, ax: Any = None
    ) -> Self:
        """Draw the curves of a fitted `AutoCombiner` or `PanelCombiner`.

        Parameters
        ----------
        estimator : estimator
            The combiner, or a wrapper that passes it the markers unchanged.
        markers : list of str or int, default=None
            Names or positions. None means the twelve most important, in that order.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        MarkerCurveDisplay
            The drawn display.
        """
        return cls._of(estimator, markers).plot(ax)

    @classmethod
    def _of(cls, estimator: Any, markers: Any = None) -> Self:
        steps, model = unwrap(estimator, deep=True)
        if steps or not hasattr(model, "curves"):
            raise TypeError(
                "Curves in the markers' own units need an AutoCombiner or a "
                "PanelCombiner with no transformer before it, not "
                f"{type(steps[0] if steps else model).__name__}."
            )
        if markers is None:
            importances = model.feature_importances_
            order = np.argsort(-importances, kind="stable")[:_MOST_MARKERS]
            markers = order[importances[order] > 0].tolist()
        curves, names = model.curves(markers), marker_names(model)
        if not curves.effect.any():
            raise ValueError("The score uses none of these markers: there is no curve.")
        return cls(curves, tuple(names[column] for column in model._levels))

    def _draw(self, ax: Any) -> None:
        parts = dict(iter(self.curves.groupby("marker", sort=False)))
        self.axes_ = dict(zip(parts, self._panels(ax, len(parts)), strict=True))
        effects = np.append(self.curves.effect, 0)
        low, high = effects.min(), effects.max()
        margin = 0.08 * (high - low) or 1
        for name, panel in self.axes_.items():
            values, heights = parts[name].value, parts[name].effect.to_numpy()
            panel.axhline(0, color=_style.GREY, linewidth=0.6, zorder=1)
            panel.set_ylim(low - margin, high + margin)
            if name in self.categorical:
                _draw_levels(panel, values.tolist(), heights)
            else:
                _draw_line(panel, values.to_numpy(float), heights)
            is_left = panel is ax or panel.get_subplotspec().is_first_col()
            _style.label_axes(
                panel, _style.wrap(name, _NAME_WIDTH), "Log odds added" * is_left
            )
            panel.spines[["top", "right"]].set_visible(False)
            panel.tick_params(labelsize=_style.FONT_SIZE)

    def _panels(self, ax: Any, count: int) -> list[Any]:
        if count == 1:
            return [ax]
        if (place := ax.get_subplotspec()) is None:
            raise ValueError("Several curves need an ax that is a subplot.")
        rows = -(-count // _COLUMNS)
        columns = -(-count // rows)
        self._size = 0.6 + 2.3 * columns, 0.3 + 2.1 * rows
        grid = place.subgridspec(rows, columns)
        ax.set_subplotspec(grid[0])
        return [ax, *(ax.figure.add_subplot(grid[k]) for k in range(1, count))]


def _draw_levels(ax: Any, levels: list[Any], effects: Floats) -> None:
    at, texts = np.arange(len(levels)), [str(level) for level in levels]
    ax.vlines(at, 0, effects, _style.BLUE, linewidth=1.4)
    ax.plot(at, effects, "o", color=_style.BLUE, markersize=5)
    is_crowded = len(texts) * (max(map(len, texts)) + 1) > 27
    texts = [_style.wrap(text, _LEVEL_WIDTH) for text in texts]
    ax.set_xticks(at, texts, rotation=90 * is_crowded, **_style.AS_TYPED)
    ax.set_xlim(-0.5, len(levels) - 0.5)


def _draw_line(ax: Any, x: Floats, effects: Floats) -> None:
    # The points are about evenly spaced in normal scores, which gives back a sample.
    scores = ndtri((np.arange(_GRID) + 0.5) / _GRID)
    axis = Axis.of(np.interp(scores, np.linspace(-2.5, 2.5, len(x)), x))
    # A straight piece is bent on a logarithmic axis.
    dense = np.union1d(axis.grid(_GRID), x)
    ax.plot(dense, np.interp(dense, x, effects), color=_style.BLUE, linewidth=2)
    if axis.scale == "linear":
        ax.locator_params("x", nbins=4)
    axis.apply(ax)
