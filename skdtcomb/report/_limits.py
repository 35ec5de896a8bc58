"""Limits for the calls of the final rule, whose own cut-off no fold has tested."""

from collections.abc import Callable

import numpy as np

from .._evaluation import HELD_OUT, Performance
from .._numerics import Floats

Measures = dict[str, Floats]  # each an estimate with its two limits


def drift(rule: Performance) -> Floats:
    """Return how far the final rule's sensitivity and specificity are from the folds'.

    All are applied to the same rows, so the gap is that between their cut-offs.
    """
    folds, gaps = rule.folds, []
    for case in True, False:
        members = folds.seen & (folds.positive == case)
        weights = folds.weights_of(members)
        final, *fits = (
            np.average(each.called[members] == case, weights=weights)
            for each in [rule.final, *rule.fits]
        )
        gaps.append(final - np.mean(fits))
    return np.array(gaps)


def union(held_out: Floats, shifted: Floats) -> Floats:
    """Keep the held-out estimate, with limits that take in the shifted ones too."""
    estimate, low, high = held_out
    if np.isnan(low):
        return held_out
    return np.array([estimate, np.fmin(low, shifted[1]), np.fmax(high, shifted[2])])


def measures_of(
    rule: Performance, level: float, compute: Callable[..., Measures]
) -> Measures:
    """Compute measures from tp, fp, tn and fn, with limits where they are valid.

    The limits hold the folds' calls, and those calls shifted by the `drift`.
    """
    cells = rule.cells()
    if rule.sample != HELD_OUT or rule.folds.few_groups:
        return {k: v * [1, np.nan, np.nan] for k, v in compute(*cells).items()}
    # Fewer effective subjects widen every interval and change no estimate.
    tp, fp, tn, fn = cells / rule.rate_effect(level, drift=False)
    measures = compute(tp, fp, tn, fn)
    if rule.folds.is_whole or not (gaps := drift(rule)).any():
        return measures
    found, cleared = np.clip(gaps * [tp + fn, tn + fp], [-tp, -tn], [fn, fp])
    shifted = compute(tp + found, fp - cleared, tn + cleared, fn - found)
    return {name: union(values, shifted[name]) for name, values in measures.items()}
