"""Discriminant analyses whose classes are robustly fitted normals, or mixtures."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.covariance import MinCovDet

from ..._numerics import Floats
from ..._validation import check_flag, check_params, number

# A class's share of the rows, a mean and a covariance.
Component = tuple[float, Floats, Floats]
_EM_STEPS = 5


class _NormalClasses(ClassifierMixin, BaseEstimator):
    """Bayes' rule for classes that are each a list of normal components."""

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        """Fit the components of each class."""
        check_params(self)
        self.classes_ = np.unique(y)
        classes = [np.asarray(X)[y == label] for label in self.classes_]
        self.components_ = self._components(classes, len(y))
        return self

    def predict_log_proba(self, X: Floats) -> Floats:
        """Return the logarithm of each class's probability."""
        joint = [
            logsumexp(_log_densities(X, each), axis=0) for each in self.components_
        ]
        return np.transpose(joint - logsumexp(joint, axis=0))

    def predict_proba(self, X: Floats) -> Floats:
        """Return each class's probability."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Floats) -> np.ndarray:
        """Return the likelier class."""
        return self.classes_[self.predict_log_proba(X).argmax(axis=1)]

    def _components(self, classes: list[Floats], n_rows: int) -> list[list[Component]]:
        raise NotImplementedError


def _log_densities(X: Floats, components: list[Component]) -> Floats:
    try:
        normals = [multivariate_normal(*component[1:]) for component in components]
    except np.linalg.LinAlgError:
        raise ValueError(
            "The markers' covariance is singular: they are collinear, too many for the "
            "rows, or mostly equal within a class. Use 'sda' or 'rda'."
        ) from None
    logs = np.reshape(
        [each.logpdf(np.asarray(X)) for each in normals], (len(normals), -1)
    )
    return logs + np.log([[component[0]] for component in components])


@dataclass(repr=False, eq=False)
class RobustDiscriminant(_NormalClasses):
    """Linear (`pooled`) or quadratic analysis by minimum covariance determinants.

    References
    ----------
    Hubert and Van Driessen (2004). Fast and robust discriminant analysis. Comput.
    Statist. Data Anal. 45(2).
    """

    pooled: bool = True
    random_state: Any = None
    _checks: ClassVar = {"pooled": check_flag}

    def _components(self, classes: list[Floats], n_rows: int) -> list[list[Component]]:
        fits = [self._robust(rows) for rows in classes]
        if self.pooled:
            centred = [rows - fit[0] for rows, fit in zip(classes, fits, strict=True)]
            shift, covariance = self._robust(np.vstack(centred))
            fits = [(centre + shift, covariance) for centre, _ in fits]
        return [[(len(r) / n_rows, *fit)] for r, fit in zip(classes, fits, strict=True)]

    def _robust(self, rows: Floats) -> tuple[Floats, Floats]:
        # Refuse a singular class by its cause, before the search stumbles over it.
        _log_densities(rows[:1], [(1, rows[0], np.cov(rows.T, bias=True))])
        fit = MinCovDet(random_state=self.random_state).fit(rows)
        return fit.location_, fit.covariance_


@dataclass(repr=False, eq=False)
class MixtureDiscriminant(_NormalClasses):
    """Each class is a mixture of normal subclasses, and all share one covariance.

    References
    ----------
    Hastie and Tibshirani (1996). Discriminant analysis by Gaussian mixtures. J. R.
    Stat. Soc. B 58(1).
    """

    n_subclasses: int = 3
    random_state: Any = None
    _checks: ClassVar = {"n_subclasses": number(1, integer=True)}

    def _components(self, classes: list[Floats], n_rows: int) -> list[list[Component]]:
        memberships = [self._clusters(rows) for rows in classes]
        for _ in range(_EM_STEPS + 1):
            covariance = np.zeros(2 * classes[0].shape[1:])  # one sum, which all hold
            components: list[list[Component]] = []
            for rows, members in zip(classes, memberships, strict=True):
                components.append(own := [])
                for member in members[members.sum(axis=1) > 1e-9]:
                    mean = np.average(rows, axis=0, weights=member)
                    covariance += (member * (rows - mean).T) @ (rows - mean) / n_rows
                    own.append((member.sum() / n_rows, mean, covariance))
            memberships = [
                softmax(_log_densities(rows, own), axis=0)
                for rows, own in zip(classes, components, strict=True)
            ]
        return components

    def _clusters(self, rows: Floats) -> Floats:
        size = min(self.n_subclasses, len(np.unique(rows, axis=0)))
        nearest = KMeans(size, random_state=self.random_state).fit_predict(rows)
        return np.eye(size)[:, nearest]
