"""Every public estimator and function at three sizes, from arrays and DataFrames.

Name cases on the command line to run only those.
"""

import signal
import sys
import time
import tracemalloc
from functools import cache, partial
from importlib.util import find_spec
from io import BytesIO
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import skdtcomb
from benchmarks.harness import markers, seconds, short
from skdtcomb import (
    cutoffs,
    datasets,
    longitudinal,
    make_combiner,
    metrics,
    model_selection,
    planning,
    plot,
    survival,
)

SIZES = (200, 20_000, 200_000)
# Ten times the rows may cost this much more: n log n, and the cache misses.
TIME_GROWTH, MEMORY_GROWTH = 20, 12

NAMES = [
    *("auto", "additive", "panel", "points", "quadratic"),
    *("logistic", "scoring", "PT", "PCL", "TS", "SL", "minimax", "minmax", "minmaxiqr"),
    *("stepwise", "add", "euclidean", "lasso", "ridge", "polyreg", "lassoreg"),
    *("splines", "nsgam", "sgam", "pls", "lda", "earth", "glmboost"),
    *("gamboost", "bayesglm", "mda", "Linda", *["pygam"] * bool(find_spec("pygam"))),
]
THREE_MARKERS = {"minmaxiqr", "LongitudinalQDA"}
ESTIMATORS = {name: make_combiner(name) for name in NAMES} | {
    "MarkerScaler": skdtcomb.MarkerScaler(),
    "MarkerEncoder": skdtcomb.MarkerEncoder("normal"),
    "Firth": skdtcomb.LogisticCombiner(firth=True),
    "Two cut-offs": skdtcomb.LogisticCombiner(cutoff="rule_out_rule_in"),
    "YoudenThresholdClassifier": skdtcomb.YoudenThresholdClassifier(
        LogisticRegression()
    ),
    "CutoffClassifier": skdtcomb.CutoffClassifier(LogisticRegression(), "max_kappa"),
    "LongitudinalQDA": longitudinal.LongitudinalQDA(times=[0, 1, 2]),
}


def column(X, j):
    return X.iloc[:, j] if isinstance(X, pd.DataFrame) else X[:, j]


def of_score(function, **params):
    return lambda X, y: function(y, expit(column(X, 0) - 1), **params)


def drawn(display):
    def draw(X, y):
        from matplotlib.figure import Figure

        figure = Figure()
        display.from_estimator(
            make_combiner("logistic").fit(X, y), X, y, ax=figure.gca()
        )
        figure.savefig(BytesIO())

    return draw


def to_profiles(X, y):
    ids = np.arange(len(y)) // 4
    visits = {"id": ids, "t": np.arange(len(y)) % 4, "x": column(X, 0), "y": ids % 2}
    return longitudinal.to_profiles(
        pd.DataFrame(visits), subject="id", time="t", markers=["x"], label="y"
    )


