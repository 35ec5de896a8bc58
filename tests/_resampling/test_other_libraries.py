"""Estimators that recode y, hide their parts, or take metadata through **params."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import ExtraTreeClassifier

from skdtcomb import (
    CutoffClassifier,
    LogisticCombiner,
    compare_combiners,
    diagnostic_report,
)
from skdtcomb.model_selection import bootstrap_roc

RNG = np.random.default_rng(0)
ILL = np.arange(300) % 2 == 0
X = RNG.normal(size=(300, 2)) + 0.7 * ILL[:, None]
CODINGS = [(1, 2), (2, 1), ("ill", "well"), (-1, 0)]


def floor(**params):
    rule = {"cutoff": "sensitivity_at_least", "cutoff_params": {"sensitivity": 0.95}}
    return LogisticCombiner(**rule, **params)


def voting(member):
    return VotingClassifier([("a", member), ("b", member)], voting="soft")


class Calls(VotingClassifier):
    """Votes by the members' calls, and has a score too."""

    def decision_function(self, X):
        return self.estimators_[0].decision_function(X)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("ill", "well"), CODINGS)
def test_a_floor_inside_an_ensemble_protects_the_diseased_class(ill, well, named):
    y = np.where(ILL, ill, well)
    model = Calls([("floor", floor(pos_label=ill if named else None))])
    stated = {} if named else {"pos_label": ill}
    result = bootstrap_roc(model, X, y, n_resamples=10, **stated)
    assert result.sensitivity["out_of_bag"] == pytest.approx(0.95, abs=0.03)
    assert result.estimator.estimators[0][1].pos_label == (ill if named else None)
    table = compare_combiners(X, y, {"m": model}, n_repeats=1, **stated).table
    assert table.sensitivity["m"] == pytest.approx(0.95, abs=0.03)
    wrapped = CutoffClassifier(model, pos_label=ill).fit(X, y)
    assert (wrapped.estimator_.predict(X[ILL]) == ill).mean() >= 0.95


@pytest.mark.parametrize(
    "wrap",
    [
        voting,
        lambda member: StackingClassifier([("a", member)], cv=2),
        lambda member: BaggingClassifier(member, 2, random_state=0),
        OneVsRestClassifier,
    ],
)
def test_the_labels_names_change_nothing(wrap):
    model, y = wrap(floor()), np.where(ILL, "ill", "well")
    named = CutoffClassifier(model, cv=2, pos_label="ill").fit(X, y)
    member = named.estimator_.estimators_[0]
    assert (member.predict(X[ILL]) == 0).mean() > 0.9
    with pytest.raises(ValueError, match="pos_label=1 or pos_label=2"):
        CutoffClassifier(model).fit(X, 2 - ILL)


def test_the_report_takes_an_ensemble_with_named_labels():
    model = Calls([("floor", floor())])
    named = diagnostic_report(model, X, 2 - ILL, pos_label=1)
    coded = diagnostic_report(model, X, ILL)
    pd.testing.assert_frame_equal(named.accuracy_table, coded.accuracy_table)


def test_pygam_gives_one_call_a_row():
    gam = pytest.importorskip("pygam").LogisticGAM()
    model = CutoffClassifier(gam, cutoff=0.5).fit(X, ILL.astype(int))
    assert_array_equal(model.predict(X), model.estimator_.predict(X))
    assert model.predict_proba(X[:2]).shape == (2, 2)


@pytest.mark.parametrize(
    "inner",
    [
        voting(LogisticRegression(tol=1e-10)),
        RFE(LogisticRegression(tol=1e-10), n_features_to_select=1),
        make_pipeline(SelectFromModel(LogisticRegression()), GaussianNB()),
        HalvingGridSearchCV(GaussianNB(), {"var_smoothing": [0]}, cv=2),
    ],
)
def test_weights_pass_through_fits_that_take_params(inner):
    counts = np.where(ILL & (X[:, 1] > 0.7), 4, 1)
    model = CutoffClassifier(inner, cv=None)
    repeated = clone(model).fit(X.repeat(counts, 0), ILL.repeat(counts))
    model.fit(X, ILL, counts)
    assert_allclose(model.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "inner",
    [
        RFECV(LogisticRegression(), cv=GroupKFold(2)),
        make_pipeline(RFECV(LogisticRegression(), cv=GroupKFold(2)), GaussianNB()),
        HalvingGridSearchCV(GaussianNB(), {"var_smoothing": [0, 1]}, cv=GroupKFold(2)),
        StackingClassifier([("a", GaussianNB())], cv=GroupKFold(2)),
    ],
)
def test_groups_reach_every_inner_splitter(inner):
    with pytest.raises(ValueError, match="groups"):
        CutoffClassifier(inner, cv=2).fit(X, ILL)
    model = CutoffClassifier(inner, cv=2).fit(X, ILL, groups=np.arange(300) // 3)
    assert model.score(X, ILL) > 0.6


def hardness():
    imblearn = pytest.importorskip("imblearn")
    sampler = imblearn.under_sampling.InstanceHardnessThreshold(estimator=GaussianNB())
    return imblearn.pipeline.make_pipeline(sampler, GaussianNB())


@pytest.mark.parametrize(
    "make",
    [
        hardness,
        lambda: TunedThresholdClassifierCV(GaussianNB(), cv=0.3, thresholds=5),
        RidgeClassifierCV,
        lambda: RidgeClassifierCV(store_cv_results=True),
        lambda: RidgeClassifierCV(cv=2),
        lambda: make_pipeline(TargetEncoder(), GaussianNB()),
        lambda: GridSearchCV(
            Pipeline([("m", GaussianNB())]), [{"m": [ExtraTreeClassifier()]}], cv=2
        ),
    ],
)
def test_the_bootstrap_runs_and_repeats(make):
    y = ILL.astype(int)
    first, again = (bootstrap_roc(make(), X.round(), y, n_resamples=3) for _ in "ab")
    assert len(first.resamples) == 3
    pd.testing.assert_frame_equal(first.resamples, again.resamples)
