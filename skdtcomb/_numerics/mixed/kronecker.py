"""Profiles whose covariance is Σ ⊗ R: between markers, times between visits.

`times` is (subjects, visits), `terms` (subjects, markers, visits, mean terms) and
`values` (subjects, markers, visits). Values are standardised, and NaN where missing.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..arrays import Floats, Ints
from .random_effects import NEGLIGIBLE
from .visits import Summary, best_rate, log_rates, minimize_from_grid

# The end of the search for a common correlation, on the logit scale of its range.
_CS_EDGE = 20.0


class KroneckerFit(NamedTuple):
    """-2 log-likelihood, infinite if it has no minimum, and the parameters.

    `correlation` is a rate of decay (CAR1), a common correlation (CS) or R (UN).
    """

    deviance: float
    beta: Floats
    Sigma: Floats
    correlation: Floats | float


def regress(
    gram: Floats, n_terms: int, n_rows: int, reml: bool
) -> tuple[float, Floats, Floats]:
    """Fit several responses on the first columns: the deviance, β and covariance."""
    n_responses = len(gram) - n_terms
    try:
        root = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        root = np.zeros_like(gram)
    pivots = root.diagonal() ** 2
    if not (pivots > NEGLIGIBLE * gram.diagonal()).all():
        return np.inf, np.empty(0), np.empty(0)
    dof = n_rows - reml * n_terms
    deviance = dof * (1 + np.log(2 * np.pi * pivots[n_terms:] / dof)).sum()
    deviance += reml * n_responses * np.log(pivots[:n_terms]).sum()
    beta = np.linalg.inv(gram[:n_terms, :n_terms]) @ gram[:n_terms, n_terms:]
    residual = root[n_terms:, n_terms:]
    return deviance, beta.T, residual @ residual.T / dof


def fit_whole_visits(
    form: str,
    times: Floats,
    terms: Floats,
    values: Floats,
    summary: Summary,
    reml: bool,
) -> KroneckerFit:
    """Fit CAR1 or CS when a visit has all markers or none. Only R is searched."""
    subject, visit = np.nonzero(~np.isnan(values[:, 0]))
    columns = np.hstack([terms[subject, 0, visit], values[subject, :, visit]]).T.copy()
    first = np.diff(subject, prepend=-1) > 0
    n_markers, n_terms = values.shape[1], terms.shape[3]
    starts = np.flatnonzero(first)
    counts = np.diff(starts, append=len(subject))
    means = np.add.reduceat(columns, starts, axis=1) / counts
    within = columns - means.repeat(counts, axis=1)
    scatter = within @ within.T
    if _least_residual(scatter, n_terms) < NEGLIGIBLE * scatter.trace():
        # A mix of markers stays put within subjects, so the correlation runs to 1.
        return KroneckerFit(np.inf, np.empty(0), np.empty(0), 1.0)

    if form == "CAR1":
        lags = np.where(first, np.inf, np.diff(times[subject, visit], prepend=0))
        earlier = np.roll(columns, 1, axis=1)

        def whiten(rate: float) -> tuple[Floats, float]:
            loss = -np.expm1(-rate * lags)
            variance = loss * (2 - loss)
            news = columns - (1 - loss) * earlier
            return news / variance @ news.T, np.log(variance).sum()

    else:

        def whiten(rate: float) -> tuple[Floats, float]:
            between = 1 + (counts - 1) * rate
            gram = scatter / (1 - rate) + means * (counts / between) @ means.T
            n_contrasts = len(subject) - len(counts)
            return gram, np.log(between).sum() + n_contrasts * np.log1p(-rate)

    def fit(correlation: float) -> KroneckerFit:
        gram, log_det = whiten(correlation)
        deviance, beta, Sigma = regress(gram, n_terms, len(subject), reml)
        return KroneckerFit(deviance + n_markers * log_det, beta, Sigma, correlation)

    if form == "CAR1":
        return fit(best_rate(lambda rate: fit(rate).deviance, summary))
    longest = counts.max()
    best = minimize_from_grid(
        lambda x: fit(_common_correlation(-x, longest)).deviance,
        np.array([_CS_EDGE, 8, 4, 2, 0, -2, -4]),
        -_CS_EDGE,
    )
    found = fit(_common_correlation(-best, longest))
    # At its lowest, the correlation leaves a subject's mean no variance.
    return found if best < _CS_EDGE - 2 else found._replace(deviance=np.inf)


def _least_residual(scatter: Floats, n_terms: int) -> float:
    """Return the least sum of squares that the first columns leave in any direction."""
    terms, cross = scatter[:n_terms, :n_terms], scatter[:n_terms, n_terms:]
    explained = cross.T @ np.linalg.lstsq(terms, cross, rcond=NEGLIGIBLE)[0]
    return float(np.linalg.eigvalsh(scatter[n_terms:, n_terms:] - explained)[0])


def _common_correlation(x: float, n_visits: int) -> float:
    """Map the line onto the correlations that `n_visits` visits can share."""
    lowest = -1 / (n_visits - 1)
    return float(lowest + (1 - lowest) * expit(x))


class _Patterns(NamedTuple):
    """Schedules with equally many values, each with its subjects' moments."""

    counts: Floats
    columns: Floats  # the mean terms, then the mean of the values
    scatter: Floats
    marker_pairs: Ints
    visit_pairs: Ints
    lags: Floats


