"""What polynomials, splines and GAMs share: a curve for each marker, and products."""

from itertools import combinations

import numpy as np

from .._numerics import Floats, weighted_quantiles
from .._numerics.splines import Curve, evaluate
from .._validation import check_flag, marker_names
from ..rules import ProbabilityRule, number_text, sum_text
from ._base import BaseCombiner

MAX_TERMS = 2000
_MAX_CELLS = 100_000_000


class AdditiveCombiner(ProbabilityRule, BaseCombiner):
    """A probability whose logit adds a curve of each marker and products of pairs.

    `_fit_score` calls `_check_size` first and `_set_terms` last.
    """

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
        interaction = check_flag("interaction", self.interaction)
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

    def _set_terms(
        self,
        markers: Floats,
        curves: dict[int, Curve],
        centres: Floats,
        pair_coef: Floats,
        constant: float,
    ) -> None:
        """Store the logit, without the terms that are zero."""
        self._curves = {j: curve for j, curve in curves.items() if curve[-1].any()}
        pairs = zip(self._pairs(), pair_coef.tolist(), strict=True)
        self._pair_coef = {pair: coef for pair, coef in pairs if coef}
        self._centres, self._constant = centres, constant
        self._extremes = np.array([markers.min(axis=0), markers.max(axis=0)])

    def _score(self, markers: Floats) -> Floats:
        logit = np.zeros(len(markers))
        for column, curve in self._curves.items():
            logit += evaluate(curve, markers[:, column])
        if self._pair_coef:
            centred = np.subtract(markers, self._centres, order="F")
            for (first, second), coef in self._pair_coef.items():
                logit += coef * centred[:, first] * centred[:, second]
        return logit + self._constant

    def _score_text(self) -> str:
        names = self._marker_texts()
        n_numbers = sum(len(coefs) for *_, coefs in self._curves.values())
        slack = self._slack / (n_numbers + len(self._pair_coef) + 1)
        terms = []
        for column, curve in self._curves.items():
            terms += _curve_terms(
                curve, names[column], self._extremes[:, column], slack
            )
        reach = np.abs(self._extremes - self._centres).max(axis=0)
        for pair, coef in self._pair_coef.items():
            factors = [_shifted(names[j], self._centres[j]) for j in pair]
            tolerance = slack / (reach[list(pair)].prod() or 1)
            terms.append((number_text(coef, tolerance), " * ".join(factors)))
        return f"expit({sum_text([*terms, (number_text(self._constant, slack), '')])})"


def central_values(markers: Floats, weights: Floats) -> Floats:
    """Return a value that each marker takes, near its median.

    Powers and products around it keep their digits, and ties with it become 0.
    """
    centres = np.empty(markers.shape[1])
    for column, x in enumerate(markers.T):
        (median,) = weighted_quantiles(x, weights, np.array([0.5]))
        centres[column] = x[x <= median].max()
    return centres


def _shifted(name: str, origin: float) -> str:
    return (
        f"({sum_text([('1', name), (number_text(-origin), '')])})" if origin else name
    )


def _curve_terms(
    curve: Curve, name: str, extremes: Floats, slack: float
) -> list[tuple[str, str]]:
    """Write a curve as (coefficient, term) pairs, with a condition for each piece."""
    joints, origins, coefs = curve
    starts, ends = np.append(extremes[0], joints), np.append(joints, extremes[1])
    # The straight ends hold no training row, so the whole range sets their digits.
    reaches = np.maximum(ends - origins, origins - starts)
    reaches[starts >= ends] = np.abs(extremes - origins[0]).max() or 1
    pieces = [
        _piece_terms(piece, _shifted(name, origin), reach, slack)
        for origin, piece, reach in zip(origins, coefs.T, reaches, strict=True)
    ]
    if len(pieces) == 1:
        return pieces[0]
    cases = "".join(
        f"{sum_text(piece)} if {name} < {number_text(end)} else "
        for piece, end in zip(pieces[:-1], joints, strict=True)
    )
    return [("1", f"({cases}{sum_text(pieces[-1])})")]


def _piece_terms(
    coefs: Floats, base: str, reach: float, slack: float
) -> list[tuple[str, str]]:
    """Write a polynomial as a sum of powers or, with no slack, by Horner's rule."""
    if slack:
        return [
            (number_text(coef, slack / reach**power), power_text(base, power))
            for power, coef in enumerate(coefs)
        ]
    text = number_text(coefs[-1])
    for coef in coefs[-2::-1]:
        nested = sum_text([("1", f"{text} * {base}"), (number_text(coef), "")])
        text = f"({nested})"
    return [("1", text)]


def power_text(base: str, power: int) -> str:
    """Write a power, of which the zeroth is empty."""
    return f"{base}**{power}" if power > 1 else base * power
