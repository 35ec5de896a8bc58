import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from skdtcomb import LogisticCombiner, compare_combiners, diagnostic_report
from skdtcomb._evaluation import Baselines, Folds, Performance, Prediction
from skdtcomb._resampling import check_cohort
from skdtcomb.metrics import delong_auc
from skdtcomb.model_selection import PatientKFold
from tests.model_selection.data import simulate

FIGURES = ["auc", "auc_low", "auc_high", "sensitivity", "specificity", "n"]


def compare(X, y, method="logistic", **options):
    return compare_combiners(X, y, {"model": method}, n_repeats=1, **options)


def reading(*columns):
    keep = make_column_transformer(("passthrough", list(columns)))
    return make_pipeline(keep, LogisticCombiner())


def test_a_marker_with_blanks_is_compared_on_the_patients_who_have_it():
    X, y = simulate(200, [0.7, 2.5])
    X[:80, 1] = np.nan
    marker, gain = [], []
    for train, test in PatientKFold().split(X, y):
        test = test[test >= 80]
        model = LogisticCombiner().fit(X[train, :1], y[train])
        own = roc_auc_score(y[test], model.decision_function(X[test, :1]))
        marker.append(roc_auc_score(y[test], X[test, 1]))
        gain.append(own - marker[-1])
    result = compare(X, y, reading(0))
    table = result.table
    assert result.best_marker == "x1"
    assert table.auc["x1"] == pytest.approx(np.mean(marker))
    assert table.gain["model"] == pytest.approx(np.mean(gain))
    assert table.gain_high["model"] < 0
    assert table.n.to_dict() == {"x1": 120, "model": 200, "x0": 200}
    assert "On the 120 of 200 rows that have it" in repr(result)


def test_markers_of_different_patients_have_no_difference():
    X, y = simulate(200, [0.2, 2, 1, 3])
    X[:100, 1] = X[100:, 2] = X[6:, 3] = np.nan
    table = compare(X, y, reading(0)).table
    assert np.isnan(table.gain["x2"])
    assert table.note["x3"] == "Too few cases or controls have a value."


@pytest.mark.parametrize("code", [-999, 0])
def test_an_imputers_code_is_a_blank_in_the_columns_that_it_fills(code):
    X, y = simulate(200, [2, 1])
    X[::5] = code
    fill = make_column_transformer((SimpleImputer(missing_values=code), [0]))
    table = compare(X, y, make_pipeline(fill, LogisticCombiner())).table
    assert (table.n["x0"], table.n["x1"]) == (160, 200)
    assert table.gain["model"] == pytest.approx(0)
    alone = make_pipeline(SimpleImputer(missing_values=code), LogisticCombiner())
    assert compare(X[:, :1], y, alone).table.gain["model"] == pytest.approx(0)


def test_laboratory_columns_give_the_figures_of_their_ranks():
    X, y = simulate(120, [1, 1, 1, 1])
    ranks = pd.DataFrame(
        {
            "plain": X[:, 0],
            "limit": np.maximum(X[:, 1].round(2) + 5, 4.5),
            "grade": np.digitize(X[:, 2], [0, 1]),
            "smoker": (X[:, 3] > 0.5).astype(int),
        }
    )
    table = ranks.assign(
        limit=ranks.limit.astype(str).replace("4.5", "<4.5"),
        grade=pd.Categorical.from_codes(ranks.grade, ["none", "mild", "bad"], True),
        smoker=np.where(ranks.smoker, "yes", "no"),
        site=np.resize(["a", "b", "c"], 120),
    )
    ours, plain = (compare(each, y, reading("plain")).table for each in (table, ranks))
    assert ours.note["site"] == "Its categories have no order."
    pd.testing.assert_frame_equal(
        ours.drop("site")[FIGURES], plain[FIGURES], check_dtype=False
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: pytest.importorskip("pyarrow").table(frame),
        lambda frame: pytest.importorskip("polars").DataFrame(frame.to_dict("list")),
        lambda frame: frame.astype(pd.SparseDtype(float, 0)),
        lambda frame: sparse.csr_array(frame.to_numpy()),
        lambda frame: frame.to_numpy().tolist(),
    ],
)
def test_every_kind_of_table_has_its_single_markers(convert):
    X, y = simulate()
    frame, model = pd.DataFrame(X, columns=["x0", "x1"]), LogisticRegression(tol=1e-9)
    cv = list(PatientKFold().split(X, y))
    ours, plain = (compare(t, y, model, cv=cv).table for t in (convert(frame), frame))
    pd.testing.assert_frame_equal(ours[FIGURES], plain[FIGURES])


