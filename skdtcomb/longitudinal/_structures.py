"""Fit each covariance structure to one class, or say why its data cannot carry it."""

from collections.abc import Callable
from functools import cached_property, partial
from math import log
from typing import Any, NamedTuple

import numpy as np

from .._numerics.arrays import Floats, Ints
from .._numerics.kronecker import fit_any_visits, fit_whole_visits, regress
from .._numerics.mixed import NEGLIGIBLE, MixedFit, fit_mixed
from .._numerics.visits import Summary, best_rate, cross_products, summarize
from ._distribution import Parameters
from ._layout import Profiles

MAX_JOINT_MARKERS = 10
MAX_SCHEDULE = 30
MAX_UNSTRUCTURED = 1_000
MAX_WORK_CELLS = 20_000_000


class Unsupported(ValueError):
    """The data cannot identify a structure."""


class ClassFit(NamedTuple):
    """One class's parameters, its -2 log-likelihood, and what BIC counts."""

    model: Parameters
    deviance: float
    n_mean: int
    n_covariance: int


class ClassData:
    """One class's subjects, with the summaries that several structures share."""

    def __init__(
        self, profiles: Profiles, subjects: Ints, label: Any, n_terms: int, reml: bool
    ) -> None:
        self.profiles, self.subjects, self.label = profiles, subjects, label
        self.n_terms, self.reml = n_terms, reml
        self.markers = range(len(profiles.markers))
        self.summaries = [
            Summary(*summarize(profiles.times, values, subjects))
            for values in profiles.values
        ]
        self.dof = np.array([s.n_values - reml * n_terms for s in self.summaries])
        for marker, summary in enumerate(self.summaries):
            if not 0 < summary.scale < np.inf:
                raise ValueError(
                    f"{self.name(marker)} has no variance that can be estimated: its "
                    f"{summary.n_values:.0f} values are all equal, or too large to "
                    "square. Leave it out, or add subjects."
                )

    def name(self, marker: int) -> str:
        """Name a marker of this class for a message."""
        return f"Marker {self.profiles.markers[marker]!r} in class {self.label!r}"

    def products(
        self, marker: int, rate: float = np.inf
    ) -> tuple[Floats, Floats, float]:
        """Return a marker's cross-products, whitened at `rate`."""
        times, values = self.profiles.times, self.profiles.values[marker]
        return cross_products(
            times, values, self.subjects, self.summaries[marker], rate
        )

    @cached_property
    def plain_products(self) -> list[tuple[Floats, Floats, float]]:
        """Each marker's cross-products, if its times can carry the mean."""
        products = [self.products(marker) for marker in self.markers]
        for marker, (_, totals, _) in enumerate(products):
            design = totals[: self.n_terms, : self.n_terms]
            if np.linalg.det(design) <= NEGLIGIBLE * design.diagonal().prod():
                raise Unsupported(
                    f"{self.name(marker)} is measured at fewer than {self.n_terms} "
                    "distinct times, which this mean needs. Choose a simpler mean."
                )
        return products

    @cached_property
    def rows(self) -> tuple[Floats, Floats]:
        """Times (subjects, visits) and values (subjects, markers, visits)."""
        values = np.moveaxis(self.profiles.values, 2, 0)[self.subjects]
        return self.profiles.times.T[self.subjects], np.ascontiguousarray(values)

    def require_repeats(self, marker: int, n_effects: int) -> None:
        """Check that a marker has the visits and subjects for its random effects."""
        summary = self.summaries[marker]
        if summary.most_visits < 2:
            raise Unsupported(f"{self.name(marker)} has no subject with two values.")
        if summary.n_subjects <= n_effects:
            raise Unsupported(
                f"{self.name(marker)} needs at least {n_effects + 1} subjects; it has "
                f"{summary.n_subjects:.0f}."
            )

    def require_slopes(self, marker: int) -> None:
        """Check that a random slope can be told from the residuals."""
        summary = self.summaries[marker]
        enough = summary.most_visits > 2
        if not enough:
            times, values = self.rows
            enough = len(np.unique(times[~np.isnan(values[:, marker])])) > 2
        if not enough or summary.longest_gap == 0:
            raise Unsupported(
                f"{self.name(marker)} needs subjects with three visits, or with two at "
                "times that vary between subjects."
            )

    def restore(self, markers: range, deviance: float, beta: Floats) -> ClassFit:
        """Put a standardised deviance and mean back into the data's units."""
        powers, summaries = range(self.n_terms), [self.summaries[m] for m in markers]
        for marker, summary in zip(markers, summaries, strict=True):
            deviance += 2 * self.dof[marker] * log(summary.scale)
            deviance += 2 * self.reml * sum(powers) * log(summary.time_scale)
        beta = beta * self.units(markers, self.n_terms)
        beta[:, 0] += [summary.center for summary in summaries]
        origin = np.array([summary.origin for summary in summaries])
        model = {"origin": origin, "beta": np.ascontiguousarray(beta)}
        return ClassFit(model, deviance, beta.size, 0)

    def units(self, markers: range, n_powers: int) -> Floats:
        """Return the size of a standardised coefficient of each power of time."""
        summaries = (self.summaries[marker] for marker in markers)
        return np.array(
            [[s.scale / s.time_scale**k for k in range(n_powers)] for s in summaries]
        )


