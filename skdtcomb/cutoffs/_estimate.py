"""From a criterion and a method to a cut-off.

Scores and cut-offs are signed here, so that high ones are positive.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit
from scipy.special import logit as log_odds

from .._numerics import Floats, make_rng, midpoint
from .._numerics.ranks import Counts, merge_equal
from ._floors import sample_rules
from ._search import Criterion
from ._smooth import fit_curves, make_grid, smoothed_counts
from ._subjects import Subjects

_FINE_POINTS = 500
_CERTAIN = 1e-300


class Estimate(NamedTuple):
    """The cut-offs to report, in ascending order, and the one for a rule to apply."""

    optima: Floats
    threshold: float


def estimate_cutoff(
    rule: Criterion, counts: Counts, sign: int, subjects: Subjects, logit: bool = False
) -> Estimate:
    """Estimate the best cut-off. With `logit`, scores are the log-odds of a risk."""
    values = counts.cutoffs
    if subjects.unit != 1:
        counts = Counts(values, counts.tp / subjects.unit, counts.fp / subjects.unit)
    middle = _logit_midpoint if logit else midpoint

    def solve(rule: Criterion, table: Counts) -> Estimate:
        if logit and rule.definition.reads_values:
            places = rule.solve(table._replace(cutoffs=expit(values)), sign)
        else:
            places = rule.solve(table, sign)
        if places[0] == len(table.cutoffs):
            return Estimate(np.array([np.inf]), _beyond(values))
        optima = table.cutoffs[places]
        below = values.item(max(values.searchsorted(optima[0]) - 1, 0))
        return Estimate(optima, middle(below, optima.item(0)))

    if rule.promises:  # only ranks keep a promise for every distribution
        parts = [(w, solve(each, counts)) for w, each in sample_rules(rule, subjects)]
        if len(parts) == 1:
            return parts[0][1]
        (_, safe), (fraction, bold) = parts
        cutoff = safe.threshold + fraction * (bold.threshold - safe.threshold)
    elif rule.method == "empirical" or rule.definition.reads_values or len(values) == 1:
        return solve(rule, counts)
    elif rule.method == "smoothed":
        cutoff = solve(rule, smoothed_counts(merge_equal(counts), subjects)).threshold
    elif logit and _has_certain_risk(values):
        # Shares of votes reach 0 and 1, whose log odds would swamp a fitted curve.
        risks = merge_equal(counts._replace(cutoffs=expit(values)))
        risk = estimate_cutoff(rule, risks, sign, subjects._replace(unit=1)).threshold
        cutoff = float(
            np.clip(log_odds(np.clip(risk, 0, 1)), values[0], _beyond(values))
        )
    else:
        curves = fit_curves(rule.method, counts, make_rng(0))
        cutoff = _best_on_curves(rule, counts, sign, curves)
    return Estimate(np.array([cutoff]), cutoff)


def _best_on_curves(
    rule: Criterion, counts: Counts, sign: int, curves: Callable[[Floats], list[Floats]]
) -> float:
    """Search a grid, and then a finer one about its best point."""
    values = counts.cutoffs
    grid = make_grid(values, None, None, None)
    # Fitted curves have tails, where a floor may first be met.
    tails = (values[-1] - values[0]) * np.linspace(0, 2, _FINE_POINTS // 5)[1:]
    if rule.definition.floors:
        grid = np.concatenate([values[0] - tails[::-1], grid, values[-1] + tails])
    for _ in range(2):
        tp, fp, _, _ = curves(grid)
        # The first column of a table holds the class sizes.
        table = Counts(
            np.append(grid[0], grid),
            np.append(counts.n_positive, tp),
            np.append(counts.n_negative, fp),
        )
        best = int(rule.solve(table, sign)[0]) - 1
        if not 0 <= best < len(grid):
            return grid.item(0) if best < 0 else _beyond(values)
        cutoff, around = grid.item(best), grid[max(best - 1, 0) : best + 2]
        grid = np.union1d(np.linspace(around[0], around[-1], _FINE_POINTS), cutoff)
    return cutoff


def _has_certain_risk(logits: Floats) -> bool:
    return bool(expit(-np.abs(logits[[0, -1]]).max()) < _CERTAIN)


def _beyond(values: Floats) -> float:
    """Return a finite cut-off that no score reaches, half a step past the last."""
    top = values.item(-1)
    step = top - values.item(-2) if len(values) > 1 else 1.0
    return midpoint(top, top + max(step, 1e-9 * abs(top)))


def _logit_midpoint(below: float, above: float) -> float:
    """Return the log-odds of the mean of two risks, which may both round to 1."""
    pair = np.array([below, above])
    risk, rest = (np.logaddexp(*log_expit(side)) for side in (pair, -pair))
    middle = float(risk - rest)
    return middle if below < middle < above else midpoint(below, above)
