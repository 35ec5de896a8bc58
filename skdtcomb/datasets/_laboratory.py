"""A diagnostic study, as a laboratory exports it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import multivariate_normal

from .._numerics import Floats, Ints, make_rng
from .._validation import check_flag, check_number

MAX_ROWS = 10_000_000

# Log-normal markers: the median in controls and in cases, the standard deviation of
# the logarithm in each, and the decimals that are reported.
_MARKERS = {
    "age": (55, 59, 0.20, 0.18, 0),
    "crp": (1.8, 6.0, 1.20, 1.30, 1),
    "d_dimer": (520, 1250, 0.85, 1.00, 0),
    "ferritin": (110, 190, 0.85, 0.90, 0),
    "albumin": (42, 39.5, 0.09, 0.10, 1),
    "leukocytes": (7.0, 7.2, 0.22, 0.42, 1),
    "sodium": (140, 140, 0.02, 0.02, 0),
}
_INFLAMMATION = np.array([0.2, 0.7, 0.5, 0.5, -0.4, 0.0, 0.0])  # makes them correlate
_CRP = list(_MARKERS).index("crp")
# The levels, and their shares in controls and in cases.
_CATEGORIES = {
    "smoker": (["no", "yes"], [[0.78, 0.22], [0.62, 0.38]]),
    "pain": (["none", "mild", "severe"], [[0.5, 0.35, 0.15], [0.3, 0.4, 0.3]]),
}
_BLANK_SHARES = {"ferritin": 0.15, "albumin": 0.04, "smoker": 0.05}
_CRP_LIMITS = (0.5, 1.0)  # centres take turns
_D_DIMER_LIMIT = 5000


def make_laboratory_table(
    n_samples: int = 300,
    *,
    prevalence: float = 0.35,
    n_centres: int = 1,
    numeric: bool = False,
    return_truth: bool = False,
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Simulate a diagnostic study with skew, detection limits, blanks and categories.

    The measurements are log-normal in each class. `crp`, `d_dimer` and `ferritin`
    rise with disease, `albumin` falls, `leukocytes` strays to both sides, and `sodium`
    is noise. `age`, `smoker` (yes or no) and `pain` (none < mild < severe) add a
    little. `crp` has results such as "<0.5", and `d_dimer` has ">5000". `ferritin`,
    `albumin` and `smoker` are blank at random. The numbers describe no real disease.

    Parameters
    ----------
    n_samples : int, default=300
        The number of patients, at most 10 million.
    prevalence : float, default=0.35
        The share of cases.
    n_centres : int, default=1
        With 2 to 26, X also has a column `centre`, of letters. Each centre's `crp`
        assay has its own calibration, and every other one has the limit "<1".
    numeric : bool, default=False
        Give plain numbers, which every estimator takes: the measured values without
        limits or blanks, and each category as its rank. `centre` stays text.
    return_truth : bool, default=False
        Also return the true risks.
    random_state : int, Generator, RandomState or None, default=None
        Pass a number to draw the same patients every time, whatever `numeric` is.

    Returns
    -------
    X : DataFrame of shape (n_samples, 9)
        One row for each patient, with a tenth column if there are several centres.
    y : Series of shape (n_samples,)
        1 for cases and 0 for controls.
    risk : Series of shape (n_samples,)
        Only with `return_truth`: the probability of disease given the exact values,
        before rounding, limits and blanks. No fitted score beats it on average.

    Examples
    --------
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> X, y = make_laboratory_table(random_state=0)
    >>> X.shape, int(y.sum())
    ((300, 9), 105)
    >>> "<0.5" in set(X.crp), list(X.pain.cat.categories)
    (True, ['none', 'mild', 'severe'])
    """
    check_number("n_centres", n_centres, 1, 26, integer=True)
    check_flag("numeric", numeric)
    check_flag("return_truth", return_truth)
    rng = make_rng(random_state)
    ill = draw_classes(rng, "n_samples", n_samples, prevalence)
    logs, log_odds = _draw_measurements(rng, ill)
    centre = rng.integers(n_centres, size=n_samples)
    if n_centres > 1:
        logs[:, _CRP] += np.linspace(-0.3, 0.3, n_centres)[centre]
    X = pd.DataFrame(np.exp(logs), columns=list(_MARKERS))
    X = X.round({name: decimals for name, (*_, decimals) in _MARKERS.items()})
    X["age"] = X["age"].clip(18, 99).astype(int)
    X["crp"] = X["crp"].clip(lower=0.1)  # never rounded to 0, so that it has a log
    for name, (_, by_class) in _CATEGORIES.items():
        shares = np.array(by_class)
        X[name] = (rng.random((n_samples, 1)) > shares.cumsum(axis=1)[ill, :-1]).sum(1)
        log_odds += np.log(shares[1] / shares[0])[X[name]]
    blanks = {name: rng.random(n_samples) < p for name, p in _BLANK_SHARES.items()}
    if not numeric:
        X = _as_exported(X, centre, blanks)
    if n_centres > 1:
        X["centre"] = np.array([chr(ord("A") + k) for k in range(n_centres)])[centre]
    y = pd.Series(ill, name="disease")
    risk = pd.Series(expit(log_odds + logit(ill.mean())), name="risk")
    return (X, y, risk) if return_truth else (X, y)


def draw_classes(
    rng: np.random.Generator, name: str, size: int, prevalence: float
) -> Ints:
    """Return 0s and 1s in random order, with at least one of each."""
    check_number(name, size, 2, MAX_ROWS, integer=True)
    check_number("prevalence", prevalence, 0, 1, strict=True)
    n_cases = min(max(round(size * prevalence), 1), size - 1)
    return (rng.permutation(size) < n_cases).astype(np.intp)


def _draw_measurements(rng: np.random.Generator, ill: Ints) -> tuple[Floats, Floats]:
    """Return the logarithms of the markers, and their log likelihood ratio."""
    table = np.array(list(_MARKERS.values())).T
    means, spreads = np.log(table[:2]), table[2:4]
    correlation = np.outer(_INFLAMMATION, _INFLAMMATION)
    np.fill_diagonal(correlation, 1)
    noise = rng.standard_normal((len(ill), len(_MARKERS)))
    logs = means[ill] + spreads[ill] * (noise @ np.linalg.cholesky(correlation).T)
    controls, cases = (
        multivariate_normal(mean, correlation * np.outer(spread, spread)).logpdf(logs)
        for mean, spread in zip(means, spreads, strict=True)
    )
    return logs, cases - controls


def _as_exported(X: pd.DataFrame, centre: Ints, blanks: dict[str, Any]) -> pd.DataFrame:
    crp = X["crp"].astype(str)
    for turn, limit in enumerate(_CRP_LIMITS):
        crp = crp.mask((centre % 2 == turn) & (X["crp"] < limit), f"<{limit:g}")
    d_dimer = X["d_dimer"].astype(int).astype(str)
    exported = X.assign(
        crp=crp,
        d_dimer=d_dimer.mask(X["d_dimer"] > _D_DIMER_LIMIT, f">{_D_DIMER_LIMIT}"),
        smoker=np.take(_CATEGORIES["smoker"][0], X["smoker"]),
        pain=pd.Categorical.from_codes(X["pain"], _CATEGORIES["pain"][0], ordered=True),
    )
    return exported.assign(**{n: exported[n].mask(rows) for n, rows in blanks.items()})
