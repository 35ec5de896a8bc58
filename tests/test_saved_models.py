"""Models saved by a release open in every later one.

Before a release, `python -m tests.test_saved_models` adds its file. Run that with the
oldest supported dependencies, and never change the files of earlier releases.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

import skdtcomb
from skdtcomb.longitudinal import LongitudinalQDA

FOLDER = Path(__file__).with_name("saved")
NAMES = [
    *("logistic", "scoring", "PT", "PCL", "TS", "SL", "minimax", "minmaxiqr"),
    *("stepwise", "add", "lasso", "lassoreg", "splines", "sgam", "pygam"),
]


def outputs(model, X):
    text = model.formula() if hasattr(model, "formula") else ""
    return model.decision_function(X), model.predict(X), text


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.gz")), ids=lambda path: path.name
)
def test_saved_models_give_what_they_gave(path):
    X, saved = pickle.loads(gzip.decompress(path.read_bytes()))
    assert saved
    for model, (decisions, calls, text) in saved:
        found = outputs(model, X)
        np.testing.assert_allclose(found[0], decisions, rtol=1e-9, atol=1e-12)
        np.testing.assert_array_equal(found[1], calls)
        assert bool(found[2]) == bool(text)


if __name__ == "__main__":
    y = np.arange(60) % 2
    X = np.random.default_rng(0).gamma(9, 1 + y[:, None] / 4, (60, 3))
    models = [
        *map(skdtcomb.make_combiner, NAMES),
        skdtcomb.YoudenThresholdClassifier(skdtcomb.SuLiuCombiner()),
        LongitudinalQDA(times=[0, 1, 2]),
    ]
    saved = [(model.fit(X, y), outputs(model, X)) for model in models]
    path = FOLDER / f"{skdtcomb.__version__}.pickle.gz"
    path.write_bytes(gzip.compress(pickle.dumps((X, saved)), mtime=0))
