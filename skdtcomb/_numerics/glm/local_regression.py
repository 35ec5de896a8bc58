"""Cleveland's local linear smoother, as weights on cells of like values."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats

_SPAN = 2 / 3
_MOST_CELLS = 2000
_MOST_ANCHORS = 128


class Lowess(NamedTuple):
    """A smooth of y on x. ``matrix @ y`` is its height at each of the `anchors`."""

    x: Floats  # the mean in each cell
    y: Floats
    weights: Floats
    anchors: Floats
    matrix: Floats

    def at(self, x: Floats) -> Floats:
        """Return the smooth, which is straight between anchors."""
        return np.interp(x, self.anchors, self.matrix @ self.y)


def lowess(x: Floats, y: Floats, weights: Floats) -> Lowess:
    """Smooth with tricube weights on the nearest two thirds, as R's `lowess` does.

    Weights count rows, and must be above zero. No pass downweights outliers.
    """
    values, cell = np.unique(x, return_inverse=True)
    if len(values) > _MOST_CELLS:
        cell = _spread_out(values, _MOST_CELLS).searchsorted(x)
        cell = np.unique(cell, return_inverse=True)[1]
    mass = np.bincount(cell, weights).astype(np.float64)
    if len(values) > _MOST_CELLS:
        values = np.bincount(cell, weights * x) / mass
    anchors = _spread_out(values, _MOST_ANCHORS)
    offsets = values - anchors[:, None]
    distance = np.abs(offsets)
    # The nearest rows are a run of cells: take the run whose far end is closest.
    running = np.append(0, mass.cumsum())
    needed = min(max(np.floor(_SPAN * running[-1] + 1e-7), 2), running[-1])
    last = running.searchsorted(running[:-1] + needed * (1 - 1e-12)) - 1
    first = np.flatnonzero(last < len(values))
    reach = np.maximum(distance[:, first], distance[:, last[first]]).min(axis=1)
    scaled = np.minimum(distance / np.maximum(reach, 1e-300)[:, None], 1)
    kernel = 1 - scaled * scaled * scaled
    kernel *= kernel * kernel * mass
    # Where the nearest cells are all equally far, they count alike.
    empty = ~kernel.any(axis=1)
    kernel[empty] = mass * (distance[empty] <= reach[empty, None])
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = np.einsum("ac,ac->a", kernel, offsets)
    offsets -= centre[:, None]
    variance = np.einsum("ac,ac,ac->a", kernel, offsets, offsets)
    sloped = variance > (1e-3 * np.ptp(values)) ** 2
    tilt = np.divide(-centre, variance, np.zeros(len(anchors)), where=sloped)
    matrix = kernel * (1 + tilt[:, None] * offsets)
    return Lowess(values, np.bincount(cell, weights * y) / mass, mass, anchors, matrix)


def _spread_out(values: Floats, most: int) -> Floats:
    """Pick some ascending values, to cover both their range and where they crowd."""
    if len(values) <= most:
        return values
    by_rank = np.linspace(0, len(values) - 1, most // 2).round().astype(np.intp)
    by_size = values.searchsorted(np.linspace(values[0], values[-1], most // 2)[:-1])
    return values[np.union1d(by_rank, by_size)]
