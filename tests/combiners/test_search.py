import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from skdtcomb import (
    MinMaxCombiner,
    PepeCaiLangtonCombiner,
    PepeThompsonCombiner,
    StepwiseCombiner,
    TodorSaplacanCombiner,
)
from skdtcomb._numerics.search import auc, operating
from skdtcomb.cutoffs import InfeasibleCutoffError
from tests.combiners.oracles import (
    exact_values,
    grid_stepwise_youden,
    panel_problem,
    youden_counts,
)
from tests.samples import unpenalized

EMPIRICAL = {"method": "empirical"}
pytestmark = pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")

OBJECTIVES = ["auc", "youden", "sensitivity", "specificity"]


def integer_problem(seed):
    """Odd seeds have heavy ties; some have weights, collinear or binary markers."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(6, 64)
    sick = rng.permutation(n_rows) < rng.integers(2, n_rows - 1)
    X = rng.normal(size=(n_rows, 2)) @ rng.normal(size=(2, 2))
    X += np.outer(sick, rng.normal(size=2))
    X = np.rint(X * (rng.uniform(1, 4) if seed % 2 else 1000)).astype(np.int64)
    if seed % 25 < 4:
        X[:, 1] = [3 * X[:, 0] + 1, X[:, 1] > 0, 7, X[:, 1].clip(0)][seed % 25]
    X[0, 0] += np.ptp(X[:, 0]) == 0
    weights = rng.integers(1, 6 if seed % 3 == 0 else 2, size=n_rows)
    return X, sick, weights


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("block", range(5))
def test_two_markers_equal_exact_brute_force(objective, block, monkeypatch):
    if block % 2:  # make small problems branch as large ones do
        monkeypatch.setattr(auc, "_FEW_CROSSINGS", 4)
        monkeypatch.setattr(auc, "_MAX_CROSSINGS", 16)
        monkeypatch.setattr(operating, "_MANY_LINES", 4)
    for seed in range(110 * block, 110 * (block + 1)):
        X, sick, weights = integer_problem(seed)
        floor = None if objective in OBJECTIVES[:2] else [0.5, 0.8, 0.9, 1.0][seed % 4]
        best = exact_values(X, sick, weights, objective, floor).max()
        # Tenths and offsets are inexact in binary, which splits the ties.
        typed = X / [10, 100] + [0, 1000.1][seed % 7 == 0]
        model = StepwiseCombiner(objective, floor=floor, cutoff="youden")
        model.fit(typed, sick, sample_weight=weights)
        assert model.objective_ == pytest.approx(best, abs=1e-12), seed
        assert model.optimality_gap_ == 0


@pytest.mark.parametrize("seed", range(6))
def test_hundreds_of_rows_equal_a_sweep_over_all_pairs(seed):
    rng = np.random.default_rng(seed)
    sick = rng.random(700) < [0.5, 0.1][seed % 2]
    X = rng.normal(size=(700, 2)) + seed / 5 * sick[:, None]
    dx, dy = (X[sick][:, None] - X[~sick]).reshape(-1, 2).T
    opens = (np.arctan2(dy, dx) - np.pi / 2) % (2 * np.pi)
    angles = np.concatenate([opens, (opens + np.pi) % (2 * np.pi)])
    changes = np.repeat([1, -1], len(dx))[angles.argsort()]
    best = ((dx > 0).sum() + changes.cumsum().max()) / len(dx)
    assert PepeThompsonCombiner().fit(X, sick).objective_ == pytest.approx(
        best, abs=1e-12
    )


@pytest.mark.parametrize("seed", range(4))
def test_youden_on_hundreds_of_rows_equals_all_crossings(seed, monkeypatch):
    monkeypatch.setattr(operating, "_MANY_LINES", 30)
    rng = np.random.default_rng(seed)
    sick = rng.random(260) < 0.3
    X = np.exp(rng.normal(size=(260, 2)) + seed / 3 * sick[:, None])
    dx, dy = (X[sick][:, None] - X[~sick]).reshape(-1, 2).T
    angles = np.sort(np.arctan(-dx / dy))
    angles = (angles + np.append(angles[1:], angles[0] + np.pi)) / 2
    scores = np.column_stack([np.cos(angles), np.sin(angles)]) @ X.T
    best = max(youden_counts(scores, sick).max(), youden_counts(-scores, sick).max())
    model = StepwiseCombiner().fit(X, sick)
    assert model.objective_ == pytest.approx(best / len(dx), abs=1e-12)


def test_a_search_resumed_after_every_stretch_gives_the_same_score(cancer, monkeypatch):
    expected = StepwiseCombiner().fit(*cancer).coef_
    monkeypatch.setattr(operating, "_MAX_STRETCHES", 24)
    np.testing.assert_array_equal(StepwiseCombiner().fit(*cancer).coef_, expected)


@given(
    st.integers(0, 1000),
    st.sampled_from([1e-9, -1e-3, 1.0, -7.0, 1e9]),
    st.sampled_from([0.0, -50.0, 1e6]),
    st.sampled_from(
        [PepeThompsonCombiner, PepeCaiLangtonCombiner, TodorSaplacanCombiner]
    ),
)
def test_auc_ignores_units_signs_and_order(seed, unit, offset, kind):
    X, sick, _ = integer_problem(seed)
    changed = (X[:, ::-1] + [offset, 0]) * [unit, 0.1]
    expected = PepeThompsonCombiner().fit(X, sick).objective_
    model = kind().fit(changed, sick)
    assert model.objective_ == pytest.approx(expected, abs=1e-12)
    assert roc_auc_score(sick, model.decision_function(changed)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("objective", OBJECTIVES[:2])
def test_a_wild_outlier_or_an_offset_changes_nothing(objective):
    X, sick, weights = integer_problem(11)
    X[0] = 10**6, 3
    best = exact_values(X, sick, weights, objective).max()
    for changed in (X / 10, X / 10 + 1e9):
        model = StepwiseCombiner(objective, standardize="zscore")
        assert model.fit(changed, sick).objective_ == pytest.approx(best, abs=1e-12)


def test_separable_classes_get_the_middle_of_the_separating_range():
    X = [[0, 0], [-1, 1], [1, -1], [2, 2], [1, 3], [3, 1]]
    model = TodorSaplacanCombiner().fit(X, [0, 0, 0, 1, 1, 1])
    assert model.theta_ == pytest.approx(np.pi / 4)


def test_the_papers_parameters_give_the_score(cancer):
    X, y = cancer
    model = PepeThompsonCombiner().fit(X, y)
    z = ((X - X.mean()) / X.std()).to_numpy()
    np.testing.assert_allclose(model.combination_score(X), z @ [1, model.alpha_])
    assert model.direction_ == "higher"
    assert PepeThompsonCombiner(pos_label="benign").fit(X, y).direction_ == "lower"
    X = np.column_stack([X, -np.sqrt(np.arange(len(X)))])
    model = TodorSaplacanCombiner().fit(X, y)
    (sin1, sin2), (cos1, cos2) = np.sin(model.theta_), np.cos(model.theta_)
    np.testing.assert_allclose(model.coef_, [sin1, cos1 * sin2, cos1 * cos2])


def test_large_data_stop_at_a_gap_that_holds():
    rng = np.random.default_rng(0)
    sick = rng.random(21_000) < 0.5
    X = rng.normal(size=(21_000, 2)) + np.outer(sick, [1, 0.5])
    exact = PepeThompsonCombiner(tol=0).fit(X, sick)
    assert exact.optimality_gap_ == 0
    for tol, most in ((None, 1e-4), (0.01, 0.01)):
        model = PepeThompsonCombiner(tol=tol).fit(X, sick)
        assert 0 < model.optimality_gap_ <= most
        assert 0 <= exact.objective_ - model.objective_ <= model.optimality_gap_


def awkward_sample(seed):
    """Skewed, rounded, zero-inflated, nearly collinear or pure noise; some weighted."""
    rng = np.random.default_rng(seed)
    sick = rng.random(3000) < [0.5, 0.1][seed % 2]
    X = rng.normal(size=(3000, 2)) + np.outer(sick, rng.normal(size=2)) * (seed % 7 > 0)
    X = [X, np.exp(2 * X), X.round(1), X.clip(0), X @ [[1, 1], [0, 1e-3]]][seed % 5]
    return X, sick, rng.integers(1, 9 if seed % 3 == 0 else 2, size=3000)


@pytest.mark.parametrize("seed", range(20))
def test_histograms_prove_a_gap_that_holds(seed, monkeypatch):
    X, sick, weights = awkward_sample(seed)
    exact = PepeThompsonCombiner().fit(X, sick, weights).objective_
    monkeypatch.setattr(auc, "_MANY_ROWS", 0)
    for tol in (1e-7, 1e-4, 1e-2):
        model = PepeThompsonCombiner(tol=tol).fit(X, sick, weights)
        assert -1e-12 <= exact - model.objective_ <= model.optimality_gap_ + 1e-12
        assert model.optimality_gap_ <= tol


@pytest.mark.parametrize("seed", range(20))
def test_trimming_cells_changes_no_optimum(seed, monkeypatch):
    X, sick, weights = awkward_sample(seed)
    floor = None if seed % 3 == 0 else [0.5, 0.8, 0.97, 1.0][seed % 4]
    model = StepwiseCombiner(OBJECTIVES[1 + seed % 3], floor=floor, cutoff="youden")
    trimmed = model.fit(X, sick, weights).objective_
    monkeypatch.setattr(operating, "_MANY_LINES", 10**9)
    assert trimmed == pytest.approx(model.fit(X, sick, weights).objective_, abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_panels_are_no_worse_than_logistic_regression_or_one_marker(seed):
    X, sick = panel_problem(seed)
    logistic = unpenalized(tol=1e-10, solver="newton-cholesky")
    rivals = np.vstack([logistic.fit(X, sick).decision_function(X), X.T, -X.T])
    model = PepeThompsonCombiner().fit(X, sick)
    assert model.objective_ >= max(roc_auc_score(sick, s) for s in rivals) - 1e-12
    assert np.isnan(model.optimality_gap_)
    best = youden_counts(rivals, sick).max() / (sick.sum() * (~sick).sum())
    assert StepwiseCombiner().fit(X, sick).objective_ >= best - 1e-12


def test_panels_beat_the_grid_procedure():
    problems = [panel_problem(seed) for seed in range(40)]
    gains = np.array(
        [
            StepwiseCombiner().fit(*p).objective_ - grid_stepwise_youden(*p)
            for p in problems
        ]
    )
    assert np.mean(gains >= -1e-12) >= 0.97
    assert gains.mean() > 0


@pytest.mark.parametrize("max_markers", [1, 2, 4, None])
def test_path_accounts_for_the_score(max_markers):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = StepwiseCombiner(max_markers=max_markers).fit(X.iloc[:, :8], y)
    used = set(X.columns[np.flatnonzero(model.coef_)])
    assert set(X.columns[:8][model.get_support()]) == used
    # Without a cap, more markers must pay: four leave errors that others mend.
    assert len(used) == max_markers if max_markers else len(used) > 4
    assert set(model.path_.marker.dropna()) == used
    assert model.path_.objective.is_monotonic_increasing
    assert model.path_.objective.iloc[-1] == pytest.approx(model.objective_)


def test_stepwise_stops_when_no_marker_helps():
    X = np.random.default_rng(0).normal(size=(60, 5))
    model = StepwiseCombiner().fit(X, X[:, 1] - X[:, 3] > 0)
    assert sorted(model.path_.marker) == ["x1", "x3"]
    assert np.flatnonzero(StepwiseCombiner().fit(X, X[:, 2] > 0).coef_).tolist() == [2]


@pytest.mark.parametrize("kind", [StepwiseCombiner, MinMaxCombiner])
@pytest.mark.parametrize("objective", OBJECTIVES[2:])
def test_the_cutoff_honours_the_floor(kind, objective, cancer):
    X, y = cancer
    model = kind(
        objective, floor=0.95, cutoff_params=EMPIRICAL, pos_label="malignant"
    ).fit(X, y)
    right = (model.predict(X) == y).groupby(y).mean()
    rates = {"sensitivity": right["malignant"], "specificity": right["benign"]}
    assert rates.pop(objective) == pytest.approx(model.objective_)
    assert min(rates.values()) >= 0.95


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"objective": "yuden"}, "Did you mean 'youden'"),
        ({"objective": "sensitivity"}, "needs the specificity to hold"),
        (
            {"objective": "sensitivity", "floor": 95},
            r"floor must be a number in \[0, 1\]",
        ),
        ({"objective": "sensitivity", "floor": 0.9}, "Pass pos_label"),
        ({"floor": 0.9}, "has no floor"),
        ({"max_markers": 0}, "max_markers must be an integer"),
        ({"tol": -1}, "tol must be"),
    ],
)
def test_wrong_settings_are_named(params, message, cancer):
    with pytest.raises(ValueError, match=message):
        StepwiseCombiner(**params).fit(*cancer)


def test_a_floor_out_of_reach_is_refused():
    X, y = [[0, 0], [1, 1], [2, 2]], [0, 1, 0]
    with pytest.raises(InfeasibleCutoffError):
        StepwiseCombiner("sensitivity", floor=1.0, cutoff_params=EMPIRICAL).fit(X, y)


def test_pairs_of_thousands_of_markers_are_refused():
    with pytest.raises(ValueError, match=r"at most 300; X has 5000\. Use Penalized"):
        StepwiseCombiner().fit(np.eye(10, 5000), [0, 1] * 5)


@pytest.mark.parametrize("extra", ["median", "iqr"])
def test_minmax_terms(extra):
    X, sick = panel_problem(2)
    model = MinMaxCombiner("youden", extra, standardize=None).fit(X, sick)
    low, q1, median, q3, high = np.sort(X).T  # five markers
    terms = np.column_stack([high, low, median if extra == "median" else q3 - q1])
    np.testing.assert_allclose(model.combination_score(X), terms @ [1, *model.alpha_])
    plain = MinMaxCombiner("youden", standardize=None).fit(X, sick)
    assert model.objective_ >= plain.objective_


@pytest.mark.parametrize("period", [2, 3, 4, 5, 6, 7])
def test_the_order_of_the_rows_changes_nothing(period):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sick = np.arange(100) % period == 1
        X, order = rng.normal(size=(100, 2)) + 3 * sick[:, None], rng.permutation(100)
        np.testing.assert_allclose(
            StepwiseCombiner().fit(X, sick).coef_,
            StepwiseCombiner().fit(X[order], sick[order]).coef_,
        )


@pytest.mark.parametrize("objective", OBJECTIVES[:2])
def test_rows_that_differ_by_rounding_alone_count_as_tied(objective):
    rng = np.random.default_rng(0)
    whole = rng.integers(5, 9, size=(3000, 2))
    sick = whole.sum(axis=1) + rng.normal(size=3000) > 13
    blurred = whole + np.spacing(whole / 1) * rng.integers(-3, 4, size=whole.shape)
    expected = StepwiseCombiner(objective).fit(whole, sick).coef_
    found = StepwiseCombiner(objective).fit(blurred, sick).coef_
    np.testing.assert_array_equal(
        rankdata((whole @ found).round(9)), rankdata((whole @ expected).round(9))
    )


@pytest.mark.parametrize("objective", OBJECTIVES[:2])
def test_symmetric_markers_do_not_end_on_the_tie_between_two_optima(objective):
    for seed in range(60):
        X, sick, _ = integer_problem(2 * seed + 1)
        X, sick = np.vstack([X, X[:, ::-1]]), np.tile(sick, 2)
        best = exact_values(X, sick, np.ones(len(X), int), objective).max()
        found = StepwiseCombiner(objective).fit(X / 10, sick).objective_
        assert found == pytest.approx(best, abs=1e-12), seed


@pytest.mark.parametrize("seed", range(4))
def test_markers_over_twelve_orders_of_magnitude(seed):
    rng = np.random.default_rng(seed)
    sick = np.arange(300) < 180
    logs = 3 * rng.normal(size=(300, 1)) + rng.normal(size=(300, 3)) + sick[:, None]
    X = np.column_stack([np.exp(2 * logs[:, :2]), logs[:, 2] > 0])
    best_pair = max(
        StepwiseCombiner().fit(X[:, pair], sick).objective_
        for pair in ([0, 1], [0, 2], [1, 2])
    )
    assert StepwiseCombiner().fit(X, sick).objective_ >= best_pair - 1e-12
