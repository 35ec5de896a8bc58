"""Logistic regression with an elastic-net penalty, along falling penalties.

Each fit starts from the trend of those before it, and works on the columns that the
strong rule lets through; the others are checked at the end. A step minimises a
quadratic model of the loss. Up to thousands of columns that is an active-set Newton
step, which collinearity does not slow, and its Cholesky factor is kept across steps
and penalties. Larger models take coordinate descent.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit_inner, jit_sums
from .cholesky import append_row, delete_row, solve_in_place
from .columns import column_products, column_sum
from .gradient_bounds import MANY_COLUMNS, Memory, doubtful_first, empty_memory

_MAX_NEWTON_COLUMNS = 4000
_MAX_STEPS = 1000
_MAX_SWEEPS = 50
# Products after which a compiled call returns to Python, so that Ctrl-C works.
_WORK_PER_CALL = 5e8
# glmnet's ends of a path: the share of deviance explained, and its least growth.
_SATURATED, _STALLED, _MIN_LENGTH = 0.999, 1e-5, 5

_STATUS = np.dtype(
    [
        ("position", "i8"),  # the penalty being fitted
        ("end", "i8"),  # the length of the path
        ("steps", "i8"),  # taken at this penalty
        ("failures", "i8"),  # penalties that ran out of steps
        ("size", "i8"),  # columns in the factor; 0 asks for a new factor
        ("overdue", "i8"),  # steps that a new factor might have saved
        ("work", "f8"),
        ("loss", "f8"),
        ("last_loss", "f8"),
        ("null_loss", "f8"),
        ("information", "f8"),  # the sum of the rows' curvatures
    ]
)


class Problem(NamedTuple):
    """Minimise ``share @ loss + alpha * (l1 @ abs(coef) + l2 @ coef**2 / 2)``."""

    design: Floats  # a row for each standardised column; the first is the intercept
    side: Floats  # +1 for a positive row, -1 for a negative one
    share: Floats
    l1: Floats
    l2: Floats
    null_gradient: Floats  # of the log-likelihood, with only an intercept


class _Work(NamedTuple):
    status: Any
    memory: Memory
    order: Ints  # all columns, the candidates first
    active: Ints  # the factor's columns
    factor: Floats
    # An entry for each column:
    coef: Floats
    before_step: Floats
    sign: Floats  # of the factor's columns, else 0
    gradient: Floats  # of the log-likelihood
    buffer: Floats
    # An entry for each row:
    residual: Floats
    curvature: Floats
    factor_curvature: Floats
    row_buffer: Floats


def solve_path(
    problem: Problem, alphas: Floats, tolerance: float, stop_early: bool
) -> tuple[Floats, bool]:
    """Return the coefficients at each falling alpha, and whether all converged.

    `tolerance` bounds the root mean square by which the last step moves the logits.
    """
    n_columns, n_rows = problem.design.shape
    # Far more columns than rows can be in use only under a ridge part, and that keeps
    # coordinate descent well conditioned.
    room = min(n_columns, max(2 * n_rows, 600), _MAX_NEWTON_COLUMNS)
    status: Any = np.zeros(1, _STATUS)[0]
    work = _Work(
        status,
        empty_memory(n_columns, n_rows),
        np.arange(n_columns),
        np.zeros(room, np.int64),
        np.empty((room, room)),
        *np.zeros((5, n_columns)),
        *np.zeros((4, n_rows)),
    )
    cases, controls = np.bincount(problem.side < 0, problem.share)
    work.coef[0] = math.log(cases / controls)
    work.gradient[:] = problem.null_gradient
    status["null_loss"] = -cases * math.log(cases) - controls * math.log(controls)
    status["end"] = len(alphas)
    path = np.zeros((len(alphas), n_columns))
    while status["position"] < status["end"]:
        _advance(problem, work, alphas, tolerance, stop_early, path)
    return path[: status["end"]], not status["failures"]


@jit_sums
def _advance(
    problem: Problem,
    work: _Work,
    alphas: Floats,
    tolerance: float,
    stop_early: bool,
    path: Floats,
) -> None:
    """Fit further penalties, until the path ends or it is time to return."""
    status, coef = work.status, work.coef
    status.work = 0.0
    while status.position < status.end and status.work < _WORK_PER_CALL:
        at = status.position
        alpha, previous = alphas[at], alphas[max(at - 1, 0)]
        count = _screen(problem, work, max(2 * alpha - previous, alpha / 2))
        converged = _converge(problem, work, work.order[:count], alpha, tolerance)
        if status.steps >= _MAX_STEPS:
            status.failures += 1
        elif not converged or _has_violator(problem, work, work.order[count:], alpha):
            continue
        for j in work.order[:count]:
            path[at, j] = coef[j]
        if 0 < at < status.end - 1:
            _extrapolate(alphas, path, at, work.order[:count], coef)
        status.position, status.steps = at + 1, 0
        if stop_early and at + 1 >= _MIN_LENGTH and _is_exhausted(status):
            status.end = at + 1
        status.last_loss = status.loss


@jit_inner
def _extrapolate(
    alphas: Floats, path: Floats, at: int, columns: Ints, coef: Floats
) -> None:
    """Guess the next fit: on a parabola if the penalties fall evenly, else a line."""
    last = math.log(alphas[at - 1] / alphas[at])
    earlier = math.log(alphas[max(at - 2, 0)] / alphas[at - 1])
    coming = math.log(alphas[at] / alphas[at + 1])
    is_even = abs(earlier - last) + abs(coming - last) < 1e-6
    for j in columns:
        change = coef[j] - path[at - 1, j]
        if is_even and path[at - 2, j] != 0:
            change += change - (path[at - 1, j] - path[at - 2, j])
        guess = coef[j] + min(coming / last, 1.0) * change
        coef[j] = guess if guess * coef[j] > 0 else 0.0


@jit_inner
def _is_exhausted(status: Any) -> bool:
    return (
        status.loss < (1 - _SATURATED) * status.null_loss
        or status.last_loss - status.loss < _STALLED * status.null_loss
    )


@jit_inner
def _screen(problem: Problem, work: _Work, bar: float) -> int:
    """Put the columns that are in use or may enter first, and count them."""
    front, back = 0, len(work.order)
    for j in range(len(work.order)):
        in_use = work.coef[j] != 0 or work.sign[j] != 0
        if in_use or abs(work.gradient[j]) >= bar * problem.l1[j]:
            work.order[front] = j
            front += 1
        else:
            back -= 1
            work.order[back] = j
    return front


@jit_inner
def _has_violator(problem: Problem, work: _Work, columns: Ints, alpha: float) -> bool:
    if len(columns) > MANY_COLUMNS:
        design, share, limits = problem.design, problem.share, (alpha, problem.l1)
        work.status.work += problem.design.size / 4  # a typical share of it is read
        count = doubtful_first(
            work.memory, design, share, work.residual, limits, columns, work.gradient
        )
        columns = columns[:count]
    _update_gradient(problem, work, columns)
    found = False
    for j in columns:
        found |= abs(work.gradient[j]) > alpha * problem.l1[j]
    return found


@jit_inner
def _converge(
    problem: Problem, work: _Work, columns: Ints, alpha: float, tolerance: float
) -> bool:
    """Minimise over `columns`. Return False if cut short."""
    status, coef, before = work.status, work.coef, work.before_step
    _evaluate(problem, work, columns)
    objective = status.loss + alpha * _penalty(problem, coef, columns)
    while True:
        _update_gradient(problem, work, columns)
        needed = 0
        for j in columns:
            before[j] = coef[j]
            in_use = coef[j] != 0 or work.sign[j] != 0
            needed += in_use or abs(work.gradient[j]) >= alpha * problem.l1[j]
        if needed <= len(work.active):
            violation = _update_factor(problem, work, columns, alpha)
            if violation < 0:
                return False
            gain = max(violation, _newton_step(problem, work, alpha))
        else:
            gain = _descent_step(problem, work, columns, alpha)
        status.steps += 1
        # So many steps mean that collinear columns leave only rounding to chase.
        allowed = tolerance if status.steps < 200 else 1000 * tolerance
        if gain < allowed**2 * status.information + 1e-26:
            return True
        if status.steps > 1:
            status.overdue += 1
        ceiling = objective * (1 + 1e-11) + 1e-15  # room for rounding
        for _ in range(500):
            _evaluate(problem, work, columns)
            objective = status.loss + alpha * _penalty(problem, coef, columns)
            if objective <= ceiling:
                break
            status.size = 0
            for j in columns:
                coef[j] = (coef[j] + before[j]) / 2
        if status.steps >= _MAX_STEPS or status.work > _WORK_PER_CALL:
            return False


@jit_inner
def _evaluate(problem: Problem, work: _Work, columns: Ints) -> None:
    """Compute the loss, and its first two derivatives in each row's logit."""
    logit, side, share = work.row_buffer, problem.side, problem.share
    residual, curvature = work.residual, work.curvature
    column_sum(problem.design, columns, work.coef, logit)
    loss = information = 0.0
    # Calls of exp and log go first, so that the loop after them vectorises.
    product = 1.0
    for i in range(len(logit)):
        odds = curvature[i] = math.exp(-abs(logit[i]))
        # One logarithm serves a run of equal weights; 512 factors cannot overflow.
        product *= 1 + odds
        if i % 512 == 511 or i == len(logit) - 1 or share[i + 1] != share[i]:
            loss += share[i] * math.log(product)
            product = 1.0
    for i in range(len(logit)):
        margin, odds = side[i] * logit[i], curvature[i]
        larger = 1 / (1 + odds)
        loss += share[i] * max(-margin, 0.0)
        residual[i] = share[i] * side[i] * larger * (odds if margin > 0 else 1.0)
        # A row far on the wrong side pulls without bending: a step would have no end.
        curvature[i] = share[i] * (odds if margin > 0 else max(odds, 1e-6)) * larger**2
        information += curvature[i]
    work.status.loss, work.status.information = loss, information
    work.status.work += len(logit) * (len(columns) + 30)


