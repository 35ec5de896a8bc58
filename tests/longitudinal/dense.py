"""The models written out entry by entry, as a slow and independent oracle."""

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal

from skdtcomb.longitudinal import ProfileModel, simulate_profiles

INDEPENDENT = ["RI", "RIS", "RICAR1"]
JOINT = ["MVRI", "MVRIS", "KRON_CAR1", "KRON_CS", "KRON_UN"]
STRUCTURES = [*INDEPENDENT, *JOINT, "unstructured"]
SCHEDULE = np.array([0.0, 0.5, 1.5, 3.0])


def random_covariance(rng, size):
    root = rng.normal(size=(size, size + 3))
    return root @ root.T / (size + 3)


def random_parameters(rng, structure, n_markers, n_terms=2):
    if structure == "unstructured":
        V = random_covariance(rng, n_markers * len(SCHEDULE))
        mu = rng.normal(size=(n_markers, len(SCHEDULE)))
        return {"mu": mu, "V": V, "times": SCHEDULE}
    found = {"beta": rng.normal(size=(n_markers, n_terms)) / 2}
    if structure.startswith("KRON"):
        R = random_covariance(rng, len(SCHEDULE))
        return found | {
            "Sigma": random_covariance(rng, n_markers),
            **{
                "KRON_CAR1": {"phi": rng.uniform(0.2, 0.8)},
                "KRON_CS": {"rho": rng.uniform(-0.1, 0.8)},
                "KRON_UN": {"R": R / R[0, 0], "times": SCHEDULE},
            }[structure],
        }
    size = 2 if structure.endswith("RIS") else 1
    D = random_covariance(rng, n_markers * size)
    if structure in INDEPENDENT:
        D *= np.kron(np.eye(n_markers), np.ones((size, size)))
    if structure == "RICAR1":
        found["phi"] = rng.uniform(0.2, 0.6, n_markers)
    return found | {"D": D, "sigma2": rng.uniform(0.3, 1, n_markers)}


def random_study(seed, structure, n_markers, n_subjects=25, missing=0.2, n_terms=2):
    """Draw a true model and profiles from it, with values missing at random."""
    rng = np.random.default_rng(seed)
    truth = ProfileModel(
        [random_parameters(rng, structure, n_markers, n_terms) for _ in range(2)]
    )
    times = SCHEDULE
    if structure not in ("KRON_UN", "unstructured"):
        times = SCHEDULE + rng.uniform(0, 0.5, (2 * n_subjects, len(SCHEDULE)))
    X, y = simulate_profiles(truth, n_subjects, times, random_state=rng)
    lost = (rng.random(X.shape) < missing) & ~X.columns.str.startswith("time:")
    return truth, X.mask(lost), y


def long_rows(X):
    """For each subject: the marker, time and value of everything that was measured."""
    n_visits = X.columns.str.startswith("time:").sum()
    for cells in X.to_numpy().reshape(len(X), n_visits, -1):
        visit, marker = np.nonzero(~np.isnan(cells[:, 1:]))
        yield marker, cells[visit, 0], cells[visit, marker + 1]


def moments(parameters, marker, t):
    """Return the design of the mean, the mean and the covariance of one subject."""
    p = parameters
    mean = np.atleast_2d(p["mu"] if "mu" in p else p["beta"])
    n_markers, width = mean.shape
    design, V = np.zeros((len(t), mean.size)), np.zeros((len(t), len(t)))
    slot = [list(p["times"]).index(time) for time in t] if "times" in p else None
    for i, a in enumerate(marker):
        row = np.eye(width)[slot[i]] if "mu" in p else t[i] ** np.arange(width)
        design[i, a * width : (a + 1) * width] = row
        for j, b in enumerate(marker):
            lag = abs(t[i] - t[j])
            if "V" in p:
                V[i, j] = p["V"][a * width + slot[i], b * width + slot[j]]
            elif "R" in p:
                V[i, j] = p["Sigma"][a, b] * p["R"][slot[i], slot[j]]
            elif "rho" in p:
                V[i, j] = p["Sigma"][a, b] * (p["rho"] if lag else 1)
            elif "Sigma" in p:
                V[i, j] = p["Sigma"][a, b] * p["phi"] ** lag
            else:
                q = len(p["D"]) // n_markers
                block = p["D"][a * q : (a + 1) * q, b * q : (b + 1) * q]
                V[i, j] = np.array([1, t[i]])[:q] @ block @ np.array([1, t[j]])[:q]
                serial = np.ravel(p["phi"])[a] ** lag if "phi" in p else i == j
                V[i, j] += (a == b) * np.ravel(p["sigma2"])[a] * serial
    return design, design @ mean.ravel(), V


def log_densities(parameters, X):
    found = []
    for marker, t, y in long_rows(X):
        _, mean, V = moments(parameters, marker, t)
        found.append(multivariate_normal.logpdf(y, mean, V) if len(y) else 0.0)
    return pd.Series(found, X.index)


def log_likelihood(parameters, X, reml=False):
    total, information = 0.0, 0.0
    for marker, t, y in long_rows(X):
        design, mean, V = moments(parameters, marker, t)
        total += np.linalg.slogdet(2 * np.pi * V)[1]
        total += (y - mean) @ np.linalg.solve(V, y - mean)
        information += design.T @ np.linalg.solve(V, design)
    return -(total + reml * np.linalg.slogdet(information / (2 * np.pi))[1]) / 2
