"""A marker that is measured at irregular visits."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import make_rng
from .._validation import check_flag, check_number
from ..longitudinal import ProfileModel
from ._laboratory import MAX_ROWS, draw_classes

_MOST_VISITS = 6
_SLOPES = (0.0, 0.5)
_LEVEL, _LEVEL_SD, _SLOPE_SD, _NOISE_SD = 1.0, 0.5, 0.25, 0.25


def make_visits(
    n_subjects: int = 150,
    *,
    prevalence: float = 0.35,
    return_truth: bool = False,
    random_state: Any = None,
) -> Any:
    """Simulate a table with a row for each visit, as `to_profiles` takes it.

    A patient has two to six visits, about six months apart. The logarithm of the
    marker follows the patient's own straight line, which rises faster before a
    relapse. One value in twenty is blank, at random.

    Parameters
    ----------
    n_subjects : int, default=150
        The number of patients, at most 1 million.
    prevalence : float, default=0.35
        The share of patients who relapse.
    return_truth : bool, default=False
        Also return the model that the values are drawn from.
    random_state : int, Generator, RandomState or None, default=None
        Pass a number to draw the same patients every time.

    Returns
    -------
    visits : DataFrame
        The columns `patient`, `date`, `psa` and `relapse` (0 or 1).
    truth : ProfileModel
        Only with `return_truth`: the model of log `psa` against the years since the
        first visit. It has random intercepts and slopes, the structure "RIS".

    Examples
    --------
    >>> from skdtcomb.datasets import make_visits
    >>> visits = make_visits(random_state=0)
    >>> list(visits), visits.patient.nunique()
    (['patient', 'date', 'psa', 'relapse'], 150)
    """
    check_number("n_subjects", n_subjects, 2, MAX_ROWS // 10, integer=True)
    check_flag("return_truth", return_truth)
    rng = make_rng(random_state)
    relapse = draw_classes(rng, "n_subjects", n_subjects, prevalence)
    gaps = rng.integers(120, 245, (n_subjects, _MOST_VISITS))
    n_visits = rng.integers(2, _MOST_VISITS + 1, (n_subjects, 1))
    patient, visit = np.nonzero(np.arange(_MOST_VISITS) < n_visits)
    days = (gaps.cumsum(axis=1) - gaps[:, :1])[patient, visit]
    level = rng.normal(_LEVEL, _LEVEL_SD, n_subjects)
    slope = rng.normal(np.take(_SLOPES, relapse), _SLOPE_SD)
    log_psa = rng.normal(level[patient] + slope[patient] * days / 365.25, _NOISE_SD)
    blank = rng.random(len(patient)) < 0.05
    entry = np.datetime64("2018-01-01") + rng.integers(1000, size=n_subjects)
    width = len(str(n_subjects))
    visits = pd.DataFrame(
        {
            "patient": [f"P{number + 1:0{width}}" for number in patient],
            "date": entry[patient] + days,
            "psa": np.where(blank, np.nan, np.exp(log_psa).round(2).clip(0.01)),
            "relapse": relapse[patient],
        }
    )
    shared = {"D": np.diag([_LEVEL_SD**2, _SLOPE_SD**2]), "sigma2": _NOISE_SD**2}
    truth = ProfileModel(
        {label: {"beta": [_LEVEL, _SLOPES[label]], **shared} for label in (0, 1)},
        priors=[1 - relapse.mean(), relapse.mean()],
    )
    return (visits, truth) if return_truth else visits
