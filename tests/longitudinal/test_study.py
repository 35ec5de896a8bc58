"""The documented simulation study, in small."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from docs.examples import longitudinal_study as study


@pytest.mark.parametrize("structure", study.COVARIANCES)
def test_bic_finds_the_true_structure_more_often_than_auc(structure):
    results = study.run_study(structure, n_data_sets=6, n_splits=8)
    found = study.choices(results).loc[structure]
    assert found["BIC"] > 0.9
    assert found["BIC"] > found["AUC"] + 0.15
    auc = study.summarize(results)["AUC", 0.5]
    assert auc["truth"] > auc["unstructured"]


def test_the_dissertations_model_has_its_known_performance():
    truth = study.true_model("RIS")
    sizes = {label: 500 * size for label, size in study.SUBJECTS.items()}
    X, y = study.simulate_profiles(truth, sizes, study.visit_times, random_state=0)
    proba = truth.fit(X, y).combination_score(X)
    assert roc_auc_score(y, proba) == pytest.approx(0.747, abs=0.005)
    assert np.mean((y - proba) ** 2) == pytest.approx(0.180, abs=0.003)
