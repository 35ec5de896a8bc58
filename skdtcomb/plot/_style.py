"""What all figures share. Style is set on each artist, never in rcParams."""

import textwrap
from importlib import import_module
from types import ModuleType
from typing import Any, Self

import numpy as np

from .._numerics import Floats, Ints

# Okabe and Ito's colours. Dashes and symbols repeat the message for print in grey.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK, GREY = "#E69F00", "#56B4E9", "#222222", "#767676"
CLASS_COLORS, CLASS_SYMBOLS = (BLUE, VERMILION), ("o", "^")  # controls, cases
_COLORS = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, INK, SKY]
_DASHES = [
    "-",
    *((0, dash) for dash in [(5, 1.5), (1, 1), (5, 1, 1, 1), (2.5, 2.5)]),
    *((0, dash) for dash in [(4, 1, 1, 1, 1, 1), (9, 2), (1, 2.5)]),
]

# Keywords for any text that holds a user's words: "$" must not start a formula.
AS_TYPED = {"parse_math": False, "usetex": False}
FONT_SIZE = 9
MOST_POINTS = 1000
_LEGEND_DROP = 0.5  # inches from the axis to the legend, past the ticks and the label
_RESOLUTION = 2000


def require(module: str) -> ModuleType:
    """Import a module of the `plot` extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Figures and HTML reports need {module.partition('.')[0]}. Install "
            "the plot extra's packages: pip install matplotlib jinja2."
        ) from error


class Display:
    """A figure's numbers. A subclass draws them in `_draw`."""

    _size = (4.8, 3.6)  # inches, without the legend

    def plot(self, ax: Any = None, *, title: str | None = None) -> Self:
        """Draw the figure, and keep it in `figure_` and `ax_`.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        title : str, default=None
            Shown above the axes.

        Returns
        -------
        self
            The display.
        """
        if ax is None:
            return self._fill(require("matplotlib.pyplot").figure(), title)
        self.ax_, self.figure_ = ax, ax.figure
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=FONT_SIZE)
        self._draw(ax)
        if title:
            ax.set_title(
                wrap(title, 55), loc="left", fontsize=FONT_SIZE + 1, **AS_TYPED
            )
        return self

    def _fill(self, figure: Any, title: str | None) -> Self:
        """Draw on an empty figure, and give it the size that the legend needs."""
        figure.set_layout_engine("compressed", h_pad=0.08, w_pad=0.08)
        self.plot(figure.add_subplot(), title=title)
        width, height = self._size
        if legend := self.ax_.get_legend():
            box = legend.get_window_extent()
            width = max(width, box.width / figure.dpi + 0.9)
            height += box.height / figure.dpi
        figure.set_size_inches(width, height)
        return self

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError


def wrap(text: Any, width: int = 60) -> str:
    """Break long text into lines."""
    return "\n".join(
        textwrap.fill(line, width) if len(line) > width else line
        for line in str(text).split("\n")
    )


def shortened(name: Any, width: int = 24) -> str:
    """Cut the middle out of a long name; markers often differ only at the end."""
    if len(name := " ".join(str(name).split())) <= width:
        return name
    return f"{name[: width // 2]}…{name[1 - width // 2 :]}"


def auc_text(auc: float, low: float, high: float) -> str:
    """Write an AUC, with its limits if it has any."""
    return f"{auc:.3f}" + ("" if np.isnan(low) else f" ({low:.3f} to {high:.3f})")


def forest_rows(ax: Any, names: list[Any], is_bold: list[bool]) -> Floats:
    """Name the rows of a forest plot from the top, and return where each lies."""
    texts = [wrap(name, 28) for name in names]
    heights = np.array([1 + 0.6 * text.count("\n") for text in texts])
    places = heights.cumsum() - heights / 2
    ax.set_yticks(places, texts, **AS_TYPED)
    ax.set_ylim(heights.sum(), 0)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    for label, bold in zip(ax.get_yticklabels(), is_bold, strict=True):
        label.set_fontweight("bold" if bold else "normal")
    return places


def label_axes(ax: Any, x: Any, y: Any) -> None:
    """Label both axes with text as typed."""
    ax.set_xlabel(wrap(x, 50), fontsize=FONT_SIZE + 1, **AS_TYPED)
    ax.set_ylabel(wrap(y, 40), fontsize=FONT_SIZE + 1, **AS_TYPED)


def unit_square(ax: Any, x: str, y: str) -> None:
    """Set up square axes from 0 to 1, with the diagonal."""
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, zorder=1)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), box_aspect=1)
    label_axes(ax, x, y)


