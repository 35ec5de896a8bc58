import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import auc, brier_score_loss, confusion_matrix, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skdtcomb import (
    LogisticCombiner,
    OperatorCombiner,
    PenalizedCombiner,
    ScoringCombiner,
    YoudenThresholdClassifier,
    compare_combiners,
    diagnostic_report,
    make_combiner,
)
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from skdtcomb.metrics import accuracy_table, delong_auc, delong_test
from tests.reference import needs_reference, read_data, read_reference
from tests.samples import unpenalized

HELD = "held_out", "Combination"
FOLDS = StratifiedKFold(5, shuffle=True, random_state=1)


def markers(n=120, shifts=(1, -0.7), seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    return rng.normal(size=(n, len(shifts))) + np.outer(y, shifts), y


@pytest.mark.parametrize(
    "model",
    [
        LogisticCombiner(),
        ScoringCombiner(standardize="range"),
        KNeighborsClassifier(),
        YoudenThresholdClassifier(LogisticRegression()),
        make_pipeline(StandardScaler(), ScoringCombiner()),
        GridSearchCV(ScoringCombiner(), {"ndigits": [1, 2]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_figures_are_those_of_scikit_learns_cross_validation(model):
    X, y = markers()
    report = diagnostic_report(model, X, y, cv=FOLDS)
    expected = cross_val_score(model, X, y, cv=FOLDS, scoring="roc_auc").mean()
    assert report.auc_table.auc[HELD] == pytest.approx(expected)
    final = clone(model).fit(X, y)
    for sample, calls in [
        ("held_out", cross_val_predict(model, X, y, cv=FOLDS)),
        ("apparent", final.predict(X)),
    ]:
        cells = report.confusion_table.loc[sample, "Combination"]
        counts = confusion_matrix(y, calls).ravel()
        np.testing.assert_array_equal(cells[["tn", "fp", "fn", "tp"]], counts)
        np.testing.assert_array_equal(report.scores.loc[sample].call, calls)
    for key, curve in report.roc_coordinates.groupby(level=[0, 1]):
        area = auc(1 - curve.specificity, curve.sensitivity)
        assert area == pytest.approx(report.auc_table.auc[key])
    assert not hasattr(model, "classes_")


def test_auc_is_not_that_of_pooled_scores():
    class Drifting(LogisticRegression):
        def decision_function(self, X):
            return super().decision_function(X) + 1e3 * self.intercept_

    X, y = markers()
    drifting, plain = (
        diagnostic_report(kind(), X, y).auc_table.auc[HELD]
        for kind in (Drifting, LogisticRegression)
    )
    assert drifting == pytest.approx(plain)


@pytest.mark.parametrize("groups", [None, np.arange(569) // 3])
@pytest.mark.parametrize("model", [LogisticCombiner(), KNeighborsClassifier()])
def test_the_same_folds_give_the_figures_of_compare_combiners(cancer, model, groups):
    options = {"groups": groups, "pos_label": "malignant", "n_repeats": 2}
    result = compare_combiners(*cancer, {"Combination": model}, **options)
    table, report = result.table, diagnostic_report(model, *cancer, **options)
    ours = report.auc_table.loc["held_out"].loc[table.index, ["auc", "low", "high"]]
    np.testing.assert_array_equal(ours, table[["auc", "auc_low", "auc_high"]])
    gain = report.comparisons.loc[*HELD, result.best_marker]
    row = table.loc["Combination"]
    assert (gain.low, gain.high) == (row.gain_low, row.gain_high)
    found = report.accuracy_table.estimate[*HELD, "sensitivity"]
    assert found == pytest.approx(row.sensitivity)
    assert report.confusion_table.sum(axis=1).to_numpy() == pytest.approx(569)


def test_markers_learn_direction_and_cutoff_from_training_rows():
    X, y = markers(shifts=[2, -2])
    model = LogisticCombiner().fit(X, y)
    X_test, y_test = markers(shifts=[2, 2], seed=1)
    report = diagnostic_report(model, X_test, y_test, cv="prefit", train=(X, y))
    direction, cutoff, _ = report.cutoffs.loc["x1"]
    assert direction == "lower"
    assert report.auc_table.auc["held_out", "x1"] < 0.2
    expected = accuracy_table(y_test, X_test[:, 1], cutoff, direction="lower")
    np.testing.assert_allclose(report.accuracy_table.loc["held_out", "x1"], expected)


def test_marker_cutoffs_are_chosen_within_folds():
    X, y = markers(60, np.zeros(30))
    report = diagnostic_report(LogisticCombiner(), X, y, max_markers=None)
    youden = report.accuracy_table.estimate.xs("youden", level="measure")
    assert abs(youden["held_out"].iloc[1:].mean()) < 0.06
    assert youden["apparent"].iloc[1:].mean() > 0.15


def test_prefit_gives_delongs_results_and_the_brier_score():
    model, (X, y) = LogisticCombiner().fit(*markers()), markers(seed=1)
    report = diagnostic_report(
        model, X, y, cv="prefit", prevalence=0.1, confidence_level=0.9
    )
    risk = model.predict_proba(X)[:, 1]
    area = delong_auc(y, risk, confidence_level=0.9)
    for name, value in report.auc_table.loc[HELD].items():
        assert value == pytest.approx(getattr(area, name))
    pair = report.comparisons.loc[*HELD, "x1"]
    assert pair.pvalue == pytest.approx(delong_test(y, risk, -X[:, 1]).pvalue)
    table = accuracy_table(y, model.predict(X), prevalence=0.1, confidence_level=0.9)
    values = report.predictive_values.loc[HELD]
    np.testing.assert_allclose(values, table.loc[["ppv", "npv"]])
    calibration = report.calibration.loc["held_out"]
    assert calibration.brier == pytest.approx(brier_score_loss(y, risk))
    refit = unpenalized(tol=1e-9).fit(np.log(risk / (1 - risk))[:, None], y)
    assert calibration.calibration_slope == pytest.approx(refit.coef_.item(), 1e-4)
    assert report.estimator is model
    assert report.formula == model.formula()


def test_without_training_rows_markers_are_apparent_and_the_report_says_so():
    model = LogisticCombiner().fit(*markers())
    report = diagnostic_report(FrozenEstimator(model), *markers(seed=1), cv="prefit")
    assert list(report.auc_table.loc["held_out"].index) == ["Combination"]
    assert set(report.accuracy_table.loc["apparent"].index.unique(0)) == {"x0", "x1"}
    assert "No training rows were given" in " ".join(str(report).split())


@pytest.mark.parametrize("shifts", [(1, -0.7), (5, 5)])
def test_combination_is_never_tested_on_its_training_rows(shifts):
    X, y = markers(shifts=shifts)
    model = LogisticCombiner().fit(X, y)
    seen = diagnostic_report(model, X, y, cv="prefit")
    assert "held_out" not in seen.auc_table.index
    for report in [
        seen,
        diagnostic_report(model, X, y),
        diagnostic_report(model, *markers(seed=1), cv="prefit", train=(X, y)),
    ]:
        pairs = report.comparisons.loc["apparent"]
        assert pairs.loc["Combination"].iloc[:, 3:].isna().all(axis=None)
        assert pairs.pvalue.dropna().index.tolist() == [("x0", "x1")]
        assert report.auc_table.loc["apparent", "Combination"].count() == 1
        assert report.accuracy_table.loc["apparent"].low.isna().all()
    with pytest.raises(ValueError, match="not new patients"):
        diagnostic_report(model, X[:40], y[:40], cv="prefit", train=(X, y))


@pytest.mark.parametrize("model", [LogisticCombiner(), KNeighborsClassifier()])
def test_a_test_set_that_holds_some_training_rows_is_refused(model):
    (X, y), (X_new, y_new) = markers(), markers(seed=1)
    mixed = np.r_[X[:30], X_new], np.r_[y[:30], y_new]
    with pytest.raises(ValueError, match=r"^30 of the .* not new patients"):
        diagnostic_report(clone(model).fit(X, y), *mixed, cv="prefit", train=(X, y))


@pytest.mark.parametrize("scale", [1, 3, 10, 30, 100])
def test_new_rows_may_equal_training_rows_by_chance(scale):
    for seed in range(5):
        (X, y), (X_new, y_new) = markers(seed=seed), markers(seed=seed + 5)
        X, X_new = (scale * X).round(), (scale * X_new).round()
        model = LogisticCombiner().fit(X, y)
        report = diagnostic_report(model, X_new, y_new, cv="prefit", train=(X, y))
        assert ("held_out", "Combination") in report.auc_table.index


def test_new_rows_may_have_the_score_of_a_training_row():
    (X, y), (X_new, y_new) = markers(), markers(seed=1)
    X, X_new = X[:, :1], X_new[:, :1]
    nearest = KNeighborsRegressor(1).fit(X, X)
    model = make_pipeline(FunctionTransformer(nearest.predict), LogisticCombiner())
    model.fit(X, y)
    report = diagnostic_report(model, X_new, y_new, cv="prefit", train=(X, y))
    assert ("held_out", "Combination") in report.auc_table.index


@pytest.mark.parametrize("labels", [[0, 0, 1, 1], [1, 1, 0, 0]])
def test_separated_classes_have_no_calibration_slope(labels):
    model = LogisticCombiner().fit(*markers())
    X = np.arange(8.0).reshape(4, 2)
    report = diagnostic_report(model, X, labels, cv="prefit")
    assert report.calibration.calibration_slope.isna().all()


def test_a_forest_is_assessed_by_its_own_calls_tied_votes_too():
    X, y = markers()
    forest = RandomForestClassifier(4, random_state=0)
    expected = cross_val_predict(forest, X, y, cv=FOLDS)
    for pos_label in 0, 1:
        report = diagnostic_report(forest, X, y, cv=FOLDS, pos_label=pos_label)
        assert report.scores.loc["held_out"].call.tolist() == expected.tolist()


def test_coordinates_give_their_rates_in_the_scores_own_units():
    X, y = markers()
    X = np.exp(X[:, ::-1]).round(1) + 0.1
    report = diagnostic_report(OperatorCombiner("divide"), X, y)
    columns = {"Combination": X[:, 0] / X[:, 1], "x0": X[:, 0], "x1": X[:, 1]}
    assert set(report.cutoffs.direction) == {"higher", "lower"}
    for name, values in columns.items():
        sign = 1 if report.cutoffs.direction[name] == "higher" else -1
        curve = report.roc_coordinates.loc["apparent", name]
        called = sign * values[:, None] >= sign * curve.cutoff.to_numpy() - 1e-12
        rates = np.unique(np.c_[called[y == 1].mean(0), called[y == 0].mean(0)], axis=0)
        points = np.c_[curve.sensitivity, 1 - curve.specificity]
        assert np.abs(rates[:, None] - points).sum(axis=2).min(axis=1).max() < 1e-9
        assert len(rates) > 20
    assert report.roc_coordinates.loc["held_out"].cutoff.isna().all()


@pytest.mark.slow
def test_tests_hold_their_level_on_noise():
    rejected = []
    for seed in range(150):
        X, y = markers(60, [0, 0, 0], seed)
        report = diagnostic_report(LogisticCombiner(), X, y, confidence_level=0.8)
        aucs, gains = report.auc_table.loc[HELD], report.comparisons.loc[HELD]
        assert (aucs.pvalue < 0.2) == (not aucs.low < 0.5 < aucs.high)
        assert ((gains.pvalue < 0.2) == (gains.low * gains.high > 0)).all()
        rejected.append([aucs.pvalue < 0.2, (gains.pvalue < 0.2).mean()])
    assert (abs(np.mean(rejected, axis=0) - 0.18) < 0.08).all()


@pytest.mark.parametrize("cv", [5, "prefit"])
def test_copies_in_a_group_do_not_narrow_intervals(cv):
    model, (X, y) = LogisticCombiner().fit(*markers(seed=1)), markers(200)
    rows = np.arange(200).repeat(5)
    widths = []
    for report in [
        diagnostic_report(model, X, y, cv=cv, groups=np.arange(200)),
        diagnostic_report(model, X[rows], y[rows], cv=cv, groups=rows),
    ]:
        parts = report.auc_table.loc[HELD], report.accuracy_table.loc[*HELD, "accuracy"]
        widths.append([part.high - part.low for part in parts])
    np.testing.assert_allclose(*widths, rtol=0.15)


def test_many_markers_stay_short_and_their_choice_is_paid_for():
    X, y = markers(80, [3] + [0] * 299)
    report = diagnostic_report(PenalizedCombiner(alpha=0.1), X, y)
    assert list(report.cutoffs.index[:2]) == ["Combination", "x0"]
    assert len(report.cutoffs) == 6
    assert "best 5 of 300" in str(report)
    assert len(str(report).splitlines()) < 140
    noise = report.auc_table.loc["held_out"].iloc[2:]
    assert (noise.auc > 0.6).all()
    assert (noise.pvalue > 0.05).all()
    assert (noise.low < 0.5).all()


def test_pipeline_with_gaps_and_text():
    X, y = markers(shifts=[1, 1, 0])
    X = pd.DataFrame(X, columns=["full", "gappy", "flat"]).assign(flat=1.0)
    X.loc[::7, "gappy"] = np.nan
    X["site"] = np.resize(["a", "b", "c"], len(X))
    steps = make_column_transformer(
        (SimpleImputer(), ["full", "gappy", "flat"]), (OneHotEncoder(), ["site"])
    )
    report = diagnostic_report(make_pipeline(steps, LogisticCombiner()), X, y)
    assert set(report.cutoffs.index) == {"Combination", "full", "gappy"}
    text = " ".join(str(report).split())
    assert "Not assessed alone: site. Its categories have no order." in text
    assert "Not assessed alone: flat." in text
    assert "rows that have it: gappy on 102." in text
    assert report.confusion_table.loc["held_out", "gappy"].sum() == 102


def test_documents_and_partial_splits():
    y = np.arange(60) % 2
    notes = [f"{'fever' if ill else 'calm'} day{k % 7}" for k, ill in enumerate(y)]
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    splits = ShuffleSplit(1, test_size=20, random_state=0)
    report = diagnostic_report(model, notes, y, cv=splits)
    assert report.comparisons.empty
    assert report.confusion_table.loc[HELD].sum() == len(report.scores.loc["held_out"])
    assert report.auc_table.low[HELD] < report.auc_table.auc[HELD] == 1
    assert "Differences" not in str(report)


def test_longitudinal_profiles():
    flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.5}
    truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 0.5]}})
    X, y = simulate_profiles(truth, 60, [0, 1, 2, 3], random_state=0)
    model = LongitudinalQDA("RI")
    report = diagnostic_report(model, X, y, cv=FOLDS)
    expected = cross_val_score(model, X, y, cv=FOLDS, scoring="roc_auc").mean()
    assert report.auc_table.auc[HELD] == pytest.approx(expected)
    assert report.cutoffs.index[1].endswith("(last value)")
    assert report.formula is None
    test = simulate_profiles(truth, 40, [0, 1, 2], random_state=1)
    tested = diagnostic_report(report.estimator, *test, cv="prefit", train=(X, y))
    assert len(tested.auc_table) == 4


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (X.tolist(), y.tolist()),
        lambda X, y: (pd.DataFrame(X).astype("Float64"), pd.Series(y, dtype="boolean")),
        lambda X, y: (pd.DataFrame(X.astype(str)), pd.Categorical(y)),
        lambda X, y: (pd.DataFrame(X, [0] * len(y)), pd.Series(y, [0] * len(y))),
        lambda X, y: (pytest.importorskip("polars").DataFrame(X), y),
        lambda X, y: (X * 1e-9, 2 * y - 1),
        lambda X, y: (X + 1e9, y),
    ],
)
def test_inputs_as_people_bring_them(convert):
    X, y = markers()
    clean = diagnostic_report(LogisticCombiner(), X, y)
    report = diagnostic_report(LogisticCombiner(), *convert(X, y))
    np.testing.assert_allclose(report.auc_table, clean.auc_table, rtol=1e-6)
    np.testing.assert_array_equal(report.confusion_table, clean.confusion_table)


