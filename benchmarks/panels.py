"""How good the stepwise panels are: on the training rows, and on new ones."""

import numpy as np
from sklearn.metrics import roc_auc_score

from skdtcomb import LogisticCombiner, PepeThompsonCombiner, StepwiseCombiner
from skdtcomb.metrics import youden_score
from tests.combiners.oracles import grid_stepwise_youden, panel_problem


def against_the_grid():
    problems = [panel_problem(seed) for seed in range(200)]
    ours = np.array([StepwiseCombiner().fit(*p).objective_ for p in problems])
    grid = np.array([grid_stepwise_youden(*p, max_kept=500) for p in problems])
    logistic = [
        youden_score(y, LogisticCombiner().fit(X, y).predict(X)) for X, y in problems
    ]
    print(
        f"Training Youden index on 200 problems: {ours.mean():.3f}, grid "
        f"{grid.mean():.3f}; at least the grid's in {np.mean(ours >= grid - 1e-12):.1%}"
        f", and logistic regression's in {np.mean(ours + 1e-12 >= logistic):.1%}.\n"
    )


def cohort(rng, n_rows, n_markers):
    """Two markers that are shifted by one SD in cases; the others are noise."""
    y = np.arange(n_rows) % 2
    X = rng.normal(size=(n_rows, n_markers))
    X[:, :2] += y[:, None]
    return X, y


def optimism():
    print("| Markers | Stepwise J | Logistic J | PT AUC | Logistic AUC |")
    print("|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for n_markers in (2, 4, 8, 16):
        runs = []
        for _ in range(100):
            sets = cohort(rng, 100, n_markers), cohort(rng, 5_000, n_markers)
            stepwise, logistic, searched = (
                kind().fit(*sets[0])
                for kind in (StepwiseCombiner, LogisticCombiner, PepeThompsonCombiner)
            )
            runs.append(
                [
                    [youden_score(y, m.predict(X)) for X, y in sets]
                    for m in (stepwise, logistic)
                ]
                + [
                    [roc_auc_score(y, m.decision_function(X)) for X, y in sets]
                    for m in (searched, logistic)
                ]
            )
        cells = (f"{train:.3f} → {new:.3f}" for train, new in np.mean(runs, axis=0))
        print(f"| {n_markers} | {' | '.join(cells)} |")


if __name__ == "__main__":
    against_the_grid()
    optimism()
