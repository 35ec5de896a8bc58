"""A cohort that is followed until an event, or lost."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from .._numerics import make_rng
from .._validation import check_flag
from ._laboratory import make_laboratory_table

_YEAR = 365.25


def make_follow_up(
    n_samples: int = 400,
    *,
    numeric: bool = False,
    return_truth: bool = False,
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Simulate markers at entry, and the censored time to an event.

    Each patient has a constant hazard, which rises with the risk of
    `make_laboratory_table`. Follow-up ends after 3 to 10 years, and about 4% of
    patients are lost each year. Neither depends on the patient.

    Parameters
    ----------
    n_samples : int, default=400
        The number of patients, at most 10 million.
    numeric : bool, default=False
        Give the markers as plain numbers, without limits, blanks or text.
    return_truth : bool, default=False
        Also return what a study cannot see.
    random_state : int, Generator, RandomState or None, default=None
        Pass a number to draw the same patients every time.

    Returns
    -------
    X : DataFrame of shape (n_samples, 9)
        The markers of `make_laboratory_table`.
    outcome : DataFrame of shape (n_samples, 2)
        `time`, in whole days, and `event`, which is False where it is censored.
    truth : DataFrame of shape (n_samples, 2)
        Only with `return_truth`: the uncensored `time`, and the `hazard` for a day.
        The risk of an event by day t is ``1 - exp(-hazard * t)``.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> X, outcome = make_follow_up(random_state=0)
    >>> X.shape, list(outcome)
    ((400, 9), ['time', 'event'])
    """
    check_flag("return_truth", return_truth)
    rng = make_rng(random_state)
    X, _, risk = make_laboratory_table(
        n_samples, numeric=numeric, return_truth=True, random_state=rng
    )
    log_odds = logit(risk.to_numpy()).clip(-6, 6)
    hazard = 0.1 / _YEAR * np.exp(0.4 * log_odds)
    time = np.ceil(rng.exponential(1 / hazard)).astype(int)
    years = np.minimum(rng.uniform(3, 10, n_samples), rng.exponential(25, n_samples))
    last_seen = np.ceil(years * _YEAR).astype(int)
    outcome = pd.DataFrame(
        {"time": np.minimum(time, last_seen), "event": time <= last_seen}
    )
    truth = pd.DataFrame({"time": time, "hazard": hazard})
    return (X, outcome, truth) if return_truth else (X, outcome)
