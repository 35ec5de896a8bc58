"""The exact search for the best operating point over the scores of two features.

Along a side, a rule is a point (position, threshold) and a row is a line. The plane
is cut into cells. Lines that pass above a cell become counts and lines below it are
dropped, so cells are cheap once they are small. Calling every line that enters a
cell correctly bounds the rules in it. Cells that can still win are halved until they
hold few lines, and a best threshold then lies on one of their positive lines. A cell
with many lines is first trimmed to the thresholds that can win.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import jit, jit_inner, jit_sums
from .plane import RESOLUTION, TIE, Optimum, Plane, middle_of_widest

_FEW_LINES = 18
_MANY_LINES = 500
_LAYERS = 256
_BLOCK = 1024
_SAMPLE = 16
_MAX_DEPTH = 400
_MAX_STRETCHES = 256
# Lines visited before returning to Python, which can then act on Ctrl-C.
_WORK_PER_CALL = 20_000_000

# A cell is a trapezoid. TP and FP count the lines above it, and its OWN lines are
# among the first COUNT.
_START, _END, _LOW_START, _LOW_END, _HIGH_START, _HIGH_END = range(6)
_TP, _FP, _COUNT, _OWN, _DEPTH, _BOUND, _PROMISE = range(6, 13)

# A goal in counts, which stay exact, followed by the weight of each class.
_Limits = tuple[float, float, float, float, float, float]


class Goal(NamedTuple):
    """Maximise ``per_tp * TP - per_fp * FP`` within limits; both are rates."""

    per_tp: float
    per_fp: float
    min_tp: float
    max_fp: float


def search_operating_point(plane: Plane, floor: float, goal: Goal) -> Optimum | None:
    """Return the position that serves the goal best, or None if below `floor`."""
    lines = np.empty((3, len(plane.weights)))
    cells = np.empty((_MAX_DEPTH + 3, _PROMISE + 1))
    found = np.empty((_MAX_STRETCHES, 2))
    n1, n0 = plane.n_positive, plane.n_negative
    limits = (
        goal.per_tp / n1,
        goal.per_fp / n0,
        goal.min_tp * n1,
        goal.max_fp * n0,
        n1,
        n0,
    )
    best = floor
    stretches: list[tuple[float, float]] = []
    # The side that separates the class means most sets a high bar for the others.
    contrast = (
        plane.corners
        @ np.where(plane.weights > 0, plane.weights / n1, plane.weights / n0)
    ).tolist()
    for side in sorted(range(4), key=lambda k: -contrast[k] - contrast[(k + 1) % 4]):
        lines[:2], lines[2] = plane.side(side), plane.weights
        n_cells = -1
        while n_cells:
            n_cells, value, count = _advance(
                lines, cells, n_cells, limits, best, found, _MANY_LINES
            )
            if value > best:
                best, stretches = value, []
            stretches += [(side + a, side + b) for a, b in found[:count].tolist()]
    return Optimum(middle_of_widest(stretches), 0.0) if stretches else None


@jit_inner
def _value(tp: float, fp: float, goal: _Limits) -> float:
    per_tp, per_fp, min_tp, max_fp, _, _ = goal
    return per_tp * tp - per_fp * fp if tp >= min_tp and fp <= max_fp else -np.inf


@jit_inner
def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@jit_inner
def _whole_side(lines: Floats, cells: Floats) -> None:
    for field in range(cells.shape[1]):
        cells[0, field] = 0.0
    cells[0, _END], cells[0, _BOUND] = 1.0, np.inf
    cells[0, _COUNT] = cells[0, _OWN] = lines.shape[1]
    for end in range(2):
        low, high = np.inf, -np.inf
        for i in range(lines.shape[1]):
            low = lines[end, i] if lines[end, i] < low else low
            high = lines[end, i] if lines[end, i] > high else high
        cells[0, _LOW_START + end], cells[0, _HIGH_START + end] = low, high


@jit_sums
def _assess(lines: Floats, cells: Floats, cell: int, goal: _Limits) -> None:
    """Bound a cell, and guess its typical value to order the search."""
    a, b = cells[cell, _START], cells[cell, _END]
    low_a, low_b = cells[cell, _LOW_START], cells[cell, _LOW_END]
    high_a, high_b = cells[cell, _HIGH_START], cells[cell, _HIGH_END]
    most_tp = least_tp = most_fp = least_fp = own = 0.0
    for i in range(int(cells[cell, _COUNT])):
        at_a = (1 - a) * lines[0, i] + a * lines[1, i]
        at_b = (1 - b) * lines[0, i] + b * lines[1, i]
        tp = lines[2, i] if lines[2, i] > 0 else 0.0
        fp = tp - lines[2, i]
        above = (at_a > high_a) & (at_b > high_b)
        reaches = (at_a >= low_a) | (at_b >= low_b)
        most_tp += tp if reaches else 0.0
        most_fp += fp if reaches else 0.0
        least_tp += tp if above else 0.0
        least_fp += fp if above else 0.0
        own += 1.0 if reaches != above else 0.0
    cells[cell, _OWN] = own
    tp, fp = cells[cell, _TP], cells[cell, _FP]
    cells[cell, _BOUND] = _value(tp + most_tp, fp + least_fp, goal)
    if most_tp == least_tp:  # no positive line, so no best threshold
        cells[cell, _BOUND] = -np.inf
    tp, fp = tp + (most_tp + least_tp) / 2, fp + (most_fp + least_fp) / 2
    per_tp, per_fp, min_tp, max_fp, n1, n0 = goal
    excess = _clip((min_tp - tp) / n1, 0.0, 1.0) + _clip((fp - max_fp) / n0, 0.0, 1.0)
    cells[cell, _PROMISE] = per_tp * tp - per_fp * fp - 4 * excess


@jit_inner
def _gather(lines: Floats, cells: Floats, cell: int) -> None:
    """Move a cell's lines to the front, and count those above it."""
    a, b = cells[cell, _START], cells[cell, _END]
    low_a, low_b = cells[cell, _LOW_START], cells[cell, _LOW_END]
    high_a, high_b = cells[cell, _HIGH_START], cells[cell, _HIGH_END]
    count, net, total = 0, 0.0, 0.0
    for i in range(int(cells[cell, _COUNT])):
        p, q, weight = lines[0, i], lines[1, i], lines[2, i]
        at_a, at_b = (1 - a) * p + a * q, (1 - b) * p + b * q
        above = (at_a > high_a) & (at_b > high_b)
        inside = ((at_a >= low_a) | (at_b >= low_b)) != above
        net += weight * above
        total += abs(weight) * above
        front = np.uint64(count)
        lines[0, i], lines[1, i] = lines[0, front], lines[1, front]
        lines[2, i] = lines[2, front]
        lines[0, front], lines[1, front], lines[2, front] = p, q, weight
        count += inside
    cells[cell, _TP] += (total + net) / 2
    cells[cell, _FP] += (total - net) / 2
    cells[cell, _COUNT] = count


