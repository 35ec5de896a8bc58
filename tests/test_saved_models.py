"""Models and rules saved by a release open in every later one.

Before a release, `python -m tests.test_saved_models` adds its files. Run that with the
oldest supported dependencies, and never change the files of earlier releases.
"""

import gzip
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import skdtcomb
from skdtcomb import Rule
from tests.formulas import formula_calls

FOLDER = Path(__file__).with_name("saved")
# These hold no expression: a scaler, profiles, and another library's model.
UNWRITTEN = ("MarkerScaler", "LongitudinalQDA", "ProfileModel", "LinearDiscriminant")


def read(name):
    return pickle.loads(gzip.decompress((FOLDER / name).read_bytes()))


SAVED = [
    pytest.param(*case, id=f"{path.name[:5]}-{' '.join(case[0].split())[:60]}")
    for path in sorted(FOLDER.glob("*-all.pickle.gz"))
    for case in read(path.name)
]


@pytest.mark.parametrize(("description", "saved", "X", "outputs", "facts"), SAVED)
def test_saved_models_give_what_they_gave(description, saved, X, outputs, facts):
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = pickle.loads(saved)
    for opened in model, pickle.loads(pickle.dumps(model)):
        for method, expected in outputs.items():
            if method == "predict":
                assert_array_equal(opened.predict(X), expected)
            else:
                size = np.median(np.abs(expected))
                assert_allclose(
                    getattr(opened, method)(X), expected, 1e-9, 1e-12 * size
                )
        for name, expected in facts.items():
            assert_allclose(getattr(opened, name), expected, rtol=1e-12)
    assert repr(clone(model)) == repr(model)
    if not any(name in description for name in UNWRITTEN):
        rule = Rule.from_estimator(model)
        assert_array_equal(formula_calls(rule.formula(), X), outputs["predict"])
        assert_array_equal(
            Rule.from_json(rule.to_json()).predict(X), outputs["predict"]
        )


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
