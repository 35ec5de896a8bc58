"""How often the 95% intervals of `metrics` hold the true value.

Run with `python -m benchmarks.auc_coverage [samples] [part of a row's name]`. Each
cell gives the least and the greatest coverage over the kinds of marker. The names
cutoff and calibration choose those tables alone.
"""

import sys
import warnings

import numpy as np
from scipy.special import expit, ndtri

from skdtcomb import metrics
from skdtcomb.cutoffs import bootstrap_cutoff

SIZES = [(5, 50), (10, 100), (30, 30), (100, 100)]
# Each turns standard normal noise into a marker, given its shift in cases.
KINDS = {
    "normal": lambda noise, y, shift: noise + shift * y,
    "wide cases": lambda noise, y, shift: noise + y * (noise + 1.6 * shift),
    "skewed": lambda noise, y, shift: np.exp(noise / 2) * (1 + y * shift),
    "tied": lambda noise, y, shift: np.round(noise + shift * y),
}
SHIFTS = [0.8, 1.8]
UP = {"direction": "higher"}
# The mean of a model's logits, and the true logit at each.
RISKS = {
    "right": (-1, lambda x: x),
    "a little low": (-1, lambda x: x + 0.15),
    "too high": (-1, lambda x: x - 0.8),
    "too extreme": (-1, lambda x: 0.6 * x - 0.4),
    "too timid": (0, lambda x: 1.6 * x),
    "curved": (-1, lambda x: x + 0.2 * (x + 1) ** 2 - 0.3),
    "rare, too high": (-2.5, lambda x: x - 0.4),
}


def limits(result, name):
    return getattr(result, name), result.low, result.high


def paired_row(name):
    def row(y, a, b, age):
        table = metrics.compare_tests(y, a > 1.01, b > 1.01)
        return table.loc[name, ["estimate", "low", "high"]]

    return row


def adjusted(method):
    def row(y, a, b, age):
        if method == "stratified":
            age = np.arange(len(y)) % 3
        result = metrics.adjusted_auc(y, a + age, age, method=method, **UP)
        return limits(result, "auc")

    return row


MEASURES = {
    "AUC": lambda y, a, b, age: limits(metrics.delong_auc(y, a, **UP), "auc"),
    "AUC, wald": lambda y, a, b, age: limits(
        metrics.delong_auc(y, a, interval="wald", **UP), "auc"
    ),
    "Difference of AUCs": lambda y, a, b, age: limits(
        metrics.delong_test(y, a, b, **UP), "difference"
    ),
    "Difference of AUCs, wald": lambda y, a, b, age: limits(
        metrics.delong_test(y, a, b, interval="wald", **UP), "difference"
    ),
    "Sensitivity at 90% specificity": lambda y, a, b, age: limits(
        metrics.sensitivity_at_specificity(y, a, **UP), "estimate"
    ),
    "Specificity at 90% sensitivity": lambda y, a, b, age: limits(
        metrics.specificity_at_sensitivity(y, a, **UP), "estimate"
    ),
    "Partial AUC, specificity over 80%": lambda y, a, b, age: limits(
        metrics.partial_auc(y, a, (0.8, 1), **UP), "raw"
    ),
    "Partial AUC, sensitivity over 90%": lambda y, a, b, age: limits(
        metrics.partial_auc(y, a, focus="sensitivity", **UP), "raw"
    ),
    "Difference of partial AUCs": lambda y, a, b, age: limits(
        metrics.partial_auc_test(y, a, b, (0.8, 1), **UP), "difference"
    ),
    "Adjusted AUC": adjusted("empirical"),
    "Adjusted AUC, stratified": adjusted("stratified"),
    **{
        f"Two tests, {name}": paired_row(name)
        for name in ("sensitivity", "ppv", "npv", "positive_lr", "negative_lr")
    },
}


def sample(rng, n_cases, n_controls, kind, shift):
    """Return labels, two correlated markers, and an age that is higher in cases."""
    y = np.arange(n_cases + n_controls) < n_cases
    first, own, age = rng.normal(size=(3, len(y)))
    second = 0.6 * first + 0.8 * own
    return y, kind(first, y, shift), kind(second, y, 0.7 * shift), age + y / 2


def coverage(name, sizes, kind, shift, n_samples):
    rng, measure = np.random.default_rng(0), MEASURES[name]
    # Without its covariate, the adjusted AUC is the plain one.
    exact = MEASURES["AUC"] if name.startswith("Adjusted") else measure
    scale = 400_000 // sum(sizes)
    truth, _, _ = exact(*sample(rng, *np.multiply(sizes, scale), kind, shift))
    found = [measure(*sample(rng, *sizes, kind, shift)) for _ in range(n_samples)]
    return np.mean([low <= truth <= high for _, low, high in found])


def intervals(n_samples, part):
    print(f"\n### Coverage, in {n_samples:,} samples of each of 8 markers\n")
    print("| Cases, controls |", " | ".join(f"{m}, {n}" for m, n in SIZES), "|")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in (name for name in MEASURES if part in name):
        cells = []
        for sizes in SIZES:
            found = [
                100 * coverage(name, sizes, kind, shift, n_samples)
                for kind in KINDS.values()
                for shift in SHIFTS
            ]
            cells.append(f"{min(found):.1f}-{max(found):.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cutoff_intervals(n_samples):
    print(f"\n### The Youden cut-off at an AUC of 0.8, in {n_samples:,} samples\n")
    print("| Subjects a class | Coverage |\n|---|---|")
    truth, rng = ndtri(0.8) / np.sqrt(2), np.random.default_rng(0)
    for n in (25, 100, 400):
        drawn = (
            sample(rng, n, n, KINDS["normal"], 2 * truth) for _ in range(n_samples)
        )
        found = (bootstrap_cutoff(y, a, random_state=rng) for y, a, _, _ in drawn)
        print(f"| {n} | {np.mean([r.low <= truth <= r.high for r in found]):.1%} |")


def calibration_intervals(n_samples):
    print(f"\n### The integrated calibration index, in {n_samples:,} samples\n")
    print("| Risks | True ICI | 100 patients | 500 | 5,000 |\n" + "|---" * 5 + "|")
    for name, (mean, true_logit) in RISKS.items():
        rng, cells = np.random.default_rng(0), []
        linked = rng.normal(mean, 1.3, 1_000_000)
        truth = np.abs(expit(true_logit(linked)) - expit(linked)).mean()
        for n in (100, 500, 5000):
            limits = []
            for _ in range(n_samples):
                linked = rng.normal(mean, 1.3, n)
                y = rng.random(n) < expit(true_logit(linked))
                table = metrics.calibration_statistics(y, expit(linked))
                limits.append(table.loc["ici", ["low", "high"]])
            low, high = np.transpose(limits)
            cells.append(f"{np.mean((low <= truth) & (truth <= high)):.1%}")
        print(f"| {name} | {truth:.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    n_samples, part = int((sys.argv[1:] or [2000])[0]), "".join(sys.argv[2:])
    if any(part in name for name in MEASURES):
        intervals(n_samples, part)
    if part in ("", "cutoff"):
        cutoff_intervals(n_samples)
    if part in ("", "calibration"):
        calibration_intervals(n_samples)
