"""Speed of bootstrap_roc and compare_combiners: python -m benchmarks.validation."""

import os
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedGroupKFold, cross_validate

from benchmarks import harness
from skdtcomb import LogisticCombiner, PenalizedCombiner, compare_combiners
from skdtcomb.model_selection import Bootstrap, PatientKFold, bootstrap_roc

LAMBDA1 = 15
R_LOOP = """for (rows in samples) {{
    fit <- {fit}
    score <- X %*% as.numeric({slopes})
}}"""
R_DATA = "X <- as.matrix(genes); y <- labels[[1]]; samples <- lapply(samples, `+`, 1)"
FIRST_USE = """
from time import process_time as now
from sklearn.datasets import load_breast_cancer
from skdtcomb import compare_combiners
X, y = load_breast_cancer(return_X_y=True)
times = []
for _ in range(2):
    start = now()
    compare_combiners(X[:, :10], y)
    times.append(now() - start)
compiling = times[0] - times[1]
print(f"| Compiling on its first use | {compiling:.1f} s | | | 8 s |")
"""


def panel():
    harness.header("compare_combiners with the default panel")
    X, y = harness.markers(225)
    unit = harness.auc_seconds(y, X[:, 0])
    for kind, table in [
        ("array", X),
        ("DataFrame", pd.DataFrame(X, columns=["a", "b"])),
    ]:
        seconds = harness.seconds(lambda table=table: compare_combiners(table, y))
        harness.within(f"225 x 2, {kind}", seconds, unit, 3000)
    X, y = load_breast_cancer(return_X_y=True)
    seconds = harness.seconds(lambda: compare_combiners(X[:, :10], y))
    unit = harness.auc_seconds(y, X[:, 0])
    harness.within("Breast cancer, 569 x 10", seconds, unit, 3000)
    with tempfile.TemporaryDirectory() as cache:
        empty_cache = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-c", FIRST_USE], env=empty_cache, check=True)


def lasso():
    harness.header("bootstrap_roc with the lasso on dlbcl, per resample; either target")
    if not (path := harness.REFERENCE / "data" / "dlbcl.npz").exists():
        print("The dlbcl data are not installed.")
        return
    with np.load(path) as data:
        genes, y = data["X"].astype(float), data["y"]
    model = PenalizedCombiner(alpha=LAMBDA1 / len(y), scale_columns=False)
    peers = [
        (
            "penalized",
            os.environ.get("SKDTCOMB_PENALIZED_RSCRIPT", "Rscript"),
            f"penalized(y[rows], X[rows, ], lambda1={LAMBDA1}, model='logistic', "
            "trace=F)",
            "coefficients(fit, 'penalized')",
            10,
        ),
        (
            "glmnet",
            "Rscript",
            f"glmnet(X[rows, ], y[rows], 'binomial', lambda={model.alpha}, "
            "standardize=F)",
            "fit$beta",
            2,
        ),
    ]
    for X, n_resamples in [(genes[:, :500].copy(), 200), (genes, 20)]:
        splits = enumerate(Bootstrap(n_resamples).split(X, y))
        samples = {f"s{number}": train for number, (train, _) in splits}
        ours = harness.seconds(
            lambda X=X, n=n_resamples: bootstrap_roc(model, X, y, n_resamples=n)
        )
        for package, rscript, fit, slopes, target in peers:
            theirs = harness.r_seconds(
                [package],
                R_LOOP.format(fit=fit, slopes=slopes),
                R_DATA,
                rscript,
                genes=X,
                labels=y,
                samples=samples,
            )
            case = f"240 x {X.shape[1]:,}"
            harness.faster(
                case, ours / n_resamples, package, theirs / n_resamples, target
            )


def splitters():
    harness.header("Splitters and the loop, beside scikit-learn")
    grouped = StratifiedGroupKFold(shuffle=True, random_state=0)
    for n_rows in (225, 20_000):
        X, y = harness.markers(n_rows)
        rows = next(Bootstrap().split(X, y))[0]
        X, y = X[rows], y[rows]
        harness.faster(
            f"PatientKFold, {n_rows:,} rows with copies",
            harness.seconds(lambda X=X, y=y: list(PatientKFold().split(X, y)), 0.2),
            "StratifiedGroupKFold",
            harness.seconds(lambda X=X, y=y, g=rows: list(grouped.split(X, y, g)), 0.2),
            2,
        )
    X, y = harness.markers(225)
    scoring = ["roc_auc", "recall"]
    harness.faster(
        "bootstrap_roc, logistic, 225 rows",
        harness.seconds(
            lambda: bootstrap_roc(LogisticCombiner(), X, y, n_resamples=50)
        ),
        "cross_validate",
        harness.seconds(
            lambda: cross_validate(
                LogisticCombiner(),
                X,
                y,
                cv=Bootstrap(50),
                scoring=scoring,
                return_train_score=True,
            )
        ),
        2,
    )


def workers():
    harness.header("Two workers, by the clock: this needs two idle cores")
    X, y = harness.markers(2000, 30)

    def elapsed(n_jobs, n_resamples):
        start = time.perf_counter()
        bootstrap_roc(PenalizedCombiner(), X, y, n_resamples=n_resamples, n_jobs=n_jobs)
        return time.perf_counter() - start

    for n_jobs in (2, 1):  # start the workers, and compile
        elapsed(n_jobs, 8)
    harness.faster(
        "Tuned lasso, 2,000 x 30", elapsed(2, 200), "one", elapsed(1, 200), 1.6
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    panel()
    lasso()
    splitters()
    workers()
