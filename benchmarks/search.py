"""The linear, searched and operator combiners."""

import compileall
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

import skdtcomb
from benchmarks.harness import (
    auc_seconds,
    faster,
    header,
    markers,
    r_seconds,
    seconds,
    within,
)
from skdtcomb import make_combiner

LINEAR = ["logistic", "scoring", "SL", "minimax", "PT", "PCL", "TS", "minmax"]
DTCOMB = (
    "capture.output({}(d[1:2], factor(d$y), '1', method='{}', show.plot=FALSE, "
    "direction='<', cutoff.method='Youden', {}))"
)


def fit_seconds(name, X, y):
    return seconds(lambda: make_combiner(name).fit(X, y), budget=0.3)


def table(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def small():
    header("225 rows, two markers")
    X, y = markers(225)
    for form, data in (("array", X), ("DataFrame", table(X, y).drop(columns="y"))):
        peer = seconds(partial(LogisticRegression().fit, data, y))
        for name in [*LINEAR, "stepwise"]:
            ours = fit_seconds(name, data, y)
            faster(f"{name}, {form}", ours, "LogisticRegression", peer, 1)
    for name in ("PT", "PCL", "minmax"):
        call = DTCOMB.format("linComb", name, "resample='none'")
        peer = r_seconds(["dtComb"], call, d=table(X, y))
        faster(name, fit_seconds(name, X, y), "dtComb", peer, 200)
    X, y = markers(100, 4)
    peer = r_seconds(["SLModels"], "SLModels(d)", d=table(X, y))
    faster("stepwise, 100 x 4", fit_seconds("stepwise", X, y), "SLModels", peer, 500)


def large():
    header("Searches, in units of one roc_auc_score call")
    cancer = load_breast_cancer(return_X_y=True)
    cases = [
        ("PT", "2,000 rows", markers(2_000), 3),
        ("PT", "10,000 rows", markers(10_000), 8),
        ("PT", "100,000 rows", markers(100_000), 15),
        ("PT", "1,000,000 rows", markers(1_000_000), 15),
        ("PT", "100,000 rows of noise", markers(100_000, signal=0), 100),
        ("stepwise", "100,000 rows", markers(100_000), 5),
        ("stepwise", "1,000,000 rows", markers(1_000_000), 5),
        ("stepwise", "breast cancer, 569 x 30", cancer, 250),
        ("stepwise", "10,000 x 50", markers(10_000, 50, signal=0.5), 2_500),
    ]
    X, y = markers(200_000, 3)
    cases.append(("minmaxiqr", "200,000 x 3", (np.exp(X / 2), y), 40))
    for n_rows, target in ((225, 3), (100_000, 10)):
        X, y = markers(n_rows)
        cases.append(("add", f"{n_rows:,} rows", (np.exp(X / 2), y), target))
    for name, label, (X, y), target in cases:
        if X.size >= 500_000:
            tracemalloc.start()
            make_combiner(name).fit(X, y)
            label += f", {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
            tracemalloc.stop()
        unit = auc_seconds(y, X[:, 0])
        within(f"{name}, {label}", fit_seconds(name, X, y), unit, target)


def process_seconds(code, cache):
    setting = f"import os; os.environ['NUMBA_CACHE_DIR'] = {cache!r}"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"{setting}\n{code}"], check=True)
    return time.perf_counter() - start


def start_up():
    print("\n### Start-up, beyond importing scikit-learn's linear models and pandas\n")
    print("| Case | Time | Target |\n|---|---|---|")
    compileall.compile_dir(skdtcomb.__path__[0], quiet=1)  # as pip does on installing
    base = "import sklearn.linear_model, pandas"
    rows = "[[0, 1], [2, 0], [1, 3], [3, 2]], [0, 0, 1, 1]"
    load = f"{base}; import skdtcomb"
    fit = f"{load}; skdtcomb.PepeThompsonCombiner().fit({rows})"
    with tempfile.TemporaryDirectory() as cache:
        first = process_seconds(fit, cache)
        runs = [
            [process_seconds(c, cache) for c in (base, load, fit)] for _ in range(15)
        ]
    bare, loaded, later = map(median, zip(*runs, strict=True))
    for case, total, target in (
        ("import skdtcomb", loaded, 0.4),
        ("Import and first fit of PT, nothing compiled", first, 6),
        ("Import and first fit of PT, in a later process", later, 0.7),
    ):
        print(f"| {case} | {total - bare:.2f} s | {target} s |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["small", "large", "start_up"]:
        globals()[part]()
