"""Fitting a penalised logit to given columns, and choosing its penalty."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._numerics import Bools, Floats
from .._numerics.glm import fit_logistic
from .._resampling import Split, make_splits
from .._validation import check_aligned, check_number, check_option, check_vector
from ._base import BaseCombiner

Splitter = Callable[[], list[Split]]


class TunedPenaltyCombiner(BaseCombiner):
    """A combiner with a penalty. It implements `_fit_tuned`, not `_fit_score`."""

    __metadata_request__fit: ClassVar = {"groups": True}

    l1_ratio: Any
    alpha: Any
    alpha_rule: str
    cv: Any
    random_state: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Choose the penalty, fit the score on all rows, then choose its cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.

        Returns
        -------
        self
            The fitted combiner.
        """
        markers, positive, weights, kept = self._prepare(X, y, sample_weight)
        check_aligned(X=X, groups=groups)
        for name in ("alpha_", "alphas_", "cv_deviance_", "cv_deviance_se_"):
            self.__dict__.pop(name, None)
        split = partial(self._splits, X, y, groups, markers, positive, kept)
        self._fit_tuned(markers, positive, weights, split)
        return self._finish(markers, positive, weights)

    def _fit_tuned(
        self, markers: Floats, positive: Bools, weights: Floats, split: Splitter
    ) -> None:
        """Learn the score, through `_fit_path`."""
        raise NotImplementedError

    def _fit_path(
        self,
        columns: Floats,
        positive: Bools,
        weights: Floats,
        split: Splitter,
        *,
        scale: bool,
    ) -> tuple[Floats, Floats, int]:
        """Return slopes and intercepts along `alphas_`, and the place of `alpha_`."""
        from .._numerics.penalized import PenalizedLogistic

        l1_ratio = float(check_number("l1_ratio", self.l1_ratio, 0, 1))
        rule = check_option("alpha_rule", self.alpha_rule, ["min", "1se"])
        alphas = self._candidates()
        if alphas is not None and alphas[0] == 0:
            self.alpha_, self.alphas_ = 0.0, alphas
            slopes, intercept = fit_logistic(columns, positive, weights)
            return slopes[None], np.array([intercept]), 0
        splits = split() if alphas is None or len(alphas) > 1 else None
        model = PenalizedLogistic(columns, positive, weights, l1_ratio, scale)
        path, best = model.path(alphas), 0
        if not path.converged:
            warnings.warn(
                "The fit did not converge at some penalties. Raise alpha, or correct "
                "extreme marker values.",
                ConvergenceWarning,
                stacklevel=4,
            )
        if splits is not None:
            deviance, error = model.cross_validate(path.alphas, splits)
            self.cv_deviance_, self.cv_deviance_se_ = deviance, error
            best = int(deviance.argmin())
            if rule == "1se":
                best = int(np.argmax(deviance <= deviance[best] + error[best]))
        self.alpha_, self.alphas_ = float(path.alphas[best]), path.alphas
        return path.slopes, path.intercepts, best

    def _candidates(self) -> Floats | None:
        """Return the penalties that `alpha` names, from large to small."""
        if self.alpha is None:
            return None
        if np.ndim(self.alpha) == 0:
            return np.array([float(check_number("alpha", self.alpha, 0))])
        alphas = np.unique(check_vector("alpha", self.alpha))
        if not len(alphas) or alphas[0] <= 0:
            raise ValueError(
                f"A list of alpha values needs numbers above 0; got {self.alpha!r}."
            )
        return alphas[::-1].copy()

    def _splits(
        self,
        X: Any,
        y: Any,
        groups: Any,
        markers: Floats,
        positive: Bools,
        kept: Bools | slice,
    ) -> list[Split]:
        """Split the rows that have weight. The caller's own splits count all rows."""
        if self.cv is None or isinstance(self.cv, Integral):
            groups = None if groups is None else np.asarray(groups)[kept]
            labels = np.asarray(y)[kept]
            return make_splits(
                self.cv, markers, labels, groups=groups, random_state=self.random_state
            )
        splits = make_splits(self.cv, X, y, groups=groups)
        has_weight = np.ones(len(markers), bool) if isinstance(kept, slice) else kept
        place = has_weight.cumsum() - 1
        splits = [
            (place[train][has_weight[train]], place[test][has_weight[test]])
            for train, test in splits
            if has_weight[test].any()
        ]
        if not splits:
            raise ValueError("cv gave no splits. Pass a list, not a used generator.")
        if any(len(np.unique(positive[train])) < 2 for train, _ in splits):
            raise ValueError(
                "A training fold holds one class. Use stratified folds, or fix alpha."
            )
        return splits
