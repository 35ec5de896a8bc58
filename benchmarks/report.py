"""The diagnostic report, in units of one roc_auc_score call on the same rows."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks import harness
from skdtcomb import GAMCombiner, LogisticCombiner, diagnostic_report


def tables(case, estimator, X, y):
    unit = harness.auc_seconds(y, np.asarray(X)[:, 0])
    fit = harness.seconds(lambda: clone(estimator).fit(X, y))
    ours = harness.seconds(lambda: diagnostic_report(estimator, X, y))
    harness.faster(case, ours, "6 fits + 40 R", 6 * fit + 40 * unit, 1)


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
    largest = max(page(1_000_000, n_markers) for n_markers in (2, 10))
    missed = " (missed)" if largest >= 2e6 else ""
    print(f"| The larger of those files | | | {largest / 1e6:.2f} MB | 2 MB{missed} |")


if __name__ == "__main__":
    main()
