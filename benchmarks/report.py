"""The diagnostic report, in units of one roc_auc_score call on the same rows."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks import harness
from skdtcomb import GAMCombiner, LogisticCombiner, diagnostic_report
from skdtcomb.datasets import make_laboratory_table


def main_tables(report):
    names = "auc_table", "comparisons", "cutoffs", "confusion_table", "accuracy_table"
    return [getattr(report, name) for name in names]


def tables(case, estimator, X, y):
    unit = harness.auc_seconds(y, np.asarray(X)[:, 0])
    fit = harness.seconds(lambda: clone(estimator).fit(X, y))
    ours = harness.seconds(lambda: main_tables(diagnostic_report(estimator, X, y)))
    harness.faster(case, ours, "6 fits + 40 AUCs", 6 * fit + 40 * unit, 1)


def every_section():
    X, y = make_laboratory_table(600, numeric=True, random_state=0)
    options = {"reference": ["age", "smoker"], "subgroups": ["pain", "smoker"]}

    def run(**options):
        return diagnostic_report(LogisticCombiner(), X, y, prevalence=0.1, **options)

    ours = harness.seconds(lambda: run(**options).tables)
    plain = harness.seconds(lambda: main_tables(run(max_markers=5)))
    harness.faster("Every table, 600 x 9", ours, "3 x the main tables", 3 * plain, 1)


def page(n_rows, n_markers):
    X, y = harness.markers(n_rows, n_markers)
    model = LogisticCombiner().fit(*harness.markers(1000, n_markers, seed=1))
    sizes = []

    def run():
        report = diagnostic_report(model, X, y, cv="prefit")
        sizes.append(len(report.to_html().encode()))

    ours = harness.seconds(run)
    case = f"Prefit, {n_rows:,} x {n_markers}, with figures ({sizes[0] / 1e6:.2f} MB)"
    harness.within(case, ours, harness.auc_seconds(y, X[:, 0]), 50)
    return sizes[0]


def main():
    harness.header("Diagnostic report")
    X, y = harness.markers(225)
    frame, logistic = pd.DataFrame(X, columns=["a", "b"]), LogisticCombiner()
    tables("Tables, 225 x 2, array", logistic, X, y)
    tables("Tables, 225 x 2, DataFrame", logistic, frame, y)
    pipeline = make_pipeline(SimpleImputer(), logistic)
    tables("Tables, 225 x 2, pipeline", pipeline, frame, y)
    tables("Tables, 225 x 2, GAM", GAMCombiner(), frame, y)
    tables("Tables, 225 x 2, random forest", RandomForestClassifier(), frame, y)
    tables("Tables, 225 x 30", logistic, *harness.markers(225, 30))
    tables("Tables, 2,250 x 2", logistic, *harness.markers(2250))
    tables("Tables, 200,000 x 2", logistic, *harness.markers(200_000))
    every_section()
    largest = max(page(1_000_000, n_markers) for n_markers in (2, 10))
    missed = " (missed)" if largest >= 2e6 else ""
    print(f"| The larger of those files | | | {largest / 1e6:.2f} MB | 2 MB{missed} |")


if __name__ == "__main__":
    main()
