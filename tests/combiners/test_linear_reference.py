"""Parity with dtComb and SLModels, corrected where they are wrong."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import skdtcomb
from tests.reference import read_data, reference_cases

LINEAR = {
    "logistic": skdtcomb.LogisticCombiner,
    "scoring": skdtcomb.ScoringCombiner,
    "SL": skdtcomb.SuLiuCombiner,
    "minimax": skdtcomb.MinimaxCombiner,
    "PT": skdtcomb.PepeThompsonCombiner,
    "PCL": skdtcomb.PepeCaiLangtonCombiner,
    "TS": skdtcomb.TodorSaplacanCombiner,
    "minmax": skdtcomb.MinMaxCombiner,
}
OPERATORS = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "baseinexp",
    "expinbase",
    "distance",
]


def fit(model, case):
    data = read_data(case["data"])
    X, y = data[case["markers"]], data[case["label"]]
    model.set_params(pos_label=case["pos_label"]).fit(X, y)
    score, sick = model.combination_score(X), y == case["pos_label"]
    rising = score if model.direction_ == "higher" else -score
    fpr, tpr, _ = roc_curve(sick, rising)
    return score, roc_auc_score(sick, rising), max(tpr - fpr)


def assert_equal_fit(case, score, auc, youden):
    assert score[:5] == pytest.approx(case["first_scores"], rel=1e-8, abs=1e-8)
    sick = read_data(case["data"])[case["label"]] == case["pos_label"]
    near_ties = case.get("near_ties", 0) / (sick.sum() * (~sick).sum())
    assert auc == pytest.approx(case["auc"], abs=near_ties + 1e-12)
    assert youden == pytest.approx(case["youden"], abs=1e-12)


@reference_cases("combiners", lambda case: case["method"] in LINEAR)
def test_linear(case):
    model = LINEAR[case["method"]](**case["params"])
    score, auc, youden = fit(model, case)
    if case["relation"] == "equal":
        assert_equal_fit(case, score, auc, youden)
        scale = 1 if model.scaler_ is None else model.scaler_.scale_
        np.testing.assert_allclose(model.coef_ * scale, case["coef"], rtol=1e-8)
    else:
        assert auc >= case["auc"] - 1e-12
        assert auc == pytest.approx(case.get("best_auc", auc), abs=1e-12)
        assert model.objective_ == pytest.approx(auc, abs=1e-12)
        assert model.optimality_gap_ == 0


@reference_cases("combiners", lambda case: case["method"] in OPERATORS)
def test_operators(case):
    params = case["params"]
    model = skdtcomb.OperatorCombiner(
        params.get("distance", case["method"]),
        params["transform"],
        standardize=params["standardize"],
    )
    assert_equal_fit(case, *fit(model, case))
    assert model.power_ == case.get("power", 1)
    assert (model.direction_ == "higher") == case["higher_is_positive"]


@reference_cases("combiners", lambda case: case["method"] == "SLModels")
def test_slmodels(case):
    algorithm = case["params"]["algorithm"]
    model = skdtcomb.StepwiseCombiner()
    if algorithm != "stepwise":
        model = skdtcomb.MinMaxCombiner("youden", algorithm[6:] or None)
    model.set_params(standardize="range" if case["params"]["scaling"] else None)
    *_, youden = fit(model, case)
    assert youden >= case["youden"] - 1e-12
    assert model.objective_ == pytest.approx(youden, abs=1e-12)
