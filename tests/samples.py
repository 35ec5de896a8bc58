"""Labels and scores for tests of cut-offs and metrics."""

import numpy as np
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression


def binormal(n, shift=1.0, seed=0, decimals=None):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 5 < 2).astype(int)
    score = rng.normal(size=n) + shift * y
    return y, score if decimals is None else score.round(decimals)


@st.composite
def tied_samples(draw):
    """Labels, scores with many ties, and weights. Each class has two subjects."""
    row = st.tuples(st.integers(0, 1), st.integers(-4, 4), st.integers(0, 3))
    rows = [(label, draw(st.integers(-4, 4)), 1) for label in (0, 0, 1, 1)]
    y, score, weights = np.array(rows + draw(st.lists(row, max_size=25))).T
    return y, score / 4, weights


def unpenalized(**params):
    """scikit-learn's logistic regression, whose C became 1 / alpha in 1.10."""
    has_alpha = "alpha" in LogisticRegression().get_params()
    return LogisticRegression(
        **params, **{"alpha": 1e-14} if has_alpha else {"C": 1e14}
    )
