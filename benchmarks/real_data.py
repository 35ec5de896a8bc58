"""Held-out AUC of the main methods on real data."""

import pandas as pd
from sklearn.datasets import load_breast_cancer

from benchmarks.harness import REFERENCE
from skdtcomb import compare_combiners

METHODS = [
    *("logistic", "scoring", "SL", "minimax", "PT", "stepwise", "minmax", "add"),
    *("euclidean", "lasso", "lassoreg", "nsgam", "sgam", "knn", "svmRadial", "rf"),
]


def data_sets():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    yield "Breast cancer, 569 × 2", X[["mean radius", "mean texture"]], y == 0
    yield "Breast cancer, 569 × 10", X.iloc[:, :10], y == 0
    for title, name, label, positive, columns in (
        (
            "Laparotomy, 225 × 2",
            "laparotomy",
            "group",
            "needed",
            ["ddimer", "log_leukocyte"],
        ),
        (
            "Carriers, 120 × 4",
            "carriers",
            "Group",
            "carriers",
            ["m1", "m2", "m3", "m4"],
        ),
        ("aSAH, 113 × 3", "asah", "outcome", "Poor", ["wfns", "s100b", "ndka"]),
    ):
        if (path := REFERENCE / "data" / f"{name}.csv").exists():
            table = pd.read_csv(path)
            yield title, table[columns], table[label] == positive


if __name__ == "__main__":
    columns = {}
    for title, X, y in data_sets():
        result = compare_combiners(X, y, METHODS)
        auc = result.table.auc
        low, high = result.expected_auc_interval
        columns[title] = {
            "Best single marker": f"{auc[result.best_marker]:.3f}",
            **{f"`{name}`": f"{auc[name]:.3f}" for name in METHODS},
            "Winner": f"`{result.best_method}`",
            "`expected_auc`": f"{result.expected_auc:.3f} ({low:.2f} to {high:.2f})",
        }
    print(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, cells in pd.DataFrame(columns).iterrows():
        print(f"| {name} | {' | '.join(cells)} |")
