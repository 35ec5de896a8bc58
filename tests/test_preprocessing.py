import numpy as np
import pandas as pd
import pytest

from skdtcomb import MarkerScaler

DEFINITIONS = {
    "zScore": lambda X: (X - X.mean()) / X.std(),
    "tScore": lambda X: 50 + 10 * (X - X.mean()) / X.std(),
    "range": lambda X: (X - X.min()) / (X.max() - X.min()),
    "min_max_scale": lambda X: (X - X.min()) / (X.max() - X.min()),
    "mean": lambda X: X / X.mean(),
    "scale_mean_to_one": lambda X: X / X.mean(),
    "deviance": lambda X: X / X.std(),
    "scale_sd_to_one": lambda X: X / X.std(),
}


@pytest.mark.parametrize("method", DEFINITIONS)
def test_definition_inverse_and_names(method, cancer):
    X, _ = cancer
    scaler = MarkerScaler(method).fit(X)
    np.testing.assert_allclose(scaler.inverse_transform(scaler.transform(X)), X)
    scaled = scaler.set_output(transform="pandas").transform(X)
    pd.testing.assert_frame_equal(scaled, DEFINITIONS[method](X))
    np.testing.assert_allclose(scaler.inverse_transform(scaled), X)
    with pytest.raises(ValueError, match="same order"):
        scaler.inverse_transform(scaled.iloc[:, ::-1])


def test_new_rows_are_not_clipped_and_constants_stay_finite():
    scaler = MarkerScaler("range").fit([[0, 0.1], [2, 0.1]])
    assert scaler.transform([[4, 0.1]]).tolist() == [[2, 0]]
    assert not MarkerScaler().fit_transform(np.full((7, 1), 0.1)).any()


def test_scales_that_destroy_the_marker_are_refused():
    with pytest.raises(ValueError, match="'x0' has a mean of 0"):
        MarkerScaler("mean").fit([[-1], [1]])
    with pytest.raises(ValueError, match=r"'x0' is 1e\+30 in row 3"):
        MarkerScaler().fit([[1], [2], [3], [1e30]])
