import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtcomb import CutoffClassifier, PanelCombiner, PointsCombiner, diagnostic_report
from skdtcomb.datasets import make_laboratory_table


@pytest.mark.parametrize("cutoff", ["youden", (0.2, 0.7)])
def test_the_card_gives_the_models_calls(cutoff):
    X, y = make_laboratory_table(random_state=0)
    model = PointsCombiner(cutoff=cutoff)
    report = diagnostic_report(model, X, y, display_names={"crp": "CRP (mg/L)"})
    model.fit(X, y)
    assert report.points_table.index.tolist() == model.points_table_["item"].tolist()
    calls = report.risk_table.call[model.combination_score(X).astype(int)]
    np.testing.assert_array_equal(calls, model.predict_zone(X))
    assert "CRP (mg/L) ≥ " in str(report)
    assert report.runners_up is None


def test_a_card_is_shown_only_as_far_as_it_holds():
    X, y = make_laboratory_table(numeric=True, random_state=0)
    scaled = make_pipeline(StandardScaler(), PointsCombiner())
    assert diagnostic_report(scaled, X, y).points_table is None
    wrapped = diagnostic_report(CutoffClassifier(PointsCombiner(), cv=None), X, y)
    assert "call" not in wrapped.risk_table
    assert "Points card" in str(wrapped)


@pytest.mark.parametrize(("most", "among"), [(None, "all 9"), (15, "a shortlist of 5")])
def test_a_panel_says_how_it_was_searched(most, among):
    X, y = make_laboratory_table(random_state=0)
    model = PanelCombiner(2, costs=np.arange(9), max_panels=most)
    report = diagnostic_report(model, X, y)
    model.fit(X, y)
    text = " ".join(str(report).split())
    assert f"from {among} eligible markers." in text
    assert f"It costs {model.cost_:g}." in text
    assert " and ".join(model.runners_up_.markers[2]) in text
    assert report.points_table is None
