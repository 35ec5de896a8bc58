"""One class's training profiles: what they can identify, and in which units."""

from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np

from .._numerics import Floats, Ints
from .._numerics.mixed import NEGLIGIBLE, Summary, cross_products, summarize
from ._distribution import Parameters
from ._layout import Profiles


class UnsupportedDataError(ValueError):
    """The data cannot identify a structure."""


class ClassFit(NamedTuple):
    """One class's parameters, its -2 log-likelihood, and what BIC counts."""

    model: Parameters
    deviance: float
    n_mean: int
    n_covariance: int
    # Why the fit, though valid, cannot score profiles longer than the training ones.
    caveat: str = ""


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
        """Each marker's cross-products without serial correlation."""
        return [self.products(marker) for marker in self.markers]

    def require_mean(self) -> None:
        """Check that each marker has enough distinct times for the mean."""
        if (marker := self._first_without_mean) is not None:
            raise UnsupportedDataError(
                f"{self.name(marker)} is measured at fewer than {self.n_terms} "
                "distinct times, which this mean needs. Choose a simpler mean."
            )

    @cached_property
    def _first_without_mean(self) -> int | None:
        for marker, (_, totals, _) in enumerate(self.plain_products):
            design = totals[: self.n_terms, : self.n_terms]
            if np.linalg.det(design) <= NEGLIGIBLE * design.diagonal().prod():
                return marker
        return None

    @cached_property
    def rows(self) -> tuple[Floats, Floats]:
        """Times (subjects, visits) and values (subjects, markers, visits)."""
        values = np.moveaxis(self.profiles.values, 2, 0)[self.subjects]
        return self.profiles.times.T[self.subjects], np.ascontiguousarray(values)

    def require_repeats(self, marker: int, n_effects: int) -> None:
        """Check that a marker has the visits and subjects for its random effects."""
        summary = self.summaries[marker]
        if summary.most_visits < 2:
            raise UnsupportedDataError(
                f"{self.name(marker)} has no subject with two values."
            )
        if summary.n_subjects <= n_effects:
            raise UnsupportedDataError(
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
            raise UnsupportedDataError(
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
            raise UnsupportedDataError(
                f"Marker {name!r} has two values at time {times[visit + 1, row]:g} in "
                f"{profiles.subject(row)}, which serial correlation does not allow. "
                "Pass duplicates='mean' to to_profiles, or use RI or RIS."
            )
