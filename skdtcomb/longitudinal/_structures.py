"""Fit each covariance structure to one class, or say why its data cannot carry it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._numerics import Floats
from .._numerics.mixed import (
    NEGLIGIBLE,
    MixedFit,
    Optimum,
    best_rate,
    fit_any_visits,
    fit_mixed,
    fit_whole_visits,
    regress,
)
from ._class_data import (
    ClassData,
    ClassFit,
    UnsupportedDataError,
    require_distinct_times,
)

MAX_JOINT_MARKERS = 10
MAX_SCHEDULE = 30
MAX_UNSTRUCTURED = 1_000
MAX_WORK_CELLS = 20_000_000


def _random_effects(data: ClassData, markers: range, n_effects: int) -> ClassFit:
    size = len(markers) * n_effects
    data.require_mean()
    for marker in markers:
        data.require_repeats(marker, size)
        if n_effects == 2:
            data.require_slopes(marker)
    if len(markers) > 1:
        _require_room(len(data.subjects) * size * (size + len(markers) * 4))
    sums, totals, _ = zip(*(data.plain_products[m] for m in markers), strict=True)
    dof = data.dof[markers.start : markers.stop]
    best = fit_mixed(list(sums), list(totals), dof, data.n_terms, n_effects, data.reml)
    fit = best.estimates(len(markers))
    restored = _restore_mixed(data, markers, fit)
    vanishing = fit.sigma2 < 1e-5 * fit.D.diagonal().reshape(-1, n_effects).sum(axis=1)
    for marker, vanishes in zip(markers, vanishing, strict=True):
        if vanishes and data.summaries[marker].most_visits <= n_effects:
            caveat = "Two visits leave no residual variance to judge a third by."
            return restored._replace(caveat=caveat)
    return restored


def _serial(data: ClassData, markers: range) -> ClassFit:
    (marker,) = markers
    summary = data.summaries[marker]
    data.require_repeats(marker, 1)
    if summary.shortest_gap == 0:
        require_distinct_times(data.profiles)
    if (
        summary.most_visits < 3
        and summary.shortest_gap > summary.longest_gap * 0.999999
    ):
        raise UnsupportedDataError(
            f"{data.name(marker)} needs two distinct lags between visits."
        )
    data.require_mean()
    dof = data.dof[marker : marker + 1]

    def fit(rate: float) -> Optimum:
        sums, totals, log_det = data.products(marker, rate)
        found = fit_mixed([sums], [totals], dof, data.n_terms, 1, data.reml)
        return found._replace(deviance=found.deviance + log_det)

    rate = best_rate(lambda rate: fit(rate).deviance, summary)
    restored = _restore_mixed(data, markers, fit(rate).estimates(1))
    restored.model["rate"] = np.array([rate])
    return restored._replace(n_covariance=3)


def _restore_mixed(data: ClassData, markers: range, fit: MixedFit) -> ClassFit:
    if not fit.has_maximum:
        marker = markers[int(np.nan_to_num(fit.sigma2).argmin())]
        raise UnsupportedDataError(
            f"{data.name(marker)} leaves no residual variation within subjects, so the "
            "likelihood has no maximum. It needs more visits, or values that change: "
            "leave out a fixed trait, such as age at entry."
        )
    size = len(fit.D)
    units = data.units(markers, size // len(markers))
    model, deviance, n_mean, *_ = data.restore(markers, fit.deviance, fit.beta)
    model["D"] = fit.D * units.ravel() * units.reshape(-1, 1)
    model["sigma2"] = fit.sigma2 * units[:, 0] ** 2
    return ClassFit(model, deviance, n_mean, size * (size + 1) // 2 + len(markers))


def _independent(fit_one: Callable[..., ClassFit], data: ClassData) -> ClassFit:
    fits = [fit_one(data, range(marker, marker + 1)) for marker in data.markers]
    if len(fits) == 1:
        return fits[0]
    models, deviances, n_means, n_covariances, caveats = zip(*fits, strict=True)
    model = {name: np.concatenate([m[name] for m in models]) for name in models[0]}
    size = len(models[0]["D"])
    own = np.kron(np.eye(len(fits)), np.ones((size, size)))
    model["D"] = np.tile(model["D"], len(fits)) * own + 0.0
    return ClassFit(
        model, sum(deviances), sum(n_means), sum(n_covariances), max(caveats)
    )


def _joint(data: ClassData, n_effects: int) -> ClassFit:
    _require_few_markers(data)
    return _random_effects(data, data.markers, n_effects)


def _require_few_markers(data: ClassData) -> None:
    if len(data.markers) > MAX_JOINT_MARKERS:
        raise UnsupportedDataError(
            f"It takes at most {MAX_JOINT_MARKERS} markers; there are "
            f"{len(data.markers)}. RI, RIS and RICAR1 take any number."
        )


def _require_room(cells: int) -> None:
    if cells > MAX_WORK_CELLS:
        raise UnsupportedDataError(
            f"Its matrices would hold {cells:,} numbers; the limit is "
            f"{MAX_WORK_CELLS:,}. Use fewer visits or markers, or RI, RIS or RICAR1."
        )


def _kronecker(data: ClassData, form: str) -> ClassFit:
    _require_few_markers(data)
    n_markers = len(data.markers)
    for marker in data.markers:
        data.require_repeats(marker, n_markers)
        # This refuses a marker that never changes within subjects, such as age.
        _random_effects(data, range(marker, marker + 1), 1)
    _require_room(len(data.subjects) * n_markers * len(data.profiles.times))
    times, values = data.rows
    if form == "CAR1":
        require_distinct_times(data.profiles)
    if form == "UN":
        schedule, values = _on_schedule(data)
        times = np.tile(schedule, (len(values), 1))
    origin, time_scale, center, scale = np.array(data.summaries).T[:4, :, None]
    observed = ~np.isnan(values)
    fit = fit_whole_visits
    if form == "UN" or (observed != observed[:, :1]).any():
        together = np.einsum("iaj,ibj->ab", observed, observed, dtype=np.intp)
        if together.min() <= n_markers:
            raise UnsupportedDataError(
                f"In class {data.label!r}, each pair of markers must be measured at "
                f"the same visit more than {n_markers} times."
            )
        if form != "UN":
            _require_room(int((observed.sum(axis=(1, 2)) ** 2).sum()))
        fit = fit_any_visits
    standard = (times[:, None] - origin) / time_scale
    terms = np.stack([standard**power for power in range(data.n_terms)], axis=3)
    found = fit(
        form, times, terms, (values - center) / scale, data.summaries[0], data.reml
    )
    if found.deviance == np.inf or _is_singular(found.Sigma, form, found.correlation):
        raise _singular(data)
    model, deviance, n_mean, *_ = data.restore(data.markers, found.deviance, found.beta)
    model["Sigma"] = found.Sigma * scale * scale.T
    model[{"CAR1": "rate", "CS": "rho", "UN": "R"}[form]] = found.correlation
    n_correlations = 1
    if form == "UN":
        model["times"] = schedule
        n_correlations = len(schedule) * (len(schedule) + 1) // 2 - 1
    n_covariance = n_markers * (n_markers + 1) // 2 + n_correlations
    is_negative = form == "CS" and found.correlation < 0
    caveat = (
        "With a negative rho, long profiles have no density." if is_negative else ""
    )
    return ClassFit(model, deviance, n_mean, n_covariance, caveat)


def _is_singular(Sigma: Floats, form: str, correlation: Any) -> bool:
    if form == "CS" and correlation > 1 - 1e-8:
        return True
    matrices = [Sigma, correlation] if form == "UN" else [Sigma]
    return any(np.linalg.cond(matrix) > 1 / NEGLIGIBLE for matrix in matrices)


def _singular(data: ClassData) -> UnsupportedDataError:
    return UnsupportedDataError(
        f"In class {data.label!r}, some values follow exactly from others, so the "
        "covariance is singular. Leave out a marker or a visit that repeats another."
    )


def _on_schedule(data: ClassData) -> tuple[Floats, Floats]:
    """Return the times that both classes share, and the values at those times."""
    profiles = data.profiles
    schedule = np.unique(profiles.times[~np.isnan(profiles.values).all(axis=0)])
    if len(schedule) > MAX_SCHEDULE:
        raise UnsupportedDataError(
            f"It needs a common schedule of at most {MAX_SCHEDULE} visit times; there "
            f"are {len(schedule):,} distinct times. Round them, or use KRON_CAR1."
        )
    require_distinct_times(profiles)
    times, values = data.rows
    subject, marker, visit = np.nonzero(~np.isnan(values))
    placed = np.full((*values.shape[:2], len(schedule)), np.nan)
    slot = np.searchsorted(schedule, times[subject, visit])
    placed[subject, marker, slot] = values[subject, marker, visit]
    missing = np.isnan(placed)
    seen = (~missing.all(axis=1)).astype(np.float64)
    if (seen.T @ seen).min() <= len(schedule):
        raise UnsupportedDataError(
            f"In class {data.label!r}, each pair of the {len(schedule)} visit times "
            f"must be shared by more than {len(schedule)} subjects."
        )
    _require_room(int((missing.any(axis=(1, 2)).sum() + 1) * placed[0].size ** 2))
    return schedule, placed


def _unstructured(data: ClassData) -> ClassFit:
    profiles = data.profiles
    observed = ~np.isnan(profiles.values)
    n_visits = int(np.flatnonzero(observed.any(axis=(0, 2)))[-1]) + 1
    if not (complete := observed[:, :n_visits].all(axis=0)).all():
        visit, row = np.argwhere(~complete)[0]
        raise UnsupportedDataError(
            f"It needs complete profiles, but {profiles.subject(row)} lacks a value at "
            f"visit {visit + 1}. "
            + (f"Pass max_visits={visit}." if visit else "Use another structure.")
        )
    n_subjects, size = len(data.subjects), len(data.markers) * n_visits
    if size >= n_subjects or size > MAX_UNSTRUCTURED:
        raise UnsupportedDataError(
            f"It needs more subjects than values in a profile, and at most "
            f"{MAX_UNSTRUCTURED:,} values; class {data.label!r} has {n_subjects} "
            f"subjects with {size} values each. Lower max_visits."
        )
    values = profiles.values[:, :n_visits].take(data.subjects, axis=2).reshape(size, -1)
    centered = np.ones((size + 1, n_subjects))
    centered[1:] = values - values[:, :1]
    deviance, offsets, V = regress(centered @ centered.T, 1, n_subjects, data.reml)
    if deviance == np.inf:
        raise _singular(data)
    model = {"mu": (values[:, :1] + offsets).reshape(-1, n_visits), "V": V}
    times = profiles.times[:n_visits]
    if (times == times[:, :1]).all() and (np.diff(times[:, 0]) > 0).all():
        model["times"] = times[:, 0].copy()
    return ClassFit(model, deviance, size, size * (size + 1) // 2)


STRUCTURES: dict[str, Callable[[ClassData], ClassFit]] = {
    "RI": partial(_independent, partial(_random_effects, n_effects=1)),
    "RIS": partial(_independent, partial(_random_effects, n_effects=2)),
    "RICAR1": partial(_independent, _serial),
    "MVRI": partial(_joint, n_effects=1),
    "MVRIS": partial(_joint, n_effects=2),
    "KRON_CAR1": partial(_kronecker, form="CAR1"),
    "KRON_CS": partial(_kronecker, form="CS"),
    "KRON_UN": partial(_kronecker, form="UN"),
    "unstructured": _unstructured,
}
