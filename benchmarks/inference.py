"""Intervals of `metrics` and `survival`, timed beside R and scikit-survival.

Run with `python -m benchmarks.inference [largest number of rows]`.
"""

import sys
import tracemalloc
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.harness import faster, header, markers, r_seconds, seconds
from skdtcomb.metrics import adjusted_auc, sensitivity_at_specificity
from skdtcomb.survival import time_dependent_auc

HORIZONS = [0.3, 0.6, 1.0]


def follow_up(n_rows, seed=0):
    """Return a marker and an outcome, of which half is censored."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=n_rows)
    event, censoring = rng.exponential([np.exp(-score), np.ones(n_rows)])
    return score, pd.DataFrame(
        {"time": np.minimum(event, censoring), "event": event <= censoring}
    )


def binary(n_rows):
    X, y = markers(n_rows)
    table = {"y": y, "a": X[:, 0], "age": X[:, 1]}
    faster(
        f"Sensitivity at a specificity, {n_rows:,} rows",
        seconds(lambda: sensitivity_at_specificity(y, X[:, 0])),
        "pROC's ci.se",
        r_seconds(
            ["pROC"],
            "ci.se(roc(d$y, d$a, quiet=TRUE), specificities=0.9, progress='none')",
            d=table,
        ),
        20,
    )
    faster(
        f"Adjusted AUC, {n_rows:,} rows",
        seconds(lambda: adjusted_auc(y, X[:, 0], X[:, 1], method="normal")),
        "ROCnReg's AROC.sp",
        r_seconds(["ROCnReg"], "AROC.sp(a ~ age, 'y', 0, d)", d=table),
        20,
    )


def censored(n_rows):
    score, outcome = follow_up(n_rows)
    case = f"Time-dependent AUC, {n_rows:,} rows"
    ours = seconds(lambda: time_dependent_auc(outcome, score, HORIZONS))
    call = (
        f"Score(list(d$a), Hist(time, event) ~ 1, d, times=c{tuple(HORIZONS)}, "
        "metrics='auc', null.model=FALSE)"
    )
    table = outcome.assign(event=1 * outcome.event, a=score)
    packages, setup = (
        ["riskRegression", "prodlim", "survival"],
        "data.table::setDTthreads(1)",
    )
    faster(case, ours, "riskRegression", r_seconds(packages, call, setup, d=table), 10)
    peer = np.nan
    if find_spec("sksurv"):
        from sksurv.metrics import cumulative_dynamic_auc

        y = outcome[["event", "time"]].to_records(index=False)
        y["time"] = np.minimum(y["time"], 2)  # it needs censoring to outlast the events
        y["event"] &= y["time"] < 2
        peer = seconds(partial(cumulative_dynamic_auc, y, y, score, HORIZONS))
    faster(case, ours, "scikit-survival", peer, 2)


def growth():
    print("\n| Rows | Time-dependent AUC, for each row |\n|---|---|")
    for n_rows in (10_000, 100_000, 1_000_000):
        score, outcome = follow_up(n_rows)
        call = partial(time_dependent_auc, outcome, score, HORIZONS)
        time = seconds(call)
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"| {n_rows:,} | {time / n_rows * 1e9:.0f} ns, {peak / n_rows:.0f} bytes |"
        )


if __name__ == "__main__":
    largest = int((sys.argv[1:] or [100_000])[0])
    header("Intervals")
    for timings, sizes in [(binary, [1000, 10_000]), (censored, [2000, 100_000])]:
        for size in sizes:
            if size <= largest:
                timings(size)
    growth()
