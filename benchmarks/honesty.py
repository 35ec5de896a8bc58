"""Simulations with a known truth: python -m benchmarks.honesty [share of data sets].

Each figure is a mean over data sets, with its standard error. A method's true AUC is
that of its fit to all rows, on 20,000 new patients.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from skdtcomb import compare_combiners, make_combiner
from skdtcomb.metrics import delong_auc
from skdtcomb.model_selection import bootstrap_roc


def noise(n_markers):
    return lambda rng, y: rng.normal(size=(len(y), n_markers))


def normal(rng, y):
    return rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], len(y)) + y * [1, 0.8]


def log_normal(rng, y):
    return np.exp(normal(rng, y))


def unequal_covariances(rng, y):
    cases = rng.multivariate_normal([0.6, 0.4], [[3, -1], [-1, 2]], len(y))
    return np.where(y, cases, normal(rng, 0 * y))


def u_shaped(rng, y):
    sides = np.column_stack([rng.choice([-1.6, 1.6], len(y)), np.full(len(y), 0.3)])
    return rng.normal(size=(len(y), 2)) + y * sides


def draw(model, n_rows, rng):
    y = np.arange(n_rows) % 2
    return model(rng, y[:, None]), y


def mean(values, digits=3):
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}"


def judged(text, met):
    return text if met else f"{text} (missed)"


def header(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def near(values, truth, tolerance):
    return judged(mean(values), abs(values.mean() - truth) <= tolerance)


def bootstrap_on_noise(share):
    header(
        "bootstrap_roc on noise, 100 rows",
        *("Method", "Markers", "Data sets", "Apparent", "Harrell"),
        *("Out of bag (0.5 ± 0.02)", ".632+ (0.5 ± 0.04)"),
    )
    # Few resamples of many data sets pin a mean down at the least cost.
    for name, estimator, n_markers, n_sets in [
        ("logistic", make_combiner("logistic"), 2, 200),
        ("logistic", make_combiner("logistic"), 10, 200),
        ("sgam", make_combiner("sgam"), 2, 200),
        ("neighbours, by distance", KNeighborsClassifier(weights="distance"), 10, 200),
        ("lasso", make_combiner("lasso"), 500, 80),
    ]:
        rng = np.random.default_rng(n_markers)
        aucs = pd.DataFrame(
            bootstrap_roc(
                estimator, *draw(noise(n_markers), 100, rng), n_resamples=25
            ).auc
            for _ in range(round(share * n_sets))
        )
        row(
            *(name, n_markers, len(aucs), mean(aucs.apparent)),
            mean(aucs.optimism_corrected),
            near(aucs.out_of_bag, 0.5, 0.02),
            near(aucs["632+"], 0.5, 0.04),
        )


def comparison_on_noise(share):
    header(
        "compare_combiners on noise, 100 rows",
        *("Methods", "Markers", "Data sets", "Best held-out AUC"),
        *("expected_auc (0.5 ± 0.02)", "Intervals that cover"),
    )
    for methods, n_markers, n_sets in [
        (None, 2, 120),
        (None, 10, 60),
        ("lasso", 500, 50),
    ]:
        rng, records = np.random.default_rng(n_markers), []
        for _ in range(round(share * n_sets)):
            data = draw(noise(n_markers), 100, rng)
            result = compare_combiners(*data, methods, max_markers=0)
            table = result.table
            covered = (table.auc_low <= 0.5) & (table.auc_high >= 0.5)
            records.append((table.auc.max(), result.expected_auc, covered.mean()))
        best, expected, covered = (c for _, c in pd.DataFrame(records).items())
        row(
            *(methods or "default", n_markers, len(best), mean(best)),
            near(expected, 0.5, 0.02),
            f"{covered.mean():.1%}",
        )


def one_study(model, new_patients, rng):
    """Return what a study reports beside the truth, and whose intervals cover it."""
    result = compare_combiners(*draw(model, 200, rng), max_markers=0)
    X, y = new_patients
    true = pd.Series(
        {
            n: delong_auc(y, m.decision_function(X)).auc
            for n, m in result.estimators.items()
        }
    )
    table, winner = result.table.loc[true.index], true[result.best_method]
    low, high = result.expected_auc_interval
    summary = {
        "true": winner,
        "bias": result.expected_auc - winner,
        "gain": winner - true["logistic"],
        "covered": low <= winner <= high,
    }
    return summary, (table.auc_low <= true) & (true <= table.auc_high)


def comparison_with_signal(share):
    header(
        "compare_combiners with signal, 200 rows",
        *("Markers", "Data sets", "Winner's true AUC", "expected_auc - true (± 0.015)"),
        *("Winner - logistic", "Target"),
    )
    coverage = {}
    for seed, (model, least_gain) in enumerate(
        [
            (normal, -0.005),
            (log_normal, None),
            (unequal_covariances, 0.03),
            (u_shaped, 0.03),
        ]
    ):
        rng, name = np.random.default_rng(seed), model.__name__.replace("_", " ")
        studies = [
            one_study(model, draw(model, 20_000, rng), rng)
            for _ in range(round(share * 150))
        ]
        summary, covered = map(pd.DataFrame, zip(*studies, strict=True))
        coverage[name] = covered.assign(expected_auc=summary.covered).mean()
        target = "none"
        if least_gain is not None:
            target = judged(f"at least {least_gain}", summary.gain.mean() >= least_gain)
        row(
            *(name, len(summary), f"{summary.true.mean():.3f}"),
            *(near(summary.bias, 0, 0.015), mean(summary.gain, 4), target),
        )
    table = pd.DataFrame(coverage)
    table["all"] = table.mean(axis=1)
    header("Coverage of the 95% intervals (at least 92%)", "Method", *table)
    for method, shares in table.iterrows():
        row(method, *(judged(f"{share:.1%}", share >= 0.92) for share in shares))


def comparison_at_a_horizon(share):
    header(
        "compare_combiners on noise, 200 rows, half of them censored",
        *("Markers", "Data sets", "Best held-out AUC", "expected_auc (0.5 ± 0.02)"),
        "Its intervals that cover",
    )
    rng, records = np.random.default_rng(0), []
    for _ in range(round(share * 120)):
        event, censored = rng.exponential(size=(2, 200))
        outcome = {"time": np.minimum(event, censored), "event": event <= censored}
        X = rng.normal(size=(200, 5))
        result = compare_combiners(X, pd.DataFrame(outcome), horizon=0.7, max_markers=0)
        low, high = result.expected_auc_interval
        records.append((result.table.auc.max(), result.expected_auc, low < 0.5 < high))
    best, expected, covered = (c for _, c in pd.DataFrame(records).items())
    row(5, len(best), mean(best), near(expected, 0.5, 0.02), f"{covered.mean():.1%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for study in (
        bootstrap_on_noise,
        comparison_on_noise,
        comparison_with_signal,
        comparison_at_a_horizon,
    ):
        start = time.process_time()
        study(float(sys.argv[1]) if sys.argv[1:] else 1)
        print(f"\n{time.process_time() - start:.0f} s of processor time")
