"""Held-out AUC at a horizon on real studies, beside scikit-survival's models.

Run with `python -m benchmarks.survival [samples]`, which also simulates the AUC's bias
and coverage. Each study has 8 splits, with 200 training patients
and up to 2,000 test patients, and its horizon is its median follow-up. Blanks are
filled once with random values of their column.
"""

import sys
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import REFERENCE
from benchmarks.inference import HORIZONS, follow_up
from skdtcomb import AutoCombiner, LogisticCombiner, compare_combiners
from skdtcomb.metrics import delong_auc
from skdtcomb.survival import HorizonClassifier, time_dependent_auc


def models(horizon):
    yield "auto", HorizonClassifier(AutoCombiner(), horizon)
    yield "logistic", HorizonClassifier(LogisticCombiner(), horizon)
    if find_spec("sksurv"):
        from sksurv.ensemble import RandomSurvivalForest
        from sksurv.linear_model import CoxPHSurvivalAnalysis

        yield "Cox", make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(1e-4))
        yield "survival forest", RandomSurvivalForest(random_state=0, low_memory=True)


def held_out(path, n_splits):
    table = pd.read_csv(path).astype({"event": bool})
    y = table[["event", "time"]].to_records(index=False)
    X = table.drop(columns=["event", "time"]).to_numpy(float, copy=True)
    rng, horizon = np.random.default_rng(0), table.time.median()
    for column in X.T:
        blank = np.isnan(column)
        column[blank] = rng.choice(column[~blank], blank.sum())
    sizes = {"train_size": 200, "test_size": min(len(y) - 200, 2000)}
    plan = StratifiedShuffleSplit(n_splits, random_state=0, **sizes)
    for train, test in plan.split(X, table.event):
        for name, model in models(horizon):
            model.fit(X[train], y[train])
            score = getattr(model, "decision_function", model.predict)(X[test])
            yield (
                path.stem,
                name,
                time_dependent_auc(y[test], score, horizon).auc.item(),
            )


def simulate(n_samples):
    """Print the bias and coverage of the AUC with half censored, and that of noise."""
    rng = np.random.default_rng(0)
    score = rng.normal(size=1_000_000)
    time = rng.exponential(np.exp(-score))  # follow_up's, without censoring
    truth = np.array([delong_auc(time <= horizon, score).auc for horizon in HORIZONS])
    for n_rows in (100, 400):
        tables = [
            time_dependent_auc(*follow_up(n_rows, seed + 1)[::-1], HORIZONS)
            for seed in range(n_samples)
        ]
        bias = np.mean([table.auc - truth for table in tables], axis=0)
        covered = np.mean(
            [(t.low <= truth) & (truth <= t.high) for t in tables], axis=0
        )
        print(f"{n_rows} patients: bias {bias.round(4)}, coverage {covered.round(3)}")
    found = []
    for seed in range(n_samples // 40):
        noise, outcome = rng.normal(size=(200, 6)), follow_up(200, seed + 1)[1]
        methods = ["logistic", "SL", "additive"]
        result = compare_combiners(noise, outcome, methods, horizon=0.6, n_repeats=1)
        found.append(result.expected_auc)
    error = np.std(found) / np.sqrt(len(found))
    print(f"expected_auc of noise: {np.mean(found):.3f} (standard error {error:.3f})")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    simulate(int((sys.argv[1:] or [2000])[0]))
    paths = sorted((REFERENCE / "panels" / "survival").glob("*.csv"))
    rows = [row for path in paths for row in held_out(path, 8)]
    results = pd.DataFrame(rows, columns=["study", "model", "auc"])
    print(results.pivot_table("auc", "study", "model", margins=True).round(4))
