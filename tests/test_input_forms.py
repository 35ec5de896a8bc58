"""Data as people bring them give the clean result, or a named error, everywhere."""

import dataclasses
import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import skdtcomb
from skdtcomb import compare_combiners, cutoffs, make_combiner, metrics
from skdtcomb.longitudinal import LongitudinalQDA
from skdtcomb.model_selection import bootstrap_roc

RNG = np.random.default_rng(0)
SICK = RNG.permutation(80) < 32
X = pd.DataFrame(
    RNG.gamma(9, 1 + SICK[:, None] / 3, (80, 3)).round(1), columns=list("abc")
)
Y = pd.Series(SICK.astype(int))
RISK = (X.a / 30).round(2).clip(0.01, 0.99)


def read_only(data):
    array = np.array(data)
    array.flags.writeable = False
    return array


def in_polars(data):
    polars = pytest.importorskip("polars")
    if data.ndim == 1:
        return polars.Series(data.tolist())
    return polars.DataFrame(data.to_dict("list"))


def in_arrow(data):
    pytest.importorskip("pyarrow")
    return data.convert_dtypes(dtype_backend="pyarrow")


def both(change):
    return change, change


def unchanged(data):
    return data


FORMS = {
    "lists": both(lambda data: data.to_numpy().tolist()),
    "float32": (lambda data: data.astype(np.float32), unchanged),
    "float32 array": both(lambda data: data.to_numpy(np.float32)),
    "read-only": both(read_only),
    "C order": both(np.ascontiguousarray),
    "Fortran order": both(np.asfortranarray),
    "nullable": both(lambda data: data.convert_dtypes()),
    "Arrow": both(in_arrow),
    "objects": both(lambda data: data.astype(object)),
    "categorical labels": (
        unchanged,
        lambda y: pd.Series(pd.Categorical(y, [1, 0, 7])),
    ),
    "boolean labels": (unchanged, lambda y: y.astype("boolean")),
    "shuffled index": both(lambda data: data.set_axis(np.arange(80) * 37 % 80)),
    "duplicated index": both(lambda data: data.set_axis(np.arange(80) // 3)),
    "polars": both(in_polars),
    "text": (lambda data: data.astype(str), unchanged),
    "text in polars": (lambda data: in_polars(data.astype(str)), unchanged),
}


def decisions(estimator, X, y):
    return clone(estimator).fit(X, y).decision_function(X)


NAMES = """logistic scoring PT PCL TS SL minimax minmaxiqr stepwise add lasso polyreg
splines sgam pls lda knn""".split()  # noqa: SIM905
OF_MARKERS = {name: partial(decisions, make_combiner(name)) for name in NAMES} | {
    "wrapper": partial(
        decisions, skdtcomb.YoudenThresholdClassifier(make_combiner("SL"))
    ),
    "profiles": partial(decisions, LongitudinalQDA("RI", times=[0, 1, 2])),
    "scaler": lambda X, y: skdtcomb.MarkerScaler().fit_transform(X),
    "compare": lambda X, y: (
        compare_combiners(X, y, [make_combiner("SL")], n_repeats=1).table.auc
    ),
    "bootstrap": lambda X, y: (
        bootstrap_roc(make_combiner("SL"), X, y, n_resamples=5).resamples
    ),
    "report": lambda X, y: (
        skdtcomb.diagnostic_report(make_combiner("SL"), X, y).auc_table
    ),
}
OF_SCORES = {
    "optimal_cutoff": cutoffs.optimal_cutoff,
    "bootstrap_cutoff": partial(cutoffs.bootstrap_cutoff, n_resamples=50),
    "threshold_table": cutoffs.threshold_table,
    "binormal": partial(cutoffs.threshold_table, method="binormal"),
    "delong_auc": metrics.delong_auc,
    "delong_test": lambda y, s: metrics.delong_test(y, s, X.b.to_numpy()),
    "partial_auc": metrics.partial_auc,
    "accuracy_table": partial(metrics.accuracy_table, cutoff=0.35),
    "net_benefit": metrics.net_benefit,
    "brier_decomposition": metrics.brier_decomposition,
    "biserial_correlation": metrics.biserial_correlation,
}
each_call = pytest.mark.parametrize("name", [*OF_MARKERS, *OF_SCORES])


def values_for(name):
    return X if name in OF_MARKERS else RISK


def numbers(name, values, y):
    result = (
        OF_MARKERS[name](values, y)
        if name in OF_MARKERS
        else OF_SCORES[name](y, values)
    )
    if dataclasses.is_dataclass(result):
        return [field for field in vars(result).values() if isinstance(field, float)]
    if isinstance(result, pd.DataFrame):
        result = result.select_dtypes("number")
    return np.asarray(result, float)


@cache
def clean(name):
    return numbers(name, values_for(name), Y)


@each_call
@pytest.mark.parametrize("form", FORMS)
def test_gives_the_clean_result_and_changes_nothing(name, form):
    change_values, change_labels = FORMS[form]
    inputs = change_values(values_for(name)), change_labels(Y)
    before = pickle.loads(pickle.dumps(inputs))
    np.testing.assert_allclose(
        numbers(name, *inputs), clean(name), rtol=1e-7, atol=1e-9
    )
    for given, kept in zip(inputs, before, strict=True):
        np.testing.assert_array_equal(np.asarray(given), np.asarray(kept))


@pytest.mark.parametrize("name", OF_MARKERS)
def test_integers_equal_floats(name):
    whole = (10 * X).round()
    np.testing.assert_allclose(
        numbers(name, whole.astype(np.int16), Y), numbers(name, whole, Y), atol=1e-9
    )


@each_call
@pytest.mark.parametrize("text", ["<0.5", "1,25"])
def test_text_is_named(name, text):
    values = values_for(name).astype(str)
    values.iloc[(5, 1) if values.ndim == 2 else 5] = text
    column = "'b'" if values.ndim == 2 else "y_"
    with pytest.raises(ValueError, match=f"{column}.*'{text}' in row 5"):
        numbers(name, values, Y)


@pytest.mark.parametrize(
    "name", [n for n in [*OF_MARKERS, *OF_SCORES] if n != "scaler"]
)
def test_indexes_that_disagree_are_named(name):
    with pytest.raises(ValueError, match=r"indexes of .* disagree: row 0"):
        numbers(name, values_for(name), Y[::-1])
