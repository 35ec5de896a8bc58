import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from scipy.stats import multivariate_normal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import StandardScaler

from skdtcomb.cutoffs import optimal_cutoff
from skdtcomb.longitudinal import (
    LongitudinalQDA,
    ProfileModel,
    simulate_profiles,
    to_profiles,
)
from tests.longitudinal import dense

FLAT = {"beta": [0, 0], "D": np.eye(2), "sigma2": 1.0}


def log_odds(model, X):
    proba = model.predict_proba(X)
    return np.log(proba[:, 1] / proba[:, 0])


@pytest.fixture
def study():
    return dense.random_study(0, "RIS", 2, 40)[1:]


def test_cutoff_and_positive_class(study):
    X, y = study
    labels = y.map({0: "stable", 1: "relapse"})
    with pytest.raises(ValueError, match="pos_label"):
        LongitudinalQDA("RIS", cutoff=0.3).fit(X, labels)
    model = LongitudinalQDA("RIS", pos_label="relapse").fit(X, labels)
    proba = LongitudinalQDA("RIS").fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(X), proba[:, ::-1])
    assert_allclose(model.posterior_by_visit(X)[4], proba[:, 1])
    score = model.combination_score(X)
    best = optimal_cutoff(y, score, "youden").cutoff
    assert_array_equal(model.predict(X) == "relapse", score >= best)
    assert_array_equal(model.decision_function(X) > 0, model.predict(X) == "stable")


def test_priors_shift_the_log_odds_and_are_the_answer_without_visits(study):
    X, y = study[0].iloc[20:], study[1].iloc[20:]
    shares = LongitudinalQDA("RI").fit(X, y)
    given = LongitudinalQDA("RI", priors={1: 0.1, 0: 0.9}).fit(X, y)
    assert_allclose(shares.priors_, [1 / 3, 2 / 3])
    shift = log_odds(given, X) - log_odds(shares, X)
    assert_allclose(shift, logit(0.1) - logit(2 / 3))
    assert_allclose(given.predict_proba(X.iloc[:1] * np.nan), [[0.9, 0.1]])


@pytest.mark.parametrize("structure", dense.STRUCTURES[:-2])
def test_new_subjects_may_have_more_or_fewer_visits(study, structure):
    X, y = study
    model = LongitudinalQDA(structure).fit(X.iloc[:, :9], y)
    for new in X.iloc[35:45], X.iloc[35:45, :3]:
        first, second = (
            dense.log_densities(p, new) for p in model.parameters_.values()
        )
        assert_allclose(log_odds(model, new), second - first, atol=1e-8)


@pytest.mark.parametrize("kind", ["Float64", "float32", "str", "arrow", "polars"])
def test_kinds_of_frame(study, kind):
    X, y = study[0].round(3), study[1]
    if kind == "polars":
        other = pytest.importorskip("polars").DataFrame(X.to_dict("list"))
    elif kind == "arrow":
        pytest.importorskip("pyarrow")
        other = X.convert_dtypes(dtype_backend="pyarrow")
    else:
        other = X.astype(kind)
    model = LongitudinalQDA("RIS").fit(other, y.astype("category"))
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    expected = LongitudinalQDA("RIS").fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(other), expected)


def test_max_visits_cuts_training_and_new_profiles(study):
    X, y = study
    short = X.iloc[:, :9]
    assert_allclose(
        LongitudinalQDA(max_visits=3).fit(X, y).predict_proba(X),
        LongitudinalQDA().fit(short, y).predict_proba(short),
    )


def test_columns_are_read_by_name_and_arrays_by_times():
    _, X, y = dense.random_study(0, "KRON_UN", 2, 30)
    model = LongitudinalQDA("MVRI").fit(X, y)
    expected = model.predict_proba(X)
    assert_allclose(model.predict_proba(X.iloc[:, ::-1]), expected)
    values = np.hstack([X.filter(like="x0"), X.filter(like="x1")])
    bare = LongitudinalQDA("MVRI", times=dense.SCHEDULE).fit(values, y)
    assert_allclose(bare.predict_proba(values.tolist()), expected)


