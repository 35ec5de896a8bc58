"""Quadratic discriminant analysis with one mixed model per class."""

from typing import Any, ClassVar, Self

import numpy as np

from .._numerics import Floats
from .._public import public
from .._validation import check_params, one_of
from ._base import ProfileClassifier
from ._class_data import ClassData, ClassFit, UnsupportedDataError
from ._distribution import to_public
from ._structures import STRUCTURES

_MEAN_TERMS = {"constant": 1, "linear": 2, "quadratic": 3}


@public("skdtcomb.longitudinal")
class LongitudinalQDA(ProfileClassifier):
    """Classify subjects by their marker profiles, with a mixed model for each class.

    Each class has its own mean curve and covariance, and Bayes' rule compares the two
    normal densities of a subject's values at that subject's own times. Nothing is
    imputed, and one visit is enough to score. A variance of zero or a singular `D` is
    a valid estimate.

    Parameters
    ----------
    covariance : str, default="bic"
        "RI" is a random intercept, "RIS" adds a random slope, and "RICAR1" adds
        continuous AR(1) residuals instead; they take several markers as independent.
        "MVRI" and "MVRIS" correlate the markers' random effects. "KRON_CAR1",
        "KRON_CS" and "KRON_UN" multiply a covariance of markers by an AR(1), common or
        free one of visits. "unstructured" is cross-sectional QDA on complete profiles.
        "bic" takes the smallest BIC among those that the data supports.
    mean : {"constant", "linear", "quadratic"}, default="linear"
        The mean as a function of time. "unstructured" has a free mean at each visit.
    method : {"ML", "REML"}, default="ML"
        Maximum likelihood, or restricted maximum likelihood. BICs under REML compare
        only models with the same mean.
    priors : dict or array-like of shape (2,), default=None
        Class probabilities, by label or in the order of `classes_`. None takes the
        shares of the training subjects.
    max_visits : int, default=None
        Use only each subject's first visits, in fitting and in scoring.
    times : array-like of shape (n_visits,) or float, default=None
        Only for an X that holds nothing but values: the times of its columns, which
        are all visits of the first marker, then all of the second. A number is the
        interval between the columns of a single marker, starting at time 0.
    bic_count : {"values", "subjects"}, default="values"
        The sample size in BIC's penalty. R's nlme counts values.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability.
    cutoff_params : dict, default=None
        Parameters of the criterion. A floor is set on out-of-fold scores, so that it
        holds on new subjects; ``{"method": "empirical"}`` takes the training scores.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    covariance_ : str
        The structure in use.
    parameters_ : dict
        For each label, a dict of that class's parameters as `ProfileModel` takes them.
    log_likelihood_ : ndarray of shape (2,)
        The maximum in each class, with nlme's constants.
    bic_ : ndarray of shape (2,)
        BIC of each class. The classifier's is their sum.
    n_parameters_ : int
        Mean and covariance parameters of each class.
    candidates_ : dict
        The summed BIC of each structure that was compared.
    skipped_ : dict
        For each structure that "bic" left out, the reason.
    priors_ : ndarray of shape (2,)
        Class probabilities, in the order of `classes_`.
    markers_ : list of str
        The markers' names.
    threshold_ : float
        A probability at or above it is positive.

    See Also
    --------
    to_profiles : Turns a table of visits into one row per subject.
    ProfileModel : The same rule with known parameters.

    References
    ----------
    .. [1] M. Kohlmann, "Discriminant Analysis for Longitudinal Data with Application
       in Medical Diagnostics", dissertation, LMU Munich, 2010.
    .. [2] N. M. Laird and J. H. Ware, "Random-effects models for longitudinal data",
       Biometrics 38, 963-974, 1982.

    Examples
    --------
    >>> from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel
    >>> from skdtcomb.longitudinal import simulate_profiles
    >>> flat = {"beta": [4, 0], "D": [[1, 0], [0, 0.2]], "sigma2": 0.3}
    >>> truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 1]}})
    >>> X, y = simulate_profiles(truth, 200, [0, 1, 2, 3], random_state=0)
    >>> model = LongitudinalQDA().fit(X, y)
    >>> model.covariance_
    'RIS'
    >>> model.parameters_[1]["beta"].round()
    array([4., 1.])
    """

    _checks: ClassVar = {
        "covariance": one_of("bic", *STRUCTURES),
        "mean": one_of(*_MEAN_TERMS),
        "method": one_of("ML", "REML"),
        "bic_count": one_of("values", "subjects"),
    }

    def __init__(
        self,
        covariance: str = "bic",
        *,
        mean: str = "linear",
        method: str = "ML",
        priors: Any = None,
        max_visits: int | None = None,
        times: Any = None,
        bic_count: str = "values",
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.covariance = covariance
        self.mean = mean
        self.method = method
        self.priors = priors
        self.max_visits = max_visits
        self.times = times
        self.bic_count = bic_count
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any) -> Self:
        """Fit each class's model, then choose the cut-off.

        Parameters
        ----------
        X : DataFrame or array-like
            One row per subject: the frame that `to_profiles` gives, or values that
            were measured at `times`.
        y : array-like of shape (n_subjects,)
            Labels of two classes.

        Returns
        -------
        self
            The fitted classifier.
        """
        profiles, labels = self._prepare(X, y)
        params = check_params(self)
        n_terms, reml = _MEAN_TERMS[params.mean], params.method == "REML"
        names = self.classes_.tolist()
        members = [
            np.flatnonzero(labels.positive == (name == self.pos_label_))
            for name in names
        ]
        shares = np.array([len(rows) / len(labels.positive) for rows in members])
        self._set_priors(self.priors, shares)
        classes = [
            ClassData(profiles, rows, name, n_terms, reml)
            for rows, name in zip(members, names, strict=True)
        ]

        fits, self.skipped_ = _fit_structures(params.covariance, classes)
        bics = {
            name: _bic(pair, classes, params.bic_count) for name, pair in fits.items()
        }
        self.candidates_ = {name: float(bic.sum()) for name, bic in bics.items()}
        self.covariance_ = min(bics, key=self.candidates_.__getitem__)
        best, self.bic_ = fits[self.covariance_], bics[self.covariance_]
        self.log_likelihood_ = np.array([-fit.deviance / 2 for fit in best])
        self.n_parameters_ = int(best[0].n_mean + best[0].n_covariance)
        models = [fit.model for fit in best]
        self.parameters_ = dict(zip(names, map(to_public, models), strict=True))
        self._finish(models, profiles, labels, X)
        return self


