"""How often the 95% intervals of an AUC and of a cut-off hold the true value.

Run with `python -m benchmarks.auc_coverage`.
"""

import warnings

import numpy as np
from scipy.special import ndtri
from sklearn.exceptions import UndefinedMetricWarning

from skdtcomb.cutoffs import bootstrap_cutoff
from skdtcomb.metrics import delong_auc


def samples(n_cases, n_controls, auc, case_sd, n_samples):
    """Normal scores: controls have mean 0 and standard deviation 1."""
    y = np.arange(n_cases + n_controls) < n_cases
    noise = np.random.default_rng(0).normal(size=(n_samples, len(y)))
    return y, np.where(y, case_sd * noise + ndtri(auc) * np.hypot(1, case_sd), noise)


def coverage(results, truth):
    return np.mean([result.low <= truth <= result.high for result in results])


def auc_intervals():
    print("\n### Coverage of the AUC, in 10,000 samples\n")
    print("| Cases | Controls | AUC | Cases' SD | Default | Wald | Target |")
    print("|---|---|---|---|---|---|---|")
    for *design, target in [
        (25, 25, 0.7, 1, 0.93),
        (25, 25, 0.9, 1, 0.93),
        (25, 25, 0.9, 2, 0.93),
        (25, 25, 0.98, 1, None),
        (10, 10, 0.9, 1, None),
        (100, 100, 0.9, 1, None),
        (10, 100, 0.9, 1, None),
        (10, 100, 0.9, 2, None),
        (5, 200, 0.9, 1, None),
    ]:
        y, scores = samples(*design, n_samples=10_000)
        logit, wald = (
            coverage((delong_auc(y, s, interval=kind) for s in scores), design[2])
            for kind in ("logit", "wald")
        )
        goal = f"{target:.0%}{' (missed)' * int(logit < target)}" if target else ""
        cells = [*map(str, design), f"{logit:.1%}", f"{wald:.1%}", goal]
        print(f"| {' | '.join(cells)} |", flush=True)


def cutoff_intervals():
    print("\n### Coverage of the Youden cut-off at an AUC of 0.8, in 1,000 samples\n")
    print("| Subjects a class | Coverage |\n|---|---|")
    for n in (25, 100, 400):
        y, scores = samples(n, n, 0.8, 1, n_samples=1000)
        results = (bootstrap_cutoff(y, s, random_state=i) for i, s in enumerate(scores))
        print(f"| {n} | {coverage(results, ndtri(0.8) / np.sqrt(2)):.1%} |", flush=True)


if __name__ == "__main__":
    # A sample without a Wald interval counts as a miss.
    warnings.simplefilter("ignore", UndefinedMetricWarning)
    auc_intervals()
    cutoff_intervals()
