"""A card's items as an expression, and as the tables that people read."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from .._numerics import Floats
from .._numerics.panels import Card, Items
from ..rules import Category, Curve, Expression, Fill, Values
from ._data import TrainingData


class Line(NamedTuple):
    """An item. It scores where its test comes out as `wanted`."""

    column: int
    value: float
    is_level: bool  # the test is for this level, rather than for reaching this limit
    wanted: bool
    points: int
    if_blank: int

    def score(self, x: Floats) -> Floats:
        """Return the points for measured values."""
        met = x == self.value if self.is_level else x >= self.value
        return (met == self.wanted) * float(self.points)


class MarkerPoints(NamedTuple):
    """The points of all items on a marker, and the values that they can take."""

    expression: Expression
    possible: Floats


def card_lines(items: Items, card: Card) -> list[Line]:
    """List the items by marker and limit, with points above zero."""
    lines = []
    for item, points in zip(card.items.tolist(), card.points.tolist(), strict=True):
        share = items.share[item] if points > 0 else 1 - items.share[item]
        # A half goes to the even side; the first rounding keeps it a half.
        if_blank = round(round(abs(points) * float(share), 9))
        column, value = int(items.marker[item]), float(items.value[item])
        is_level = bool(items.is_level[item])
        lines.append(Line(column, value, is_level, points > 0, abs(points), if_blank))
    return sorted(lines)


def marker_points(data: TrainingData, column: int, lines: list[Line]) -> MarkerPoints:
    """Add up the items on one marker."""
    own = [line for line in lines if line.column == column]
    blank = float(sum(line.if_blank for line in own))
    limits = np.array([line.value for line in own])
    levels = data.levels.get(column)
    x = np.arange(len(levels), dtype=float) if levels else np.append(-np.inf, limits)
    heights = np.sum([line.score(x) for line in own], axis=0)
    expression: Expression
    if levels:
        expression = Category(column, levels, tuple(heights.tolist()), blank)
    else:
        expression = Fill(Curve.steps(data.terms[column], limits, heights), blank)
    return MarkerPoints(expression, np.append(heights, blank))


def points_table(data: TrainingData, lines: list[Line]) -> pd.DataFrame:
    """Tabulate the items."""
    limits = [np.nan if line.column in data.levels else line.value for line in lines]
    return pd.DataFrame(
        {
            "item": [_text(data, line) for line in lines],
            "marker": [data.names[line.column] for line in lines],
            "limit": limits,
            "points": [line.points for line in lines],
            "if_blank": [line.if_blank for line in lines],
        }
    )


def risk_table(
    data: TrainingData, parts: list[MarkerPoints], card: Card
) -> pd.DataFrame:
    """Tabulate the totals that a patient can reach."""
    totals, reached = np.zeros(1), np.zeros(len(data.weights))
    values = Values.of_matrix(data.markers)
    for part in parts:
        totals = np.unique(np.add.outer(totals, part.possible))
        reached += values.evaluate(part.expression)
    row = totals.searchsorted(reached)
    patients, cases = (
        np.bincount(row, weights, len(totals))
        for weights in (data.weights, data.weights * data.positive)
    )
    kind = int if (data.weights % 1 == 0).all() and patients.max() < 2**53 else float
    return pd.DataFrame(
        {
            "total": totals.astype(int),
            "risk": expit(card.intercept + card.slope * totals),
            "patients": patients.astype(kind),
            "cases": cases.astype(kind),
        }
    )


def _text(data: TrainingData, line: Line) -> str:
    name, x = data.names[line.column], data.markers[:, line.column]
    if levels := data.levels.get(line.column):
        if line.is_level and not line.wanted:
            return f"{name} ≠ {levels[int(line.value)]}"
        scoring = np.flatnonzero(line.score(np.arange(len(levels), dtype=float)))
        return f"{name} = {' or '.join(str(levels[k]) for k in scoring)}"
    if ((x == 0) | (x == 1) | np.isnan(x)).all():
        return f"{name} = {int(line.wanted)}"
    return f"{name} {'≥' if line.wanted else '<'} {line.value:.15g}"
