"""A laboratory's table, turned into numbers for any estimator."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats, unless_equal, weighted_mean
from .._numerics.ensemble import Ranks
from .._public import public
from .._resampling import table_digest
from .._validation import (
    Column,
    check_aligned,
    check_columns,
    check_weights,
    marker_names,
    one_of,
    optional,
    read_table,
    table_columns,
)
from ..rules import Apply, Category, Clip, Curve, Expression, Fill, Result, Values


@public("skdtcomb")
class MarkerEncoder(TransformerMixin, BaseEstimator):
    """Turn a table with blanks, detection limits and categories into numbers.

    A result beyond a limit lies half the limit's size beyond it: "<0.5" is 0.25 and
    ">5000" is 7500. Yes/no becomes 1/0, and ordered categories their ranks from 0.
    Other categories get a column of 1/0 for each level but the first.

    A blank is never evidence. `transform` gives it the training mean of the output.
    `fit_transform` gives it a value drawn from the rest of its column, since a flexible
    model would recognise the mean, and learn which tests were ordered. So train on the
    result of `fit_transform`, as a `Pipeline` does. The draws are the same every time.

    Parameters
    ----------
    transform : {None, "log", "normal"}, default=None
        The scale of the measurements. Categories and 0/1 columns are left as they are.
        "log" is the natural logarithm, of at least half the smallest positive training
        value, so that 0 has one. "normal" gives normal scores, along a broken line
        through nine training quantiles that is flat beyond them; units, skew and
        outliers then hardly matter. Read it back with ``get_params()``, since the
        attribute of this name is the method.

    Attributes
    ----------
    categories_ : dict of str to tuple
        The levels of each column that holds categories, in the order of their codes.
    terms_ : list of Expression
        Each output column as a function of the input. `transform` computes these, and
        `Rule.from_estimator` reads them.
    training_digest_ : str or None
        Lets a report recognise the training table, if `fit` was given y.

    See Also
    --------
    AutoCombiner : Reads such a table itself.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtcomb import MarkerEncoder
    >>> table = pd.DataFrame(
    ...     {"crp": ["<0.5", "2", "3.75"], "site": ["a", "b", "c"], "ill": "no"}
    ... )
    >>> encoder = MarkerEncoder().fit(table).set_output(transform="pandas")
    >>> new = {"crp": ["", ">8"], "site": ["c", "A"], "ill": ["Yes", "no"]}
    >>> encoder.transform(pd.DataFrame(new))
        crp  site_b  site_c  ill
    0   2.0     0.0     1.0  1.0
    1  12.0     0.0     0.0  0.0
    """

    def __init__(self, transform: str | None = None) -> None:
        self._transform = transform

    def __setattr__(self, name: str, value: Any) -> None:
        # The parameter must not hide the method when set_params assigns it.
        is_parameter = name == "transform" and not callable(value)
        super().__setattr__("_transform" if is_parameter else name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Has no effect, as no estimator lies inside.

        Returns
        -------
        dict
            The values by name.
        """
        return super().get_params(deep) | {"transform": self._transform}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's kind, scale and mean.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Results and categories.
        y : array-like of shape (n_samples,), default=None
            Labels, used only for `training_digest_`.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.

        Returns
        -------
        self
            The fitted encoder.
        """
        self._learn(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        """Fit, and encode the training rows so that no model can tell their blanks.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Results and categories.
        y : array-like of shape (n_samples,), default=None
            Labels, used only for `training_digest_`.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            As from `transform`, except that blanks get values of other rows.
        """
        matrix, weights = self._learn(X, y, sample_weight)
        return self._encode(Values.of_matrix(_fill_by_drawing(matrix, weights)))

    def transform(self, X: Any) -> Floats:
        """Encode new rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Results and categories. A category that `fit` did not see is refused.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            Finite numbers, with the training mean for blanks.
        """
        check_is_fitted(self, "terms_")
        table = check_columns(self, X, reset=False)
        columns, names = table_columns(table), marker_names(self)
        return self._encode(Values.of_columns(columns, names, len(table)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns. None takes those of `fit`.

        Returns
        -------
        ndarray of str
            A column keeps its name. That of one level is ``"<column>_<level>"``.
        """
        check_is_fitted(self, "terms_")
        inputs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        taken, names = set(inputs), []
        for j, level in self._outputs:
            name = inputs[j] if level is None else f"{inputs[j]}_{level}"
            while level is not None and name in taken:
                name += "_"
            taken.add(name)
            names.append(name)
        return np.array(names, dtype=object)

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Floats]:
        scale = optional(one_of(*_SCALES))("transform", self._transform)
        self.__dict__.pop("terms_", None)
        table = check_columns(self, X, reset=True)
        weights = check_weights(sample_weight)
        check_aligned(X=table, sample_weight=sample_weight)
        matrix, columns = read_table(table, marker_names(self))
        weights = np.ones(len(matrix)) if weights is None else weights
        outputs: dict[tuple[int, Any], Expression] = {}
        for j, column in enumerate(columns):
            x, w = _observed(matrix[:, j], weights)
            if column.levels:
                outputs |= _category_terms(j, column, x, w)
            else:
                outputs[j, None] = _result_term(j, column.name, x, w, scale)
        self.categories_ = {each.name: each.levels for each in columns if each.levels}
        self._outputs, self.terms_ = list(outputs), list(outputs.values())
        self.training_digest_ = None
        if y is not None:
            with suppress(TypeError, ValueError):  # the classifier names a bad label
                self.training_digest_ = table_digest(X, y)
        return matrix, weights

    def _encode(self, values: Values) -> Floats:
        encoded = np.empty((values.n_rows, len(self.terms_)), order="F")
        for j, term in enumerate(self.terms_):
            encoded[:, j] = values.evaluate(term)
        return encoded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.positive_only = str(self._transform).lower() == "log"
        return tags


