"""Fitting a penalised logit to given columns, and choosing its penalty."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._numerics import Floats
from .._numerics.glm import fit_logistic
from .._resampling import Split, split_weighted
from .._validation import (
    check_number,
    check_params,
    check_vector,
    one_of,
)
from ._base import BaseCombiner
from ._data import TrainingData

# Past the end of glmnet's path, the penalty falls by these factors, at most thrice.
_FURTHER, _MOST_EXTENSIONS = 1.5 ** -np.arange(1.0, 18), 3


class TunedPenaltyCombiner(BaseCombiner):
    """A combiner with a penalty, whose `_fit_score` calls `_fit_path`."""

    _checks: ClassVar = {"alpha_rule": one_of("min", "1se")}
    l1_ratio: Any
    alpha: Any
    alpha_rule: str
    cv: Any
    random_state: Any

    def _forget_fit(self) -> None:
        super()._forget_fit()
        for name in ("alpha_", "alphas_", "cv_deviance_", "cv_deviance_se_"):
            self.__dict__.pop(name, None)

    def _fit_path(
        self, columns: Floats, data: TrainingData, scale: bool
    ) -> tuple[Floats, Floats, int]:
        """Return slopes and intercepts along `alphas_`, and the place of `alpha_`."""
        from .._numerics.penalized import PenalizedLogistic  # slow to import

        alphas = self._candidates()
        if alphas is not None and alphas[0] == 0:
            self.alpha_, self.alphas_ = 0.0, alphas
            slopes, intercept = fit_logistic(columns, data.positive, data.weights)
            return slopes[None], np.array([intercept]), 0
        splits = None
        if alphas is None or len(alphas) > 1:
            columns, data, splits = self._split(columns, data)
        model = PenalizedLogistic(
            columns, data.positive, data.weights, float(self.l1_ratio), scale
        )
        path, best = model.path(alphas), 0
        if splits is not None:
            deviance, error = model.cross_validate(path.alphas, splits)
            for _ in range(_MOST_EXTENSIONS if self.alpha is None else 0):
                if not _is_still_falling(deviance):
                    break
                more = model.path(path.alphas[-1] * _FURTHER)
                path = path.joined(more)
                further = model.cross_validate(more.alphas, splits, care=100)
                deviance, error = np.hstack([(deviance, error), further])
            self.cv_deviance_, self.cv_deviance_se_ = deviance, error
            best = int(deviance.argmin())
            if check_params(self).alpha_rule == "1se":
                best = int(np.argmax(deviance <= deviance[best] + error[best]))
        if not path.converged:
            warnings.warn(
                "The fit did not converge at some penalties. Raise alpha, or correct "
                "extreme marker values.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.alpha_, self.alphas_ = float(path.alphas[best]), path.alphas
        return path.slopes, path.intercepts, best

    def _split(
        self, columns: Floats, data: TrainingData
    ) -> tuple[Floats, TrainingData, list[Split]]:
        """Split as for repeated rows, which may share a row's weight among folds."""
        if data.groups is not None or not isinstance(self.cv, Integral | None):
            return columns, data, data.splits(self.cv, self.random_state)
        rows, weights, splits = split_weighted(
            self.cv,
            data.markers,
            data.positive,
            data.weights,
            random_state=self.random_state,
        )
        if not isinstance(rows, slice):
            columns, data = columns[rows], replace(data.take(rows), weights=weights)
        return columns, data, splits

    def _candidates(self) -> Floats | None:
        """Return the penalties that `alpha` names, from large to small."""
        if self.alpha is None or (
            isinstance(self.alpha, str) and self.alpha == "glmnet"
        ):
            return None
        if np.ndim(self.alpha) == 0:
            return np.array([float(check_number("alpha", self.alpha, 0))])
        alphas = np.unique(check_vector("alpha", self.alpha))
        if not len(alphas) or alphas[0] <= 0:
            raise ValueError(
                f"A list of alpha values needs numbers above 0; got {self.alpha!r}."
            )
        return alphas[::-1].copy()


def _is_still_falling(deviance: Floats) -> bool:
    """Say whether the last penalty is the best, and by more than a trifle."""
    is_last = deviance.argmin() == len(deviance) - 1 > 0
    return bool(is_last and deviance[-2] - deviance[-1] > 1e-4 * deviance[0])
