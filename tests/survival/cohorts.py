"""Simulated follow-up whose truth is known."""

import numpy as np
import pandas as pd


def cohort(n, seed=0, *, censoring=1.0, effect=1.0, decimals=None, competing=0.0):
    """Return a normal score, an outcome, and the time of the event without censoring.

    The hazard is exp(effect * score). A `censoring` rate of 1 censors about half.
    """
    rng = np.random.default_rng(seed)
    score = rng.normal(size=n)
    draws = rng.exponential(size=(3, n))
    times = draws / [
        np.full(n, censoring + 1e-9),
        np.exp(effect * score),
        np.full(n, competing + 1e-9),
    ]
    time, event = times.min(axis=0), times.argmin(axis=0)
    if decimals is not None:
        score, time = score.round(decimals), time.round(decimals)
    return score, pd.DataFrame({"time": time, "event": event}), times[1]


def study(n=300, seed=0, **settings):
    """Return the same as a table, beside a column of noise."""
    score, outcome, time = cohort(n, seed, **settings)
    noise = np.random.default_rng(seed + 1000).normal(size=n)
    return pd.DataFrame({"marker": score, "noise": noise}), outcome, time