@jit_inner
def _penalty(problem: Problem, coef: Floats, columns: Ints) -> float:
    total = 0.0
    for j in columns:
        total += problem.l1[j] * abs(coef[j]) + problem.l2[j] * coef[j] ** 2 / 2
    return total


@jit_inner
def _update_gradient(problem: Problem, work: _Work, columns: Ints) -> None:
    column_products(problem.design, columns, work.residual, work.buffer)
    for k in range(len(columns)):
        work.gradient[columns[k]] = work.buffer[k]
    work.status.work += len(columns) * len(work.residual)


@jit_inner
def _newton_step(problem: Problem, work: _Work, alpha: float) -> float:
    """Take a step in which no coefficient changes sign. Return its squared size."""
    status, coef, sign, active = work.status, work.coef, work.sign, work.active
    step, remaining, gain = work.buffer, 1.0, 0.0
    while True:
        for k in range(status.size):
            j = active[k]
            pull = problem.l1[j] * sign[j] + problem.l2[j] * work.before_step[j]
            step[k] = remaining * (work.gradient[j] - alpha * pull)
        gain = max(gain, solve_in_place(work.factor, status.size, step))
        length, blocked = 1.0, -1
        for k in range(status.size):
            j = active[k]
            if problem.l1[j] > 0 and sign[j] * (coef[j] + length * step[k]) < 0:
                length, blocked = -coef[j] / step[k], k
        for k in range(status.size):
            coef[active[k]] += length * step[k]
        if blocked < 0:
            return gain
        coef[active[blocked]] = sign[active[blocked]] = 0.0
        delete_row(work.factor, status.size, blocked)
        status.size -= 1
        for k in range(blocked, status.size):
            active[k] = active[k + 1]
        remaining *= 1 - length


