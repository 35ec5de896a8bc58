"""The columns of the additive model, and the priors of their coefficients.

Each column has mean 0 over the rows in which its markers were measured, and is 0
elsewhere. It is then orthogonal to being blank, so a fit cannot learn from that.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevd

from ..arrays import Bools, Floats
from .evidence import Prior
from .scores import BrokenLine


class Family(IntEnum):
    """Kinds of coefficient, each with a common variance."""

    SLOPE = 0
    BEND = 1
    LEVEL = 2
    TREND = 3  # moves the slopes of correlated markers together
    BOW = 4  # bends every curve one way, as when cases spread more than controls
    PRODUCT = 5  # of two strong markers
    INTERACTION = 6  # a product that the residuals called for
    CLEAR_SLOPE = 7  # of a marker that is stronger than chance would make any
    CLEAR_BEND = 8


# Each family's variance before the data are seen, in squared logits.
_START = np.array([0.07, 0.025, 0.2, 0.3, 0.05, 0.005, 0.1, 0.3, 0.025])
# Among more markers than this, the few that stand out get families of their own, and
# the others start with no more variance in all than so many would have.
_MANY = 20
_TRENDS = 10

Pair = tuple[int, int]


class Markers(NamedTuple):
    """What is known of each column of a table before any model is fitted."""

    scores: list[BrokenLine]
    nominal: Bools
    correlation: Floats  # of the score with disease
    strength: Floats  # a chi-squared on about two degrees of freedom

    def clear(self) -> Bools:
        """Mark those that are stronger than chance would make any."""
        return self.strength > 2 * np.log(len(self.strength)) + 2


class Interaction(NamedTuple):
    """A weight on two scores' product less its mean, which is 0 if either is blank."""

    weight: float
    mean: float


def level_basis(levels: BrokenLine) -> Floats:
    """Return a centred indicator of each level, as heights at the knots."""
    return np.eye(len(levels.knots)) - levels.shares[:, None]


def straight_basis(score: BrokenLine) -> Floats:
    """Return the marker in its own units, with far values drawn in logarithmically."""
    low, middle, high = np.interp([-1, 0, 1], score.heights, score.knots)
    # The outer knots are single rows, which may be typing errors of any size.
    heights = np.arcsinh(2 * (score.knots - middle) / (high - low)).clip(-4, 4)
    return score._replace(heights=heights).standardized().heights[None]


def curved_basis(score: BrokenLine, n_bends: int) -> Floats:
    """Return the score, then the main ways in which a smooth curve departs from it."""
    z, shares = score.heights, score.shares
    if (count := min(n_bends, len(z) - 2)) < 1:
        return z[None]
    apart = np.abs(z - z[:, None])
    # Matérn's kernel levels off in the tails, and the parabola does not.
    kernel = (1 + apart) * np.exp(-apart) + 0.03 * np.outer(z**2, z**2)
    beyond_line = np.eye(len(z)) - shares - np.outer(z, shares * z / (shares @ z**2))
    root = np.sqrt(shares)[:, None]
    scaled = root * beyond_line
    sizes, shapes, _ = dsyevd(scaled @ kernel @ scaled.T)
    sizes = np.maximum(sizes[-count:], 0)
    bends = shapes[:, -count:] * np.sqrt(sizes / sizes.sum()) / root
    return np.concatenate([z[None], bends.T])