def simulate_profiles(X, y):
    parameters = {k: {"beta": [k, 1], "D": 1, "sigma2": 1} for k in (0, 1)}
    model = longitudinal.ProfileModel(parameters)
    X, y = longitudinal.simulate_profiles(model, len(y) // 2, [0, 1, 2])
    return model.fit(X, y).predict(X)


def of_two(function, read=lambda x: x):
    return lambda X, y: function(y, read(column(X, 0)), read(column(X, 1)))


def follow_up(y):
    """Cases have the event before time 1, unless they are censored."""
    time = np.random.default_rng(0).random(len(y)) + 1 - np.asarray(y)
    ends = 2 * np.random.default_rng(1).random(len(y)) + 0.5
    return pd.DataFrame({"time": np.minimum(time, ends), "event": time <= ends})


def at_horizon(function, *args):
    return lambda X, y: function(follow_up(y), column(X, 0), 1, *args)


@cache
def fitted(name):
    return skdtcomb.Rule.from_estimator(make_combiner(name).fit(*markers(2000)))


LOGISTIC = make_combiner("logistic")
HORIZON = survival.HorizonClassifier(LOGISTIC, 1)
FUNCTIONS = {
    "optimal_cutoff": of_score(cutoffs.optimal_cutoff),
    "optimal_cutoff, smoothed": of_score(cutoffs.optimal_cutoff, method="smoothed"),
    "bootstrap_cutoff": of_score(cutoffs.bootstrap_cutoff),
    **{
        f"threshold_table, {method}": of_score(cutoffs.threshold_table, method=method)
        for method in ("empirical", "binormal", "neural")
    },
    "inconclusive_range": lambda X, y: cutoffs.inconclusive_range(
        cutoffs.threshold_table(y, column(X, 0))
    ),
    "delong_auc": of_score(metrics.delong_auc),
    "delong_test": lambda X, y: metrics.delong_test(y, column(X, 0), column(X, 1)),
    "partial_auc": of_score(metrics.partial_auc),
    "partial_auc_test": of_two(metrics.partial_auc_test),
    "compare_aucs": lambda X, y: metrics.compare_aucs(y, X),
    "compare_tests": of_two(metrics.compare_tests, lambda x: x > 1),
    "adjusted_auc": of_two(metrics.adjusted_auc),
    **{
        function.__name__: of_score(function)
        for function in (
            *(metrics.sensitivity_at_specificity, metrics.specificity_at_sensitivity),
            *(metrics.calibration_statistics, metrics.smooth_calibration_curve),
        )
    },
    "pilot_sample_size": of_two(planning.pilot_sample_size),
    "time_dependent_auc": at_horizon(survival.time_dependent_auc),
    "time_dependent_roc": at_horizon(survival.time_dependent_roc),
    "time_dependent_cutoff": at_horizon(survival.time_dependent_cutoff),
    "time_dependent_accuracy": at_horizon(survival.time_dependent_accuracy, 1),
    "time_dependent_test": lambda X, y: survival.time_dependent_test(
        follow_up(y), column(X, 0), column(X, 1), 1
    ),
    "time_dependent_brier": lambda X, y: survival.time_dependent_brier(
        follow_up(y), expit(column(X, 0) - 1), 1
    ),
    "HorizonClassifier": lambda X, y: HORIZON.fit(X, follow_up(y)).predict(X),
    "Rule, predict": lambda X, y: fitted("additive").predict(np.asarray(X)),
    "LogisticCombiner.summary": lambda X, y: clone(LOGISTIC).fit(X, y).summary(X, y),
    "panel_curve": model_selection.panel_curve,
    "make_laboratory_table": lambda X, y: datasets.make_laboratory_table(len(y)),
    "accuracy_table": of_score(metrics.accuracy_table, cutoff=0.5),
    "youden_score": lambda X, y: metrics.youden_score(y, 1 * (column(X, 0) > 1)),
    "net_benefit": of_score(metrics.net_benefit),
    "brier_decomposition": of_score(metrics.brier_decomposition),
    "biserial_correlation": of_score(metrics.biserial_correlation),
    "PatientKFold": lambda X, y: list(model_selection.PatientKFold().split(X, y)),
    "Bootstrap": lambda X, y: sum(1 for _ in model_selection.Bootstrap().split(X, y)),
    "bootstrap_roc": partial(model_selection.bootstrap_roc, LOGISTIC),
    "compare_combiners": skdtcomb.compare_combiners,
    "diagnostic_report": lambda X, y: skdtcomb.diagnostic_report(LOGISTIC, X, y).tables,
    "to_profiles": to_profiles,
    "simulate_profiles, ProfileModel": simulate_profiles,
    **{
        display.__name__: drawn(display)
        for display in (
            *(plot.ROCDisplay, plot.ScoreDistributionDisplay, plot.TradeOffDisplay),
            *(plot.BoundaryDisplay, plot.DecisionCurveDisplay),
            plot.CalibrationCurveDisplay,
        )
    },
}


def watched(call):
    """Return the processor time, and the longest that a signal had to wait."""
    ticks = [time.process_time()]
    signal.signal(signal.SIGPROF, lambda *_: ticks.append(time.process_time()))
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)
    call()
    signal.setitimer(signal.ITIMER_PROF, 0)
    ticks.append(time.process_time())
    return ticks[-1] - ticks[0], max(b - a for a, b in pairwise(ticks))


def measure(call):
    spent, wait = watched(call)
    return (seconds(call, budget=0.05) if spent < 0.3 else spent), wait


def peak_bytes(call):
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def row(name, prepare):
    """`prepare(X, y)` returns the call to time."""
    cells, costs, waits = [], [], []
    for n_rows in SIZES:
        X, y = markers(n_rows, 3 if name.split(",")[0] in THREE_MARKERS else 2)
        X = np.exp(X / 2)
        calls = prepare(X, y), prepare(pd.DataFrame(X).add_prefix("m"), pd.Series(y))
        if n_rows == SIZES[0]:
            for call in calls:
                call()  # compiles
        (array, wait), (frame, _) = map(measure, calls)
        cells.append(f"{short(1e3 * array)} / {short(1e3 * frame)}")
        costs.append(
            (min(array, frame), peak_bytes(calls[0]) if n_rows > SIZES[0] else 0)
        )
        waits.append(wait)
    (time_before, memory_before), (time_after, memory) = costs[1:]
    flags = [
        f"{what} ×{growth:.0f}"
        for what, growth, limit in (
            ("time", time_after / time_before, TIME_GROWTH),
            ("memory", memory / memory_before, MEMORY_GROWTH),
        )
        if growth > limit
    ] + [f"Ctrl-C waits {waits[-1]:.1f} s"] * (waits[-1] > 1)
    print(
        f"| {name} | {' | '.join(cells)} | {memory / 1e6:,.0f} | {', '.join(flags)} |",
        flush=True,
    )


def cases():
    for name, estimator in ESTIMATORS.items():
        method = "predict" if hasattr(estimator, "predict") else "transform"

        def use(X, y, estimator=estimator, method=method):
            return partial(getattr(clone(estimator).fit(X[:2000], y[:2000]), method), X)

        yield f"{name}, fit", partial(partial, estimator.fit)
        yield f"{name}, {method}", use
    for name, function in FUNCTIONS.items():
        yield name, partial(partial, function)


if __name__ == "__main__":
    sizes = " | ".join(f"{n_rows:,} rows" for n_rows in SIZES)
    print(
        f"| ms from an array / a DataFrame | {sizes} | Peak MB | Flags |\n{'|---' * 6}|"
    )
    with threadpool_limits(1):
        for name, prepare in cases():
            if name.split(",")[0] in sys.argv[1:] or not sys.argv[1:]:
                row(name, prepare)