@jit_inner
def _sample(lines: Floats, cells: Floats, cell: int, size: int, sample: Floats) -> int:
    """Take the ends of at most `size` of a cell's own lines, and say how many."""
    a, b = cells[cell, _START], cells[cell, _END]
    low_a, low_b = cells[cell, _LOW_START], cells[cell, _LOW_END]
    high_a, high_b = cells[cell, _HIGH_START], cells[cell, _HIGH_END]
    i = sampled = 0
    stride = int(cells[cell, _OWN]) // size + 1
    while i < cells[cell, _COUNT]:
        at_a = (1 - a) * lines[0, i] + a * lines[1, i]
        at_b = (1 - b) * lines[0, i] + b * lines[1, i]
        inside = ((at_a >= low_a) | (at_b >= low_b)) != (
            (at_a > high_a) & (at_b > high_b)
        )
        sample[sampled, 0], sample[sampled, 1] = at_a, at_b
        sampled += inside
        i += stride if inside else 1  # a fixed stride can miss all the cell's lines
    return sampled


@jit_inner
def _layers(sample: Floats, size: int, end: int) -> tuple[float, float]:
    """Return the foot and the thickness of layers that span most of a sample's end."""
    mean = spread = 0.0
    for i in range(size):
        mean += sample[i, end] / size
    for i in range(size):
        spread += abs(sample[i, end] - mean) / size
    return mean - 3 * spread, 6 * spread / _LAYERS


