"""Speed of cut-offs and ROC inference beside their peers.

Run with `python -m benchmarks.cutoffs`.
"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.harness import faster, header, markers, r_seconds, seconds
from skdtcomb import YoudenThresholdClassifier
from skdtcomb.cutoffs import bootstrap_cutoff, optimal_cutoff, threshold_table
from skdtcomb.cutoffs._criteria import DEFINITIONS
from skdtcomb.metrics import (
    accuracy_table,
    delong_auc,
    delong_test,
    net_benefit,
    partial_auc,
)

CUTPOINTR = (
    "cutpointr(d$a, d$y, direction = '>=', pos_class = 1, neg_class = 0, "
    "method = maximize_metric, metric = youden, silent = TRUE, boot_runs = {})"
)
KERNEL = CUTPOINTR.format(0).replace("maximize_metric", "oc_youden_kernel")
OPTIMAL_CUTPOINTS = (
    "optimal.cutpoints('a', 'y', tag.healthy = 0, methods = 'Youden', data = d)"
)
ROC = "roc(d$y, d${}, levels = 0:1, direction = '<')"


def sample(n_rows, signal=1.0):
    X, y = markers(n_rows, signal=signal)
    return pd.DataFrame({"y": y, "a": X[:, 0], "b": X[:, 1]})


def beside_r(case, call, package, r_call, d, target=2):
    peer = r_seconds([package], r_call, d=d)
    faster(f"{case}, {len(d):,} rows", seconds(call, 0.5), package, peer, target)


def cutoffs():
    header("Cut-offs")
    for d, target in [(sample(1_000_000), 10), (sample(225), 2)]:
        call = partial(optimal_cutoff, d.y, d.a)
        beside_r("Youden cut-off", call, "cutpointr", CUTPOINTR.format(0), d, target)

    d = sample(10_000, signal=3)  # strong enough for every default floor
    times = {
        n: seconds(partial(optimal_cutoff, d.y, d.a, n), 0.05) for n in DEFINITIONS
    }
    slowest = max(times, key=times.get)
    peer = r_seconds(["OptimalCutpoints"], OPTIMAL_CUTPOINTS, d=d)
    case = f"Slowest of the 34 criteria ({slowest}), 10,000 rows"
    faster(case, times[slowest], "OptimalCutpoints' Youden", peer, 2000)

    d = sample(1000)
    call = partial(bootstrap_cutoff, d.y, d.a)
    beside_r(
        "1,000 bootstrap cut-offs", call, "cutpointr", CUTPOINTR.format(1000), d, 200
    )

    for d in (sample(1000), sample(100_000)):
        call = partial(optimal_cutoff, d.y, d.a, method="smoothed")
        beside_r("Smoothed cut-off", call, "cutpointr", KERNEL, d, 10)

    coords = f"coords({ROC.format('a')}, 'all', ret = 'all')"
    call = partial(threshold_table, d.y, d.a)
    beside_r("Table with intervals (the peer's has none)", call, "pROC", coords, d)

    X, y = markers(225)
    ours, tuned = (
        seconds(partial(wrapper(LogisticRegression()).fit, X, y))
        for wrapper in (YoudenThresholdClassifier, TunedThresholdClassifierCV)
    )
    case = "YoudenThresholdClassifier(LogisticRegression()), 225 rows"
    faster(case, ours, "TunedThresholdClassifierCV", tuned, 15)


def inference():
    header("ROC inference")
    interval = f"ci.auc({ROC.format('a')})"
    test = f"roc.test({ROC.format('a')}, {ROC.format('b')}, paired = TRUE)"
    for d, targets in [(sample(1_000_000), (15, 5)), (sample(225), (2, 2))]:
        call = partial(delong_auc, d.y, d.a)
        beside_r("AUC with DeLong interval", call, "pROC", interval, d, targets[0])
        call = partial(delong_test, d.y, d.a, d.b)
        beside_r("Paired DeLong test", call, "pROC", test, d, targets[1])

    epi = "epi.tests(table(d$a < 0.5, d$y == 0))"
    beside_r("Accuracy table", partial(accuracy_table, d.y, d.a, 0.5), "epiR", epi, d)

    d = sample(1_000_000)
    ours = seconds(partial(partial_auc, d.y, d.a))
    peer = seconds(partial(roc_auc_score, d.y, d.a, max_fpr=0.1))
    faster("Partial AUC, 1,000,000 rows", ours, "roc_auc_score", peer, 2)


def growth():
    print("\n### Time and peak memory a row\n")
    print("| Function | 100,000 rows | 1,000,000 rows |\n|---|---|---|")
    samples = sample(100_000), sample(1_000_000)
    for name, call in {
        "optimal_cutoff": lambda d: optimal_cutoff(d.y, d.a),
        "bootstrap_cutoff, 10 resamples": lambda d: bootstrap_cutoff(
            d.y, d.a, n_resamples=10
        ),
        "threshold_table, empirical": lambda d: threshold_table(d.y, d.a),
        "threshold_table, binormal": lambda d: threshold_table(d.y, d.a, "binormal"),
        "threshold_table, neural": lambda d: threshold_table(d.y, d.a, "neural"),
        "delong_auc": lambda d: delong_auc(d.y, d.a),
        "delong_test": lambda d: delong_test(d.y, d.a, d.b),
        "accuracy_table": lambda d: accuracy_table(d.y, d.a, 0.5),
        "net_benefit": lambda d: net_benefit(d.y, np.clip(d.a / 10 + 0.5, 0, 1)),
    }.items():
        cells = [cost_per_row(call, d) for d in samples]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cost_per_row(call, d):
    time = seconds(partial(call, d), 0.1)
    tracemalloc.start()
    call(d)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{time * 1e9 / len(d):,.0f} ns, {peak / len(d):,.0f} bytes"


if __name__ == "__main__":
    cutoffs()
    inference()
    growth()
