"""Checks of drawn figures."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg

AWKWARD = ["<script>", "cost $ (a_b) $", "_x", "Lökosit µg/L"]


def labels(ax):
    """The texts that a reader sees."""
    legend = ax.get_legend()
    texts = [ax.xaxis.label, ax.yaxis.label, *(legend.get_texts() if legend else [])]
    titles = [child for child in ax.get_children() if hasattr(child, "get_fontsize")]
    for axis in ax.xaxis, ax.yaxis:
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        texts += [text for place, text in ticks if low <= place <= high]
    return [text for text in texts + titles if text.get_text()]


def assert_legible(display):
    """No label overlaps another or leaves the figure, and none is read as a formula."""
    FigureCanvasAgg(display.figure_).draw()
    texts, page = labels(display.ax_), display.figure_.bbox.padded(1)
    for text in texts:
        assert all(page.contains(*c) for c in text.get_window_extent().corners()), text
        assert "$" not in text.get_text() or not text.get_parse_math()
    for first, second in combinations(texts, 2):
        overlap = first.get_window_extent().overlaps(second.get_window_extent())
        assert not overlap, (first, second)
    if legend := display.ax_.get_legend():
        assert not legend.get_window_extent().overlaps(display.ax_.bbox)