def fit_any_visits(
    form: str,
    times: Floats,
    terms: Floats,
    values: Floats,
    summary: Summary,
    reml: bool,
) -> KroneckerFit:
    """Fit any form, with any values missing, from each schedule's dense covariance."""
    _, n_markers, n_visits = values.shape
    groups = _group_schedules(times, terms, values)
    n_values = np.count_nonzero(~np.isnan(values))
    longest = int((~np.isnan(values)).any(axis=1).sum(axis=1).max())
    split = n_markers * (n_markers + 1) // 2
    # Measured from rough estimates, the parameters are nearly uncorrelated.
    residuals = _plain_residuals(terms, values)
    rough_Sigma = _rough_root(residuals.swapaxes(1, 2).reshape(-1, n_markers))
    if form == "UN":
        rough_R = _rough_root(residuals.reshape(-1, n_visits))
        rough_R /= np.sqrt(np.vdot(rough_R, rough_R) / n_visits)

    def fit(point: Floats) -> tuple[KroneckerFit, Floats]:
        Sigma, pull_Sigma = _from_cholesky(point[:split], rough_Sigma)
        correlation: Floats | float
        if form == "CAR1":
            correlation = np.exp(point[-1])
            blocks = [np.exp(-correlation * group.lags) for group in groups]
        else:
            if form == "CS":
                correlation = _common_correlation(point[-1], longest)
                R = np.where(np.eye(n_visits), 1, correlation)
            else:
                R, pull_R = _from_cholesky(point[split:], rough_R)
            blocks = [R.take(group.visit_pairs) for group in groups]
        scales = [Sigma.take(group.marker_pairs) for group in groups]
        covariances = [
            scale * block for scale, block in zip(scales, blocks, strict=True)
        ]
        deviance, beta, slopes = _dense_deviance(groups, covariances, reml)

        by_Sigma, by_R, by_rate = np.zeros(n_markers**2), np.zeros(n_visits**2), 0.0
        for group, slope, scale, block in zip(
            groups, slopes, scales, blocks, strict=True
        ):
            by_Sigma += _sum_by(group.marker_pairs, slope * block, n_markers)
            if form == "CAR1":
                by_rate -= np.vdot(slope * scale * block, group.lags)
            else:
                by_R += _sum_by(group.visit_pairs, slope * scale, n_visits)
        if form == "CAR1":
            rest = by_rate * correlation
        elif form == "CS":
            between_visits = by_R.sum() - by_R[:: n_visits + 1].sum()
            rest = between_visits * (1 - correlation) * expit(point[-1])
        else:
            rest = pull_R(by_R)
            Sigma, correlation = Sigma * R[0, 0], R / R[0, 0]
        found = KroneckerFit(deviance, beta.reshape(n_markers, -1), Sigma, correlation)
        return found, np.r_[pull_Sigma(by_Sigma), rest]

    def objective(point: Floats) -> tuple[float, Floats]:
        try:
            found, gradient = fit(point)
        except np.linalg.LinAlgError:
            return 1e10, np.zeros_like(point)
        # The first step is the gradient itself, so that must not grow with the data.
        return found.deviance / n_values, gradient / n_values

    start = np.zeros(split + (n_visits * (n_visits + 1) // 2 if form == "UN" else 1))
    if form == "CAR1":
        start[-1] = -np.log(summary.time_scale)
    bounds = np.add.outer(start, [-25, 25])
    search = partial(
        minimize,
        objective,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": 1e-15, "gtol": 1e-9, "maxcor": 30, "maxiter": 1000},
    )
    best = search(start)
    if form == "CAR1":
        # Weak correlation can give a second maximum, with a Σ of its own. It is sought
        # from the Σ that suits no correlation at all.
        grid = log_rates(summary)
        pinned = np.vstack([bounds[:-1], grid[[0, 0]]])
        white = search(
            np.r_[start[:-1], grid[0]], bounds=pinned, options={"ftol": 1e-6}
        )
        others = [np.r_[white.x[:-1], log_rate] for log_rate in grid]
        deviances = [objective(point)[0] for point in others]
        if min(deviances) < best.fun + 4 / n_values:
            rival = search(others[np.argmin(deviances)])
            best = rival if rival.fun < best.fun else best
    found, _ = fit(best.x)
    # A search that stops on a slope was heading for a singular covariance.
    return found if np.abs(best.jac).max() < 1e-3 else found._replace(deviance=np.inf)


def _sum_by(pairs: Ints, amounts: Floats, size: int) -> Floats:
    return np.bincount(pairs.ravel(), amounts.ravel(), size * size).astype(np.float64)


def _plain_residuals(terms: Floats, values: Floats) -> Floats:
    """Subtract each marker's least-squares mean."""
    residuals = values.copy()
    for marker in range(values.shape[1]):
        seen = ~np.isnan(values[:, marker])
        design, y = terms[:, marker][seen], values[:, marker][seen]
        residuals[:, marker][seen] -= design @ np.linalg.lstsq(design, y, rcond=None)[0]
    return residuals


def _rough_root(residuals: Floats) -> Floats:
    """Factor the columns' covariance, with gaps as zeros and a little shrinkage."""
    scaled = np.nan_to_num(residuals) / np.sqrt((~np.isnan(residuals)).sum(axis=0))
    covariance = scaled.T @ scaled
    ridge = 0.01 * covariance.diagonal() + NEGLIGIBLE
    return np.linalg.cholesky(covariance + np.diag(ridge)).astype(np.float64)


def _from_cholesky(
    entries: Floats, base: Floats
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Build BLL'B', with log L on the diagonal, and the chain rule to `entries`."""
    size = len(base)
    lower, diagonal = np.tri(size, dtype=bool), np.diag_indices(size)
    unit = np.sqrt(size) / 2  # gives the deviance per value a curvature of about 1
    own = np.zeros((size, size))
    own[lower] = unit * entries
    own[diagonal] = np.exp(own[diagonal])
    root = base @ own

    def pull(slope: Floats) -> Floats:
        by_own = 2 * base.T @ slope.reshape(size, size) @ root
        by_own[diagonal] *= own[diagonal]
        return unit * by_own[lower]

    return root @ root.T, pull


def _group_schedules(times: Floats, terms: Floats, values: Floats) -> list[_Patterns]:
    """Pool subjects who were measured alike, and batch the schedules by length."""
    n_subjects, n_markers, n_visits = values.shape
    flat = values.reshape(n_subjects, -1)
    observed = ~np.isnan(flat)
    schedules = np.where(observed, np.tile(times, n_markers), np.inf)
    lengths = observed.sum(axis=1)
    groups = []
    for length in np.unique(lengths[lengths > 0]):
        subjects = np.flatnonzero(lengths == length)
        _, first, kind, counts = np.unique(
            schedules[subjects].view(f"V{8 * flat.shape[1]}").ravel(),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        subjects, models = subjects[kind.argsort()], subjects[first]
        y = flat[subjects][observed[subjects]].reshape(-1, length)
        starts = counts.cumsum() - counts
        mean = np.add.reduceat(y, starts) / counts[:, None]
        scatter = np.zeros((len(counts), length, length))
        for k in np.flatnonzero(counts > 1):
            spread = y[starts[k] : starts[k] + counts[k]] - mean[k]
            scatter[k] = spread.T @ spread
        place = np.nonzero(observed[models])[1].reshape(-1, length)
        marker, visit = np.divmod(place, n_visits)
        own_terms = terms[models[:, None], marker, visit]
        design = np.eye(n_markers)[marker][..., None] * own_terms[:, :, None]
        when = times[models[:, None], visit]
        groups.append(
            _Patterns(
                counts[:, None, None].astype(np.float64),
                np.dstack([design.reshape(*place.shape, -1), mean]),
                scatter,
                marker[:, :, None] * n_markers + marker[:, None],
                visit[:, :, None] * n_visits + visit[:, None],
                np.abs(when[:, :, None] - when[:, None]),
            )
        )
    return groups


def _dense_deviance(
    groups: list[_Patterns], covariances: list[Floats], reml: bool
) -> tuple[float, Floats, list[Floats]]:
    """Return -2 log-likelihood at the best β, that β, and derivatives by covariance."""
    width = groups[0].columns.shape[2]
    gram, deviance, solved = np.zeros((width, width)), 0.0, []
    for group, covariance in zip(groups, covariances, strict=True):
        pivots = np.linalg.cholesky(covariance).diagonal(axis1=1, axis2=2)
        inverse = np.linalg.inv(covariance)
        image = inverse @ group.columns
        gram += np.tensordot(group.counts * group.columns, image, ([0, 1], [0, 1]))
        deviance += (group.counts[:, 0] * np.log(2 * np.pi * pivots**2)).sum()
        deviance += np.vdot(inverse, group.scatter)
        solved.append((inverse, image))
    of_beta = np.linalg.inv(gram[:-1, :-1])
    beta = of_beta @ gram[:-1, -1]
    weights = np.r_[-beta, 1]
    deviance += weights @ gram @ weights
    outer = np.outer(weights, weights)
    if reml:
        deviance -= np.linalg.slogdet(2 * np.pi * of_beta)[1]
        outer[:-1, :-1] += of_beta
    slopes = [
        group.counts * (inverse - image @ outer @ image.transpose(0, 2, 1))
        - (inverse @ group.scatter @ inverse if group.counts.max() > 1 else 0)
        for group, (inverse, image) in zip(groups, solved, strict=True)
    ]
    return deviance, beta, slopes