def draw_series(ax: Any, x: Any, y: Any, name: str) -> Any:
    """Draw a line in the next colour and dash of these axes; the first is on top."""
    number = sum(line.get_gid() == "series" for line in ax.lines)
    (line,) = ax.plot(
        x,
        y,
        color=_COLORS[number % len(_COLORS)],
        linestyle=_DASHES[number % len(_DASHES)],
        linewidth=1.4 if number else 2,
        zorder=2 if number else 2.5,
        label=name,
        gid="series",
    )
    return line


def draw_cutoff(ax: Any, cutoff: float | None) -> list[tuple[Any, str]]:
    """Mark a cut-off on the x axis, if there is one, and return its legend entry."""
    if cutoff is None:
        return []
    line = ax.axvline(cutoff, color=INK, linewidth=1, linestyle=(0, (4, 2)))
    return [(line, f"Cut-off {axis_number(cutoff, np.ptp(ax.get_xlim()))}")]


def axis_number(value: float, span: float) -> str:
    """Write a value in enough digits to find it on an axis of that span."""
    return f"{value:.{3 + int(np.log10(max(abs(value) / span, 1)) + 0.9)}g}"


def add_legend(ax: Any, entries: list[tuple[Any, Any]], columns: int = 1) -> None:
    """Add (artist, text) pairs to the legend, below the axes if the layout allows."""
    if earlier := ax.get_legend():
        texts = [text.get_text() for text in earlier.get_texts()]
        kept = zip(earlier.legend_handles, texts, strict=True)
        entries = [*kept, *(entry for entry in entries if entry[1] not in texts)]
    place: dict[str, Any] = {"loc": "best"}
    if ax.figure.get_constrained_layout():
        drop = _LEGEND_DROP + 0.17 * ax.get_xlabel().count("\n")
        shift = require("matplotlib.transforms").ScaledTranslation(
            0, -drop, ax.figure.dpi_scale_trans
        )
        place = {
            "loc": "upper left",
            "bbox_to_anchor": (0, 0),
            "bbox_transform": ax.transAxes + shift,
            "borderaxespad": 0,
            "frameon": False,
            "ncols": columns,
        }
    # The words go in afterwards, since matplotlib hides labels that start with "_".
    handles = [handle for handle, _ in entries]
    legend = ax.legend(
        handles, ["-"] * len(handles), fontsize=FONT_SIZE, handlelength=2.4, **place
    )
    for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=wrap(words, 60 // columns), **AS_TYPED)


def visible_range(values: Floats, cutoff: float | None = None) -> tuple[float, float]:
    """Return the range to show: all values, unless a few would flatten the rest."""
    ordered = np.sort(values)
    few = -(-len(ordered) // 100) if len(ordered) >= 20 else 0
    inner_low, inner_high = ordered[[few, -1 - few]]
    if reach := 3 * (inner_high - inner_low):
        ordered = ordered[
            (ordered >= inner_low - reach) & (ordered <= inner_high + reach)
        ]
    ends = [*ordered[[0, -1]].tolist(), *([] if cutoff is None else [cutoff])]
    low, high = min(ends), max(ends)
    margin = 0 if low < high else abs(low) / 2 or 0.5
    return low - margin, high + margin


def padded(low: float, high: float) -> tuple[float, float]:
    """Leave room for symbols at the ends of an axis."""
    return low - 0.025 * (high - low), high + 0.025 * (high - low)


def whole_ticks(ax: Any, values: Floats) -> None:
    """Keep the ticks of the x axis on whole numbers, if the values are whole."""
    if not (values % 1).any():
        ax.xaxis.set_major_locator(
            require("matplotlib.ticker").MaxNLocator(integer=True)
        )


def class_entry(label: Any, drawn: int, total: int) -> str:
    """Name a class with its size, and say if only some of it is drawn."""
    return f"{label} (n = {total:,}{f'; {drawn:,} drawn' if drawn < total else ''})"


def some_rows(rows: Ints, limit: int = MOST_POINTS) -> Ints:
    """Return the rows, or a fixed random sample where there are too many to draw."""
    if len(rows) <= limit:
        return rows
    return np.random.default_rng(0).choice(rows, limit, replace=False)


def thin(*coordinates: Any) -> Ints:
    """Pick the points of a curve that can be told apart, with both ends of jumps."""
    if len(coordinates[0]) <= _RESOLUTION:
        return np.arange(len(coordinates[0]))
    steps = sum(np.abs(np.diff(c)) / (np.ptp(c) or 1) for c in coordinates)
    cells = np.floor(np.cumsum(steps) * _RESOLUTION / len(coordinates))
    moves = np.flatnonzero(np.diff(cells, prepend=0))
    return np.unique(np.r_[0, moves, moves + 1, len(cells)])