def require_distinct_times(profiles: Profiles) -> None:
    """Refuse two values at one time, which serial correlation would make equal."""
    for name, values in zip(profiles.markers, profiles.values, strict=True):
        times = profiles.times
        if (missing := np.isnan(values)).any():
            times = np.where(missing, np.nan, times)
        latest = np.fmax.accumulate(times) if missing.any() else times
        if (tied := times[1:] == latest[:-1]).any():
            visit, row = np.argwhere(tied)[0]
            raise Unsupported(
                f"Marker {name!r} has two values at time {times[visit + 1, row]:g} in "
                f"{profiles.subject(row)}, which serial correlation does not allow. "
                "Pass duplicates='mean' to to_profiles, or use RI or RIS."
            )


def _random_effects(data: ClassData, markers: range, n_effects: int) -> ClassFit:
    size = len(markers) * n_effects
    for marker in markers:
        data.require_repeats(marker, size)
        if n_effects == 2:
            data.require_slopes(marker)
    if len(markers) > 1:
        _require_room(len(data.subjects) * size * (size + len(markers) * 4))
    sums, totals, _ = zip(*(data.plain_products[m] for m in markers), strict=True)
    dof = data.dof[markers.start : markers.stop]
    fit = fit_mixed(list(sums), list(totals), dof, data.n_terms, n_effects, data.reml)
    return _restore_mixed(data, markers, fit)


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
        raise Unsupported(
            f"{data.name(marker)} needs two distinct lags between visits."
        )
    _ = data.plain_products
    dof = data.dof[marker : marker + 1]

    def fit(rate: float) -> MixedFit:
        sums, totals, log_det = data.products(marker, rate)
        found = fit_mixed([sums], [totals], dof, data.n_terms, 1, data.reml)
        return found._replace(deviance=found.deviance + log_det)

    rate = best_rate(lambda rate: fit(rate).deviance, summary)
    restored = _restore_mixed(data, markers, fit(rate))
    restored.model["rate"] = np.array([rate])
    return restored._replace(n_covariance=3)