@pytest.mark.parametrize("cases", [slice(50, 100), slice(25, 75)])
def test_a_patient_number_that_tells_the_outcome_is_refused(cases):
    y = np.zeros(100, int)
    y[cases] = 1
    X = pd.DataFrame({"a": simulate()[0][:, 0], "no": np.delete(np.arange(101), 40)})
    for tool in compare, lambda X, y, model: diagnostic_report(model, X, y):
        with pytest.raises(ValueError, match="'no' looks like an id"):
            tool(X, y, DecisionTreeClassifier())
    X["site"] = np.resize(["a", "b", "c"], 100)
    steps = make_column_transformer(("passthrough", ["a"]), (OneHotEncoder(), ["site"]))
    result = compare(X, y, make_pipeline(steps, LogisticCombiner()))
    assert result.best_marker == "a"
    assert "looks like an id" in result.table.note["no"]


@pytest.mark.parametrize("seed", range(3))
def test_the_number_of_markers_listed_changes_no_figure(seed):
    X, y = simulate(100, [0.8] * 12, seed)
    few, many = (compare(X, y, max_markers=limit).table for limit in (1, None))
    assert len(few) == 2
    columns = [*FIGURES, "gain", "gain_low", "gain_high"]
    pd.testing.assert_frame_equal(few[columns], many.loc[few.index, columns])


def test_the_best_of_many_noise_markers_do_not_look_real():
    X, y = simulate(80, np.zeros(300))
    markers = compare(X, y, reading(0), max_markers=5).table.drop("model")
    assert (markers.auc > 0.6).all()
    assert (markers.auc_low < 0.5).all()


def test_few_centres_get_figures_by_centre_and_no_overall_interval():
    X, y = simulate(240)
    centre = np.repeat(["north", "east", "west"], 80)
    result = compare(X, y, groups=centre)
    assert np.isnan(result.expected_auc_interval).all()
    assert result.table[["auc_low", "gain_low"]].isna().all(axis=None)
    assert "3 groups are too few" in repr(result)
    for name, row in result.by_group.iterrows():
        own = centre == name
        model = LogisticCombiner().fit(X[~own], y[~own])
        plain = delong_auc(y[own], model.decision_function(X[own]))
        assert (row.n_cases, row.auc) == pytest.approx((40, plain.auc))
        assert (row.low, row.high) == pytest.approx((plain.low, plain.high), abs=0.03)
    assert compare(X, y, groups=np.arange(240) // 48).by_group is None


def test_a_markers_risks_are_as_good_as_a_models_even_if_it_is_skewed():
    X, y = simulate(2000, [1.5])
    truth = expit(1.5 * X[:, 0] - 1.5**2 / 2)
    cohort = check_cohort(np.c_[X, np.exp(2 * X)], y, None, None, [])
    baselines, splits = Baselines(cohort, [], None), list(PatientKFold().split(X, y))
    risks = baselines.risks("x0", Folds.of(cohort, splits))
    for risk, (train, _) in zip(risks, splits, strict=True):
        model = LogisticCombiner().fit(X[train], y[train])
        np.testing.assert_allclose(risk, model.predict_proba(X)[:, 1], atol=0.05)
    assert np.abs(baselines.risks("x1")[0] - truth).mean() < 0.03


def test_a_markers_floor_counts_patients_not_rows():
    X, y = simulate(80, [1])
    rule, rows = ("sensitivity_at_least", {"sensitivity": 0.9}), np.arange(80).repeat(5)
    once, repeated = (
        Baselines(check_cohort(*data, None, []), [], None, rule).markers["x0"].threshold
        for data in [(X, y, None), (X[rows], y[rows], rows)]
    )
    assert repeated == pytest.approx(once)


def test_a_final_cutoff_far_from_the_folds_widens_the_interval_by_that_distance():
    X, y = simulate(2000, [0])
    cohort, score = check_cohort(X, y, None, None, []), X[:, 0]
    folds = Folds.of(cohort, list(PatientKFold().split(X, y)))
    fits, final = [Prediction(score, score > 0)] * 5, Prediction(score, score > 0.5244)
    effect = Performance(folds, fits, final).rate_effect(0.95)
    binomial = 1.96 * np.sqrt(0.25 / 1000)
    assert binomial * np.sqrt(effect) == pytest.approx(binomial + 0.2, abs=0.02)


def test_a_name_without_counterpart_gets_the_catalogues_reason():
    with pytest.raises(ValueError, match="no counterpart"):
        compare(*simulate(), "J48")
