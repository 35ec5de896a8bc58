"""How often the test of added value rejects, when markers add nothing or some."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from skdtcomb import LogisticCombiner, PenalizedCombiner, diagnostic_report

LOGISTIC = LogisticCombiner()
# The estimator, rows, intercept, useless markers, and their correlation with age.
SCENARIOS = {
    "Logistic, 100 rows, 3 markers": (LOGISTIC, 100, 0, 3, 0),
    "Logistic, 300 rows, 1 marker": (LOGISTIC, 300, 0, 1, 0),
    "Logistic, 300 rows, 3 markers that follow age": (LOGISTIC, 300, 0, 3, 0.7),
    "Logistic, 600 rows, 12% cases, 5 markers": (LOGISTIC, 600, -2.7, 5, 0),
    "Logistic, 200 rows, 15 markers": (LOGISTIC, 200, 0, 15, 0),
    "Lasso, 200 rows, 15 markers": (PenalizedCombiner(alpha=0.04), 200, 0, 15, 0),
    "Power: 300 rows, 1 of 3 markers has an odds ratio of 2": (
        LOGISTIC,
        300,
        0,
        3,
        0,
        2,
    ),
}


def draw(rng, n, intercept, n_markers, correlation, odds_ratio=1):
    age, sex = rng.normal(size=n), rng.integers(2, size=n)
    noise = rng.normal(size=(n, n_markers)) * np.sqrt(1 - correlation**2)
    X = pd.DataFrame(noise + correlation * age[:, None]).add_prefix("m")
    y = rng.random(n) < expit(intercept + age + 0.6 * sex + np.log(odds_ratio) * X.m0)
    return X.assign(age=age, sex=sex), y


def main(n_studies):
    print(
        "| Study | AUC | Sensitivity | Brier score | Net benefit |\n" + "|---" * 5 + "|"
    )
    for name, (estimator, *design) in SCENARIOS.items():
        rng, shares = np.random.default_rng(0), []
        for _ in range(n_studies):
            table = diagnostic_report(
                estimator, *draw(rng, *design), reference=["age", "sex"], max_markers=0
            ).added_value
            shares.append(table.pvalue < 0.05)
        cells = (f"{share:.1%}" for share in np.mean(shares, axis=0))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    main(parser.parse_args().studies)
