import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sklearn.metrics import log_loss

from skdtcomb import LogisticCombiner
from tests.reference import read_data, reference_cases
from tests.samples import unpenalized


def study(n=150, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 3 == 0
    values = (rng.normal(size=(n, 3)) + np.outer(y, [1, 0.4, 0])) * [1, 50, 0.1] + 7
    return pd.DataFrame(values, columns=["a", "b", "c"]), y


def deviance(X, y):
    model = unpenalized(solver="newton-cholesky", tol=1e-10).fit(X, y)
    return 2 * log_loss(y, model.predict_proba(X), normalize=False)


def test_tests_compare_the_deviance_without_each_marker():
    X, y = study()
    model = LogisticCombiner().fit(X, y)
    table = model.summary(X, y)
    lost = [deviance(X.drop(columns=name), y) - deviance(X, y) for name in X]
    assert_allclose(table.pvalue[1:], chi2.sf(lost, 1), rtol=1e-5)
    assert_allclose(table.odds_ratio[1:], np.exp(model.coef_))
    assert ((table.pvalue < 0.05) == (table.low * table.high > 0)).all()


@pytest.mark.parametrize("firth", [False, True])
@pytest.mark.parametrize("standardize", [None, "zscore", "range"])
def test_without_rows_errors_invert_the_information_in_the_users_units(
    standardize, firth
):
    X, y = study()
    model = LogisticCombiner(standardize=standardize, firth=firth).fit(X, y)
    design, spread = np.c_[np.ones(len(X)), X], model.predict_proba(X).prod(axis=1)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * spread @ design)))
    table = pickle.loads(pickle.dumps(model)).summary(confidence_level=0.9)
    assert_allclose(table.standard_error, errors, rtol=1e-5)
    assert_allclose(table.high - table.coef, 1.644854 * errors, rtol=1e-5)
    assert set(table.test) == {"Wald"}


def test_a_fitted_model_does_not_grow_with_its_rows():
    small, large = (pickle.dumps(LogisticCombiner().fit(*study(n))) for n in (60, 6000))
    assert len(large) < len(small) + 20


@reference_cases("paired", lambda case: "profile_lower" in case)
def test_firth_summary_is_logistfs(case):
    data = read_data(case["data"])
    X, y = data[case["markers"]], data[case["label"]]
    model = LogisticCombiner(firth=True, pos_label=case["pos_label"]).fit(X, y)
    keys = "coef", "profile_lower", "profile_upper", "penalised_lr_p"
    table = model.summary(X, y)[["coef", "low", "high", "pvalue"]]
    assert_allclose(table.T, [case[key] for key in keys], rtol=1e-4)


def test_a_marker_that_separates_has_no_limits_unless_corrected():
    X, y = study()
    X["c"] = 1.0 * (y & (np.arange(len(y)) < 30))
    model = LogisticCombiner().fit(X, y)
    for table in model.summary(), model.summary(X, y):
        limits = table[["low", "high", "odds_ratio_low", "odds_ratio"]]
        assert limits.loc["c"].isna().all()
        assert limits.loc[["a", "b"]].notna().all(axis=None)
        assert "firth=True" in table.attrs["note"]
    assert table.pvalue["c"] < 0.001
    corrected = LogisticCombiner(firth=True).fit(X, y).summary(X, y)
    assert 1 < corrected.odds_ratio_low["c"] < corrected.odds_ratio_high["c"] < 1e5


@pytest.mark.parametrize("firth", [False, True])
def test_whole_weights_are_repeated_rows_and_shares_count_the_lightest_once(firth):
    (X, y), weights = study(), 1 + np.arange(150) % 2
    rows, model = np.arange(150).repeat(weights), LogisticCombiner(firth=firth)
    expected = model.fit(X.iloc[rows], y[rows]).summary(X.iloc[rows], y[rows])
    table = model.fit(X, y, weights).summary(X, y, sample_weight=weights)
    pd.testing.assert_frame_equal(table, expected, rtol=1e-5)
    assert_allclose(model.fit(X, y, weights / 225).coef_, expected.coef[1:], rtol=1e-5)


def test_groups_undo_repeats_and_cannot_be_forgotten():
    (X, y), rows = study(900), np.arange(900).repeat(3)
    once = LogisticCombiner().fit(X, y).summary()
    X, y = X.iloc[rows], y[rows]
    model = LogisticCombiner().fit(X, y, groups=rows)
    table = model.summary(X, y, groups=rows)
    assert_allclose(table.standard_error, once.standard_error, rtol=0.1)
    for given in (), (X, y):
        with pytest.raises(ValueError, match="groups"):
            model.summary(*given)


def test_other_rows_are_refused():
    with pytest.raises(ValueError, match="do not give this model"):
        LogisticCombiner().fit(*study()).summary(*study(seed=1))


def test_sampling_weights_give_the_sandwich_whatever_their_scale():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 2)), rng.uniform(100, 3000, 300)
    y = X[:, 0] + rng.logistic(size=300) > 0
    model = LogisticCombiner().fit(X, y, weights)
    design, risk = np.c_[np.ones(300), X], model.predict_proba(X)[:, 1]
    bread = np.linalg.inv(design.T * weights * risk * (1 - risk) @ design)
    effects = bread @ (design.T * weights * (y - risk))
    expected = np.sqrt(np.square(effects).sum(axis=1) * 300 / 299)
    for scale in 1, 1e-6:
        table = model.summary(X, y, sample_weight=weights * scale)
        assert_allclose(table.standard_error, expected, rtol=1e-5)
    with pytest.raises(ValueError, match="needs the training rows"):
        model.summary()
