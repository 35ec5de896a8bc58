import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from scipy.special import expit, ndtr, ndtri
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skdtcomb import (
    LogisticCombiner,
    PenalizedCombiner,
    Rule,
    ScoringCombiner,
    diagnostic_report,
    make_combiner,
)
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.metrics import (
    accuracy_table,
    calibration_statistics,
    delong_auc,
    delong_test,
    net_benefit,
)
from skdtcomb.preprocessing import MarkerEncoder

FOLDS = StratifiedKFold(5, shuffle=True, random_state=1)


def markers(n=200, shifts=(1, 0.7, 0), seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    values = rng.normal(size=(n, len(shifts))) + np.outer(y, shifts)
    return pd.DataFrame(values, columns=list("abcdefgh")[: len(shifts)]), y


def encoded():
    return make_pipeline(MarkerEncoder("log"), LogisticCombiner())


def words(report):
    return " ".join(str(report).split())


def figure(report, name, sample=None):
    """Return a figure's numbers and caption, without drawing it."""
    section = next(each for each in report._sections if name in each.figures)
    return getattr(section, f"draw_{name}")(sample or "held_out")


@pytest.fixture(scope="module")
def laboratory():
    return make_laboratory_table(300, n_centres=3, random_state=0)


@pytest.fixture(scope="module")
def validated(laboratory):
    X, y = make_laboratory_table(200, n_centres=3, random_state=1)
    report = diagnostic_report(
        encoded().fit(*laboratory),
        X,
        y,
        cv="prefit",
        train=laboratory,
        reference=["age", "ferritin"],
        subgroups={"=site": X.centre, "stage": np.where(y, np.arange(200) % 2, np.nan)},
        title="=A1 <title>",
        class_names=("Well", "=Ill"),
        display_names={"crp": "=CRP (mg/L)"},
    )
    return report, X, y


def test_a_default_report_has_only_what_applies():
    report = diagnostic_report(ScoringCombiner(), *markers())
    absent = "added_value", "subgroups", "calibration", "predictive_values"
    assert all(getattr(report, name) is None for name in absent)
    assert not set(absent) & set(report.tables)
    assert "Cases Controls (n = 100) (n = 100)" in words(report)
    assert "Ruled in" not in report.to_html()
    with pytest.raises(ValueError, match="Pass subgroups="):
        report.plot("subgroups")


def test_the_summary_opens_with_the_figures_and_the_estimator_closes(validated):
    report, _, y = validated
    text, area = words(report), report.auc_table.loc["held_out", "Combination"]
    opening = text[: text.index("Characteristics")]
    assert f"validated in 200 patients: {y.sum()} cases (=Ill)" in opening
    assert (
        f"AUC is {area.auc:.3f} (95% CI {area.low:.3f} to {area.high:.3f})" in opening
    )
    assert "It beats the best single marker in development, =CRP (mg/L)" in opening
    assert "Development Validation (95% CI)" in text
    assert text.index("scikit-learn") < text.index("Pipeline(")


def test_a_marker_is_not_said_to_be_beaten_by_itself():
    report = diagnostic_report(LogisticCombiner(), *markers(shifts=(1.5, 0)))
    assert "It is not shown to beat the best single marker, a" in words(report)


def test_participants_are_counted_by_class_and_sample(validated, laboratory):
    table = validated[0].participants
    for sample, (X, y) in [("Development", laboratory), ("Validation", validated[1:])]:
        cases, own = X[y == 1], table[sample, "=Ill"]
        assert own["rows", "n"] == len(cases)
        assert own["age", "median"] == cases.age.median()
        assert own["ferritin", "blank"] == cases.ferritin.isna().sum() > 0
        assert own["pain", "severe"] == (cases.pain == "severe").sum()
        limits = X.crp[y == 0].str.startswith("<").sum()
        assert table[sample, "Well"]["crp", "below_limit"] == limits > 0


def test_the_model_table_is_in_the_users_units_with_a_reference_level():
    X, y = markers()
    X = X.assign(b=100 * X.b, site=np.resize(["x", "y", "z"], len(X)))
    steps = make_column_transformer(
        (StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["site"])
    )
    table = diagnostic_report(
        make_pipeline(steps, LogisticCombiner()), X, y
    ).coefficients
    design = X[["a", "b"]].assign(**{f"site: {k}": X.site == k for k in "yz"})
    expected = LogisticCombiner().fit(design, y).summary(design, y)
    pd.testing.assert_frame_equal(table, expected, rtol=1e-5)


def test_the_model_table_has_the_rules_weights_where_blanks_were_drawn(validated):
    report = validated[0]
    assert_allclose(report.coefficients.coef[1:], report.estimator[-1].coef_, rtol=1e-5)
    assert report.coefficients.pvalue.notna().all()


@pytest.mark.parametrize(
    "model",
    [
        PenalizedCombiner(alpha=0.03),
        make_combiner("PT"),
        make_pipeline(SelectKBest(k=2), LogisticCombiner()),
    ],
    ids=["penalised", "searched", "selected"],
)
def test_other_scores_show_their_folds_instead_of_tests(model):
    X, y = markers(shifts=(1, 0.7))
    table = diagnostic_report(model, X, y, cv=FOLDS).coefficients
    fits = (model.fit(X.iloc[t], y[t]) for t, _ in FOLDS.split(X, y))
    weights = [getattr(fit, "_final_estimator", fit).coef_[1] for fit in fits]
    assert "pvalue" not in table
    assert_allclose(
        table.loc["b", ["fold_low", "fold_high"]], np.quantile(weights, [0, 1])
    )


def test_added_value_is_the_difference_of_two_cross_validations():
    X, y = markers()
    model = LogisticCombiner()
    report = diagnostic_report(
        model, X, y, cv=FOLDS, reference=["b", "c"], risk_threshold=0.3
    )
    table, figures = report.added_value, []
    for own in X, X[["b", "c"]]:
        risk = cross_val_predict(model, own, y, cv=FOLDS, method="predict_proba")[:, 1]
        area = cross_val_score(model, own, y, cv=FOLDS, scoring="roc_auc").mean()
        benefit = net_benefit(y, risk, 0.3).net_benefit[0]
        figures.append([area, brier_score_loss(y, risk), benefit])
    assert list(table) == ["estimate", "low", "high", "pvalue"]
    assert list(table.index) == ["auc", "sensitivity", "brier", "net_benefit"]
    assert_allclose(table.estimate.drop("sensitivity"), np.subtract(*figures))
    columns = make_column_transformer(("passthrough", ["b", "c"]))
    for same in X[["b", "c"]], make_pipeline(columns, model):
        other = diagnostic_report(
            model, X, y, cv=FOLDS, reference=same, risk_threshold=0.3
        )
        assert_allclose(other.added_value, table)


def test_on_a_test_set_added_value_is_delongs_on_those_who_have_the_reference():
    (X, y), (X_new, y_new) = markers(), markers(seed=1)
    model = LogisticCombiner().fit(X[["a"]], y)
    rule = Rule.from_estimator(model)
    X_new.loc[::5, "b"] = np.nan
    report = diagnostic_report(rule, X_new, y_new, train=(X, y), reference="b")
    X_new, y_new = X_new.dropna(), y_new[X_new.b.notna()]
    test = delong_test(y_new, X_new.a, X_new.b)
    assert_allclose(
        report.added_value.loc["auc"],
        [test.difference, test.low, test.high, test.pvalue],
    )
    rate = 1 - report.added_value.attrs["specificity"]
    fpr, tpr, _ = roc_curve(y_new, X_new.b)
    assert report.reference_table.reference["sensitivity"] == pytest.approx(
        tpr[fpr <= rate + 1e-9].max()
    )
    assert "on the 160 rows" in words(report)


def test_the_interval_of_the_gain_in_sensitivity_covers_the_truth():
    rule, held = Rule.from_coefficients({"a": 1, "b": 0.7}, cutoff=1.2), []
    for seed in range(120):
        table = diagnostic_report(
            rule, *markers(seed=seed), reference="b", max_markers=0
        ).added_value
        shifted = ndtr(
            np.array([np.hypot(1, 0.7), 0.7]) - ndtri(table.attrs["specificity"])
        )
        held.append(
            table.low["sensitivity"]
            < shifted[0] - shifted[1]
            < table.high["sensitivity"]
        )
    assert 0.9 <= np.mean(held) < 1


@pytest.mark.slow
def test_markers_that_add_nothing_are_seldom_said_to():
    pvalues = [
        diagnostic_report(
            LogisticCombiner(),
            *markers(120, (1, 0, 0), seed),
            reference="a",
            max_markers=0,
        ).added_value.pvalue
        for seed in range(100)
    ]
    assert (np.mean(np.less(pvalues, 0.05), axis=0) <= 0.06).all()


def test_a_skewed_reference_is_not_handicapped():
    X, y = markers(1000, (1.5,))
    report = diagnostic_report(LogisticCombiner(), X, y, reference=np.exp(2 * X))
    assert_allclose(report.added_value.estimate[["auc", "brier"]], 0, atol=1e-9)


def test_subgroups_share_the_cutoff_and_may_hold_one_class(validated):
    report, X, y = validated
    table, rows = report.subgroups, (X.centre == "B").to_numpy()
    expected = accuracy_table(y[rows], report.estimator.predict(X)[rows])
    own = table.loc["=site", "B"]
    for name in "sensitivity", "specificity":
        assert_allclose(own[[name, f"{name}_low", f"{name}_high"]], expected.loc[name])
    area = delong_auc(y[rows], report.estimator.decision_function(X)[rows])
    assert_allclose(
        own[["auc", "auc_low", "auc_high"]], [area.auc, area.low, area.high]
    )
    stages = table.loc["stage"]
    assert stages.sensitivity.notna().tolist() == [True, True, False]
    assert stages.specificity.notna().tolist() == [False, False, True]
    assert stages.n_cases.sum() + stages.n_controls.sum() == len(y)
    drawn = report.plot("subgroups", ax=Figure().gca()).ax_.lines[0].get_xdata()
    assert_allclose(drawn, table.sensitivity[:-1])  # the blanks are all the controls


@pytest.mark.parametrize("n_centres", [2, 4])
def test_few_centres_get_their_own_figures_and_the_reason(n_centres):
    X, y = markers(400)
    centre = pd.Series(np.arange(400) // 2 % n_centres, name="centre")
    report = diagnostic_report(LogisticCombiner(), X, y, groups=centre, cv=2)
    for table in report.auc_table, report.accuracy_table, report.calibration_statistics:
        assert table.low.isna().all()
    table = report.subgroups.loc["centre"]
    assert len(table) == n_centres
    assert (table.auc_low > 0.55).all()
    assert "So few groups" in words(report)
    assert figure(report, "roc").display.band is None


def test_columns_without_an_index_fit_a_table_that_has_one():
    X, y = markers()
    X.index, site = X.index[::-1], np.arange(200) // 2 % 3
    report = diagnostic_report(
        LogisticCombiner(), X, y, groups=site, cv=3, subgroups=np.c_[site > 0, y]
    )
    assert report.subgroups.loc["Group"].n_cases.tolist() == [34, 33, 33]
    assert report.subgroups.loc["0"].n_cases.tolist() == [34, 66]


def test_sparse_columns_can_be_named():
    X, y = markers()
    X = 1.0 * (X.to_numpy() > 0.5)
    plain, thin = (
        diagnostic_report(LogisticRegression(), each, y, reference=[0], subgroups=[1])
        for each in (X, csr_matrix(X))
    )
    assert_allclose(thin.added_value, plain.added_value, atol=1e-5)
    assert_allclose(thin.subgroups, plain.subgroups)


def test_levels_and_classes_may_be_named_like_statistics():
    X, y = markers()
    quarter = pd.qcut(X.c, 4, labels=["q1", "q2", "q3", "q4"])
    report = diagnostic_report(
        LogisticCombiner(), X, y, subgroups=quarter.rename("k"), class_names={1: "inf"}
    )
    cases = y[quarter == "q1"].sum()
    assert f"q1 {cases} ({cases}%)" in words(report)
    assert '<th scope="col">inf' in report.to_html()


def test_a_reference_that_is_a_copy_of_a_column_keeps_its_codes_for_blanks():
    X, y = markers(shifts=(1,))
    X.loc[::5, "a"] = -999
    model = make_pipeline(SimpleImputer(missing_values=-999), LogisticCombiner())
    for given in X, {"a": X.a, "constant": np.ones(200)}:
        table = diagnostic_report(model, X, y, reference=given).added_value
        assert table.estimate["auc"] == pytest.approx(0, abs=1e-12)
        assert table.attrs["n_rows"] == 160


def test_the_work_up_in_development_does_not_handicap_the_reference():
    (X, y), (X_new, y_new) = markers(4000, (1,)), markers(1000, (1,), seed=1)
    rule = Rule.from_estimator(LogisticCombiner().fit(X, y))
    # The same marker again, which few of the development controls were given.
    X["b"], X_new["b"] = X.a.where((y == 1) | (X.index % 10 == 0)), X_new.a
    named, copied = (
        diagnostic_report(rule, X_new, y_new, train=(X, y), reference=given)
        for given in ("b", X_new[["b"]])
    )
    assert abs(named.added_value.estimate["brier"]) < 0.002
    pd.testing.assert_frame_equal(copied.added_value, named.added_value)


def test_the_summary_has_the_same_rival_however_many_markers_are_listed():
    train, test = markers(shifts=(1.5, 0.5)), markers(shifts=(0.5, 1.5), seed=1)
    model = LogisticCombiner().fit(*train)
    for limit in 1, None:
        report = diagnostic_report(
            model, *test, cv="prefit", train=train, max_markers=limit
        )
        assert "best single marker in development, a:" in words(report)


def test_the_summary_says_when_risks_are_too_high():
    X, y = markers(400, (1,))
    rule = Rule.from_coefficients({"a": 1}, intercept=1, link="logit", cutoff=0.5)
    text = words(diagnostic_report(rule, X, y))
    assert f"expected cases is {y.sum() / expit(X.a + 1).sum():.2f} (" in text
    assert "so its risks are too high" in text


def test_a_readable_score_shows_its_curves(laboratory):
    X, y = laboratory[0][["crp", "pain"]], laboratory[1]
    model = make_combiner("additive").fit(X, y)
    report = diagnostic_report(model, X, y, cv="prefit", display_names={"pain": "Ache"})
    display = figure(report, "marker_curves").display
    assert display.categorical == ("Ache",)
    drawn = display.curves.effect[display.curves.marker == "Ache"]
    assert_allclose(drawn, model.curves(["pain"]).effect)


def test_validation_has_the_calibration_statistics_under_one_name_each(validated):
    report, X, y = validated
    expected = calibration_statistics(y, report.estimator.predict_proba(X)[:, 1])
    assert_allclose(report.calibration_statistics.loc["held_out"], expected)
    assert [name for name in report.calibration if "slope" in name] == [
        "calibration_slope"
    ]


def test_certain_risks_are_declared_and_do_not_flatten_the_slope():
    X, y = markers(400, (1,))
    X.loc[:1, "a"] = 1e4, -1e4  # a control and a case, each sure to be the other
    rule = Rule.from_coefficients({"a": 1}, intercept=-0.5, link="logit", cutoff=0.5)
    report = diagnostic_report(rule, X, y)
    assert 0.8 < report.calibration.calibration_slope["held_out"] < 1.2
    assert "2 risks are exactly 0 or 1, and 2 of those are wrong" in words(report)


def test_a_published_score_is_validated_as_it_is(laboratory):
    X, y = laboratory
    rule = Rule.from_coefficients(
        {"age": 0.05, "crp": 0.03}, intercept=-4, link="logit", cutoff=0.2
    )
    report = diagnostic_report(rule, X, y)
    crp = X.crp.str.lstrip("<").astype(float) / (1 + X.crp.str.startswith("<"))
    risk = expit(0.05 * X.age + 0.03 * crp - 4)
    assert report.auc_table.auc["held_out", "Combination"] == pytest.approx(
        roc_auc_score(y, risk.round(12))  # equal scores on paper tie
    )
    assert_allclose(report.scores.loc["held_out"].score, risk)
    assert "on the user's word" in words(report)


@pytest.mark.parametrize(
    "model", [encoded(), make_combiner("svmRadial")], ids=["encoder", "svm"]
)
def test_a_models_own_table_is_recognised_in_any_order(model, laboratory):
    X, y = laboratory if hasattr(model, "steps") else markers(80, np.zeros(8))
    report = diagnostic_report(model.fit(X, y), X[::-1], y[::-1], cv="prefit")
    assert "held_out" not in report.auc_table.index
    with pytest.raises(ValueError, match="not new patients"):
        diagnostic_report(model, X, y, cv="prefit", train=(X[:70], y[:70]))


def test_later_changes_to_the_data_or_the_model_change_no_table():
    X, y = markers()
    model = LogisticCombiner().fit(*markers(seed=1))
    early, late = (diagnostic_report(model, X, y, cv="prefit") for _ in range(2))
    text = str(early)
    X.iloc[:, 0], y[:50] = 0.0, 1
    model.set_params(firth=True).fit(X, y)
    assert str(late) == text


def test_a_marker_does_not_beat_itself_in_the_decision_curve():
    report = diagnostic_report(LogisticCombiner(), *markers(400, (1.2,)))
    tables = figure(report, "decision_curve").display.tables
    assert_allclose(tables["Combination"], tables["a"], atol=1e-9)


@pytest.mark.parametrize("balance", ["smote", "weights"])
def test_a_balanced_fit_has_the_decision_curve_of_a_plain_one(balance):
    rng, y = np.random.default_rng(0), np.arange(6000) % 10 == 0
    X = rng.normal(size=(6000, 1)) + 1.5 * y[:, None]
    model = LogisticRegression(class_weight="balanced")
    if balance == "smote":
        pipeline = pytest.importorskip("imblearn.pipeline")
        sampler = pytest.importorskip("imblearn.over_sampling").SMOTE()
        model = pipeline.make_pipeline(sampler, LogisticCombiner())
    report = diagnostic_report(model, X, y, prevalence=0.01, max_markers=0)
    table = figure(report, "decision_curve").display.tables["Combination"]
    assert table.threshold.max() < 0.2
    odds = table.threshold / (1 - table.threshold)
    cutoff = 0.75 + np.log(99 * odds) / 1.5
    truth = 0.01 * ndtr(1.5 - cutoff) - 0.99 * odds * ndtr(-cutoff)
    assert_allclose(table.net_benefit, truth, atol=6e-4)
    assert "pvalue" not in report.coefficients


def test_the_grey_zone_comes_from_the_development_rows_and_says_what_it_reaches():
    (X, y), (X_new, y_new) = markers(), markers(shifts=(0.2, 0, 0), seed=1)
    model = LogisticCombiner().fit(X, y)
    report = diagnostic_report(model, X_new, y_new, cv="prefit", train=(X, y))
    display, _, caption = figure(report, "trade_off")
    assert (
        display.inconclusive
        == figure(report, "trade_off", "apparent").display.inconclusive
    )
    risk = model.predict_proba(X_new)[y_new == 1, 1]
    reached = np.mean(risk >= display.inconclusive.sensitivity_cutoff)
    assert reached < 0.9
    assert f"sensitivity of {reached:.1%}" in caption


def test_an_integer_score_keeps_its_steps():
    X, y = markers(shifts=(1.6, 1, 0.8))
    report = diagnostic_report(ScoringCombiner(0), 1 * (X > 0.5), y)
    held, apparent = (set(report.scores.score[key]) for key in ("held_out", "apparent"))
    assert held <= apparent
    assert figure(report, "trade_off").display.smooth_table is None
    bars = report.plot("distribution", ax=Figure().gca()).ax_.patches
    assert sum(bar.get_height() for bar in bars) == pytest.approx(2)


@pytest.mark.slow
def test_the_limits_of_a_sensitivity_hold_that_of_the_final_rule():
    held, widths = [], []
    for seed in range(120):
        report = diagnostic_report(
            LogisticCombiner(), *markers(seed=seed), max_markers=0
        )
        model = report.estimator
        margin = (
            model.coef_ @ [1, 0.7, 0]
            + model.intercept_
            - np.log(model.threshold_ / (1 - model.threshold_))
        )
        _, low, high = report.accuracy_table.loc[
            "held_out", "Combination", "sensitivity"
        ]
        held.append(low < ndtr(margin / np.linalg.norm(model.coef_)) < high)
        widths.append(high - low)
    assert np.mean(held) > 0.9
    # They allow for the fitted cut-off. The width for 100 new cases is 0.18.
    assert np.mean(widths) < 1.5 * 0.18


def test_the_workbook_has_every_table_and_its_text_stays_text(validated, tmp_path):
    pytest.importorskip("xlsxwriter")
    openpyxl, report = pytest.importorskip("openpyxl"), validated[0]
    report.to_excel(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert book.sheetnames == ["summary", *report.tables]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    texts = {cell.value for cell in cells}
    assert {"=A1 <title>", "=CRP (mg/L)", "log(=CRP (mg/L))", "=Ill", "=site"} <= texts
    sheet = pd.read_excel(tmp_path / "report.xlsx", "auc_table")
    assert_allclose(sheet.iloc[:, 2:], report.auc_table)
    assert set(sheet["sample"]) == {"Development", "Validation"}


def test_every_figure_takes_a_laboratory_table(laboratory):
    X, y = laboratory
    names = {"crp": "CRP (mg/L)"}
    report = diagnostic_report(encoded(), X[["crp", "pain"]], y, display_names=names)
    assert report.to_html().count("<img") == 6
    ax = report.plot("boundary", ax=Figure().gca()).ax_
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "CRP (mg/L)")
    assert [text.get_text() for text in ax.get_yticklabels()] == list(
        X.pain.cat.categories
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": ["a", "sex"]}, "'sex', which is not a column"),
        ({"reference": []}, "names no column"),
        ({"subgroups": "a"}, "in bands"),
        ({"subgroups": np.zeros(3)}, "subgroups"),
        ({"display_names": {"A": "Age"}}, "the key 'A'"),
        ({"display_names": {"a": "b"}}, "one name twice"),
        ({"class_names": {"ill": "Ill"}}, "the key 'ill'"),
        ({"risk_threshold": 10}, "risk_threshold must be"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        diagnostic_report(LogisticCombiner(), *markers(), **options)
