"""What each marker adds to a score in which a blank stands for the average."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats
from .._numerics.ensemble import BrokenLine
from .._validation import check_columns, marker_names, table_columns
from ..rules import Expression, Forest, Sum, Values, used_columns
from ._data import TrainingData

# Importances are measured on so many made-up patients.
_PATIENTS = 256
# A curve with trees in it is shown at so many points from one knot to the next.
_POINTS = 8


class ExplainMixin:
    """Explains a `Sum` of curves, of products that are 0 at a blank, and of trees.

    Everything is read from `expression_`. The fit calls `_note_markers`.
    """

    expression_: Any
    n_features_in_: int

    @property
    def baseline_(self) -> float:
        """The log odds of a patient whose markers are all blank."""
        return _blank(self).evaluate(self.expression_).item()

    @property
    def feature_importances_(self) -> Floats:
        """Each marker's share of the summed spreads of the contributions."""
        check_is_fitted(self)
        rng = np.random.default_rng(0)
        ranks = (np.arange(_PATIENTS) + 0.5) / _PATIENTS
        patients = np.full((_PATIENTS, self.n_features_in_), np.nan, order="F")
        for column, (knots, shares) in self._knots.items():
            places = shares.cumsum().searchsorted(rng.permutation(ranks))
            patients[:, column] = knots.take(places, mode="clip")
        spreads = self._contributions(Values.of_matrix(patients)).std(axis=0)
        return spreads / (spreads.sum() or 1)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Split each patient's log odds among the markers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The patients.

        Returns
        -------
        DataFrame of shape (n_samples, n_features)
            A row's sum plus `baseline_` is its log odds of `pos_label`. A blank adds
            0. What markers add only together is shared between them.
        """
        check_is_fitted(self)
        table, names = check_columns(self, X, reset=False), marker_names(self)
        values = Values.of_columns(table_columns(table), names, len(table))
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(self._contributions(values), index, names)

    def curves(self, markers: Any = None) -> pd.DataFrame:
        """Tabulate what each marker adds to the log odds when the others are blank.

        Parameters
        ----------
        markers : list of str or int, default=None
            Names or positions. None means all that the score uses.

        Returns
        -------
        DataFrame
            The columns marker, value (in its own units, or a level) and effect. Join
            the points with straight lines, which are flat beyond the ends. For a
            readable score this table and `baseline_` are the whole model.
        """
        check_is_fitted(self)
        names, parts = marker_names(self), _parts_by_column(self.expression_)
        columns = sorted(parts) if markers is None else marker_positions(markers, names)
        rows: list[tuple[str, Any, float]] = []
        for column in columns:
            own = parts.get(column, [])
            shown, x = self._points(column, any(isinstance(t, Forest) for t, _ in own))
            score = Sum(tuple(t for t, _ in own), tuple(weight for _, weight in own))
            effects = _only(column, np.append(x, np.nan)).evaluate(score)
            effects = (effects[:-1] - effects[-1]).tolist()
            rows += zip([names[column]] * len(x), shown, effects, strict=True)
        return pd.DataFrame(rows, columns=["marker", "value", "effect"])

    def _note_markers(self, data: TrainingData, lines: dict[int, BrokenLine]) -> None:
        """Keep a few quantiles of each marker, and the names of any levels."""
        self._knots = {j: (line.knots, line.shares) for j, line in lines.items()}
        self._levels = dict(data.levels)

    def _points(self, column: int, has_trees: bool) -> tuple[list[Any], Floats]:
        """Return the values at which to show a marker, and the numbers for them."""
        if levels := self._levels.get(column):
            return list(levels), np.arange(len(levels), dtype=np.float64)
        x = self._knots[column][0] if column in self._knots else np.empty(0)
        if has_trees and len(x) > 2:
            places = np.arange((len(x) - 1) * _POINTS + 1) / _POINTS
            x = np.interp(places, np.arange(len(x)), x)
        return x.tolist(), x

    def _contributions(self, values: Values) -> Floats:
        result = np.zeros((values.n_rows, self.n_features_in_), order="F")
        score = self.expression_
        for term, weight in zip(score.terms, score.weights, strict=True):
            for column, share in _shares(term, values):
                result[:, column] += weight * share
        return result


def _blank(model: Any) -> Values:
    check_is_fitted(model)
    return _only(-1, np.array([np.nan]))


def _only(column: int, x: Floats) -> Values:
    """Make rows in which one column has these values, and the others are blank."""
    blank = np.full(len(x), np.nan)
    return Values(lambda part: x if part.column == column else blank, len(x))


def _parts_by_column(score: Sum) -> dict[int, list[tuple[Expression, float]]]:
    parts: dict[int, list[tuple[Expression, float]]] = {}
    for term, weight in zip(score.terms, score.weights, strict=True):
        for column in used_columns(term):
            parts.setdefault(column, []).append((term, weight))
    return parts


def marker_positions(markers: Any, names: list[str]) -> list[int]:
    """Turn names or positions into positions."""
    known: dict[Any, int] = {place: place for place in range(len(names))}
    known |= {name: place for place, name in enumerate(names)}
    wanted = [markers] if np.isscalar(markers) else list(markers)
    if unknown := [marker for marker in wanted if marker not in known]:
        raise ValueError(
            f"There is no marker {unknown[0]!r}. Give a name, such as {names[0]!r}, or "
            f"a position below {len(names)}."
        )
    return [known[marker] for marker in wanted]


def _shares(term: Expression, values: Values) -> Iterator[tuple[int, Floats]]:
    """Generate columns, and a share of the term's change from an all-blank row.

    Trees are shown the markers one by one, from the first and from the last. The mean
    of the two changes is Shapley's value wherever markers interact only in pairs.
    """
    if not isinstance(term, Forest):
        columns = used_columns(term)
        share = values.evaluate(term) / len(columns)
        yield from ((column, share) for column in columns)
        return
    tested = term._tested(values)
    places = range(len(term.terms))
    for order in (places, reversed(places)):
        shown = np.full_like(tested, np.nan)
        before = term._sum(shown)
        for place in order:
            shown[place] = tested[place]
            after = term._sum(shown)
            yield used_columns(term.terms[place])[0], (after - before) / 2
            before = after
