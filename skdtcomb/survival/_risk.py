"""The risk of the event over time, in kinds of patient."""

import numpy as np
import pandas as pd

from .._numerics import Floats, Ints
from .._numerics.ranks import TOLERANCE
from ..metrics import Intervals
from ._follow_up import FollowUp, Status
from ._outcome import Outcome


def risk_curve(outcome: Outcome) -> pd.DataFrame:
    """Tabulate the risk by each distinct time, and the number at risk at it."""
    follow_up = FollowUp(outcome)
    return pd.DataFrame(
        {
            "time": follow_up.times,
            "risk": follow_up.risk(),
            "at_risk": follow_up.at_risk,
        }
    )


def risk_by(
    outcome: Outcome, horizon: float, patients: Ints, intervals: Intervals
) -> Floats:
    """Return the risk by a horizon and its limits, with a patient's rows as one unit.

    The limits are binomial, for as many patients as would give its variance.
    """
    follow_up = FollowUp(outcome)
    n_times = follow_up.count_times(horizon)
    past = follow_up.places < n_times
    weights, positive = follow_up.event_weights, past & outcome.of_interest
    terms = weights * positive / len(past)
    risk = min(float(terms.sum()), 1.0)
    if TOLERANCE < risk < 1 - TOLERANCE:
        influence = follow_up.influence(
            Status(horizon, positive, weights, n_times), terms
        )
        sums = np.bincount(patients, influence)
        size = float(risk * (1 - risk) / max(sums @ sums, influence @ influence))
    else:  # no variance: count those whose status is known
        size = len(np.unique(patients[outcome.ended | ~past]))
    return intervals.proportion(risk * size, (1 - risk) * size)