@pytest.mark.parametrize(("method", "ddof"), [("ML", 0), ("REML", 1)])
def test_unstructured_is_textbook_qda_on_the_first_visits(method, ddof):
    _, X, y = dense.random_study(0, "RIS", 2, 30, missing=0)
    model = LongitudinalQDA("unstructured", method=method).fit(X.iloc[:, :9], y)
    values = X.iloc[:, :9].filter(like="x").to_numpy()
    first, second = (
        multivariate_normal.logpdf(values, own.mean(axis=0), np.cov(own.T, ddof=ddof))
        for own in (values[y == 0], values[y == 1])
    )
    assert_allclose(log_odds(model, X), second - first, atol=1e-6)
    assert model.n_parameters_ == 6 + 21


@pytest.mark.parametrize("structure", ["unstructured", "KRON_UN"])
def test_a_missed_visit_on_a_schedule_does_not_shift_the_later_ones(structure):
    _, X, y = dense.random_study(0, structure, 2, 30, missing=0)
    model = LongitudinalQDA(structure).fit(X, y)
    missed = X.drop(columns=X.columns[3:6]).set_axis(X.columns[:9], axis=1).iloc[:5]
    first, second = (dense.log_densities(p, missed) for p in model.parameters_.values())
    assert_allclose(log_odds(model, missed), second - first, atol=1e-6)


def test_independent_markers_add_their_likelihoods(study):
    X, y = study
    both = LongitudinalQDA("RICAR1", bic_count="subjects").fit(X, y)
    each = [
        LongitudinalQDA("RICAR1").fit(X.filter(regex=f"time|x{k}"), y) for k in "01"
    ]
    assert_allclose(both.log_likelihood_, sum(one.log_likelihood_ for one in each))
    assert_allclose(both.bic_, -2 * both.log_likelihood_ + 10 * np.log(40))


def test_bic_compares_only_what_the_data_supports():
    _, X, y = dense.random_study(0, "unstructured", 1, 60, missing=0)
    for settings, expected in [
        ({}, ["RI", "RIS", "RICAR1", "unstructured"]),
        ({"method": "REML"}, ["RI", "RIS", "RICAR1"]),
        ({"max_visits": 2}, ["RI", "unstructured"]),
        ({"max_visits": 1, "method": "REML"}, ["unstructured"]),
    ]:
        assert list(LongitudinalQDA(**settings).fit(X, y).candidates_) == expected


def test_bic_passes_over_fits_that_cannot_score_longer_profiles():
    lines = FLAT | {"sigma2": 1e-12}
    X, y = simulate_profiles(
        ProfileModel([lines, lines]),
        30,
        lambda rng, n: rng.random((n, 2)),
        random_state=0,
    )
    assert LongitudinalQDA("RIS").fit(X, y).parameters_[0]["sigma2"] < 1e-3
    assert "no residual variance" in LongitudinalQDA().fit(X, y).skipped_["RIS"]

    opposed = {"beta": np.zeros((2, 1)), "Sigma": np.eye(2), "rho": -0.4}
    X, y = simulate_profiles(ProfileModel([opposed] * 2), 50, range(3), random_state=0)
    assert "negative rho" in LongitudinalQDA().fit(X, y).skipped_["KRON_CS"]
    longer = pd.concat(
        [X, X.rename(columns=lambda c: c.replace("[", "[1")) + 3], axis=1
    )
    with pytest.raises(ValueError, match="set max_visits"):
        LongitudinalQDA("KRON_CS").fit(X, y).predict(longer)