def _restore_mixed(data: ClassData, markers: range, fit: MixedFit) -> ClassFit:
    if not fit.has_maximum:
        marker = markers[int(np.nan_to_num(fit.sigma2).argmin())]
        raise Unsupported(
            f"{data.name(marker)} leaves no residual variation within subjects, so the "
            "likelihood has no maximum. It needs more visits, or values that change."
        )
    size = len(fit.D)
    units = data.units(markers, size // len(markers))
    model, deviance, n_mean, _ = data.restore(markers, fit.deviance, fit.beta)
    model["D"] = fit.D * units.ravel() * units.reshape(-1, 1)
    model["sigma2"] = fit.sigma2 * units[:, 0] ** 2
    return ClassFit(model, deviance, n_mean, size * (size + 1) // 2 + len(markers))


def _independent(fit_one: Callable[..., ClassFit], data: ClassData) -> ClassFit:
    fits = [fit_one(data, range(marker, marker + 1)) for marker in data.markers]
    if len(fits) == 1:
        return fits[0]
    models, *counts = zip(*fits, strict=True)
    model = {name: np.concatenate([m[name] for m in models]) for name in models[0]}
    size = len(models[0]["D"])
    own = np.kron(np.eye(len(fits)), np.ones((size, size)))
    model["D"] = np.tile(model["D"], len(fits)) * own + 0.0
    return ClassFit(model, *map(sum, counts))


def _joint(data: ClassData, n_effects: int) -> ClassFit:
    _require_few_markers(data)
    return _random_effects(data, data.markers, n_effects)


def _require_few_markers(data: ClassData) -> None:
    if len(data.markers) > MAX_JOINT_MARKERS:
        raise Unsupported(
            f"It takes at most {MAX_JOINT_MARKERS} markers; there are "
            f"{len(data.markers)}. RI, RIS and RICAR1 take any number."
        )


def _require_room(cells: int) -> None:
    if cells > MAX_WORK_CELLS:
        raise Unsupported(
            f"Its matrices would hold {cells:,} numbers; the limit is "
            f"{MAX_WORK_CELLS:,}. Use fewer visits or markers, or RI, RIS or RICAR1."
        )


def _kronecker(data: ClassData, form: str) -> ClassFit:
    _require_few_markers(data)
    n_markers = len(data.markers)
    for marker in data.markers:
        data.require_repeats(marker, n_markers)
    _ = data.plain_products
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
            raise Unsupported(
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
    model, deviance, n_mean, _ = data.restore(data.markers, found.deviance, found.beta)
    model["Sigma"] = found.Sigma * scale * scale.T
    model[{"CAR1": "rate", "CS": "rho", "UN": "R"}[form]] = found.correlation
    n_correlations = 1
    if form == "UN":
        model["times"] = schedule
        n_correlations = len(schedule) * (len(schedule) + 1) // 2 - 1
    n_covariance = n_markers * (n_markers + 1) // 2 + n_correlations
    return ClassFit(model, deviance, n_mean, n_covariance)


def _is_singular(Sigma: Floats, form: str, correlation: Any) -> bool:
    if form == "CS" and correlation > 1 - 1e-8:
        return True
    matrices = [Sigma, correlation] if form == "UN" else [Sigma]
    return any(np.linalg.cond(matrix) > 1 / NEGLIGIBLE for matrix in matrices)


def _singular(data: ClassData) -> Unsupported:
    return Unsupported(
        f"In class {data.label!r}, some values follow exactly from others, so the "
        "covariance is singular. Leave out a marker or a visit that repeats another."
    )


def _on_schedule(data: ClassData) -> tuple[Floats, Floats]:
    """Return the times that both classes share, and the values at those times."""
    profiles = data.profiles
    schedule = np.unique(profiles.times[~np.isnan(profiles.values).all(axis=0)])
    if len(schedule) > MAX_SCHEDULE:
        raise Unsupported(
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
        raise Unsupported(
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
        raise Unsupported(
            f"It needs complete profiles, but {profiles.subject(row)} lacks a value at "
            f"visit {visit + 1}. "
            + (f"Pass max_visits={visit}." if visit else "Use another structure.")
        )
    n_subjects, size = len(data.subjects), len(data.markers) * n_visits
    if size >= n_subjects or size > MAX_UNSTRUCTURED:
        raise Unsupported(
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
