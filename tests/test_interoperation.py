"""imbalanced-learn and python-glmnet, really installed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score

from skdtcomb import (
    CutoffClassifier,
    LogisticCombiner,
    PenalizedCombiner,
    YoudenThresholdClassifier,
    available_methods,
    make_combiner,
)

pytest.importorskip("imblearn")
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler

COMBINERS = available_methods().query("family != 'machine learning'").index
SAMPLERS = [
    SMOTE(random_state=0),
    RandomOverSampler(random_state=0),
    RandomUnderSampler(random_state=0),
]


def rare_disease(n_rows, seed=0):
    y = (np.arange(n_rows) % 50 == 0).astype(int)
    X = np.random.default_rng(seed).normal(6, 1, (n_rows, 3))
    return X + np.outer(y, [2, 1, 0.5]), y


@pytest.mark.parametrize("name", [*COMBINERS.drop("pygam"), "knn", "svmLinear"])
def test_a_sampler_goes_ahead_of_any_combiner(name):
    X, y = rare_disease(1000)
    X = X[:, :2] if name in ("baseinexp", "expinbase") else X
    sampler = SAMPLERS[len(name) % len(SAMPLERS)]
    pipeline = make_pipeline(sampler, make_combiner(name))
    model = YoudenThresholdClassifier(pipeline, cv=2).fit(X, y)
    by_hand = make_combiner(name).fit(*clone(sampler).fit_resample(X, y))
    assert_allclose(model.estimator_.decision_function(X), by_hand.decision_function(X))
    assert roc_auc_score(y, model.decision_function(X)) > 0.55


@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda s: type(s).__name__)
def test_the_cutoff_comes_from_rows_that_were_not_resampled(sampler):
    X, y = rare_disease(3000)
    pipeline, cv = make_pipeline(sampler, LogisticCombiner()), StratifiedKFold(3)
    # Accuracy depends on the prevalence, so resampled rows would give about 0.5.
    model = CutoffClassifier(pipeline, "MaxEfficiency", cv=cv).fit(X, y)
    held_out = cross_val_predict(pipeline, X, y, cv=cv, method="predict_proba")[:, 1]
    best = max(((held_out >= cutoff) == y).mean() for cutoff in held_out)
    assert ((held_out >= model.threshold_) == y).mean() == best
    assert model.threshold_ > 0.9


def test_an_out_of_fold_sensitivity_holds_for_new_patients():
    pipeline = make_pipeline(SMOTE(random_state=0), make_combiner("sgam"))
    model = CutoffClassifier(
        pipeline, "sensitivity_at_least", cutoff_params={"sensitivity": 0.9}
    ).fit(*rare_disease(5000))
    X, y = rare_disease(100_000, seed=1)
    assert_allclose(recall_score(y, model.predict(X)), 0.9, atol=0.06)


def test_logitnet_works_as_an_inner_estimator(cancer):
    glmnet = pytest.importorskip("glmnet")
    X, y = cancer
    peer = glmnet.LogitNet(lambda_path=np.array([0.1, 0.01]), n_splits=0, tol=1e-14)
    tuned = YoudenThresholdClassifier(
        glmnet.LogitNet(random_state=0), cv=3, pos_label="malignant"
    )
    assert cross_val_score(tuned, X, y, cv=2, scoring="roc_auc").mean() > 0.93
    expected = peer.fit(X, y).predict_proba(X, lamb=0.01)
    ours = PenalizedCombiner(alpha=0.01).fit(X, y)
    assert_allclose(ours.predict_proba(X), expected, atol=1e-6)