def test_replicates_suit_random_effects_but_not_serial_correlation():
    _, X, y = dense.random_study(0, "RIS", 1, 20, missing=0)
    serial = LongitudinalQDA("RICAR1").fit(X, y)
    X.loc[7, "time:t[2]"] = X.loc[7, "time:t[1]"]
    for refused in serial.predict, lambda X: LongitudinalQDA("RICAR1").fit(X, y):
        with pytest.raises(ValueError, match=r"subject 7.*duplicates='mean'"):
            refused(X)
    model = LongitudinalQDA().fit(X, y)
    assert list(model.skipped_) == ["RICAR1"]
    expected = dense.log_likelihood(model.parameters_[0], X[y == 0])
    assert model.log_likelihood_[0] == pytest.approx(expected)


def test_model_selection_splits_by_subject_and_finds_nothing_in_noise():
    X, y = simulate_profiles(ProfileModel([FLAT] * 2), 400, range(5), random_state=0)
    held_out = cross_val_score(LongitudinalQDA(), X, y, scoring="roc_auc")
    assert held_out.mean() == pytest.approx(0.5, abs=0.05)
    X.loc[y == 1, "x0[5]"] += 10
    search = GridSearchCV(LongitudinalQDA(), {"max_visits": [3, 5]}, scoring="roc_auc")
    assert search.fit(X, y).best_params_ == {"max_visits": 5}


def test_pickles_without_private_names_and_leaves_its_input_alone(study):
    X, y = study
    before = X.copy()
    model = LongitudinalQDA().fit(X, y)
    saved = pickle.dumps(model)
    assert b"longitudinal._" not in saved
    assert b"_numerics" not in saved
    assert_array_equal(pickle.loads(saved).predict_proba(X), model.predict_proba(X))
    assert X.equals(before)


@pytest.mark.parametrize("case", ["rare", "eight", "floor", "outlier", "twin", "apart"])
def test_hard_data_gives_a_useful_score(case):
    each = {"beta": [[0, 0], [0, 0]], "D": np.eye(2), "sigma2": 1.0}
    truth = ProfileModel([each, each | {"beta": [[2, 1], [0, 0]]}])
    sizes = {"rare": [4995, 5], "eight": 4}.get(case, 50)
    X, y = simulate_profiles(truth, sizes, range(4), random_state=0)
    first, second = X.filter(like="x0").columns, X.filter(like="x1").columns
    if case == "floor":
        X[second] = X[second].clip(lower=np.quantile(X[second], 0.8))
    elif case == "outlier":
        X.loc[3, "x1[2]"] = 1e9
    elif case == "twin":
        X[second] = X[first].to_numpy()
    elif case == "apart":
        X.loc[y == 1, first] += 1e4
    assert roc_auc_score(y, LongitudinalQDA().fit(X, y).decision_function(X)) > 0.9


def with_values(X, values):
    return X.assign(**dict.fromkeys(X.filter(like="x0").columns, values))


