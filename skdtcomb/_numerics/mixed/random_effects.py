"""Linear mixed models of one or several markers, fitted from cross-products.

Each marker is measured in units of its residual deviation, so a subject's covariance
is H = I + Z ΛΛ' Z'. Means and deviations are profiled out and only Λ is searched. It
is a full square matrix and is never inverted, so a singular ΛΛ' is an ordinary point.

The columns W are every marker's mean terms, then every marker's values.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import jit, jit_inner, jit_sums

# Below this share of a sum of squares, what is left of it is rounding error.
NEGLIGIBLE = 1e-11
_MAX_STEPS = 5_000
_PRODUCTS_PER_CALL = 100_000_000


class MixedFit(NamedTuple):
    """A fit in standardised units. `deviance` is -2 log-likelihood."""

    deviance: float
    beta: Floats
    D: Floats
    sigma2: Floats
    has_maximum: bool


class Optimum(NamedTuple):
    """Where a search ended, in its own terms. A profile needs only the deviance."""

    deviance: float
    factor: Floats
    slope: Floats
    weights: Floats

    def estimates(self, n_markers: int) -> MixedFit:
        """Return the model's parameters."""
        relative = self.factor @ self.factor.T
        deviations = 1 / self.weights[-n_markers:]
        spread = deviations.repeat(len(relative) // n_markers)
        return MixedFit(
            self.deviance,
            self.weights[:-n_markers].reshape(n_markers, -1) * -deviations[:, None],
            relative * spread * spread[:, None],
            deviations**2,
            # Without one, the deviance still falls as the residual variance vanishes.
            bool(self.deviance < np.inf and np.vdot(self.slope, relative) > -0.25),
        )


def fit_mixed(
    sums: list[Floats],
    totals: list[Floats],
    dof: Floats,
    n_terms: int,
    n_effects: int,
    reml: bool,
) -> Optimum:
    """Maximise the likelihood, given each marker's `cross_products`.

    `dof` counts each marker's values, less its mean terms under REML.
    """
    own, pooled = _arrange(sums, totals, n_terms, n_effects)
    size = len(own)
    problem = own, pooled, dof, reml, np.empty((size + 1, *own.shape[1:]))
    best = _search(np.eye(size), problem)
    # With few values beyond one for each random effect, there can be several maxima.
    if dof.min() - n_effects * own.shape[2] < 30:
        for scale in (0.2, 8, 100):
            best = _better(best, _search(scale * np.eye(size), problem))
    # As the residuals vanish, Λ can outgrow the arithmetic before its shape settles.
    while (largest := np.abs(best.factor).max()) > 100:
        again = _search(best.factor * (30 / largest), problem)
        if again.deviance > best.deviance - 1e-5:
            break
        best = again
    return best


def _better(first: Optimum, second: Optimum) -> Optimum:
    return second if second.deviance < first.deviance - 1e-9 else first


def _search(factor: Floats, problem: tuple) -> Optimum:
    """Descend from `factor`, returning to Python often enough for Ctrl-C."""
    own, pooled = problem[:2]
    size, _, n_subjects = own.shape
    slope, weights = np.zeros((size, size)), np.ones(len(pooled))
    steps = max(2, min(_PRODUCTS_PER_CALL // (size * own.size), _MAX_STEPS))
    for _ in range(size + 1):
        scale = max(1, np.vdot(factor, factor) / size) / (2 * n_subjects)
        inverse_hessian = scale * np.eye(size * size)
        for _ in range(_MAX_STEPS // steps):
            deviance, done = _descend(
                factor, inverse_hessian, steps, problem, slope, weights
            )
            if done:
                break
        if deviance == np.inf or not _leave_saddle(factor, slope, n_subjects):
            break
    return Optimum(deviance, factor, slope, weights)


def _arrange(
    sums: list[Floats], totals: list[Floats], n_terms: int, n_effects: int
) -> tuple[Floats, Floats]:
    """Lay out Z'[Z W] for each subject, and W'W over all of them."""
    n_markers = len(sums)
    size, width = n_markers * n_effects, n_markers * (n_terms + 1)
    own = np.zeros((size, size + width, sums[0].shape[2]))
    pooled = np.zeros((width, width))
    for marker, (each, total) in enumerate(zip(sums, totals, strict=True)):
        effects = slice(marker * n_effects, (marker + 1) * n_effects)
        terms = slice(marker * n_terms, (marker + 1) * n_terms)
        value = n_markers * n_terms + marker
        own[effects, effects] = each[:n_effects, :n_effects]
        own[effects, size:][:, terms] = each[:n_effects, :n_terms]
        own[effects, size + value] = each[:n_effects, 3]
        pooled[terms, terms] = total[:n_terms, :n_terms]
        pooled[terms, value] = pooled[value, terms] = total[3, :n_terms]
        pooled[value, value] = total[3, 3]
    return own, pooled


def _leave_saddle(factor: Floats, slope: Floats, n_subjects: int) -> bool:
    """Add variance where that helps: a direction with none has no gradient in Λ."""
    steep = -1e-4 * n_subjects**0.5
    if np.abs(slope).sum() < -steep:
        return False
    gains, directions = np.linalg.eigh(slope)
    if gains[0] > steep:
        return False
    push = np.outer(directions[:, 0], directions[:, 0])
    variances, axes = np.linalg.eigh(factor @ factor.T + 0.01 * push)
    factor[:] = axes * np.sqrt(np.abs(variances))
    return True


@jit
def _descend(
    factor: Floats,
    inverse_hessian: Floats,
    max_steps: int,
    problem: tuple,
    slope: Floats,
    weights: Floats,
) -> tuple[float, bool]:
    """Take BFGS steps in place. Return the deviance, and whether it has settled."""
    n = factor.size
    point, start, direction = factor.reshape(n), np.empty(n), np.empty(n)
    gradient, previous, image = np.empty(n), np.empty(n), np.empty(n)
    deviance = _deviance(factor, problem, slope, weights, gradient)
    for _ in range(max_steps if deviance < np.inf else 0):
        descent = length = norm = 0.0
        for a in range(n):
            start[a], previous[a], direction[a] = point[a], gradient[a], 0.0
            for b in range(n):
                direction[a] -= inverse_hessian[a, b] * gradient[b]
            descent -= direction[a] * gradient[a]
            length += direction[a] * direction[a]
            norm += point[a] * point[a]
        # The deviance is flat in a large Λ, where a small gradient proves nothing.
        flat = 0.0
        for a in range(n):
            flat += gradient[a] * gradient[a] * norm
        if descent < 1e-12 and flat < 1e-7:
            return deviance, True
        step, before = min(1.0, (0.1 + 0.7 * np.sqrt(norm)) / np.sqrt(length)), deviance
        for attempt in range(22):
            if attempt == 21:
                step = 0.0
            for a in range(n):
                point[a] = start[a] + step * direction[a]
            deviance = _deviance(factor, problem, slope, weights, gradient)
            if deviance <= before - 1e-4 * step * descent + 1e-14 * abs(before):
                break
            step *= 0.3
        if step == 0 or (deviance >= before and step < 1):
            return deviance, True
        _update_hessian(inverse_hessian, direction, step, gradient, previous, image)
    return deviance, deviance == np.inf


@jit_inner
def _update_hessian(
    inverse: Floats,
    direction: Floats,
    step: float,
    gradient: Floats,
    previous: Floats,
    image: Floats,
) -> None:
    n = len(direction)
    curvature = predicted = 0.0
    for a in range(n):
        image[a] = 0.0
        for b in range(n):
            image[a] += inverse[a, b] * (gradient[b] - previous[b])
        curvature += step * direction[a] * (gradient[a] - previous[a])
        predicted += image[a] * (gradient[a] - previous[a])
    for a in range(n):
        for b in range(n):
            if curvature <= 0:  # the slope grew steeper, so take longer steps
                inverse[a, b] *= 3
                continue
            along, across = step * direction[a], step * direction[b]
            inverse[a, b] += (
                (1 + predicted / curvature) * along * across
                - along * image[b]
                - image[a] * across
            ) / curvature


@jit_inner
def _deviance(
    factor: Floats, problem: tuple, slope: Floats, weights: Floats, gradient: Floats
) -> float:
    """Return -2 log-likelihood, and fill its derivatives by ΛΛ' (`slope`) and by Λ.

    `weights` combine the columns of W into residuals of unit variance.
    """
    own, pooled, dof, reml, work = problem
    size, width = len(factor), len(pooled)
    first_value = width - len(dof)
    gram = np.empty((width, width))
    deviance = _absorb_effects(factor, own, pooled, work, gram)
    log_det = _sweep(gram, first_value)
    for a in range(first_value, width):
        if not (gram[a, a] > NEGLIGIBLE * pooled[a, a] and abs(log_det) < np.inf):
            return np.inf
    deviance += _profile_variances(gram, dof, weights) + (log_det if reml else 0.0)
    for a in range(first_value):
        weights[a] = 0.0
        for b in range(first_value, width):
            weights[a] -= gram[a, b] * weights[b]
    # This turns gram into the derivative of the deviance by W'H⁻¹W.
    for a in range(width):
        for b in range(width):
            restricted = reml and a < first_value and b < first_value
            gram[a, b] = weights[a] * weights[b] - (gram[a, b] if restricted else 0.0)
    _effect_slope(work, gram, slope)
    for a in range(size):
        for k in range(size):
            gradient[a * size + k] = 0.0
            for b in range(size):
                gradient[a * size + k] += 2 * slope[a, b] * factor[b, k]
    return deviance


@jit_sums
def _absorb_effects(
    factor: Floats, own: Floats, pooled: Floats, work: Floats, gram: Floats
) -> float:
    """Put Z'H⁻¹[Z W] in `work` and W'H⁻¹W in `gram`; return the sum of log|H|.

    Each column of Λ adds a matrix of rank one to H. Subjects are the innermost loop,
    so that it vectorises.
    """
    size, columns, n = own.shape
    for a in range(len(gram)):
        for b in range(len(gram)):
            gram[a, b] = pooled[a, b]
    log_det, product = 0.0, 1.0
    image, shrink = work[size], np.empty(n)
    for k in range(size):
        source = work if k else own
        for c in range(columns):
            for a in range(size):
                loading = factor[a, k]
                for i in range(n):
                    image[c, i] = (image[c, i] if a else 0.0) + loading * source[
                        a, c, i
                    ]
        for a in range(size):
            loading = factor[a, k]
            for i in range(n):
                shrink[i] = (shrink[i] if a else 1.0) + loading * image[a, i]
        for i in range(n):
            product *= shrink[i]
            if product > 1e200:
                log_det, product = log_det + np.log(product), 1.0
        for i in range(n):
            shrink[i] = 1 / shrink[i]
        for a in range(size, columns):
            for b in range(a, columns):
                total = 0.0
                for i in range(n):
                    total += image[a, i] * image[b, i] * shrink[i]
                gram[a - size, b - size] -= total
                gram[b - size, a - size] = gram[a - size, b - size]
        for a in range(size):
            for c in range(columns):
                if k:
                    for i in range(n):
                        work[a, c, i] -= image[a, i] * shrink[i] * image[c, i]
                    continue
                for i in range(n):
                    work[a, c, i] = own[a, c, i] - image[a, i] * shrink[i] * image[c, i]
    return log_det + np.log(product)


@jit_sums
def _effect_slope(work: Floats, outer: Floats, slope: Floats) -> None:
    """Sum Z'H⁻¹Z - U outer U' over subjects, where U = Z'H⁻¹W."""
    size, n = len(slope), work.shape[2]
    image = work[size]
    for a in range(size):
        for c in range(len(outer)):
            for d in range(len(outer)):
                weight = outer[c, d]
                for i in range(n):
                    image[c, i] = (image[c, i] if d else 0.0) + weight * work[
                        a, size + d, i
                    ]
        for b in range(a + 1):
            total = 0.0
            for i in range(n):
                total += work[a, b, i]
            for c in range(len(outer)):
                for i in range(n):
                    total -= image[c, i] * work[b, size + c, i]
            slope[a, b] = slope[b, a] = total


@jit_inner
def _sweep(gram: Floats, n_terms: int) -> float:
    """Regress on the first columns: [[A, B], [B', C]] becomes [[-A⁻¹, β], [β', RSS]].

    Returns log|A|.
    """
    log_det = 0.0
    for k in range(n_terms):
        pivot = gram[k, k]
        log_det += np.log(pivot)
        for a in range(len(gram)):
            for b in range(len(gram)):
                if a != k and b != k:
                    gram[a, b] -= gram[a, k] * gram[k, b] / pivot
        for a in range(len(gram)):
            gram[a, k] = gram[k, a] = gram[a, k] / pivot
        gram[k, k] = -1 / pivot
    return log_det


@jit_inner
def _profile_variances(gram: Floats, dof: Floats, weights: Floats) -> float:
    """Put each marker's best 1/σ at the end of `weights`; return their deviance.

    The problem is convex, and each coordinate solves a quadratic.
    """
    width = len(gram)
    first = width - len(dof)
    for a in range(first, width):
        weights[a] = np.sqrt(dof[a - first] / gram[a, a])
    for _ in range(500):
        change = 0.0
        for a in range(first, width):
            others = 0.0
            for b in range(first, width):
                others += gram[a, b] * weights[b] if b != a else 0.0
            root = np.sqrt(others * others + 4 * gram[a, a] * dof[a - first])
            best = (root - others) / (2 * gram[a, a])
            change, weights[a] = max(change, abs(best / weights[a] - 1)), best
        if change < 1e-14:
            break
    deviance = 0.0
    for a in range(first, width):
        deviance += dof[a - first] * (1 + np.log(2 * np.pi / (weights[a] * weights[a])))
    return deviance