@jit_inner
def _trim(
    lines: Floats, cells: Floats, cell: int, goal: _Limits, best: float, sample: Floats
) -> bool:
    """Bound many thin layers of a cell in one pass, and shave off those that lose.

    Layers run along the lines. Layer k ends k steps above the foot, and the first and
    the last are unbounded. Return False if none can win.
    """
    a, b = cells[cell, _START], cells[cell, _END]
    sampled = _sample(lines, cells, cell, 4 * _SAMPLE, sample)
    foot_a, step_a = _layers(sample, sampled, 0)
    foot_b, step_b = _layers(sample, sampled, 1)
    if step_a * step_b <= 1e-9 * (1 + abs(foot_a) + abs(foot_b)) * (step_a + step_b):
        return True  # rounding could put a line in the wrong layer
    first, last, weights = lines[0], lines[1], lines[2]
    count, per_a, per_b = int(cells[cell, _COUNT]), 1 / step_a, 1 / step_b
    sums, slots = np.empty(2 * _LAYERS + 4), np.empty(_BLOCK, np.uint32)
    for slot in range(len(sums)):
        sums[slot] = 0.0
    for offset in range(0, count, _BLOCK):
        # Finding the layers apart from filling them lets the arithmetic vectorise.
        size = count - offset if count - offset < _BLOCK else _BLOCK
        for k in range(size):
            i = np.uint64(offset + k)
            at_a = ((1 - a) * first[i] + a * last[i] - foot_a) * per_a
            at_b = ((1 - b) * first[i] + b * last[i] - foot_b) * per_b
            # A positive counts in the layers that it reaches, a negative under it.
            is_positive = weights[i] > 0
            at = at_a if (at_a > at_b) == is_positive else at_b
            at += 1.001 if is_positive else -0.001
            at = _clip(at, is_positive - 1.0, is_positive - 1.0 + _LAYERS)
            slots[k] = 2 * np.int32(1 + at) + is_positive
        for k in range(size):
            sums[slots[k]] += weights[np.uint64(offset + k)]
    tp, fp, lowest, highest = cells[cell, _TP], cells[cell, _FP], -1, -1
    for layer in range(_LAYERS, -1, -1):
        tp, fp = tp + sums[2 * layer + 3], fp - sums[2 * layer + 2]
        if _value(tp, fp, goal) > best - TIE:
            lowest, highest = layer, layer if highest < 0 else highest
    for edge, steps in enumerate((lowest - 1, highest)):
        at_a, at_b = foot_a + steps * step_a, foot_b + steps * step_b
        start, inward = _LOW_START + 2 * edge, 1 - 2 * edge
        by_a, by_b = at_a - cells[cell, start], at_b - cells[cell, start + 1]
        if 0 <= steps < _LAYERS and inward * by_a >= 0 and inward * by_b >= 0:
            cells[cell, start], cells[cell, start + 1] = at_a, at_b
    return highest >= 0


@jit_inner
def _middle(sample: Floats, size: int, end: int, low: float, high: float) -> float:
    """Return a value between the limits that roughly halves the sample at one end."""
    cut = (low + high) / 2
    for _ in range(size):
        total = between = below = 0.0
        for i in range(size):
            is_between = (low < sample[i, end]) & (sample[i, end] < high)
            total += sample[i, end] * is_between
            between += is_between
        if between == 0:
            break
        cut = _clip(total / between, low, high)
        for i in range(size):
            below += sample[i, end] < cut
        if 0.3 * size <= below <= 0.7 * size:
            break
        low, high = (low, cut) if below > size / 2 else (cut, high)
    return cut


@jit_inner
def _halve(
    lines: Floats, cells: Floats, cell: int, sample: Floats, is_slim: bool
) -> bool:
    """Replace a cell by two, cut whichever way puts fewer sampled lines in both.

    Return False if it is a sliver that would have to be cut narrower still.
    """
    a, b = cells[cell, _START], cells[cell, _END]
    low_a, low_b = cells[cell, _LOW_START], cells[cell, _LOW_END]
    high_a, high_b = cells[cell, _HIGH_START], cells[cell, _HIGH_END]
    sampled = _sample(lines, cells, cell, _SAMPLE, sample)
    cut_a = _middle(sample, sampled, 0, low_a, high_a)
    cut_b = _middle(sample, sampled, 1, low_b, high_b)
    low, high = (low_a + low_b) / 2, (high_a + high_b) / 2
    in_upper = in_lower = in_both_columns = 0
    for i in range(sampled):
        at_a, at_b = sample[i, 0], sample[i, 1]
        in_upper += (at_a >= cut_a) | (at_b >= cut_b)
        in_lower += (at_a <= cut_a) | (at_b <= cut_b)
        in_both_columns += (low <= (at_a + at_b) / 2) & ((at_a + at_b) / 2 <= high)
    cells[cell, _DEPTH] += 1
    for field in range(cells.shape[1]):
        cells[cell + 1, field] = cells[cell, field]
    # A layer that keeps nearly all lines is no progress, however few both hold.
    divides = in_upper < 0.9 * sampled and in_lower < 0.9 * sampled
    is_better = in_upper + in_lower - sampled < in_both_columns
    if divides and is_better and not (is_slim and b - a > RESOLUTION):
        cells[cell, _HIGH_START] = cells[cell + 1, _LOW_START] = cut_a
        cells[cell, _HIGH_END] = cells[cell + 1, _LOW_END] = cut_b
        return True
    cells[cell, _END] = cells[cell + 1, _START] = (a + b) / 2
    cells[cell, _LOW_END] = cells[cell + 1, _LOW_START] = low
    cells[cell, _HIGH_END] = cells[cell + 1, _HIGH_START] = high
    return b - a > RESOLUTION


