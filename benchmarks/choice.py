"""The winner of compare_combiners on real studies: python -m benchmarks.choice.

This runs 320 comparisons by the protocol in the reference folder's panels.
"""

import runpy
import warnings
from collections import Counter

import pandas as pd

from benchmarks import harness
from skdtcomb import AutoCombiner, compare_combiners


def main():
    folder = harness.REFERENCE / "panels"
    protocol, winners = runpy.run_path(str(folder / "protocol.py")), Counter()

    def winner(X, y):
        result = compare_combiners(X, y, max_markers=0)
        winners[result.best_method] += 1
        return result.best_estimator

    fits = {"* best_estimator": winner, "* auto": lambda X, y: AutoCombiner().fit(X, y)}
    results = pd.concat(
        protocol["measure"](fit).assign(method=name).reset_index()
        for name, fit in fits.items()
    )
    table = protocol["summary"](results, pd.read_csv(folder / "peers.csv"))
    print(table.sort_values(["markers", "auc"]).round(4).to_string())
    print("Winners:", dict(winners.most_common()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
