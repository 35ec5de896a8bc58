import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from skdtcomb import LogisticCombiner
from skdtcomb.longitudinal import LongitudinalQDA
from skdtcomb.plot import ProfileDisplay, VisitCurveDisplay
from tests.figures import AWKWARD, assert_legible, labels
from tests.longitudinal import dense

MEASURES = [("auc", roc_auc_score), ("brier", brier_score_loss)]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def study():
    return dense.random_study(0, "RIS", 2, 80)[1:]


def test_profiles_and_means_are_those_of_the_model(study):
    X, y = study
    model = LongitudinalQDA("MVRI", mean="quadratic", pos_label=0).fit(X, y)
    display = ProfileDisplay.from_estimator(make_pipeline(model), X, y, marker="x1")
    assert len(display.visits) == X.filter(like="x1").count().sum()
    for line, label in zip(display.ax_.lines, [1, 0], strict=True):
        t, mean = line.get_data()
        assert_allclose(mean, np.polyval(model.parameters_[label]["beta"][1, ::-1], t))
    own = X[y == 1].filter(like="x1").to_numpy()
    paths = display.ax_.collections[0].get_segments()
    assert len(paths) == 60
    assert {tuple(p[:, 1]) for p in paths} <= {tuple(row[row == row]) for row in own}


@pytest.mark.parametrize("structure", ["RIS", "unstructured"])
def test_unstructured_means_stand_at_the_usual_time_of_each_visit(structure):
    _, X, y = dense.random_study(0, structure, 1, 20, missing=0)
    model = LongitudinalQDA("unstructured").fit(X, y)
    means = ProfileDisplay.from_estimator(model, X, y).means
    assert_allclose(means.index, X.filter(like="time").median())
    assert_allclose(means[1], X[y == 1].filter(like="x0").mean())


@pytest.mark.parametrize("word", AWKWARD)
def test_figures_are_legible_and_show_names_as_typed(study, word):
    X = study[0].rename(columns=lambda name: name.replace("x0", word))
    y = study[1].map({0: "well", 1: word})
    model = LongitudinalQDA("RI", pos_label=word).fit(X, y)
    profiles = ProfileDisplay.from_estimator(model, X, y)
    curve = VisitCurveDisplay.from_estimator(model, X, y, name=word)
    for display, count in (profiles, 2), (curve, 1):
        assert_legible(display)
        assert sum(word in text.get_text() for text in labels(display.ax_)) == count


@pytest.mark.parametrize(("measure", "function"), MEASURES)
@pytest.mark.parametrize("pos_label", [0, 1])
def test_each_point_scores_the_first_visits(study, measure, function, pos_label):
    X, y = study
    search = GridSearchCV(LongitudinalQDA(), {"covariance": ["RIS"]}, cv=2).fit(X, y)
    table = VisitCurveDisplay.from_estimator(
        search, X, y, measure=measure, pos_label=pos_label
    ).table
    expected = [
        function(y, search.predict_proba(X.iloc[:, : 3 * k])[:, 1]) for k in table.index
    ]
    assert_allclose(table.estimate, expected)
    assert (table.low < table.estimate).all()
    assert (table.estimate < table.high).all()


@pytest.mark.parametrize(("measure", "function"), MEASURES)
def test_cross_validation_refits_on_each_number_of_visits(study, measure, function):
    X, y = study
    model, cv = LongitudinalQDA("RI", max_visits=3), StratifiedKFold(5)
    display = VisitCurveDisplay.from_cross_validation(
        model, X, y, measure=measure, cv=cv
    )
    short = X.iloc[:, :6]
    scores = [
        function(
            y[test],
            model.fit(short.loc[train], y[train]).combination_score(short.loc[test]),
        )
        for train, test in cv.split(X, y)
    ]
    assert_allclose(display.table.loc[2], np.sort(scores)[[2, 1, 3]])
    assert display.table.estimate.isna().tolist() == [True, False, False]
    assert_legible(display)


def test_several_models_share_axes_without_hiding_each_other(study):
    X, y = study
    ax = None
    for structure in dense.INDEPENDENT:
        posterior = LongitudinalQDA(structure).fit(X, y).posterior_by_visit(X)
        display = VisitCurveDisplay.from_predictions(
            y, posterior, name=structure, ax=ax
        )
        ax = display.ax_
    assert len({line.get_xdata()[0] for line in ax.lines}) == 3
    assert len(ax.get_legend().get_texts()) == 3
    assert_legible(display)


def test_bad_input_is_refused(study):
    X, y = study
    with pytest.raises(ValueError, match="needs a LongitudinalQDA"):
        ProfileDisplay.from_estimator(LogisticCombiner(), X, y)
    with pytest.raises(ValueError, match="Unknown marker 'psa'"):
        ProfileDisplay.from_estimator(
            LongitudinalQDA("RI").fit(X, y), X, y, marker="psa"
        )
    with pytest.raises(ValueError, match="one column a visit"):
        VisitCurveDisplay.from_predictions(y, y / 2)
    with pytest.raises(ValueError, match="common schedule"):
        VisitCurveDisplay.from_cross_validation(LongitudinalQDA("KRON_UN"), X, y, cv=2)


def test_profiles_before_any_fit_show_the_mean_at_each_time():
    values = np.array([[1, 2, 3], [3, np.nan, 5], [0, 4, np.nan], [2, 8, np.nan]])
    y = ["well", "well", "ill", "ill"]
    display = ProfileDisplay.from_profiles(values, y, times=[0, 6, 12], pos_label="ill")
    well, ill = (line.get_xydata() for line in display.ax_.lines)
    assert_allclose(well, [[0, 2], [6, 2], [12, 4]])
    assert_allclose(ill, [[0, 1], [6, 6]])
    assert any("observed mean" in text.get_text() for text in labels(display.ax_))


def test_observed_means_at_irregular_times_lie_on_each_class_line(study):
    X, y = study
    slope = np.where(y == 1, 2, -1)[:, None]
    X = X.copy()
    X[X.filter(like="x1").columns] = slope * X.filter(like="time").to_numpy()
    display = ProfileDisplay.from_profiles(X, y, marker="x1")
    assert_legible(display)
    for line, rate in zip(display.ax_.lines, [-1, 2], strict=True):
        t, mean = line.get_data()
        assert 4 <= len(t) <= 8
        assert_allclose(mean, rate * np.asarray(t))
