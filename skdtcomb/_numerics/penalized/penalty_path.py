"""Penalised logistic paths on glmnet's scale, and their cross-validated deviance."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from ..arrays import Bools, Floats, Ints
from ..moments import one_observation
from .columns import standardize_columns
from .elastic_net import Problem, solve_path

_N_ALPHAS = 100
# A fit of a fold serves only to rate a penalty, so it may stop sooner.
_TOLERANCE, _FOLD_TOLERANCE = 1e-9, 1e-4
# The largest fall of the penalty from one fit to the next; wider gaps are bridged.
_STRIDE = 1.5
# Products in a QR decomposition, which Ctrl-C cannot interrupt.
_MAX_ROTATION = 1e10
# glmnet keeps held-out probabilities within 1e-5 of 0 and 1.
_LARGEST_LOGIT = np.log(1e5 - 1)


class Path(NamedTuple):
    """A row of slopes and an intercept for each alpha, in the columns' units."""

    alphas: Floats
    slopes: Floats
    intercepts: Floats
    converged: bool

    def joined(self, later: Path) -> Path:
        """Append the fits at smaller penalties."""
        alphas, slopes, intercepts = map(
            np.concatenate, zip(self[:3], later[:3], strict=True)
        )
        return Path(alphas, slopes, intercepts, self.converged and later.converged)


class PenalizedLogistic:
    """The data and the kind of penalty, from which paths are fitted."""

    def __init__(
        self, X: Floats, positive: Bools, weights: Floats, l1_ratio: float, scale: bool
    ) -> None:
        self.columns = np.ascontiguousarray(X.T)
        self.side, self.weights = np.where(positive, 1.0, -1.0), weights
        self.l1_ratio, self.scale = l1_ratio, scale
        # Every fold reuses this memory, which is quicker than claiming more.
        self._storage = np.empty(X.size + len(X))

    def path(self, alphas: Floats | None) -> Path:
        """Fit all rows at falling `alphas`, or else along glmnet's sequence."""
        return self._fit(np.arange(len(self.side)), alphas, _TOLERANCE)

    def cross_validate(
        self, alphas: Floats, splits: Iterable[tuple[Ints, Ints]], care: float = 1
    ) -> tuple[Floats, Floats]:
        """Return the mean held-out deviance at each alpha, and its standard error.

        `care` divides the tolerance, for tiny penalties, where the loss is nearly flat.
        """
        deviances, sizes = [], []
        for train, test in splits:
            path = self._fit(train, alphas, _FOLD_TOLERANCE / care)
            used = np.flatnonzero(path.slopes.any(axis=0))
            logits = path.slopes[:, used] @ self.columns[np.ix_(used, test)]
            margins = (logits + path.intercepts[:, None]) * self.side[test]
            losses = np.log1p(np.exp(-margins.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)))
            sizes.append(self.weights[test].sum())
            deviances.append(2 * losses @ self.weights[test] / sizes[-1])
        mean = np.average(deviances, axis=0, weights=sizes)
        variance = np.average((deviances - mean) ** 2, axis=0, weights=sizes)
        return mean, np.sqrt(variance / max(len(sizes) - 1, 1))

    def _fit(self, rows: Ints, alphas: Floats | None, tolerance: float) -> Path:
        problem, mean, sd = self._problem(rows)
        top = self._largest_alpha(problem, sd)
        stop_early = alphas is None
        if alphas is None:
            is_wide = self.weights.sum() / one_observation(self.weights) < len(sd)
            alphas = top * np.logspace(0, -2 if is_wide else -4, _N_ALPHAS)
        visited = _bridged(alphas, top)
        is_wide_ridge = self.l1_ratio == 0 and len(rows) < len(sd)
        can_rotate = is_wide_ridge and len(rows) ** 2 * len(sd) < _MAX_ROTATION
        solve = _solve_wide_ridge if can_rotate else solve_path
        coefs, converged = solve(problem, visited, tolerance, stop_early)
        if len(visited) > len(alphas):
            coefs = coefs[np.searchsorted(-visited, -alphas)]
        slopes = coefs[:, 1:]
        slopes /= sd
        return Path(
            alphas[: len(coefs)], slopes, coefs[:, 0] - slopes @ mean, converged
        )

    def _problem(self, rows: Ints) -> tuple[Problem, Floats, Floats]:
        """Standardise always. A penalty on unscaled columns differs by column."""
        n_columns = len(self.columns)
        share = self.weights[rows] / self.weights[rows].sum()
        design = self._storage[: (n_columns + 1) * len(rows)].reshape(-1, len(rows))
        design[0] = 1
        mean, sd = np.empty((2, n_columns))
        standardize_columns(self.columns, rows, share, design[1:], mean, sd)
        unit = np.zeros(n_columns + 1)
        unit[1:] = 1 if self.scale else 1 / sd
        l1, l2 = self.l1_ratio * unit, (1 - self.l1_ratio) * unit**2
        side = self.side[rows]
        gradient = design @ (share * (side - share @ side) / 2)
        return Problem(design, side, share, l1, l2, gradient), mean, sd

    def _largest_alpha(self, problem: Problem, sd: Floats) -> float:
        """Return the least alpha that selects nothing; for ridge, glmnet's stand-in."""
        gradient = np.abs(problem.null_gradient[1:]) * (1 if self.scale else sd)
        # The margin keeps rounding from letting the first column in.
        return float(gradient.max() * (1 + 1e-12) / max(self.l1_ratio, 1e-3)) or 1.0


def _bridged(alphas: Floats, top: float) -> Floats:
    """Add penalties where the next one is too far below the last to start from it."""
    above = np.minimum(top, np.append(top, alphas[:-1]))
    gaps = np.flatnonzero(above > _STRIDE * alphas)
    if not len(gaps):
        return alphas
    strides = np.ceil(np.log(above[gaps] / alphas[gaps]) / np.log(_STRIDE))
    bridges = [
        alphas[gap] * (above[gap] / alphas[gap]) ** (np.arange(1, count) / count)
        for gap, count in zip(gaps, strides, strict=True)
    ]
    return -np.sort(-np.concatenate([alphas, *bridges]))


def _solve_wide_ridge(
    problem: Problem, alphas: Floats, tolerance: float, stop_early: bool
) -> tuple[Floats, bool]:
    """Solve in the span of the rows, where ridge slopes lie."""
    unit = np.sqrt(problem.l2[1:, None])
    basis, rotated = qr(problem.design[1:] / unit, mode="economic", check_finite=False)
    design = np.vstack([problem.design[0], rotated])
    l2 = np.append(0, np.ones(len(rotated)))
    none = np.zeros_like(l2)  # without an L1 penalty, no gradient is needed to screen
    reduced = Problem(design, problem.side, problem.share, none, l2, none)
    coefs, converged = solve_path(reduced, alphas, tolerance, stop_early)
    return np.hstack([coefs[:, :1], coefs[:, 1:] @ (basis / unit).T]), converged