class Design:
    """A model's matrix and prior, and the way back from coefficients to curves.

    `bases` has the basis of each marker in use, and `pairs` each product's family.
    The matrix holds the intercept, the bases, the trends, the bow and the products.
    """

    def __init__(
        self,
        X: Floats,
        weights: Floats,
        markers: Markers,
        bases: dict[int, Floats],
        pairs: dict[Pair, Family],
    ) -> None:
        self._scores, self._bases, self._pairs = markers.scores, bases, pairs
        *starts, own = np.cumsum([1, *map(len, bases.values())]).tolist()
        self.first = dict(zip(bases, starts, strict=True))
        slopes = [self.first[j] for j in bases if not markers.nominal[j]]
        n_trends = min(_TRENDS, len(slopes)) if len(slopes) > 1 else 0
        columns = np.empty((own + n_trends + 1 + len(pairs), len(X)))
        columns[0] = 1
        # The trends and the bow are weighted sums of the markers' own columns.
        self._shared = np.zeros((n_trends + 1, own))
        trends, bow = self._shared[:-1], self._shared[-1]
        groups: list[tuple[Family, int]] = []
        is_clear = markers.clear()
        for j, basis in bases.items():
            at, end, score = self.first[j], self.first[j] + len(basis), self._scores[j]
            _interpolate(X[:, j], score.knots, basis, columns[at:end])
            if markers.nominal[j]:
                groups.append((Family.LEVEL, len(basis)))
                continue
            clear = len(self._scores) > _MANY and is_clear[j]
            groups.append((Family.CLEAR_SLOPE if clear else Family.SLOPE, 1))
            if len(basis) > 1:
                groups.append(
                    (Family.CLEAR_BEND if clear else Family.BEND, len(basis) - 1)
                )
                bow[at + 1 : end] = abs(markers.correlation[j]) * _square(score, basis)
        shares = weights / weights.sum()
        if n_trends:
            trends[:, slopes] = _trends(columns[slopes] * np.sqrt(shares), n_trends)
        bow /= np.sqrt(shares @ (bow @ columns[:own]) ** 2) + 1e-6
        shared, products = np.split(columns[own:], [n_trends + 1])
        np.matmul(self._shared, columns[:own], out=shared)
        self._means = []
        for product, (a, b) in zip(products, pairs, strict=True):
            np.multiply(columns[self.first[a]], columns[self.first[b]], out=product)
            measured = ~np.isnan(X[:, a] + X[:, b])
            self._means.append(float(shares @ product / (shares @ measured or 1)))
            product -= self._means[-1] * measured
        self.matrix = columns.T
        groups += [(Family.TREND, n_trends), (Family.BOW, 1)]
        family, sizes = np.transpose(groups + [(each, 1) for each in pairs.values()])
        start = _START.copy()
        start[[Family.SLOPE, Family.BEND]] *= _MANY / max(len(bases), _MANY)
        self.prior = Prior(np.repeat(np.arange(len(sizes)), sizes), family, start)

    def terms(
        self, coef: Floats
    ) -> tuple[float, list[BrokenLine], dict[Pair, Interaction]]:
        """Return the constant, the curves and the products."""
        own, shared, products = np.split(coef, np.cumsum(self._shared.shape[::-1]))
        own = own + shared @ self._shared
        curves = [score._replace(heights=0 * score.heights) for score in self._scores]
        for j, basis in self._bases.items():
            curves[j].heights[:] = own[self.first[j] :][: len(basis)] @ basis
        fitted = map(Interaction, products.tolist(), self._means, strict=True)
        return own[0], curves, dict(zip(self._pairs, fitted, strict=True))


def _interpolate(x: Floats, knots: Floats, basis: Floats, out: Floats) -> None:
    places = np.arange(len(knots))
    nearness = np.interp(x, knots, places) - places[:, None]
    np.subtract(1, np.abs(nearness, out=nearness), out=nearness)
    np.matmul(basis, np.fmax(nearness, 0, out=nearness), out=out)  # fmax drops NaN


def _square(score: BrokenLine, basis: Floats) -> Floats:
    """Return the weights with which the bends come nearest to the score's square."""
    weighted = basis[1:] * score.shares
    return weighted @ score.heights**2 / ((weighted * basis[1:]).sum(axis=1) + 1e-12)


def _trends(scores: Floats, count: int) -> Floats:
    """Return the main components of the rows, scaled as their covariance would be.

    The first has variance 1.
    """
    if len(scores) <= scores.shape[1]:
        variances, axes = np.linalg.eigh(scores @ scores.T)
        axes = axes * np.sqrt(np.maximum(variances, 0))
    else:
        variances, axes = np.linalg.eigh(scores.T @ scores)
        axes = scores @ axes[:, -count:]
    trends = np.zeros((count, len(scores)))
    trends[: axes.shape[1]] = axes.T[-count:] / (variances[-1] + 1e-12)
    return trends
