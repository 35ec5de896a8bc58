"""Models and rules that a release saved open in every later one."""

import gzip
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import skdtcomb
from skdtcomb import Rule
from tests.formulas import formula_calls

FOLDER = Path(__file__).with_name("saved")
# These hold no expression: profiles, and other libraries' models.
UNWRITTEN = (
    "LongitudinalQDA",
    "ProfileModel",
    "LinearDiscriminant",
    "RidgeClassifier",
    "GradientBoosting",
)


def read(name):
    return pickle.loads(gzip.decompress((FOLDER / name).read_bytes()))


SAVED = [
    pytest.param(*case, id=f"{path.name[:5]}-{' '.join(case[0].split())[:60]}")
    for path in sorted(FOLDER.glob("*-all.pickle.gz"))
    for case in read(path.name)
]
RULES = [
    pytest.param(saved, id=f"{path.name[:5]}-{name}")
    for path in sorted(FOLDER.glob("*-rules.json.gz"))
    for name, saved in json.loads(gzip.decompress(path.read_bytes())).items()
]


@pytest.mark.parametrize(("description", "saved", "X", "outputs", "facts"), SAVED)
def test_saved_models_give_what_they_gave(description, saved, X, outputs, facts):
    with warnings.catch_warnings(record=True) as foreign:
        warnings.simplefilter("always", InconsistentVersionWarning)
        model = pickle.loads(saved)
    X = pd.DataFrame(X) if isinstance(X, dict) else X
    for opened in model, pickle.loads(pickle.dumps(model)):
        for method, expected in outputs.items():
            if method in ("predict", "predict_zone"):
                assert_array_equal(getattr(opened, method)(X), expected)
            else:
                size = np.median(np.abs(expected))
                assert_allclose(
                    getattr(opened, method)(X), expected, 1e-9, 1e-12 * size
                )
        for name, expected in facts.items():
            assert_allclose(getattr(opened, name), expected, rtol=1e-12)
    if not foreign:  # scikit-learn's own estimators change their parameters
        assert repr(clone(model)) == repr(model)
    if "predict" in outputs and not any(name in description for name in UNWRITTEN):
        rule, calls = Rule.from_estimator(model), outputs["predict"]
        assert_array_equal(Rule.from_json(rule.to_json()).predict(X), calls)
        if isinstance(X, np.ndarray) and rule.rule_in_threshold_ is None:
            assert_array_equal(formula_calls(rule.formula(), X), calls)


@pytest.mark.parametrize("saved", RULES)
def test_saved_rules_give_what_they_gave(saved):
    rule, rows = Rule.from_json(saved["rule"]), pd.DataFrame(saved["rows"])
    assert_allclose(rule.combination_score(rows), saved["scores"], 1e-9, 1e-12)
    call = rule.predict if rule.rule_in_threshold_ is None else rule.predict_zone
    assert call(rows).tolist() == saved["calls"]


def test_this_release_has_saved_its_models_and_rules():
    for kind in "all.pickle", "rules.json":
        assert (FOLDER / f"{skdtcomb.__version__}-{kind}.gz").exists()


def test_first_models_of_0_1_0():
    X, saved = read("0.1.0.pickle.gz")
    assert len(saved) == 17
    for model, (decisions, calls, old_formula) in saved:
        assert_allclose(model.decision_function(X), decisions, rtol=1e-9, atol=1e-12)
        assert_array_equal(model.predict(X), calls)
        if old_formula:
            assert_array_equal(formula_calls(model.formula(), X), calls)


def test_a_model_of_a_later_format_is_refused(cancer, monkeypatch):
    model = skdtcomb.LogisticCombiner().fit(*cancer)
    with monkeypatch.context() as patch:
        patch.setattr("skdtcomb.rules._classifier.FORMAT", 99)
        saved = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        pickle.loads(saved)
