"""A fitted rule that stands on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from .._numerics import Floats
from .._public import public
from .._validation import as_table, check_number, listed, read_results
from . import _json
from ._classifier import ScoreRule
from ._definition import Definition
from ._expression import Values, walk
from ._follow import follow, with_range
from ._formula import rule_text
from ._inputs import Fill, Marker, Result
from ._published import published
from ._sql import select
from ._undefined import finite_score
from ._workbook import workbook


@public("skdtcomb")
class Rule(ScoreRule):
    """A fitted classifier as plain data, in the columns of your own table.

    It holds the score, the cut-off and the labels, and no training row. It cannot be
    changed or refitted: `fit` does nothing, and a clone is the rule itself.

    Parameters
    ----------
    definition : object
        Made by `from_estimator`, `from_coefficients` or `from_json`.

    Attributes
    ----------
    markers : list of str
        The columns that the rule needs.
    expression_ : Expression
        The score, or its logit, with columns counted among `markers`.
    threshold_ : float
        A score at or past it is positive.
    direction_ : {"higher", "lower"}
        The side of `threshold_` that is positive.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    pos_label_ : label
        The diseased class.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import PenalizedCombiner, Rule
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> rule = Rule.from_estimator(PenalizedCombiner(alpha=0.2, pos_label=0).fit(X, y))
    >>> rule.markers
    ['worst radius', 'worst perimeter', 'worst concave points']
    >>> Rule.from_json(rule.to_json()).predict(X[rule.markers][18:21])
    array([0, 1, 1])
    """

    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any = None) -> Self:
        """Extract the rule that a fitted estimator applies, with all its steps.

        Parameters
        ----------
        estimator : estimator
            A fitted combiner or `LogisticRegression`, alone or inside pipelines,
            searches and threshold classifiers. A step that cannot be written down is
            a ValueError that names it.
        X : array-like of shape (n_samples, n_features), default=None
            The training table, from which only each marker's range is recorded. A
            combiner knows those itself, also behind scalers and logarithms.

        Returns
        -------
        Rule
            It gives the estimator's calls.
        """
        rule = cls(follow(estimator))
        if X is None:
            return rule
        markers, columns = list(rule.definition.markers), rule._columns(X)
        parts = list(walk(rule.expression_))
        for part in parts:
            if isinstance(part, Marker | Result):
                marker = markers[part.column]
                values = read_results(columns[part.column], marker.name)
                codes = [p.code for p in parts if isinstance(p, Fill) and p.of is part]
                values = np.where(np.isin(values, codes), np.nan, values)
                ends = np.fmin.reduce(values), np.fmax.reduce(values)
                markers[part.column] = with_range(marker, *ends)
        return cls(replace(rule.definition, markers=tuple(markers)))

    @classmethod
    def from_coefficients(
        cls,
        coefficients: Mapping[str, Any],
        *,
        intercept: float = 0.0,
        link: str | None = None,
        cutoff: float | tuple[float, float],
        direction: str = "higher",
        labels: tuple[Any, Any] = (0, 1),
    ) -> Self:
        """Build a published score, in order to apply or validate it.

        Parameters
        ----------
        coefficients : dict or Series
            The weight of each column. For a column of categories, a dict with the
            points of each.
        intercept : float, default=0.0
            The constant.
        link : {"logit", None}, default=None
            With "logit", the sum is the log odds of disease, and the score is the risk.
        cutoff : float or pair of float
            A score at or past it is positive. Of two, one rules out and one rules in.
        direction : {"higher", "lower"}, default="higher"
            The side of the cut-off that is positive.
        labels : pair of labels, default=(0, 1)
            The call for the healthy, then that for the diseased.

        Returns
        -------
        Rule
            The published rule.
        """
        return cls(published(coefficients, intercept, link, cutoff, direction, labels))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote. Nothing in the text is run.

        Parameters
        ----------
        text : str or bytes
            The JSON itself, not a file's name.

        Returns
        -------
        Rule
            A damaged or unknown text is a ValueError that names the cause.
        """
        return cls(_json.loads(text))

    def to_json(self) -> str:
        """Write the rule in a versioned format that every later release reads.

        Returns
        -------
        str
            The JSON text.
        """
        return _json.dumps(self.definition)

    def to_sql(self, table: str | Sequence[str], *, keep: Sequence[str] = ()) -> str:
        """Write one SELECT that gives the columns "score" and "call" for each row.

        Both are NULL where Python would refuse the row.

        Parameters
        ----------
        table : str or list of str
            The name of a table or view with the columns `markers`, or its parts, as in
            ``["lab", "patients"]``.
        keep : list of str, default=()
            Columns to pass through, such as the patient's id.

        Returns
        -------
        str
            Standard SQL, with every name and label quoted.
        """
        return select(self.definition, table, keep)

    def to_excel(self, path: str | PathLike[str], *, n_rows: int = 200) -> None:
        """Write a workbook that applies the rule by live formulas, and explains it.

        Parameters
        ----------
        path : str or path
            The .xlsx file to write.
        n_rows : int, default=200
            The number of patients to make room for, up to 100,000.
        """
        check_number("n_rows", n_rows, 1, 100_000, integer=True)
        Path(path).expanduser().write_bytes(workbook(self, n_rows))

    def formula(self, digits: int | None = None) -> str:
        """Write the rule as a Python expression in the markers' own units.

        Parameters
        ----------
        digits : int, default=None
            Round numbers to so many significant digits, for reading. That can change
            calls near the cut-off. None keeps all.

        Returns
        -------
        str
            Names that are not Python identifiers stand in backticks.
        """
        if digits is not None:
            check_number("digits", digits, 1, 17, integer=True)
        return rule_text(self.definition, digits)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing, since the rule is fixed.

        Parameters
        ----------
        X, y : array-like
            Ignored.

        Returns
        -------
        self
            The same rule.
        """
        return self

    @available_if(lambda self: self._is_probability or self.definition.risk)
    def predict_proba(self, X: Any) -> Floats:
        """Compute the probabilities, which the threshold never shifts.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            A table with the columns `markers`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probability of each class, in the order of `classes_`.
        """
        log_odds = self._linked_score(X)
        if (risk := self.definition.risk) is not None:
            log_odds = risk.evaluate(log_odds[:, None])
        signs = np.where(self.classes_ == self.pos_label_, 1.0, -1.0)
        return expit(np.multiply.outer(log_odds, signs))

    @property
    def markers(self) -> list[str]:
        """The columns that the rule needs."""
        return [marker.name for marker in self.definition.markers]

    @property
    def classes_(self) -> np.ndarray:  # type: ignore[override]
        """The sorted labels."""
        return np.sort([self.definition.negative, self.definition.positive])

    expression_ = property(lambda self: self.definition.expression)
    direction_ = property(lambda self: self.definition.direction)
    pos_label = pos_label_ = property(lambda self: self.definition.positive)
    training_digest_ = property(lambda self: self.definition.training_digest)
    _cuts = property(lambda self: self.definition.cuts)
    _is_probability = property(lambda self: self.definition.link == "logit")

    def _cutoff_rule(self) -> tuple[Any, dict[str, Any] | None]:
        return self.threshold_, None

    def _linked_score(self, X: Any) -> Floats:
        table = as_table(X)
        values = Values.of_columns(self._columns(table), self.markers, len(table))
        return finite_score(self.expression_, values, self.markers)

    def _columns(self, X: Any) -> list[Any]:
        table = as_table(X)
        cells = table.iloc if isinstance(table, pd.DataFrame) else table
        return [cells[:, place] for place in self._places(table)]

    def _places(self, table: Any) -> list[int]:
        """Find the markers by name, or by position where there are no names."""
        names, width = self.markers, self.definition.n_columns
        positions = [marker.position for marker in self.definition.markers]
        if isinstance(table, pd.DataFrame):
            header = table.columns.map(str)
            numbers = [str(position) for position in positions]
            is_unnamed = names == [f"x{number}" for number in numbers]
            for keys in [names, numbers] if is_unnamed else [names]:
                if set(keys) <= set(header):
                    places = header.get_indexer_for(keys).tolist()
                    if len(places) > len(keys):
                        twice = sorted(set(keys) & set(header[header.duplicated()]))
                        raise ValueError(f"X has two columns named {listed(twice)}.")
                    return places
            if not is_unnamed:
                absent = [name for name in names if name not in header]
                raise ValueError(f"X lacks the rule's columns {listed(absent)}.")
        if table.shape[1] == width:
            return positions
        if table.shape[1] == len(names):
            return list(range(len(names)))
        raise ValueError(
            f"X has {table.shape[1]} columns. The rule needs the {width} that it was "
            f"fitted with, or just its own {len(names)}: {listed(names)}."
        )

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        side = ">=" if self.direction_ == "higher" else "<="
        return (
            f"Rule({self.pos_label_!r} if the score of {listed(self.markers)} is "
            f"{side} {self.threshold_:.4g})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"json": self.to_json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.definition = _json.loads(state["json"])

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class FormulaMixin:
    """Gives a fitted classifier the formula of its `Rule`."""

    def formula(self, digits: int | None = None) -> str:
        """Write the rule as a Python expression in the units of this estimator's input.

        For a step of a pipeline, use ``Rule.from_estimator(pipeline).formula()``.

        Parameters
        ----------
        digits : int, default=None
            Round numbers to so many significant digits, for reading. That can change
            calls near the cut-off. None keeps all.

        Returns
        -------
        str
            Names that are not Python identifiers stand in backticks.
        """
        return Rule.from_estimator(self).formula(digits)