@jit_inner
def _walk(
    lines: Floats,
    cells: Floats,
    cell: int,
    goal: _Limits,
    best: float,
    found: Floats,
    n_found: int,
    events: Floats,
) -> tuple[float, int]:
    """Follow each positive line through a cell, with the threshold on that line."""
    a, b = cells[cell, _START], cells[cell, _END]
    count = int(cells[cell, _COUNT])
    for i in range(count):
        if lines[2, i] < 0:
            continue
        p, q = lines[0, i], lines[1, i]
        enter, leave = a, b
        for edge in range(2):
            inward = 1.0 - 2 * edge
            at_a = inward * ((1 - a) * p + a * q - cells[cell, _LOW_START + 2 * edge])
            at_b = inward * ((1 - b) * p + b * q - cells[cell, _LOW_END + 2 * edge])
            if at_a < 0 or at_b < 0:
                place = a + (b - a) * at_a / (at_a - at_b)
                enter = _clip(place, enter, b) if at_a < 0 else enter
                leave = _clip(place, a, leave) if at_b < 0 else leave
        tp, fp = cells[cell, _TP], cells[cell, _FP]
        n_events, gained_tp, shed_fp = 0, 0.0, 0.0
        for j in range(count):
            lead_p, lead_q, weight = lines[0, j] - p, lines[1, j] - q, lines[2, j]
            first = (1 - enter) * lead_p + enter * lead_q >= 0
            last = (1 - leave) * lead_p + leave * lead_q >= 0
            positive = weight * (weight > 0)
            tp += positive * first
            fp += (positive - weight) * first
            gained_tp += positive * (last > first)
            shed_fp += (positive - weight) * (first > last)
            events[n_events, 0] = lead_p / (lead_p - lead_q)
            events[n_events, 1] = positive * (last - first)
            events[n_events, 2] = (positive - weight) * (last - first)
            n_events += first != last
        if _value(tp + gained_tp, fp - shed_fp, goal) < best - TIE:
            continue
        while enter < leave:
            place, nearest = leave, -1
            for k in range(n_events):
                if events[k, 0] < place:
                    place, nearest = events[k, 0], k
            value = _value(tp, fp, goal)
            if place > enter and value >= best - TIE and value > -np.inf:
                if value > best + TIE:
                    best, n_found = value, 0
                if n_found < len(found):
                    found[n_found, 0], found[n_found, 1] = enter, place
                    n_found += 1
            enter = place if place > enter else enter
            if nearest >= 0:
                tp, fp = tp + events[nearest, 1], fp + events[nearest, 2]
                events[nearest, 0] = np.inf
    return best, n_found


@jit
def _advance(
    lines: Floats,
    cells: Floats,
    n_cells: int,
    goal: _Limits,
    best: float,
    found: Floats,
    many_lines: int,
) -> tuple[int, float, int]:
    """Work on a stack of cells for a while, starting one if `n_cells` is negative.

    Return the cells left, the best value, and how many stretches `found` now holds.
    """
    if n_cells < 0:
        _whole_side(lines, cells)
        n_cells = 1
    events = np.empty((lines.shape[1] + 1, 3))
    work = n_found = len(found[:0])  # a literal 0 would compile `_walk` twice
    while n_cells and work < _WORK_PER_CALL and n_found < len(found) // 2:
        n_cells = cell = n_cells - 1
        if cells[cell, _BOUND] <= best - TIE:
            continue
        work += int(cells[cell, _COUNT]) + 100
        own, is_slim = cells[cell, _OWN], False
        if own > many_lines:
            if not _trim(lines, cells, cell, goal, best, events):
                continue
            _assess(lines, cells, cell, goal)
            # While trimming works, it leaves nothing for a cut into layers to gain.
            is_slim, own = cells[cell, _OWN] < 0.99 * own, cells[cell, _OWN]
        is_last = own <= _FEW_LINES or cells[cell, _DEPTH] >= _MAX_DEPTH
        # Moving a line costs several times as much as assessing it once more.
        if is_last or own < (0.85 if is_slim else 0.4) * cells[cell, _COUNT]:
            _gather(lines, cells, cell)
        if is_last:
            best, n_found = _walk(
                lines, cells, cell, goal, best, found, n_found, events
            )
        elif _halve(lines, cells, cell, events, is_slim):
            for half in range(cell, cell + 2):
                _assess(lines, cells, half, goal)
            if cells[cell, _PROMISE] > cells[cell + 1, _PROMISE]:
                for field in range(cells.shape[1]):
                    held = cells[cell, field]
                    cells[cell, field], cells[cell + 1, field] = (
                        cells[cell + 1, field],
                        held,
                    )
            n_cells += 2
    return n_cells, best, n_found
