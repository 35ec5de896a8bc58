"""Which measure finds the true covariance structure? A simulation study.

The design follows M. Kohlmann's dissertation (LMU Munich, 2010, section 5.3): draw data
sets from a known model, cross-validate four structures on each, and let the true model
score the same test sets as the benchmark.

    python docs/examples/longitudinal_study.py --truth RIS --jobs 2
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit

from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from skdtcomb.metrics import biserial_correlation, brier_decomposition, delong_auc

STRUCTURES = ["RI", "RIS", "RICAR1", "unstructured"]
SUBJECTS = {0: 190, 1: 74}
PRIORS = {0: 292 / 356, 1: 64 / 356}
MEANS = {0: [4.0, -4.5], 1: [4.0, -1.4]}
# RIS has the dissertation's parameters. The other two are this example's own.
COVARIANCES = {
    "RI": {0: {"D": 1.5, "sigma2": 1.0}, 1: {"D": 1.3, "sigma2": 0.8}},
    "RIS": {
        0: {"D": [[0.40, 0.39], [0.39, 16.1]], "sigma2": 0.56},
        1: {"D": [[0.23, 0.46], [0.46, 15.8]], "sigma2": 0.39},
    },
    "RICAR1": {
        0: {"D": 1.0, "sigma2": 1.5, "phi": 0.001},
        1: {"D": 0.8, "sigma2": 1.3, "phi": 0.001},
    },
}


def true_model(structure):
    classes = COVARIANCES[structure]
    parameters = {label: {"beta": MEANS[label], **classes[label]} for label in classes}
    return ProfileModel(parameters, priors=PRIORS)


def visit_times(rng, n):
    """Six visits from time 0. Each gap lies somewhere in its own range."""
    shortest, longest = [0.02, 0.02, 0.04, 0.10, 0.12], [0.05, 0.08, 0.12, 0.22, 0.19]
    place = rng.normal(0.45, np.sqrt(0.0045), (n, 5))
    part = rng.choice(3, n, p=[0.12, 0.76, 0.12])
    place[:, 0] = rng.normal(
        np.take([0.05, 0.5, 0.95], part), np.sqrt([0.001, 0.05, 0.001])[part]
    )
    gaps = shortest + np.subtract(longest, shortest) * place.clip(0, 1)
    return np.c_[np.zeros(n), gaps.cumsum(axis=1)]


def draw(truth, seed, n_splits):
    X, y = simulate_profiles(truth, SUBJECTS, visit_times, random_state=seed)
    splitter = StratifiedShuffleSplit(n_splits, train_size=2 / 3, random_state=seed)
    return X, y.to_numpy(), list(splitter.split(X, y))


def cross_validate_data_set(truth, seed, n_splits):
    """Return one row for each split and model."""
    X, y, splits = draw(truth, seed, n_splits)
    models = {name: LongitudinalQDA(name, priors=PRIORS) for name in STRUCTURES}
    models["truth"] = clone(truth)
    rows = []
    for split, (train, test) in enumerate(splits):
        X_train, X_test = X.iloc[train], X.iloc[test]
        for name, model in models.items():
            proba = model.fit(X_train, y[train]).combination_score(X_test)
            rows.append(
                {
                    "data set": seed,
                    "split": split,
                    "model": name,
                    "BIC": np.nan if name == "truth" else model.bic_.sum(),
                    "AUC": delong_auc(y[test], proba).auc,
                    "Brier": brier_decomposition(y[test], proba).brier,
                    "biserial": biserial_correlation(y[test], proba),
                }
            )
    return pd.DataFrame(rows)


def run_study(structure="RIS", n_data_sets=25, n_splits=50, n_jobs=None):
    tables = Parallel(n_jobs)(
        delayed(cross_validate_data_set)(true_model(structure), seed, n_splits)
        for seed in range(n_data_sets)
    )
    return pd.concat(tables).set_index(["data set", "split", "model"])


def summarize(results):
    """Take the median over splits, then its median and quartiles over data sets."""
    by_data_set = results.groupby(["model", "data set"], sort=False).median()
    return (
        by_data_set.groupby("model", sort=False).quantile([0.25, 0.5, 0.75]).unstack()
    )


def choices(results):
    """Return how often each measure prefers each structure, as a share of splits."""
    fitted = results.drop("truth", level="model")
    losses = fitted * pd.Series({"BIC": 1, "AUC": -1, "Brier": 1, "biserial": -1})
    splits = ["data set", "split"]
    is_best = losses == losses.groupby(splits).transform("min")
    votes = is_best / is_best.groupby(splits).transform("sum")  # ties share the vote
    return votes.groupby("model", sort=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--truth", choices=COVARIANCES, default="RIS")
    parser.add_argument("--data-sets", type=int, default=25)
    parser.add_argument("--splits", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    results = run_study(options.truth, options.data_sets, options.splits, options.jobs)
    print(f"True structure: {options.truth}. Quartiles over data sets:")
    print(summarize(results).round(3).to_string())
    print("\nShare of splits in which each measure prefers each structure:")
    print(choices(results).round(3).to_string())
