"""Add this release's models and rules to tests/saved: python -m tests.save_release.

Run it with the oldest supported dependencies, whose pickles all later ones can read.
Never change the files of earlier releases.
"""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import skdtcomb
from skdtcomb import AutoCombiner, LogisticCombiner, MarkerEncoder, Rule, make_combiner
from skdtcomb.datasets import make_follow_up, make_laboratory_table
from skdtcomb.survival import HorizonClassifier
from tests.estimators import ESTIMATORS
from tests.rules.examples import FAMILIES, example

FOLDER = Path(__file__).with_name("saved")
METHODS = "combination_score decision_function predict predict_proba predict_zone"
FACTS = ["threshold_", "coef_", "intercept_", "feature_importances_"]


def fitted_models():
    """Generate each model, and rows that it has not seen."""
    rng = np.random.default_rng(0)
    y = np.arange(180) % 2
    X = np.exp(rng.normal(0.5 + 0.4 * y[:, None], 0.4, (180, 3))).round(2)
    zones = LogisticCombiner(cutoff="rule_out_rule_in")
    for model in [*ESTIMATORS, zones, *map(make_combiner, ["earth", "pls"])]:
        yield clone(model).fit(X[:150], y[:150]), X[150:]
    X, y = make_laboratory_table(230, random_state=0)
    encoded = make_pipeline(MarkerEncoder("normal"), LogisticCombiner())
    for model in [
        *map(make_combiner, ["auto", "additive", "panel", "points"]),
        encoded,
    ]:
        yield model.fit(X[:200], y[:200]), X[200:]
    yield Rule.from_estimator(encoded), X[200:]
    X, outcome = make_follow_up(230, random_state=0)
    model = HorizonClassifier(AutoCombiner(readable=True), horizon=1826)
    yield model.fit(X[:200], outcome[:200]), X[200:]


def plain(table):
    """Return a table's columns as lists, which no release of pandas matters to."""
    return table.astype(object).where(table.notna(), None).to_dict("list")


def saved_model(model, X):
    methods = METHODS.split() if hasattr(model, "predict") else ["transform"]
    outputs = {m: getattr(model, m)(X) for m in methods if hasattr(model, m)}
    facts = {name: getattr(model, name) for name in FACTS if hasattr(model, name)}
    X = X if isinstance(X, np.ndarray) else plain(X)
    return repr(model), pickle.dumps(model), X, outputs, facts


def saved_rule(name):
    rule, rows, calls = example(name)
    return {
        "rule": rule.to_json(),
        "rows": plain(rows[:30]),
        "scores": rule.combination_score(rows[:30]).tolist(),
        "calls": calls[:30].tolist(),
    }


if __name__ == "__main__":
    files = {
        "all.pickle": pickle.dumps([saved_model(*case) for case in fitted_models()]),
        "rules.json": json.dumps({n: saved_rule(n) for n in FAMILIES}).encode(),
    }
    for name, content in files.items():
        with open(FOLDER / f"{skdtcomb.__version__}-{name}.gz", "xb") as file:
            file.write(gzip.compress(content, mtime=0))
