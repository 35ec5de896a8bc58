"""How many subjects a sample's rows stand for."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats, one_observation
from ..metrics import kish_size


class Subjects(NamedTuple):
    """The numbers of independent cases and controls, and the weight of one row.

    `refitted` says that the scores come from the fits of a cross-validation.
    """

    cases: float
    controls: float
    unit: float = 1.0
    refitted: bool = False


def count_subjects(
    score: Floats,
    positive: Bools,
    weights: Floats | None,
    groups: np.ndarray | None = None,
) -> Subjects:
    """Count each class. Sampling weights and alike rows of one group count for less."""
    if weights is None and groups is None:
        n_cases = int(np.count_nonzero(positive))
        return Subjects(n_cases, len(positive) - n_cases)
    weights = np.ones(len(score)) if weights is None else weights
    present, are_counts = weights > 0, not (weights % 1).any()
    sizes = []
    for rows in (positive & present, ~positive & present):
        size = weights[rows].sum() if are_counts else kish_size(weights[rows])
        if groups is not None:
            size = min(size, _grouped_size(score[rows], weights[rows], groups[rows]))
        sizes.append(float(size))
    return Subjects(sizes[0], sizes[1], one_observation(weights[present]))


def _grouped_size(score: Floats, weights: Floats, groups: np.ndarray) -> float:
    """Divide the rows by the design effect of their mean rank.

    Copies of a patient then count once, and the patients of a centre nearly in full.
    """
    value = np.unique(score, return_inverse=True)[1]
    group = pd.factorize(groups.ravel(), use_na_sentinel=False)[0]
    share = weights / weights.sum()
    tied = np.bincount(value, share)
    rank = (tied.cumsum() - tied / 2)[value] - 0.5
    between = (np.bincount(group, share * rank) ** 2).sum()
    size = share @ rank**2 / between if between else np.inf
    return max(float(size), kish_size(np.bincount(group, share).astype(float)))
