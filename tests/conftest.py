import os
import sys

# Small matrices gain nothing from threads, and test workers would fight over them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Without it, scikit-learn skips its array API check.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

import pytest
from hypothesis import settings
from sklearn.datasets import load_breast_cancer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50
)
settings.load_profile("seeded")


@pytest.fixture
def cancer():
    """Two markers of the breast cancer data, with text labels."""
    data = load_breast_cancer(as_frame=True)
    labels = data.target.map({0: "malignant", 1: "benign"})
    return data.data[["mean radius", "mean texture"]], labels


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
