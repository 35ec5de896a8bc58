import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_validate

from skdtcomb import PanelCombiner
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.model_selection import panel_curve
from skdtcomb.plot import PanelCurveDisplay


def two_of_many(seed, signal=1.2, n_markers=12):
    X = np.random.default_rng(seed).normal(size=(200, n_markers))
    y = np.arange(200) % 2
    X[:, :2] += signal * y[:, None]
    return X, y


def test_the_curve_equals_cross_validation_of_each_size():
    X, y = two_of_many(0, signal=0.6)
    cv = StratifiedKFold(4, shuffle=True, random_state=0)
    curve = panel_curve(X, y, 3, required=[5], cv=cv)
    for size in (1, 2, 3):
        model = PanelCombiner(size, required=[5])
        own = cross_validate(
            model, X, y, cv=cv, scoring="roc_auc", return_estimator=True
        )
        assert curve.table.auc[size] == pytest.approx(own["test_score"].mean())
        for name, share in curve.selection[size].items():
            assert share == np.mean([name in m.markers_ for m in own["estimator"]])
        assert curve.selection[size].sum() == size
        assert list(curve.table.markers[size]) == model.fit(X, y).markers_
    np.testing.assert_allclose(
        curve.table.loss, curve.table.auc.max() - curve.table.auc
    )


def test_the_smallest_panel_holds_the_true_markers_and_no_more():
    curve = panel_curve(*two_of_many(1))
    assert curve.table.index.tolist() == [1, 2, 3, 4, 5, 6]
    assert curve.smallest == 2
    assert curve.table.loss_low[1] > 0
    assert curve.estimators[2].markers_ == ["x0", "x1"]
    assert curve.selection[2].to_dict()["x0"] == 1
    assert "not shown to be worse is 2" in repr(curve)


def test_noise_stays_at_chance():
    curves = [
        panel_curve(*two_of_many(seed, 0, 50), 2, n_repeats=1) for seed in range(16)
    ]
    mean = np.mean([curve.table.auc for curve in curves], axis=0)
    np.testing.assert_allclose(mean, 0.5, atol=0.04)  # 0.63 if chosen on all rows


def test_budgets_on_a_laboratory_table_with_a_rare_level():
    X, y = make_laboratory_table(random_state=0)
    X["ward"] = ["rare"] + ["a", "b"] * 149 + ["a"]
    costs = dict.fromkeys(X, 10) | {"crp": 4, "leukocytes": 3}
    curve = panel_curve(
        X, y, costs=costs, budgets=[17, 3, 7], required="ward", n_repeats=1
    )
    assert curve.table.index.name == "budget"
    assert curve.table.cost.to_dict() == {3: 3, 7: 7, 17: 17}
    assert curve.table.markers[7] == ("crp", "leukocytes")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"budgets": [1, 2]}, "budget needs costs"),
        ({"budgets": 5, "costs": [1] * 12}, "list of numbers"),
        ({"budgets": [0.5, 2], "costs": [1] * 12}, "buys no marker"),
        ({"max_markers": 0}, "max_markers must be"),
        ({"required": ["sex"]}, "unknown column"),
    ],
)
def test_bad_input_is_refused(params, message):
    with pytest.raises(ValueError, match=message):
        panel_curve(*two_of_many(0), **params)


def test_the_figure_shows_the_table():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y = make_laboratory_table(random_state=0)
    curve = panel_curve(X.rename(columns={"crp": r"$\oops$"}), y, 3, n_repeats=1)
    display = PanelCurveDisplay(curve).plot()
    display.figure_.canvas.draw()
    line, ring = display.ax_.child_axes[0].lines[:2]
    np.testing.assert_array_equal(line.get_ydata(), curve.table.auc)
    assert ring.get_ydata() == curve.table.auc[curve.smallest]
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert names == curve.selection.index.tolist()
    pyplot.close(display.figure_)