@jit_inner
def _update_factor(problem: Problem, work: _Work, columns: Ints, alpha: float) -> float:
    """Add the columns that should enter, and return their largest squared violation.

    Return -1 if cut short; the next call carries on.
    """
    status, design, sign = work.status, problem.design, work.sign
    curvature, weighted, factor = work.factor_curvature, work.row_buffer, work.factor
    # Renew the factor once the extra steps have cost as much as renewing does.
    if status.size == 0 or status.overdue > status.size // 8:
        status.size = status.overdue = 0
        for j in columns:
            sign[j] = 0.0
        for i in range(len(curvature)):
            curvature[i] = work.curvature[i]
    worst = 0.0
    for j in columns:
        violation = abs(work.gradient[j]) - alpha * problem.l1[j]
        if sign[j] != 0 or (work.coef[j] == 0 and violation < 0):
            continue
        if work.coef[j] == 0:
            worst = max(worst, violation**2)
        sign[j] = math.copysign(1.0, work.coef[j] if work.coef[j] else work.gradient[j])
        size = status.size
        work.active[size] = j
        for i in range(len(weighted)):
            weighted[i] = curvature[i] * design[j, i]
        column_products(design, work.active[: size + 1], weighted, factor[size])
        factor[size, size] += alpha * problem.l2[j]
        append_row(factor, size)
        status.size += 1
        status.work += size * (len(weighted) + size)
        if status.work > 2 * _WORK_PER_CALL:
            return -1.0
    return worst


@jit_inner
def _descent_step(problem: Problem, work: _Work, columns: Ints, alpha: float) -> float:
    """Take a step by coordinate descent. Return its squared size."""
    design, coef, diagonal = problem.design, work.coef, work.buffer
    curvature, residual = work.curvature, work.row_buffer
    work.status.size = 0
    for i in range(len(residual)):
        residual[i] = work.residual[i]
    for j in columns:
        work.sign[j] = 0.0
        total = 1e-100
        for i in range(len(residual)):
            total += curvature[i] * design[j, i] ** 2
        diagonal[j] = total
    gain = 0.0
    for sweep in range(_MAX_SWEEPS):
        _shuffle(columns, work.status.steps * _MAX_SWEEPS + sweep)
        sweep_gain = 0.0
        for j in columns:
            if sweep > 0 and coef[j] == 0:
                continue
            pull = diagonal[j] * coef[j]
            for i in range(len(residual)):
                pull += design[j, i] * residual[i]
            stiffness = diagonal[j] + alpha * problem.l2[j]
            shrunk = max(abs(pull) - alpha * problem.l1[j], 0.0)
            change = math.copysign(shrunk, pull) / stiffness - coef[j]
            if change != 0:
                coef[j] += change
                sweep_gain += stiffness * change**2
                for i in range(len(residual)):
                    residual[i] -= change * curvature[i] * design[j, i]
        gain += sweep_gain
        work.status.work += 2 * len(columns) * len(residual)
        if sweep_gain <= 1e-3 * gain or work.status.work > 2 * _WORK_PER_CALL:
            break
    return gain


@jit_inner
def _shuffle(columns: Ints, seed: int) -> None:
    """Vary the order, since descent in a fixed one crawls on correlated columns."""
    for last in range(len(columns) - 1, 0, -1):
        seed = (seed * 1103515245 + 12345) % 2**31
        other = seed * (last + 1) >> 31
        columns[last], columns[other] = columns[other], columns[last]
