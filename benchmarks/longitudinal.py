"""Speed of LongitudinalQDA beside nlme and lme4, and how often each fails.

Run with `python -m benchmarks.longitudinal`.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from benchmarks.harness import faster, header, r_seconds, seconds
from docs.examples import longitudinal_study as study
from skdtcomb.longitudinal import (
    LongitudinalQDA,
    ProfileModel,
    simulate_profiles,
    to_profiles,
)

# nlme stops with an error on some fits. Its time until then counts as if it had not.
LME = "try(lme({}, k, {}, method = 'ML'), silent = TRUE)"
LMER = "suppressMessages(lmer({}, k, REML = FALSE))"
BY_MARKER = "y ~ 0 + marker + marker:t"
OWN_VARIANCE = "weights = varIdent(form = ~1 | marker)"
PEERS = {
    "RI": {
        "nlme": LME.format("y ~ t", "~1 | id"),
        "lme4": LMER.format("y ~ t + (1 | id)"),
    },
    "RIS": {
        "nlme": LME.format("y ~ t", "~t | id"),
        "lme4": LMER.format("y ~ t + (t | id)"),
    },
    "RICAR1": {"nlme": LME.format("y ~ t", "~1 | id, corCAR1(form = ~t | id)")},
    "MVRI": {"nlme": LME.format(BY_MARKER, f"~0 + marker | id, {OWN_VARIANCE}")},
    "MVRIS": {
        "nlme": LME.format(BY_MARKER, f"~0 + marker + marker:t | id, {OWN_VARIANCE}")
    },
    # nlme has no Kronecker product: this is less work, one AR(1) fit for each marker.
    "KRON_CAR1": {
        "nlme": "for (m in split(k, k$marker)) "
        "gls(y ~ t, m, corCAR1(form = ~t | id), method = 'ML')"
    },
}


def two_markers():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(4, 8)) * [[0.2], [1], [0.2], [1]]
    each = {"D": root @ root.T, "sigma2": [0.5, 0.4]}
    return ProfileModel([each | {"beta": [[4, b], [2, 1]]} for b in (-4.5, -1.4)])


def long_table(X, y):
    cells = X.to_numpy().reshape(len(X), 6, -1)
    subject, visit, marker = np.indices((len(X), 6, cells.shape[2] - 1)).reshape(3, -1)
    return pd.DataFrame(
        {
            "id": subject,
            "t": cells[subject, visit, 0],
            "marker": np.array(["a", "b"])[marker],
            "y": cells[subject, visit, marker + 1],
            "class": np.asarray(y)[subject],
        }
    )


def fits(n_subjects, target, structures):
    for structure in structures:
        is_joint = structure not in study.COVARIANCES
        truth = two_markers() if is_joint else study.true_model(structure)
        X, y = simulate_profiles(truth, n_subjects, study.visit_times, random_state=0)
        peers = {
            package: r_seconds(
                [package],
                f"for (k in classes) {call}",
                setup="classes <- split(d, d$class)",
                d=long_table(X, y),
            )
            for package, call in PEERS[structure].items()
        }
        name = min(peers, key=lambda package: np.nan_to_num(peers[package], nan=np.inf))
        ours = seconds(partial(LongitudinalQDA(structure).fit, X, y), budget=0.5)
        faster(f"{structure}, {n_subjects:,} a class", ours, name, peers[name], target)


def cross_sectional(n_subjects):
    X, y = simulate_profiles(
        study.true_model("RIS"), n_subjects, study.visit_times, random_state=0
    )
    values = X.filter(like="x0")
    # Our fit also scores the training subjects, to choose the cut-off.
    peer = QuadraticDiscriminantAnalysis()
    faster(
        f"unstructured, {n_subjects:,} a class, fitted and scored",
        seconds(partial(LongitudinalQDA("unstructured").fit, X, y), budget=0.5),
        "scikit-learn's QDA",
        seconds(lambda: peer.fit(values, y).predict_proba(values), budget=0.5),
        2,
    )


def reshaping(n_subjects):
    truth = study.true_model("RIS")
    X, y = simulate_profiles(truth, n_subjects, study.visit_times, random_state=0)
    table = long_table(X, y).sample(frac=1, random_state=0)

    def pivot():
        rows = table.sort_values(["id", "t"])
        rows = rows.assign(visit=rows.groupby("id").cumcount())
        wide = rows.pivot(index="id", columns="visit", values=["t", "y"])
        return wide, rows.groupby("id")["class"].first()

    roles = {"subject": "id", "time": "t", "markers": "y", "label": "class"}
    ours = seconds(partial(to_profiles, table, **roles))
    faster(
        f"to_profiles, {len(table):,} rows", ours, "pandas' pivot", seconds(pivot), 2
    )


def simulation_study():
    X, y, splits = study.draw(study.true_model("RIS"), 0, 50)
    calls = "; ".join(PEERS[name]["nlme"] for name in study.COVARIANCES)
    one_data_set = r_seconds(
        ["nlme"],
        f"for (k in parts) {{{calls}}}",
        setup="parts <- list(); for (ids in train) {"
        "own <- d[d$id %in% ids, ]; parts <- c(parts, split(own, own$class))}",
        d=long_table(X, y),
        train=np.transpose([train for train, _ in splits]),
    )
    study.run_study(n_data_sets=1, n_splits=1)
    start = time.process_time()
    study.run_study()
    ours = time.process_time() - start
    faster("Simulation study", ours, "nlme's fits, 25 times one", 25 * one_data_set, 20)
    start = time.perf_counter()
    study.run_study(n_jobs=2)
    elapsed = time.perf_counter() - start
    print(f"\nThe study takes {elapsed:.1f} s on two workers; the aim is under 30 s.")


def failures(n_data_sets=1000):
    truth, failed, singular = study.true_model("RIS"), 0, 0
    for seed in range(n_data_sets):
        X, y = simulate_profiles(truth, 25, study.visit_times, random_state=seed)
        try:
            fitted = LongitudinalQDA("RIS").fit(X, y).parameters_.values()
        except ValueError:
            failed += 1
            continue
        singular += sum(np.linalg.cond(each["D"]) > 1e8 for each in fitted)
    print(
        f"RIS with 25 subjects a class fails on {failed} of {n_data_sets:,} data sets; "
        f"the target is none. D is singular in {singular} of their classes."
    )


if __name__ == "__main__":
    header("Longitudinal models: both classes, 6 visits")
    fits(100, 10, PEERS)
    fits(5000, 50, study.COVARIANCES)
    for size in 100, 5000:
        cross_sectional(size)
    for size in 100, 50_000:
        reshaping(size)
    simulation_study()
    failures()
