import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.special import ndtr, ndtri
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import auc, roc_auc_score, roc_curve
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtcomb import (
    LogisticCombiner,
    OperatorCombiner,
    ScoringCombiner,
    YoudenThresholdClassifier,
    compare_combiners,
)
from skdtcomb._evaluation import apply_model, check_fitted
from skdtcomb._evaluation._curves import average_curves, roc_band, roc_points
from skdtcomb.plot import (
    BootstrapROCDisplay,
    BoundaryDisplay,
    CalibrationCurveDisplay,
    ComparisonDisplay,
    DecisionCurveDisplay,
    ROCDisplay,
    ScoreDistributionDisplay,
    TradeOffDisplay,
)
from skdtcomb.plot._style import thin
from tests.figures import AWKWARD, assert_legible, labels
from tests.samples import binormal, tied_samples

OF_SCORES = [ROCDisplay, ScoreDistributionDisplay, TradeOffDisplay]
OF_RISKS = [CalibrationCurveDisplay, DecisionCurveDisplay]
OF_MODELS = [*OF_SCORES, *OF_RISKS, BoundaryDisplay]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def words(display):
    return "\n".join(text.get_text() for text in labels(display.ax_))


@pytest.mark.parametrize("kind", [*OF_MODELS, BootstrapROCDisplay, ComparisonDisplay])
def test_figures_are_legible_and_change_no_settings(kind, cancer):
    X, y = cancer
    X = X.set_axis(["$\\bad{$ " + "a very long name " * 5, "_x"], axis=1)
    before = dict(matplotlib.rcParams.copy().items()) | {"backend": None}
    model = LogisticCombiner(pos_label="malignant").fit(X, y)
    quick = {BootstrapROCDisplay: {"n_resamples": 5}, ComparisonDisplay: {"cv": 3}}
    display = kind.from_estimator(model, X, y, **quick.get(kind, {}))
    assert_legible(display)
    assert_legible(display.plot(title="A title"))
    assert dict(matplotlib.rcParams.copy().items()) | {"backend": None} == before


@pytest.mark.parametrize("kind", OF_MODELS)
def test_given_axes_are_used(kind, cancer):
    figure, ax = plt.subplots()
    model = LogisticCombiner(pos_label="malignant").fit(*cancer)
    display = kind.from_estimator(model, *cancer, ax=ax)
    assert (display.ax_, display.figure_) == (ax, figure)
    assert plt.get_fignums() == [figure.number]
    assert ax.has_data()


@pytest.mark.parametrize("name", AWKWARD)
def test_names_appear_as_typed(name, cancer):
    X, y = cancer
    X, y = X.set_axis([name, "other"], axis=1), y.replace({"malignant": name})
    model = LogisticCombiner(pos_label=name).fit(X, y)
    for display, count in [
        (ROCDisplay.from_estimator(model, X, y), 1),
        (BoundaryDisplay.from_estimator(model, X, y), 2),
        (ComparisonDisplay.from_estimator([model], X, y, cv=3, n_repeats=1), 1),
    ]:
        shown = [t for t in labels(display.ax_) if t.get_text().startswith(name)]
        assert len(shown) == count
        assert not any(text.get_parse_math() for text in shown)


@given(tied_samples(), tied_samples())
def test_averaged_curve_has_the_mean_area(first, second):
    curves = [roc_points(score, y == 1) for y, score, _ in (first, second)]
    fpr, tpr, _ = roc_curve(*first[:2], drop_intermediate=False)
    np.testing.assert_allclose(curves[0][["fpr", "tpr"]], np.c_[fpr, tpr])
    mean = average_curves(curves)
    expected = (roc_auc_score(*first[:2]) + roc_auc_score(*second[:2])) / 2
    assert auc(mean.fpr, mean.tpr) == pytest.approx(expected)
    assert mean[["fpr", "tpr"]].iloc[[0, -1]].to_numpy().tolist() == [[0, 0], [1, 1]]


def test_band_covers_the_true_curve_and_is_not_idle():
    covered = []
    for seed in range(300):
        y, score = binormal(200, seed=seed)
        band = roc_band(roc_points(score, y == 1), 80, 120, 0.9).iloc[[20, 80, 200]]
        truth = ndtr(1 + ndtri(band.fpr))
        covered.append((band.low <= truth) & (truth <= band.high))
    assert (abs(np.mean(covered, axis=0) - 0.92) < 0.05).all()


