"""Cases and controls at a horizon, weighted by the chance of being followed so long."""

from typing import Any, NamedTuple

import numpy as np

from .._numerics import Bools, Floats, Ints, lowest_equal
from .._numerics.ranks import dense_ranks
from .._validation import (
    Labels,
    check_aligned,
    check_number,
    check_option,
    check_vector,
)
from ..metrics import Sample, missing_rows, warn_caller
from ._outcome import Outcome, check_outcome, with_rows

CONTROLS = ["event_free_or_competing", "event_free"]
# With fewer patients still followed, the controls' side of every measure is a guess.
FEW_PATIENTS = 10


class Status(NamedTuple):
    """Each patient at one horizon. A weight of 0 means that the status is unknown."""

    horizon: float
    positive: Bools
    weights: Floats
    n_times: int  # distinct times up to the horizon

    @property
    def is_complete(self) -> bool:
        """Whether every status is known, so that the outcome is simply binary."""
        return bool((self.weights == 1).all())

    def sample(self, *scores: Floats) -> Sample:
        """Return the patients as a sample of two classes, with sampling weights."""
        labels = Labels(np.array([0, 1]), self.positive, 1)
        return Sample(
            labels, list(scores), self.weights, 0, np.arange(len(self.weights))
        )


class FollowUp:
    """An outcome, with the Kaplan-Meier curve of its censoring.

    At a tied time the events come first. One sort serves every horizon.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.places: Ints = dense_ranks(outcome.time)
        leaving = np.bincount(self.places)
        self.times = np.empty(len(leaving))
        self.times[self.places] = outcome.time
        self.at_risk = leaving[::-1].cumsum()[::-1]
        self.censored = np.bincount(self.places, ~outcome.ended)
        exposed = np.maximum(self.at_risk - leaving + self.censored, 1)
        # Entry k is the chance of not being censored before the k-th distinct time.
        self.followed = np.append(1.0, np.cumprod(1 - self.censored / exposed))
        self.event_weights = outcome.ended / self.followed[self.places]

    def status(
        self, horizon: Any, controls: str = CONTROLS[0], *, flag: bool = True
    ) -> Status:
        """Label and weight the patients. `flag` warns if few are still followed."""
        horizon = float(check_number("horizon", horizon, 0))
        outcome, n_times = self.outcome, self.count_times(horizon)
        past = self.places < n_times
        positive = past & outcome.of_interest
        if not positive.any():
            raise ValueError(
                f"The horizon {horizon:g} is before the first event, at time "
                f"{outcome.time[outcome.of_interest].min():g}, so there are no cases. "
                "Choose a later one, in the unit of the times."
            )
        if n_times == len(self.times):
            raise ValueError(
                f"The horizon {horizon:g} is at or past the last follow-up, at time "
                f"{self.times[-1]:g}, so nobody is known to be free of the event. "
                "Choose an earlier one, in the unit of the times."
            )
        if flag and (remaining := self.at_risk[n_times]) < FEW_PATIENTS:
            warn_caller(
                f"Only {remaining} of {len(past)} patients are followed past the "
                f"horizon {horizon:g}. They stand for all who are free of the event "
                "then, so the result is unstable. Choose an earlier horizon.",
                UserWarning,
            )
        weights = np.where(past, self.event_weights, 1 / self.followed[n_times])
        if check_option("controls", controls, CONTROLS) == "event_free":
            weights *= positive | ~past
        return Status(horizon, positive, weights, n_times)

    def count_times(self, horizon: Any) -> Any:
        """Count the distinct times up to a horizon, or up to each of several."""
        return self.times.searchsorted(horizon * (2 - lowest_equal(1.0)), "right")

    def risk(self) -> Floats:
        """Return the share with the event by each of `times`.

        It is one minus Kaplan-Meier's curve, or Aalen-Johansen's with competing causes.
        """
        weights = self.event_weights * self.outcome.of_interest
        return np.bincount(self.places, weights).cumsum() / len(weights)

    def influence(self, status: Status, terms: Floats) -> Floats:
        """Add to each patient's term of a statistic their effect on the weights.

        `terms` is each weight times the statistic's derivative by that weight. The
        squares of the result add up to the variance (Blanche and others 2013).
        """
        k, places = status.n_times, np.minimum(self.places, status.n_times)
        later = (
            np.bincount(places, terms, k + 1)[:0:-1].cumsum()[::-1] / self.at_risk[:k]
        )
        expected = (later * self.censored[:k] / self.at_risk[:k]).cumsum()
        own = np.append(later, 0)[places] * ~self.outcome.ended
        influence = terms + own - np.append(expected, expected[-1])[places]
        return influence - influence.mean()


def check_follow_up(
    outcome: Any, cause: Any, nan_policy: str | None = None, **scores: Any
) -> tuple[FollowUp, list[Floats]]:
    """Check an outcome beside named scores."""
    checked = check_outcome(outcome, cause)
    values = {n: check_vector(n, s, allow_nan=True) for n, s in scores.items()}
    check_aligned(outcome=with_rows(outcome), **scores)
    if values and (missing := missing_rows(values, nan_policy)).any():
        checked = check_outcome(checked.records()[~missing], cause)
        values = {name: column[~missing] for name, column in values.items()}
    return FollowUp(checked), list(values.values())


def check_horizons(horizons: Any) -> list[Any]:
    """Return one horizon, or several, as a list."""
    horizons = list(horizons) if np.ndim(horizons) else [horizons]
    if not horizons:
        raise ValueError("horizons is empty. Give at least one time.")
    return horizons