def _observed(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return a column's distinct values in order, and the weight of each."""
    seen = ~np.isnan(column) & (weights > 0)
    if unless_equal(weights) is None:  # sorting is several times as fast as argsort
        values, counts = np.unique(column[seen], return_counts=True)
        return values, counts * weights[0]
    values, places = np.unique(column[seen], return_inverse=True)
    return values, np.asarray(np.bincount(places, weights[seen]), np.float64)


def _category_terms(
    j: int, column: Column, places: Floats, weights: Floats
) -> dict[tuple[int, Any], Expression]:
    """Return the rank of an ordered column, or an indicator of each later level."""
    levels, size = column.levels, len(column.levels)
    codings = {None: np.arange(size, dtype=np.float64)}
    if column.kind == "nominal":
        codings = dict(zip(levels[1:], np.eye(size)[1:], strict=True))
    shares = np.bincount(places.astype(np.intp), weights, size) / (weights.sum() or 1)
    return {
        (j, level): Category(j, levels, tuple(codes.tolist()), float(shares @ codes))
        for level, codes in codings.items()
    }


def _result_term(
    j: int, name: str, x: Floats, weights: Floats, scale: str | None
) -> Expression:
    """Return a column of results on its scale, given the output of `_observed`.

    The stand-in for a blank is in the marker's own units, so that a formula shows it.
    """
    if not len(x):
        return Fill(Result(j), 0.0)
    if scale is None or ((x == 0) | (x == 1)).all():
        return Fill(Result(j), _mean(x, weights))
    return _SCALES[scale](j, name, x, weights)


def _logarithm(j: int, name: str, x: Floats, weights: Floats) -> Expression:
    if x.min() < 0:
        raise ValueError(
            f"Negative values in data: marker {name!r} goes down to {x.min():g}, so it "
            "has no logarithm. Use transform='normal', or make it a blank if it is a "
            "code for one."
        )
    floor = float(x[x > 0].min() / 2)
    typical = float(np.exp(_mean(np.log(x.clip(floor)), weights)))
    return Apply("log", Clip(Fill(Result(j), typical), floor, np.inf))


def _normal_scores(j: int, name: str, x: Floats, weights: Floats) -> Expression:
    knots, scores, _ = Ranks(x, weights).normal_line()
    typical = np.interp(0, scores, knots)  # the scores are centred
    return Curve.through(Fill(Result(j), float(typical)), knots, scores)


def _mean(x: Floats, weights: Floats) -> float:
    return float(weighted_mean(x[:, None], weights)[0])


_SCALES = {"log": _logarithm, "normal": _normal_scores}


def _fill_by_drawing(matrix: Floats, weights: Floats) -> Floats:
    """Give each column's blanks evenly spaced quantiles of it, in random order."""
    blank, rng = np.isnan(matrix), np.random.default_rng(0)
    filled = matrix.copy(order="F") if blank.any() else matrix
    for j in np.flatnonzero(blank.any(axis=0)):
        values, masses = _observed(matrix[:, j], weights)
        if len(values):
            count, ends = blank[:, j].sum(), masses.cumsum()
            places = (np.arange(count) + 0.5) / count * ends[-1]
            filled[blank[:, j], j] = rng.permutation(values[ends.searchsorted(places)])
    return filled
