"""Logistic regression on powers of the markers."""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np

from .._numerics import Floats, one_observation
from .._numerics.ensemble import Ranks
from .._numerics.glm import fit_logistic
from .._numerics.splines import polynomial
from .._public import public
from .._validation import check_flag, number, optional
from ..rules import Curve, Expression, name_text, substitute
from ._additive import MAX_TERMS, AdditiveCombiner, central_values
from ._data import TrainingData
from ._options import per_marker
from ._tuning import TunedPenaltyCombiner

_MAX_DEGREE = 10
_MAX_PENALIZED_TERMS = 50_000


@public("skdtcomb")
class PolynomialCombiner(TunedPenaltyCombiner, AdditiveCombiner):
    """Logistic regression on powers of each marker, with or without a penalty.

    A penalty acts on the raw powers, each scaled to unit SD, as in
    `PenalizedCombiner`. The fit then depends on where each marker has its zero, so
    `standardize` matters; without a penalty it does not.

    Parameters
    ----------
    degree : int or list of int, default=3
        The highest power, for all markers or for each; at most 10.
    interaction : bool, default=False
        Add the product of every pair of markers.
    l1_ratio : float, default=None
        None is no penalty, 1 the lasso, 0 ridge, and a value between the elastic net.
    alpha : float, list of float or "glmnet", default=None
        The penalty, or penalties to choose from by cross-validated deviance. None
        chooses along glmnet's path, and goes on past its end while the deviance
        falls. "glmnet" stops where that package does.
    alpha_rule : {"min", "1se"}, default="min"
        Choose the least deviance, or the largest penalty within one standard error
        of it.
    cv : int, splitter or iterable of splits, default=10
        The folds that choose the penalty.
    random_state : int, RandomState or None, default=0
        Shuffles the folds.
    normal_scores : bool, default=False
        Take powers of each marker's normal score, a broken line through its quantiles.
        On a skewed marker itself, a parabola turns round among the largest values.
    beyond : {"flat", "continue"}, default="flat"
        Beyond the training range, curves and products level off. With "continue" they
        run on as in R, and may turn round.
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    term_names_ : list of str
        The powers, marker by marker, and then the products.
    term_coef_ : ndarray of shape (n_terms,)
        Their slopes in the logit of `pos_label`, after any standardisation.
    term_intercept_ : float
        Intercept of that logit.
    alpha_, alphas_, cv_deviance_, cv_deviance_se_
        With a penalty, as in `PenalizedCombiner`.
    threshold_ : float
        A probability at or above it is positive.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import PolynomialCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> PolynomialCombiner([2, 1], interaction=True).fit(X[:, :2], y).term_names_
    ['x0', 'x0**2', 'x1', 'x0 * x1']
    """

    _checks: ClassVar = {
        "l1_ratio": optional(number(0, 1)),
        "normal_scores": check_flag,
    }

    def __init__(
        self,
        degree: Any = 3,
        interaction: bool = False,
        l1_ratio: float | None = None,
        alpha: Any = None,
        *,
        alpha_rule: str = "min",
        cv: Any = 10,
        random_state: Any = 0,
        normal_scores: bool = False,
        beyond: str = "flat",
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )
        self.degree = degree
        self.interaction = interaction
        self.normal_scores = normal_scores
        self.beyond = beyond
        self.l1_ratio = l1_ratio
        self.alpha = alpha
        self.alpha_rule = alpha_rule
        self.cv = cv
        self.random_state = random_state

    def _fit_score(self, data: TrainingData) -> Expression:
        if not self.normal_scores:
            return self._fit_powers(data)
        copies = data.weights / one_observation(data.weights)
        lines = [Ranks(x, copies).normal_line() for x in data.markers.T]
        scores = np.transpose(
            [line(x) for line, x in zip(lines, data.markers.T, strict=True)]
        )
        logit = self._fit_powers(replace(data, markers=scores, scaler=None, levels={}))
        terms = [
            Curve.through(t, line.knots, line.heights)
            for t, line in zip(data.terms, lines, strict=True)
        ]
        return substitute(logit, terms, self)

    def _fit_powers(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        degrees = per_marker("degree", self.degree, markers.shape[1], 1, _MAX_DEGREE)
        if self.l1_ratio is None and self.alpha is not None:
            raise ValueError(
                "alpha needs a kind of penalty: set l1_ratio to 1 for the lasso, 0 for "
                "ridge, or a value between."
            )
        if self.l1_ratio is None or (np.ndim(self.alpha) == 0 and self.alpha == 0):
            self._check_size(markers, sum(degrees), MAX_TERMS)
            centres = central_values(markers, weights)
        else:
            self._check_size(markers, sum(degrees), _MAX_PENALIZED_TERMS)
            centres = np.zeros(len(degrees))
        design = self._design(markers, degrees, centres)
        if self.l1_ratio is None:
            coef, constant = fit_logistic(design, positive, weights)
        else:
            coefs, constants, best = self._fit_path(design, data, scale=True)
            coef, constant = coefs[best], float(constants[best])
        blocks = [coef[a:b].tolist() for a, b in pairwise([0, *accumulate(degrees)])]
        curves = {j: polynomial(centres[j], block) for j, block in enumerate(blocks)}
        pair_coef = coef[sum(degrees) :]
        self._report_terms(data, blocks, centres.tolist(), pair_coef, constant)
        return self._logit(data, curves, centres, pair_coef, constant)

    def _design(self, markers: Floats, degrees: list[int], centres: Floats) -> Floats:
        products = self._products(markers, centres)
        design = np.empty((len(markers), sum(degrees) + products.shape[1]), order="F")
        column = 0
        with np.errstate(over="ignore"):
            for x, degree in zip((markers - centres).T, degrees, strict=True):
                design[:, column] = x
                for power in range(column + 1, column + degree):
                    np.multiply(design[:, power - 1], x, out=design[:, power])
                column += degree
        design[:, column:] = products
        self._check_magnitude(design, markers)
        return design

    def _report_terms(
        self,
        data: TrainingData,
        blocks: list[list[float]],
        centres: list[float],
        pair_coef: Floats,
        constant: float,
    ) -> None:
        """Multiply out the centring, to give the slopes of raw powers and products."""
        names = [name_text(str(name)) for name in data.names]
        raw = [_uncentred([0.0, *b], c) for b, c in zip(blocks, centres, strict=True)]
        self.term_intercept_ = constant + sum(block[0] for block in raw)
        for (i, j), coef in zip(self._pairs(), pair_coef.tolist(), strict=True):
            raw[i][1] -= coef * centres[j]
            raw[j][1] -= coef * centres[i]
            self.term_intercept_ += coef * centres[i] * centres[j]
        self.term_coef_ = np.array([*(c for b in raw for c in b[1:]), *pair_coef])
        self.term_names_ = [
            f"{name}**{power}" if power > 1 else name
            for name, block in zip(names, raw, strict=True)
            for power in range(1, len(block))
        ] + [f"{names[i]} * {names[j]}" for i, j in self._pairs()]


def _uncentred(coefs: list[float], centre: float) -> list[float]:
    """Turn coefficients of powers of x - centre into those of x, by Horner's rule."""
    for lowest in range(len(coefs) - 1 if centre else 0):
        for power in range(len(coefs) - 2, lowest - 1, -1):
            coefs[power] -= centre * coefs[power + 1]
    return coefs
