"""What the models here share."""

from typing import Any

import numpy as np

from ..._numerics import Floats, one_observation
from ...combiners import BaseCombiner, TrainingData


class Model(BaseCombiner):
    """A combiner whose cut-off is left to the classifier around it."""

    cutoff: Any = "youden"
    cutoff_params: Any = None
    pos_label: Any = None


def counts_of(data: TrainingData) -> Floats:
    """Return the weights in units of one observation."""
    return data.weights / one_observation(data.weights)


def discriminant_line(score: Floats, data: TrainingData) -> tuple[float, float]:
    """Return the slope and intercept of the logit, for a score normal by class."""
    counts, classes = counts_of(data), data.positive.astype(np.intp)
    sizes = np.bincount(classes, counts)
    means = np.bincount(classes, counts * score) / sizes
    gap = means[1] - means[0]
    variance = counts @ (score - means[classes]) ** 2 / max(sizes.sum() - 2, 1)
    slope = gap / max(variance, 1e-6 * gap**2, 1e-300)
    return slope, np.log(sizes[1] / sizes[0]) - slope * means.mean()
