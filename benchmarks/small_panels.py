"""Small panels and points cards: accuracy on real studies, speed, and noise.

    python -m benchmarks.small_panels [studies] [speed] [noise] [limits]

FasterRisk pins old releases of NumPy and scikit-learn, so it runs in an environment
of its own. Name that environment's Python in FASTERRISK_PYTHON.
"""

import os
import pickle
import runpy
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.harness import REFERENCE, faster, header, markers, seconds
from skdtcomb import PanelCombiner, PointsCombiner
from skdtcomb.model_selection import panel_curve

FASTERRISK = """
import contextlib, pickle, sys, time
import numpy as np
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

results = []
for X, y, X_new in pickle.load(sys.stdin.buffer):
    X, y, X_new = map(np.array, (X, y, X_new))
    start = time.process_time()
    cuts = np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0)
    items = [(j, c) for j, x in enumerate(X.T) for c in set(cuts[:, j]) if c < x.max()]
    column, cut = map(np.array, zip(*items))
    with contextlib.redirect_stdout(sys.stderr):
        search = RiskScoreOptimizer((X[:, column] <= cut) * 1.0, 2.0 * y - 1, k=5)
        search.optimize()
    model = RiskScoreClassifier(*search.get_models(0))
    spent = time.process_time() - start
    risk = model.predict_prob((X_new[:, column] <= cut) * 1.0)
    results.append((risk.tolist(), spent))
pickle.dump(results, sys.stdout.buffer)
"""


def problems():
    protocol = runpy.run_path(REFERENCE / "panels" / "protocol.py")
    for study, kind, X, y in protocol["tasks"]():
        if kind == "all" and X.shape[1] >= 8:
            for train, test in protocol["splits"](y):
                yield study, X[train], y[train], X[test], y[test]


def ours(kind, splits):
    kind().fit(*splits[0][1:3])  # compiles
    for _, X, y, X_new, _ in splits:
        start = time.process_time()
        model = kind().fit(X, y)
        spent = time.process_time() - start
        yield model.predict_proba(X_new)[:, 1], spent


def fasterrisk(python, splits):
    lists = [[array.tolist() for array in split[1:4]] for split in splits]
    done = subprocess.run(
        [python, "-c", FASTERRISK],
        input=pickle.dumps(lists),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )
    return pickle.loads(done.stdout)


def studies():
    splits = list(problems())
    methods = {
        "panel": ours(PanelCombiner, splits),
        "points": ours(PointsCombiner, splits),
    }
    if python := os.environ.get("FASTERRISK_PYTHON"):
        methods["FasterRisk"] = fasterrisk(python, splits)
    rows = [
        (name, study, roc_auc_score(y, risk), np.mean((risk - y) ** 2), 1e3 * spent)
        for name, results in methods.items()
        for (study, *_, y), (risk, spent) in zip(splits, results, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["method", "study", "auc", "brier", "ms"])
    table = table.groupby(["study", "method"]).mean().unstack()
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())
    stored = pd.read_csv(REFERENCE / "panels" / "small_peers.csv")
    print("\nStored AUCs:", stored.groupby("method").auc.mean().round(4).to_dict())


def speed():
    header("Panels of three markers, 200 rows")
    X, y = markers(200, 39, signal=0.5)
    greedy = SequentialFeatureSelector(LogisticRegression(), n_features_to_select=3)
    peer = seconds(partial(greedy.fit, X, y))
    for n_markers in (39, 130):
        model = PanelCombiner()
        spent = seconds(partial(model.fit, *markers(200, n_markers, signal=0.5)))
        assert model.exhaustive_
        if n_markers == 39:
            faster("39 markers", spent, "SequentialFeatureSelector", peer, 10)
        else:
            faster("130 markers", spent, "One second", 1.0, 1)


def noise():
    n_studies = int(os.environ.get("N_STUDIES", 100))
    curves = [
        panel_curve(*markers(200, 100, signal=0, seed=seed), n_repeats=1).table
        for seed in range(n_studies)
    ]
    table = pd.concat(curves)
    table["covers"] = (table.auc_low <= 0.5) & (table.auc_high >= 0.5)
    print(f"\nHeld-out AUC on {n_studies} studies of 200 rows and 100 noise markers")
    summary = table.groupby("size").agg({"auc": ["mean", "sem"], "covers": "mean"})
    print(summary.round(3).to_string())


def limits():
    print("\n| Table | Method | Seconds | Peak MB | Table's MB |\n" + "|---" * 5 + "|")
    for shape in ((200_000, 20), (240, 7_000)):
        X, y = markers(*shape, signal=0.3)
        for kind in (PanelCombiner, PointsCombiner):
            tracemalloc.start()
            kind().fit(X, y)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            start = time.process_time()
            kind().fit(X, y)
            figures = f"{time.process_time() - start:.2f} | {peak:.0f}"
            print(f"| {shape} | {kind.__name__} | {figures} | {X.nbytes / 1e6:.0f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["studies", "speed", "noise", "limits"]:
        globals()[part]()
