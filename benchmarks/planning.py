"""The power that simulated studies of the planned size reach."""

import argparse

import numpy as np
from scipy.special import ndtri

from skdtcomb.metrics import Intervals, delong_auc, delong_test
from skdtcomb.planning import accuracy_sample_size, auc_sample_size


def study(rng, plan, aucs, correlation=0.0):
    y = np.arange(plan.n_cases + plan.n_controls) < plan.n_cases
    shared, own = rng.normal(size=len(y)), rng.normal(size=(len(aucs), len(y)))
    noise = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return y, *(noise + np.outer(np.sqrt(2) * ndtri(aucs), y))


def main(n_studies):
    rng = np.random.default_rng(0)

    def row(aim, method, plan, shown):
        print(f"| {aim} | {method} | {plan.n_cases} | {np.mean(shown):.2f} |")

    print(
        "| Aim, at a power of 0.8 | Method | Cases | Power reached |\n|---|---|---|---|"
    )
    for auc in 0.6, 0.7, 0.8:
        for method, interval in ("obuchowski", "wald"), ("delong", "logit"):
            plan = auc_sample_size(auc, controls_per_case=2, method=method)
            shown = [
                delong_auc(*study(rng, plan, [auc]), interval=interval).low > 0.5
                for _ in range(n_studies)
            ]
            row(f"AUC {auc} over 0.5", f"{method}, {interval} interval", plan, shown)
    for new, old in (0.8, 0.7), (0.9, 0.85), (0.967, 0.91):
        for method in "delong", "obuchowski":
            plan = auc_sample_size(
                new, reference_auc=old, correlation=0.6, method=method
            )
            shown = [
                delong_test(*study(rng, plan, [new, old], 0.6)).low > 0
                for _ in range(n_studies)
            ]
            row(f"AUC {new} over a test of {old}", method, plan, shown)
    for rate, least in (0.8, 0.7), (0.95, 0.85):
        plan = accuracy_sample_size(sensitivity=rate, min_sensitivity=least)
        found = rng.binomial(plan.n_cases, rate, n_studies).astype(float)
        low = Intervals("exact", 0.95, None).proportion(found, plan.n_cases - found)[1]
        row(f"Sensitivity {rate} over {least}", "exact", plan, low > least)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    main(parser.parse_args().studies)