def test_positive_class_that_sorts_first():
    X, y = markers()
    labels = np.where(y, "ill", "well")
    plain = diagnostic_report(LogisticRegression(), X, y)
    named = diagnostic_report(LogisticRegression(), X, labels, pos_label="ill")
    np.testing.assert_allclose(named.accuracy_table, plain.accuracy_table)
    np.testing.assert_allclose(named.calibration, plain.calibration, atol=1e-6)


def test_constant_score_has_no_interval_and_warns_once():
    with pytest.warns(ConstantScoreWarning, match="6 of 6 fits") as caught:
        report = diagnostic_report(PenalizedCombiner(alpha=10), *markers())
    assert len(caught) == 1
    assert report.auc_table.loc[HELD].dropna().to_dict() == {"auc": 0.5}


def test_marker_named_like_the_combination_keeps_its_row():
    X, y = markers()
    X = pd.DataFrame(X, columns=["Combination", "b"])
    table = diagnostic_report(LogisticCombiner(), X, y).auc_table.loc["apparent"]
    assert table.auc["Combination (2)"] == pytest.approx(roc_auc_score(y, X.iloc[:, 0]))


def test_same_in_parallel_and_after_pickling():
    report = diagnostic_report(LogisticCombiner(), *markers())
    parallel = diagnostic_report(LogisticCombiner(), *markers(), n_jobs=2)
    assert str(pickle.loads(pickle.dumps(parallel))) == str(report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": "prefitted"}, "Did you mean 'prefit'"),
        ({"train": markers()}, "Pass cv='prefit' too"),
        ({"cv": "prefit", "train": markers()[0]}, "must be the pair"),
        ({"cv": FOLDS, "n_repeats": 2}, "n_repeats needs a number"),
        ({"prevalence": 10}, "prevalence must be"),
        ({"confidence_level": 95}, "confidence_level must be"),
        ({"max_markers": -1}, "max_markers must be"),
        ({"cv": [(np.arange(100), np.arange(90, 120))]}, "on both sides"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        diagnostic_report(LogisticCombiner().fit(*markers()), *markers(), **options)


def test_unusable_estimators_are_refused():
    with pytest.raises(NotFittedError):
        diagnostic_report(LogisticCombiner(), *markers(), cv="prefit")
    with pytest.raises(ValueError, match="fails in 5 of 5 folds"):
        diagnostic_report(KNeighborsClassifier(110), *markers())


@needs_reference
@pytest.mark.parametrize(
    ("source", "key", "name"),
    [
        ("reproduced", "ddimer", "ddimer"),
        ("reproduced", "log_leukocyte", "log_leukocyte"),
        ("reproduced", "euclidean", "Combination"),
        ("fitted_on_all_training_rows", "scoring", "Combination"),
    ],
)
def test_dtcombs_vignette(source, key, name):
    expected = read_reference("vignette")[source][key]
    if key == "scoring":
        # R's cut-off is a training score and ours a midpoint; a test row is between.
        model = ScoringCombiner(2, standardize="range")
        own = vignette(model).confusion_table.loc["apparent"]
        report = vignette(model.set_params(cutoff=expected["cutoff"] - 1e-9))
        assert own.equals(report.confusion_table.loc["apparent"])
    else:
        report = vignette(OperatorCombiner("euclidean"))
    for sample, prefix in [("apparent", ""), ("held_out", "test_")]:
        accuracy = report.accuracy_table.estimate[sample, name, "accuracy"]
        assert accuracy == pytest.approx(expected[f"{prefix}accuracy"])
        area = report.auc_table.auc[sample, name]
        assert area == pytest.approx(expected[f"{prefix}auc"])
    cells = report.confusion_table.loc["apparent", name]
    assert cells.to_dict() == {cell: expected[cell] for cell in cells.index}


@needs_reference
def test_vignettes_lasso_is_one_of_rs_runs():
    runs = read_reference("vignette")["fitted_on_all_training_rows"]["lassoreg"]
    report = vignette(make_combiner("lassoreg", degree=3, interaction=True))
    # R stops its descent early, which reorders a few pairs at the same penalty.
    run = np.argmin(np.abs(np.subtract(runs["lambda"], report.estimator.alpha_)))
    assert report.estimator.alpha_ == pytest.approx(runs["lambda"][run], rel=1e-6)
    aucs = report.auc_table.auc.xs("Combination", level="name")
    for sample, key in ("apparent", "auc"), ("held_out", "test_auc"):
        assert abs(aucs[sample] - runs[key][run]) < np.ptp(runs[key]) / 2


def vignette(model):
    reference, data = read_reference("vignette"), read_data("laparotomy")
    X, y = data[reference["markers"]], data["group"]
    rows = data.index.isin(reference["train_index"])
    model.set_params(pos_label="needed").fit(X[rows], y[rows])
    return diagnostic_report(
        model, X[~rows], y[~rows], cv="prefit", train=(X[rows], y[rows])
    )


@pytest.mark.parametrize(
    ("steps", "used"),
    [
        ([FunctionTransformer(np.log)], ["a", "b", "c"]),
        ([SimpleImputer(), SelectKBest(k=2)], ["b", "c"]),
        ([SelectKBest(k=1), StandardScaler()], ["c"]),
    ],
)
def test_a_pipelines_formula_gives_its_calls_from_the_users_columns(steps, used):
    X, y = markers(shifts=(0, 1, 2))
    X = pd.DataFrame(np.exp(X / 4), columns=list("abc"))
    report = diagnostic_report(make_pipeline(*steps, LogisticCombiner()), X, y)
    assert report.rule.markers == used
    functions = {"expit": expit, "log": np.log, "isnan": np.isnan}
    calls = [eval(report.formula, functions, row) for row in X[used].to_dict("records")]
    assert calls == report.estimator.predict(X).tolist()


def test_a_step_that_cannot_be_written_down_is_named():
    report = diagnostic_report(make_pipeline(PCA(1), LogisticCombiner()), *markers())
    assert report.rule is report.formula is report.coefficients is None
    assert re.search(r"has no formula\..*PCA", " ".join(str(report).split()))


def test_max_markers_changes_no_figure():
    X, y = markers(shifts=[1, 0.8, *np.zeros(10)])
    few, every = (
        diagnostic_report(LogisticCombiner(), X, y, max_markers=n) for n in (1, None)
    )
    for name in "auc_table", "comparisons", "accuracy_table":
        own = getattr(few, name)
        pd.testing.assert_frame_equal(own, getattr(every, name).loc[own.index])


def test_the_markers_shown_include_those_that_the_rule_uses():
    X, y = markers(400, np.r_[np.ones(7), 0])
    X[:, :7] += 2 * X[:, [7]]  # useless alone, it takes the noise out of the others
    model = make_pipeline(
        make_column_transformer(("passthrough", [0, 7])), LogisticCombiner()
    )
    report = diagnostic_report(model, X, y)
    assert {"x0", "x7"} <= set(report.cutoffs.index)
    assert {"x0", "x7"} <= set(report.plot("roc", ax=Figure().gca()).curves)


def test_small_studies_repeat_their_folds():
    X, y = markers(28)
    spreads = [
        np.std(
            [
                diagnostic_report(
                    LogisticCombiner(), X, y, n_repeats=n_repeats, random_state=seed
                ).auc_table.auc[HELD]
                for seed in range(10)
            ]
        )
        for n_repeats in (None, 1)
    ]
    assert spreads[0] < spreads[1] / 2


def test_the_text_says_what_was_done_and_no_more():
    (X, y), new = markers(shifts=np.ones(7)), markers(shifts=np.ones(7), seed=1)
    model = LogisticCombiner()
    plain = diagnostic_report(model, X, y)
    refitted = diagnostic_report(model.fit(X, y), *new)
    tested = diagnostic_report(model, *new, cv="prefit", train=(X, y))
    texts = [" ".join(repr(each).split()) for each in (plain, refitted, tested)]
    assert ["fit is not used" in text for text in texts] == [False, True, False]
    assert ["on the same rows" in text for text in texts] == [True, True, False]
    apparent = plain.auc_table.loc["apparent"].iloc[1]
    assert f"({apparent.low:.3f} to {apparent.high:.3f})" in texts[0]


def test_a_comparison_is_refused_with_the_way_out():
    X, y = markers()
    with pytest.raises(ValueError, match="Pass its best_estimator"):
        diagnostic_report(compare_combiners(X, y, ["logistic"]), X, y)
