"""How often the report's 95% intervals hold the truth about the final rule.

python -m benchmarks.report_coverage [studies per scenario]
"""

import sys

import numpy as np
from sklearn.metrics import roc_curve
from sklearn.neighbors import KNeighborsClassifier

from skdtcomb import LogisticCombiner, PenalizedCombiner, diagnostic_report
from skdtcomb.cutoffs import threshold_table
from skdtcomb.metrics import delong_auc

LOGISTIC = LogisticCombiner()
# The estimator, cases, controls, each marker's shift in cases, and rows a patient.
SCENARIOS = {
    "2 noise markers, 50 + 50": (LOGISTIC, 50, 50, [0, 0], 1),
    "5 noise markers, 30 + 30": (LOGISTIC, 30, 30, [0] * 5, 1),
    "Best 5 of 100 noise markers, lasso, 50 + 50": (
        PenalizedCombiner(alpha=0.05),
        *(50, 50, [0] * 100, 1),
    ),
    "2 markers, 50 + 50": (LOGISTIC, 50, 50, [1, 0.7], 1),
    "2 markers, 250 + 250": (LOGISTIC, 250, 250, [1, 0.7], 1),
    "1 marker and 1 of noise, 100 + 100": (LOGISTIC, 100, 100, [1.2, 0], 1),
    "2 strong markers, 15 + 200": (LOGISTIC, 15, 200, [1.5, 1.5], 1),
    "2 markers, 5 nearest neighbours, 50 + 50": (
        KNeighborsClassifier(),
        *(50, 50, [1, 0.7], 1),
    ),
    "2 markers, 25 + 25 patients of 4 rows": (LOGISTIC, 25, 25, [1, 0.7], 4),
}
RATES = [0.05, 0.2, 0.5]


def draw(rng, cases, controls, shifts, copies):
    y = np.repeat([1, 0], [cases, controls]).repeat(copies)
    groups = np.arange(cases + controls).repeat(copies)
    own = rng.normal(size=(cases + controls, len(shifts)))[groups]
    noise = 0.8 * own + 0.6 * rng.normal(size=own.shape)
    return noise + np.outer(y, shifts), y, groups if copies > 1 else None


def holds(row, truth, prefix=""):
    """An interval that is not shown, as for a constant score, misleads nobody."""
    return not (truth < row[f"{prefix}low"] or truth > row[f"{prefix}high"])


def study(rng, estimator, design, X_new, y_new):
    X, y, groups = draw(rng, *design)
    report = diagnostic_report(estimator, X, y, groups=groups)
    score = report.estimator.predict_proba(X_new)[:, 1]
    right = report.estimator.predict(X_new) == y_new
    auc = delong_auc(y_new, score).auc
    markers = {
        name: delong_auc(y_new, X_new[:, int(name[1:])], direction=direction).auc
        for name, direction in report.cutoffs.direction.iloc[1:].items()
    }
    aucs = report.auc_table.loc["held_out"]
    gains = report.comparisons.loc["held_out", "Combination"]
    accuracy = report.accuracy_table.loc["held_out", "Combination"]
    # The figures' bands, without the time that drawing and smoothing take.
    rule, pooled = report._study.panels[0]["Combination"], report.scores.loc["held_out"]
    band, level = rule.band(rule.curve(), 0.95), rule.wilson_level(0.95)
    table = threshold_table(
        pooled.label, pooled.score, direction="higher", confidence_level=level
    )
    on_band = band.iloc[band.fpr.searchsorted(RATES)].to_dict("records")
    heights = np.interp(RATES, *roc_curve(y_new, score)[:2])
    cutoffs = np.quantile(score[y_new == 1], [0.1, 0.5, 0.9])
    rows = table.cutoff.searchsorted(cutoffs).clip(max=len(table) - 1)
    found = (score[y_new == 1, None] >= cutoffs).mean(axis=0)
    return [
        holds(aucs.loc["Combination"], auc),
        np.mean([holds(aucs.loc[name], own) for name, own in markers.items()]),
        np.mean([holds(gains.loc[name], auc - own) for name, own in markers.items()]),
        holds(accuracy.loc["sensitivity"], right[y_new == 1].mean()),
        holds(accuracy.loc["specificity"], right[y_new == 0].mean()),
        np.mean(list(map(holds, on_band, heights, strict=True))),
        np.mean(
            [
                holds(table.iloc[row], share, "sensitivity_")
                for row, share in zip(rows, found, strict=True)
            ]
        ),
    ]


def main(n_studies=500):
    columns = ["AUC", "Markers' AUCs", "Differences", "Sensitivity", "Specificity"]
    columns += ["ROC band", "Trade-off band"]
    print(f"| Cases + controls | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, (estimator, *design) in SCENARIOS.items():
        rng = np.random.default_rng(0)
        X_new, y_new, _ = draw(rng, 5000, 5000, design[2], 1)
        held = [study(rng, estimator, design, X_new, y_new) for _ in range(n_studies)]
        shares = " | ".join(f"{share:.0%}" for share in np.mean(held, axis=0))
        print(f"| {name} | {shares} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
