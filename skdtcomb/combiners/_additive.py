"""What polynomials, splines and GAMs share: a curve for each marker, and products."""

from itertools import combinations
from typing import ClassVar

import numpy as np

from .._numerics import Floats, weighted_quantiles
from .._numerics.splines import Curve as Pieces
from .._numerics.splines import evaluate, held_flat
from .._validation import check_flag, check_params, marker_names, one_of
from ..rules import Clip, Curve, Expression, ProbabilityRule, Product, Scale, Sum
from ._base import BaseCombiner, spread_rows, spreads
from ._data import TrainingData

MAX_TERMS = 2000
_MAX_CELLS = 100_000_000


class AdditiveCombiner(ProbabilityRule, BaseCombiner):
    """A probability whose logit adds a curve of each marker and products of pairs.

    `_fit_score` calls `_check_size` first, and returns `_logit(...)`.
    """

    _checks: ClassVar = {
        "interaction": check_flag,
        "beyond": one_of("flat", "continue"),
    }
    interaction: bool

    def _check_size(
        self,
        markers: Floats,
        n_terms: int,
        max_terms: int = MAX_TERMS,
        stored: int | None = None,
    ) -> None:
        """Refuse a design too large to fit. A row stores `stored` of the terms."""
        n_rows, n_markers = markers.shape
        interaction = self.interaction
        n_pairs = interaction * n_markers * (n_markers - 1) // 2
        n_cells = n_rows * (n_pairs + (stored or n_terms))
        if n_terms + n_pairs > max_terms:
            excess = f"{n_terms + n_pairs:,} terms, and the limit is {max_terms:,}"
        elif n_cells > _MAX_CELLS:
            excess = f"a design of {n_cells:,} values, and the limit is {_MAX_CELLS:,}"
        else:
            return
        raise ValueError(
            f"{type(self).__name__} on {n_rows:,} rows of {n_markers:,} markers needs "
            f"{excess}. {'Set interaction=False, l' if interaction else 'L'}ower the "
            "degree or df, select fewer markers first, or use PenalizedCombiner."
        )

    def _pairs(self) -> list[tuple[int, int]]:
        columns = range(self.n_features_in_ if self.interaction else 0)
        return list(combinations(columns, 2))

    def _products(self, markers: Floats, centres: Floats) -> Floats:
        """Return the product of each pair of centred markers, if asked for."""
        if not (pairs := self._pairs()):
            return markers[:, :0]
        centred, (first, second) = markers - centres, np.transpose(pairs)
        with np.errstate(over="ignore"):
            products = centred[:, first] * centred[:, second]
        self._check_magnitude(products, markers)
        return products

    def _check_magnitude(self, terms: Floats, markers: Floats) -> None:
        """Refuse terms whose squares overflow."""
        if not np.abs(terms).max() < 1e150:
            name = marker_names(self)[np.abs(markers).max(axis=0).argmax()]
            raise ValueError(
                f"Powers or products of marker {name!r} overflow. Pass "
                "standardize='zscore', or take its logarithm."
            )

    def _logit(
        self,
        data: TrainingData,
        curves: dict[int, Pieces],
        centres: Floats,
        pair_coef: Floats,
        constant: float,
    ) -> Expression:
        """Add up the curves and the products, and note what each marker adds."""
        is_flat = check_params(self).beyond == "flat"
        low, high = data.markers.min(axis=0).tolist(), data.markers.max(axis=0).tolist()
        sample = data.markers[rows := spread_rows(data)]
        parts: list[Expression] = []
        effects = np.zeros(sample.shape, order="F")
        for j, curve in curves.items():
            if curve[-1].any():
                effects[:, j] = evaluate(curve, sample[:, j])
                if is_flat and curve[-1][2:].any():  # a straight line cannot turn
                    ends = evaluate(curve, np.array([low[j], high[j]]))
                    levels = _outer_levels(
                        sample[:, j], effects[:, j], data.weights[rows], ends
                    )
                    curve = held_flat(curve, low[j], high[j], levels)
                parts.append(Curve(data.terms[j], *curve))
        weights, variances = (
            [1.0] * len(parts),
            spreads(effects, data.weights[rows]) ** 2,
        )
        if pairs := self._pairs():
            bounded = (
                map(Clip, data.terms, low, high, strict=True) if is_flat else data.terms
            )
            centred = list(map(Scale, bounded, centres.tolist(), strict=True))
            parts += [Product((centred[i], centred[j])) for i, j in pairs]
            weights += pair_coef.tolist()
            shared = pair_coef * spreads(
                self._products(sample, centres), data.weights[rows]
            )
            np.add.at(variances, np.array(pairs), shared[:, None] ** 2 / 2)
        self.feature_importances_ = np.sqrt(variances) / (np.sqrt(variances).sum() or 1)
        return Sum.of(parts, weights, constant)


def _outer_levels(x: Floats, heights: Floats, weights: Floats, ends: Floats) -> Floats:
    """Return a curve's value far below and far above the rows.

    That is its value at the end, unless the last few rows have turned it back from
    where the outer tenth of the rows lie.
    """
    low, high = weighted_quantiles(x, weights, np.array([0.1, 0.9]))
    shares = np.array([x <= low, x >= high, np.ones(len(x))]) * weights
    *outer, overall = shares @ heights / shares.sum(axis=1)
    return np.where((ends - outer) * np.subtract(outer, overall) < 0, outer, ends)


def central_values(markers: Floats, weights: Floats) -> Floats:
    """Return a value that each marker takes, near its median.

    Powers and products around it keep their digits, and ties with it become 0.
    """
    centres = np.empty(markers.shape[1])
    for column, x in enumerate(markers.T):
        (median,) = weighted_quantiles(x, weights, np.array([0.5]))
        centres[column] = x[x <= median].max()
    return centres