def _fit_structures(
    asked: str, classes: list[ClassData]
) -> tuple[dict[str, list[ClassFit]], dict[str, str]]:
    """Fit one structure or all candidates, and say why the others were left out."""
    names = [asked]
    if asked == "bic":
        several = len(classes[0].markers) > 1
        names = [n for n in STRUCTURES if several or not n.startswith(("MV", "KRON"))]
    fits: dict[str, list[ClassFit]] = {}
    skipped = {}
    for name in names:
        try:
            if name == "unstructured" and fits and classes[0].reml:
                raise UnsupportedDataError(
                    "REML cannot compare models whose means differ."
                )
            pair = [STRUCTURES[name](data) for data in classes]
            if asked == "bic" and (caveat := max(fit.caveat for fit in pair)):
                raise UnsupportedDataError(caveat)
            fits[name] = pair
        except UnsupportedDataError as reason:
            skipped[name] = str(reason)
    if not fits:
        reasons = "\n".join(f"{name}: {reason}" for name, reason in skipped.items())
        raise UnsupportedDataError(
            f"The data does not support covariance={asked!r}.\n{reasons}"
        )
    return fits, skipped


def _bic(fits: list[ClassFit], classes: list[ClassData], count: str) -> Floats:
    bics = []
    for fit, data in zip(fits, classes, strict=True):
        if count == "subjects":
            size = float((~np.isnan(data.rows[1])).any(axis=(1, 2)).sum())
        else:
            size = sum(s.n_values for s in data.summaries) - data.reml * fit.n_mean
        bics.append(fit.deviance + (fit.n_mean + fit.n_covariance) * np.log(size))
    return np.array(bics)
