"""The figure of each marker's curve."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skdtcomb import AutoCombiner, MarkerEncoder, PanelCombiner
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.plot import MarkerCurveDisplay
from tests.figures import AWKWARD, assert_legible, labels

X, y = make_laboratory_table(random_state=0)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("readable", [True, False])
def test_a_line_shows_what_the_marker_adds(readable):
    model = AutoCombiner(readable).fit(X, y)
    display = MarkerCurveDisplay.from_estimator(model)
    assert list(display.axes_) == list(
        X.columns[np.argsort(-model.feature_importances_)]
    )
    assert display.axes_["crp"].get_xscale() != "linear"
    assert display.axes_["albumin"].get_xscale() == "linear"
    assert len({ax.get_ylim() for ax in display.axes_.values()}) == 1
    at = model.curves("crp").value.to_numpy(float)
    if readable:  # exact between the points too
        at = np.geomspace(at[1], at[-2])
    rows = pd.DataFrame({"crp": at}).reindex(columns=X.columns)
    drawn = np.interp(at, *display.axes_["crp"].lines[-1].get_data())
    added = model.decision_function(rows) - model.decision_function(rows * np.nan)
    np.testing.assert_allclose(drawn, added, atol=1e-9)


def test_names_and_levels_stay_text():
    table = X[["crp", "age", "albumin", "ferritin"]].set_axis(AWKWARD, axis=1)
    table["ward"] = np.resize(AWKWARD, len(X))
    table["stage"] = pd.Categorical(np.resize([10, 2, 300], len(X)))
    model = AutoCombiner().fit(table, y)
    display = MarkerCurveDisplay.from_estimator(model, table.columns)
    assert_legible(display)
    for name, ax in display.axes_.items():
        assert ax.get_xlabel() == name
        assert not any(t.get_parse_math() for t in labels(ax) if "$" in t.get_text())
    ticks = display.axes_["stage"].get_xticklabels()
    assert [text.get_text() for text in ticks] == ["2", "10", "300"]


def test_a_panel_is_drawn_in_the_given_place():
    model = PanelCombiner(max_markers=2).fit(X, y)
    figure, (_, right) = plt.subplots(1, 2)
    display = MarkerCurveDisplay.from_estimator(model, ax=right)
    assert display.figure_ is figure
    assert set(display.axes_) == set(model.markers_)
    assert all(ax.get_position().x0 > 0.5 for ax in display.axes_.values())


def test_mistakes():
    draw = MarkerCurveDisplay.from_estimator
    with pytest.raises(NotFittedError):
        draw(AutoCombiner())
    with pytest.raises(TypeError, match="MarkerEncoder"):
        draw(make_pipeline(MarkerEncoder("log"), AutoCombiner()).fit(X, y))
    model = AutoCombiner().fit(X.assign(sodium=140), y)
    with pytest.raises(ValueError, match="no marker 'CRP'"):
        draw(model, ["CRP"])
    with pytest.raises(ValueError, match="uses none"):
        draw(model, ["sodium"])
    with pytest.raises(ValueError, match="subplot"):
        draw(model, ax=plt.figure().add_axes((0, 0, 1, 1)))