def test_thinning_keeps_the_shape_of_a_curve_with_rare_cases():
    y, score = binormal(200_000)
    y[20:] = 0
    curve = roc_points(score, y == 1)
    shown = curve.iloc[thin(curve.fpr, curve.tpr)]
    assert len(shown) < 5000
    assert auc(shown.fpr, shown.tpr) == pytest.approx(roc_auc_score(y, score))


def test_second_curve_joins_the_legend_in_another_colour():
    y, score = binormal(100)
    first = ROCDisplay.from_predictions(y, score, name="_a")
    second = ROCDisplay.from_predictions(
        y, -score, -0.5, direction="lower", name="b", ax=first.ax_
    )
    assert second.aucs["b"] == first.aucs["_a"]
    rates = np.mean(score[y == 1] >= 0.5), np.mean(score[y == 0] < 0.5)
    assert second.points["b"] == pytest.approx(rates)
    assert "_a: AUC" in words(second)
    assert words(second).count("pointwise") == 1
    lines = [line for line in first.ax_.lines if line.get_gid() == "series"]
    assert len({line.get_color() for line in lines}) == 2


@pytest.mark.parametrize("pos_label", ["malignant", "benign"])
@pytest.mark.parametrize(
    "model",
    [
        LogisticCombiner(),
        ScoringCombiner(),
        OperatorCombiner("divide"),
        RidgeClassifier(),
        KNeighborsClassifier(4),
        LogisticRegression(),
        YoudenThresholdClassifier(RidgeClassifier()),
        YoudenThresholdClassifier(LogisticRegression()),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2),
        GridSearchCV(make_pipeline(StandardScaler(), ScoringCombiner()), {}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_cutoff_on_the_drawn_score_gives_the_models_calls(model, pos_label, cancer):
    X, y = cancer
    reading = apply_model(model.fit(X, y), check_fitted(model, X, y, pos_label))
    sign = 1 if reading.direction == "higher" else -1
    past = sign * reading.score >= sign * reading.cutoff
    np.testing.assert_array_equal(past, model.predict(X) == pos_label)


def test_boundary_is_the_line_of_the_formula_in_original_units(cancer):
    X, y = cancer
    plain = LogisticCombiner(cutoff=0.5, pos_label="malignant").fit(X, y)
    scaled = make_pipeline(StandardScaler(), LogisticCombiner(cutoff=0.5)).fit(X, y)
    display = BoundaryDisplay.from_estimator(scaled, X, y, pos_label="malignant")
    line = display.ax_.collections[-2].get_paths()[0].vertices
    assert len(line) > 100
    np.testing.assert_allclose(line @ plain.coef_ + plain.intercept_, 0, atol=1e-3)
    assert display.margin[-1, -1] > 0 > display.margin[0, 0]


def test_calibration_matches_scikit_learn():
    y, score = binormal(500)
    table = CalibrationCurveDisplay.from_predictions(y, ndtr(score)).table
    expected = calibration_curve(y, ndtr(score), n_bins=10, strategy="quantile")
    np.testing.assert_allclose([table.observed, table.predicted], expected)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_trade_off_steps_are_right_between_scores(direction, sign):
    y, score = [0, 0, 1, 0, 1, 1], sign * np.arange(6.0)
    display = TradeOffDisplay.from_predictions(y, score, direction=direction)
    x, height = display.ax_.lines[0].get_path().vertices.T
    assert np.interp(sign * 2.5, x, height) == pytest.approx(2 / 3)


def test_forest_plot_shows_the_tables_intervals(cancer):
    result = compare_combiners(*cancer, ["logistic"], pos_label="malignant", cv=3)
    display = ComparisonDisplay(result, max_markers=1).plot()
    drawn = [s[:, 0] for c in display.ax_.collections for s in c.get_segments()]
    np.testing.assert_allclose(drawn, result.table[["auc_low", "auc_high"]][:2])
    assert "mean texture" not in words(display)


def test_a_forest_plot_counts_partial_markers_and_writes_no_missing_limits():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = pd.DataFrame(rng.normal(size=(120, 2)) + y[:, None], columns=["a", "b"])
    X.loc[:19, "b"] = np.nan
    result = compare_combiners(X, y, ["additive"], groups=np.arange(120) // 40, cv=3)
    text = words(ComparisonDisplay(result).plot())
    assert "b (n = 100)" in text
    assert "nan" not in text


@pytest.mark.parametrize("kind", OF_SCORES)
@pytest.mark.parametrize(
    "change",
    [
        lambda s: s * 1e-9,
        lambda s: s + 1e9,
        lambda s: np.maximum(s, 1.4),
        lambda s: np.append(s[1:], 1e12),
        lambda s: (s > 0).astype(int),
    ],
)
def test_hard_scores_are_drawn(kind, change):
    y, score = binormal(100)
    score = change(score)
    display = kind.from_predictions(y, score, float(np.median(score)))
    assert_legible(display)
    assert np.ptp(display.ax_.get_xlim()) < 10


def test_points_that_are_not_drawn_are_declared():
    y, score = binormal(5000)
    display = ScoreDistributionDisplay.from_predictions(y, score)
    assert "1 (n = 2,000; 1,000 drawn)" in words(display)


def test_bad_input_is_refused(cancer):
    X, y = cancer
    with pytest.raises(NotFittedError, match="Fit it first"):
        ROCDisplay.from_estimator(LogisticCombiner(), X, y)
    model = ScoringCombiner().fit(X, y)
    with pytest.raises(ValueError, match="Pass pos_label"):
        ROCDisplay.from_estimator(model, X, y)
    with pytest.raises(ValueError, match="Use the same labels"):
        ROCDisplay.from_estimator(model, X, y == "benign")
    with pytest.raises(ValueError, match="no probabilities"):
        CalibrationCurveDisplay.from_estimator(model, X, y, pos_label="benign")
    wide = pd.concat([X, X.add_suffix("2") ** 2], axis=1)
    with pytest.raises(ValueError, match="over two markers"):
        BoundaryDisplay.from_estimator(model.fit(wide, y), wide, y, pos_label="benign")
    for kind in OF_RISKS:
        with pytest.raises(ValueError, match=r"probabilities|y_proba"):
            kind.from_predictions([0, 1], [0.5, 2])
    assert not plt.get_fignums()


@pytest.mark.parametrize("kind", [ScoreDistributionDisplay, TradeOffDisplay])
@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda s: s + 10, "linear"),
        (lambda s: np.exp(2 * s), "log"),
        (lambda s: np.exp(2 * s) * (s > -1.3), "symlog"),
    ],
)
def test_a_skewed_marker_gets_a_logarithmic_axis(kind, change, scale):
    y, score = binormal(300)
    score = change(score)
    display = kind.from_predictions(y, score, float(np.median(score)))
    ax = display.ax_
    assert ax.get_xscale() == scale
    assert_legible(display)
    points = np.c_[np.quantile(score, [0, 0.25, 0.75, 1]), np.zeros(4)]
    least, q1, q3, most = (ax.transData - ax.transAxes).transform(points)[:, 0]
    assert 0 < least < most < 1
    assert q3 - q1 > 0.18


def test_a_rare_disease_gets_its_own_range_of_risks():
    y, score = binormal(500)
    risk = ndtr(score - 3)
    for prevalence, top in (0.01, 0.099), (None, 0.99):
        display = DecisionCurveDisplay.from_predictions(y, risk, prevalence=prevalence)
        assert display.tables["Score"].threshold.max() == top
        assert display.ax_.get_xlim()[1] < 1.1 * top


def test_roc_curves_differ_in_dash_and_the_band_closes():
    X, y = load_breast_cancer(return_X_y=True)
    model = LogisticCombiner(pos_label=0).fit(X[::2, 8:14], y[::2])
    display = ROCDisplay.from_estimator(model, X[1::2, 8:14], y[1::2])
    lines = [line for line in display.ax_.lines if line.get_gid() == "series"]
    assert [line.get_linestyle() for line in lines].count("-") == 1 < len(lines) - 4
    assert display.band.iloc[-1].tolist() == [1, 1, 1]
    assert (np.diff(display.band.low[-20:]) < 0.01).all()
