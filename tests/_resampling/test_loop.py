import io
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

from skdtcomb import PenalizedCombiner, compare_combiners
from skdtcomb._resampling import _loop
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.model_selection import bootstrap_roc
from tests.model_selection.data import simulate


def everything(n_jobs):
    """Run both functions with an estimator whose tree and folds are unseeded."""
    X, y = simulate()
    grid = {"max_depth": [2, 4]}
    search = GridSearchCV(ExtraTreeClassifier(), grid, cv=KFold(2, shuffle=True))
    curves = bootstrap_roc(search, X, y, n_resamples=6, n_jobs=n_jobs)
    panel = compare_combiners(
        X, y, [search, "logistic"], cv=3, n_repeats=1, n_jobs=n_jobs
    )
    table = panel.table.drop(columns="fit_time").assign(expected=panel.expected_auc)
    return curves.resamples, curves.table, table


def assert_same_as_serial(results):
    for result, serial in zip(results, everything(1), strict=True):
        pd.testing.assert_frame_equal(result, serial, check_exact=True)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_change_neither_results_nor_warnings(backend):
    filters = list(warnings.filters)
    with joblib.parallel_config(backend=backend):
        results = everything(2)
        with pytest.warns(ConstantScoreWarning) as caught:
            bootstrap_roc(
                PenalizedCombiner(alpha=9), *simulate(), n_resamples=8, n_jobs=2
            )
    assert_same_as_serial(results)
    assert len(caught) == 1
    assert warnings.filters == filters


@pytest.mark.slow
def test_a_dask_cluster_does_the_work_and_changes_nothing():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            results = everything(-1)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 2
    assert_same_as_serial(results)


def test_random_state_changes_the_samples():
    aucs = [
        bootstrap_roc(GaussianNB(), *simulate(), n_resamples=3, random_state=seed).auc[
            "632"
        ]
        for seed in (0, 1, np.random.default_rng(0), np.random.RandomState(0), None)
    ]
    assert len(set(aucs[:4])) == 4


class Stream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal


@pytest.mark.parametrize(
    ("is_terminal", "is_long", "progress", "shown"),
    [
        (True, True, None, True),
        (True, False, None, False),
        (False, True, None, False),
        (True, True, False, False),
        (False, False, True, True),
    ],
)
def test_the_bar_shows_only_where_it_is_watched(
    monkeypatch, is_terminal, is_long, progress, shown
):
    monkeypatch.setattr("sys.stderr", stream := Stream(is_terminal))
    monkeypatch.setattr(_loop, "_QUIET_SECONDS", 0 if is_long else 1e6)
    bootstrap_roc(GaussianNB(), *simulate(), n_resamples=3, progress=progress)
    assert ("/3" in stream.getvalue()) == shown == bool(stream.getvalue())
