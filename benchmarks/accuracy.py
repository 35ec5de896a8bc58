"""AutoCombiner beside other libraries: python -m benchmarks.accuracy [part ...].

`studies` follows the protocol in the reference folder's panels, whose peers.csv has the
other libraries' results. `small` and `large` need interpret-core and catboost.
"""

import runpy
import sys
import time
import tracemalloc
import warnings
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import REFERENCE, faster, header, markers, seconds
from skdtcomb import AutoCombiner, LogisticCombiner, compare_combiners

OURS = {"auto": AutoCombiner, "additive": partial(AutoCombiner, readable=True)}


def studies():
    folder = REFERENCE / "panels"
    protocol, winners = runpy.run_path(str(folder / "protocol.py")), Counter()

    def winner(X, y):
        result = compare_combiners(X, y, max_markers=0)
        winners[result.best_method] += 1
        return result.best_estimator

    fits = {name: lambda X, y, new=new: new().fit(X, y) for name, new in OURS.items()}
    results = pd.concat(
        protocol["measure"](fit).assign(method=f"* {name}").reset_index()
        for name, fit in (fits | {"best_estimator": winner}).items()
    )
    peers = pd.read_csv(folder / "peers.csv")
    table = protocol["summary"](results, peers)
    print(table.sort_values(["markers", "auc"]).round(4).to_string())
    print("Winners:", dict(winners.most_common()))
    task = ["study", "markers"]
    best = peers.sort_values("auc").groupby(task)[["method", "auc"]].last()
    best["lead"] = best.auc - results.query("method == '* auto'").set_index(task).auc
    print(best.query("lead > 0.005").sort_values("lead").round(3).to_string())


def ebm():
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(outer_bags=4, interactions=0, n_jobs=1)


def small():
    from catboost import CatBoostClassifier

    quiet = {"verbose": False, "allow_writing_files": False}
    peers = {
        "EBM": ebm,
        "CatBoost": lambda: CatBoostClassifier(500, thread_count=1, **quiet),
    }
    header("Fit to 200 rows, beside the faster of EBM and CatBoost")
    for n_markers in 3, 10, 40:
        X, y = markers(200, n_markers, signal=0.7)
        times = {
            name: seconds(lambda new=new, X=X, y=y: new().fit(X, y), budget=0.3)
            for name, new in (OURS | peers).items()
        }
        peer = min(peers, key=times.get)
        for name, target in ("auto", 4), ("additive", 20):
            faster(
                f"{name}, {n_markers} markers", times[name], peer, times[peer], target
            )


def bent(n_rows, seed):
    """Thirty skewed markers, with a bend, a step and two interactions."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n_rows, 30)) + 0.4 * rng.normal(size=(n_rows, 1))
    odds = z[:, :8] @ np.linspace(0.5, -0.2, 8) + 0.4 * z[:, 8] ** 2 - 2
    odds += (z[:, 9] > 0.5) + 0.5 * z[:, 10] * z[:, 11]
    odds += 1.2 * ((z[:, 12] > 0) & (z[:, 13] < 0))
    return np.exp(z), rng.random(n_rows) < expit(odds)


def large():
    (X, y), (new, new_y) = bent(100_000, 0), bent(100_000, 1)
    AutoCombiner().fit(X[:3000], y[:3000])  # compiles
    print("\n| 100,000 × 30 | AUC | Fit |\n|---|---|---|")
    for model in AutoCombiner(), HistGradientBoostingClassifier(random_state=0), ebm():
        start = time.process_time()
        model.fit(X, y)
        spent = time.process_time() - start
        auc = roc_auc_score(new_y, model.predict_proba(new)[:, 1])
        print(f"| {type(model).__name__} | {auc:.4f} | {spent:.1f} s |", flush=True)
    tracemalloc.start()
    AutoCombiner().fit(X, y)
    print(f"AutoCombiner's peak: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()


def simulations(n_studies=100):
    print("\n| Normal markers, 200 rows | AUC lost to logistic | Calibration slope |")
    print("|---|---|---|")
    for n_markers in 2, 5, 10:
        new, new_y = markers(5000, n_markers, seed=n_studies)
        figures = []
        for seed in range(n_studies):
            X, y = markers(200, n_markers, seed=seed)
            true, auto = (
                logit(model.fit(X, y).predict_proba(new)[:, 1])
                for model in (LogisticCombiner(), AutoCombiner())
            )
            lost = roc_auc_score(new_y, true) - roc_auc_score(new_y, auto)
            figures.append([lost, *LogisticCombiner().fit(auto[:, None], new_y).coef_])
        print(
            "| {} markers | {:.4f} | {:.2f} |".format(n_markers, *np.mean(figures, 0))
        )
    aucs = []
    for seed in range(n_studies):
        X, y = markers(1200, 5, signal=0, seed=seed)
        chance = np.random.default_rng(seed + n_studies).random(X.shape)
        X[chance < np.where(y, 0.1, 0.7)[:, None]] = np.nan
        model = AutoCombiner().fit(X[:200], y[:200])
        aucs.append(roc_auc_score(y[200:], model.decision_function(X[200:])))
    print(f"Noise, blank in 70% of controls and 10% of cases: AUC {np.mean(aucs):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["studies", "simulations", "small", "large"]:
            globals()[part]()
