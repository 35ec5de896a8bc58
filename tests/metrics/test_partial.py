import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB

from skdtcomb.metrics import (
    partial_auc,
    partial_auc_scorer,
    sensitivity_at_specificity_scorer,
    youden_scorer,
)
from tests.samples import binormal, tied_samples


@given(tied_samples(), st.sampled_from([0.1, 0.25, 0.5, 0.9]))
def test_areas_match_scikit_learn_and_add_up(sample, split):
    y, score, weights = sample

    def area(*bounds, **settings):
        return partial_auc(y, score, bounds, sample_weight=weights, **settings)

    scaled = roc_auc_score(y, score, sample_weight=weights, max_fpr=1 - split)
    assert_allclose(area(split, 1).mcclish, scaled if scaled > 0.5 - 1e-9 else np.nan)
    whole = roc_auc_score(y, score, sample_weight=weights)
    assert area(split, 0).raw + area(split, 1).raw == pytest.approx(whole)
    mirrored = area(split, 1, pos_label=0, direction="lower").raw
    assert area(split, 1, focus="sensitivity").raw == pytest.approx(mirrored)


@pytest.mark.parametrize("bounds", [0.9, (0.9, 0.9), (90, 100), (0, 0.5, 1)])
def test_bad_bounds(bounds):
    with pytest.raises(ValueError, match="bound"):
        partial_auc([0, 1], [0, 1], bounds)


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
@pytest.mark.parametrize("healthy", ["healthy", "well"])
def test_scorers_beside_each_other_with_text_labels(model, healthy):
    y, score = binormal(200)
    score = score.clip(-2, 3)
    scoring = {
        "auc": "roc_auc",
        "partial": partial_auc_scorer((0.8, 1), pos_label="ill"),
        "sensitivity": sensitivity_at_specificity_scorer(0.8, pos_label="ill"),
        "youden": youden_scorer(),
        "balanced": "balanced_accuracy",
    }
    rows = np.arange(200)
    labels = np.where(y, "ill", healthy)
    run = cross_validate(
        model, score[:, None], labels, scoring=scoring, cv=[(rows, rows)]
    )
    fpr, tpr, _ = roc_curve(y, score, drop_intermediate=False)
    assert_allclose(run["test_partial"], roc_auc_score(y, score, max_fpr=0.2))
    assert_allclose(run["test_sensitivity"], tpr[fpr <= 0.2].max())
    assert_allclose(run["test_youden"], 2 * run["test_balanced"] - 1)


def test_scorers_rank_a_model_that_is_worse_than_chance():
    y, score = binormal(100, 3)
    model = RidgeClassifier().fit(score[:, None], 1 - y)
    assert partial_auc_scorer()(model, score[:, None], y) < 0.5
    assert sensitivity_at_specificity_scorer(1)(model, score[:, None], y) == 0