@pytest.mark.parametrize(
    ("settings", "spoil", "message"),
    [
        ({}, lambda X: X.to_numpy(), "no columns of visit times"),
        ({"times": [0, 1]}, lambda X: X, "Leave times=None"),
        ({"times": range(5)}, lambda X: X.to_numpy(), "12 columns"),
        ({"times": [1, 0]}, lambda X: X.to_numpy(), "must rise"),
        ({}, lambda X: X[[*X, "x0[1]"]], "twice"),
        ({}, lambda X: X.assign(**{"x0[2]": np.inf}), r"'x0\[2\]' is infinite"),
        ({}, lambda X: X.assign(**{"x0[2]": "<0.5"}), r"'x0\[2\]'.*'<0.5'"),
        ({}, lambda X: X.assign(age=1), "'age' is not part of a profile"),
        ({}, lambda X: X.drop(columns="x1[2]"), r"lacks the column 'x1\[2\]'"),
        ({}, lambda X: X.assign(**{"time:t[2]": np.nan}), "a value but no time"),
        ({}, StandardScaler().set_output(transform="pandas").fit_transform, "earlier"),
        ({}, lambda X: X.iloc[::-1], "indexes of X and y disagree"),
        ({}, lambda X: with_values(X, 1.0), "'x0' in class 0 has no variance"),
        ({}, lambda X: with_values(X, np.nan), "'x0' in class 0 has no variance"),
        ({"covariance": "RI"}, lambda X: with_values(X, X.index), "no residual"),
        ({"covariance": "RI", "max_visits": 1}, lambda X: X, "no subject with two"),
        ({"covariance": "unstructured"}, lambda X: X, "complete profiles"),
        ({"covariance": "KRON_UN"}, lambda X: X, "common schedule"),
        ({"covariance": "RICAR"}, lambda X: X, "Did you mean 'RICAR1'"),
        ({"priors": [0.5, 0.6]}, lambda X: X, "sum to 1"),
        ({"priors": {"a": 0.5, "b": 0.5}}, lambda X: X, r"keys \[0, 1\]"),
        ({"max_visits": 0}, lambda X: X, "max_visits"),
    ],
)
def test_bad_fits_are_refused_and_leave_no_model(study, settings, spoil, message):
    X, y = study
    model = LongitudinalQDA("RI").fit(X, y).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        model.fit(spoil(X), y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.to_numpy(), "no columns of visit times"),
        (lambda X: X.filter(regex="time|x0"), "fitted on the markers"),
        (lambda X: X.rename(columns=lambda c: c.replace(":t", ":days")), "same unit"),
        (lambda X: with_values(X, 1e200), "subject 0 is not finite"),
    ],
)
def test_bad_new_profiles_are_refused(study, spoil, message):
    with pytest.raises(ValueError, match=message):
        LongitudinalQDA("RI").fit(*study).predict(spoil(study[0]))


def test_limits_name_the_alternative():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    wide = rng.normal(size=(60, 33))
    with pytest.raises(ValueError, match=r"at most 10 markers.*RI, RIS and RICAR1"):
        LongitudinalQDA("MVRI", times=range(3)).fit(wide, y)
    long = rng.normal(size=(60, 2000))
    long[0, 0] = np.nan
    with pytest.raises(ValueError, match=r"limit is 20,000,000.*fewer visits"):
        LongitudinalQDA("KRON_CAR1", times=range(1000)).fit(long, y)


def beside_a_trait(n_visits, second, missing=0.0):
    """Profiles of a marker, and of `second(marker, a constant of each subject)`."""
    rng = np.random.default_rng(0)
    subject = np.arange(80).repeat(n_visits)
    time = np.tile(np.arange(n_visits), 80)
    marker = rng.normal(size=len(subject)) + rng.normal(size=80)[subject]
    visits = {
        "id": subject,
        "t": time,
        "a": np.where(rng.random(len(time)) < missing * (time > 0), np.nan, marker),
        "b": second(marker, rng.integers(40, 80, 80)[subject]),
        "y": subject % 2,
    }
    roles = {"subject": "id", "time": "t", "markers": ["a", "b"], "label": "y"}
    return to_profiles(pd.DataFrame(visits), **roles)


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("n_visits", [2, 3, 5])
def test_a_marker_that_is_fixed_within_subjects_is_refused(n_visits, missing):
    X, y = beside_a_trait(n_visits, lambda _, age: age, missing)
    with pytest.raises(ValueError, match=r"KRON_CAR1: Marker 'b' .* no residual"):
        LongitudinalQDA().fit(X, y)


@pytest.mark.parametrize("n_visits", [3, 5])
def test_markers_that_move_in_step_leave_out_the_kronecker_models(n_visits):
    model = LongitudinalQDA().fit(*beside_a_trait(n_visits, np.add))
    assert "singular" in model.skipped_["KRON_CAR1"]
    assert "singular" in model.skipped_["KRON_CS"]


def test_subjects_centred_on_their_own_mean_have_no_common_correlation():
    values = np.random.default_rng(0).normal(size=(60, 4))
    values -= values.mean(axis=1, keepdims=True)
    with pytest.raises(ValueError, match="singular"):
        LongitudinalQDA("KRON_CS", times=range(4)).fit(values, np.arange(60) % 2)
