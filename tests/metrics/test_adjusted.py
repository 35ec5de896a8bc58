import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from skdtcomb.metrics import adjusted_auc, delong_auc

METHODS = ["empirical", "normal", "stratified"]


def study(n, seed=0, shift=1.0, gap=1.0):
    """Cases are older, and the marker rises with age and differs by centre."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 5 < 2
    age, centre = rng.normal(size=n) + gap * y, np.arange(n) % 3
    score = rng.normal(size=n) + shift * y + 2 * age + centre**2
    return (
        y,
        score,
        pd.DataFrame({"age": 60 + 10 * age, "centre": np.take(list("ABC"), centre)}),
    )


Y, SCORE, COVARIATES = study(150)


def test_regression_against_scikit_learn():
    design = pd.get_dummies(COVARIATES, drop_first=True)
    model = LinearRegression().fit(design[~Y], SCORE[~Y])
    residuals = SCORE - model.predict(design)
    result = adjusted_auc(Y, SCORE, COVARIATES)
    assert result.auc == pytest.approx(roc_auc_score(Y, residuals))
    assert list(result.coefficients) == ["(intercept)", "age", "centre=B", "centre=C"]
    assert_allclose(
        list(result.coefficients.values()), [model.intercept_, *model.coef_]
    )
    normal = adjusted_auc(Y, SCORE, COVARIATES, method="normal")
    assert normal.auc == pytest.approx(
        stats.norm.cdf(residuals[Y] / residuals[~Y].std(ddof=4)).mean()
    )


def test_strata_against_their_own_aucs():
    score, centre = SCORE.round(), COVARIATES.centre
    own = [roc_auc_score(Y[centre == c], score[centre == c]) for c in "ABC"]
    result = adjusted_auc(Y, score, centre, method="stratified")
    assert result.auc == pytest.approx(
        np.average(own, weights=centre[Y].value_counts().sort_index())
    )
    whole = adjusted_auc(Y, score, ["A"] * 150, method="stratified")
    assert whole.standard_error == pytest.approx(
        delong_auc(Y, score).standard_error, rel=0.01
    )


def test_a_marker_of_age_alone_is_useless():
    y, score, covariates = study(3000, shift=0)
    assert delong_auc(y, score).low > 0.65
    result = adjusted_auc(y, score, covariates)
    assert result.low < 0.5 < result.high


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_error_includes_that_of_the_regression(method):
    results = [
        adjusted_auc(*study(200, seed, gap=1.5), method=method) for seed in range(300)
    ]
    errors, aucs = np.transpose([[r.standard_error, r.auc] for r in results])
    assert errors.mean() == pytest.approx(aucs.std(), rel=0.1)
    truth = stats.norm.cdf(1 / np.sqrt(2))
    assert 0.93 <= np.mean([r.low <= truth <= r.high for r in results]) <= 0.98


@pytest.mark.parametrize("method", METHODS)
def test_cutoffs_keep_the_specificity_in_every_kind_of_patient(method):
    y, score, covariates = study(20_000)
    if method == "stratified":
        covariates = covariates.assign(age=covariates.age > 60)
    result = pickle.loads(
        pickle.dumps(adjusted_auc(y, score, covariates, method=method))
    )
    called = score >= result.cutoffs(covariates.iloc[:, ::-1], 0.8)
    kinds = [covariates.centre[~y], covariates.age[~y] > covariates.age.mean()]
    assert_allclose(pd.Series(called)[~y].groupby(kinds).mean(), 0.2, atol=0.025)
    assert result.sensitivity(0.8) == called[y].mean()
    lower = adjusted_auc(y, -score, covariates, method=method, direction="lower")
    assert_allclose(lower.cutoffs(covariates[:5]), -result.cutoffs(covariates[:5]))


@pytest.mark.parametrize("method", METHODS)
def test_copies_and_gaps(method):
    centre, rows = COVARIATES.centre.to_numpy(), np.arange(150).repeat(4)
    once = adjusted_auc(Y, SCORE, centre, method=method)
    copied = adjusted_auc(
        Y[rows], SCORE[rows], centre[rows], method=method, groups=rows
    )
    assert copied.standard_error == pytest.approx(once.standard_error, rel=0.05)
    gappy = [None, *centre[1:]]
    result = adjusted_auc(Y, SCORE, gappy, method=method, nan_policy="omit")
    assert result.auc == adjusted_auc(Y[1:], SCORE[1:], centre[1:], method=method).auc
    assert result.n_omitted == 1


@pytest.mark.parametrize(
    ("covariates", "settings", "message"),
    [
        ("age", {}, "Pass the column"),
        (COVARIATES[1:], {}, "inconsistent numbers"),
        (COVARIATES.mask(COVARIATES == "A"), {}, "Covariate 'centre' has a missing"),
        (COVARIATES.assign(months=12 * COVARIATES.age), {}, "'months' is constant or"),
        (np.where(Y, "ward", "clinic"), {}, "Each category needs controls"),
        (SCORE, {}, "follows from the covariates"),
        (np.eye(150)[:, :100], {}, "90 controls are too few"),
        (np.ones((150, 201)), {}, "the limit is 200"),
        (COVARIATES, {"method": "stratified"}, "60 cases.*have no control"),
        (
            COVARIATES,
            {"method": "stratified", "interval": "bootstrap"},
            "neither strata",
        ),
    ],
)
def test_refusals(covariates, settings, message):
    with pytest.raises(ValueError, match=message):
        adjusted_auc(Y, SCORE, covariates, **settings)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"age": [50]}, "needs the columns"),
        ({"age": [50], "centre": ["D"]}, "'D'"),
        ({"age": [np.nan], "centre": ["A"]}, "missing value"),
    ],
)
def test_refusals_of_new_patients(covariates, message):
    with pytest.raises(ValueError, match=message):
        adjusted_auc(Y, SCORE, COVARIATES).cutoffs(covariates)
