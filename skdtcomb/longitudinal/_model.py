"""A model whose parameters are known, and profiles drawn from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from .._numerics import Floats, make_rng
from .._public import public
from .._validation import check_number
from ._base import ProfileClassifier, by_class
from ._distribution import (
    Parameters,
    count_markers,
    count_slots,
    covariances,
    from_public,
    mean_values,
)
from ._layout import Profiles, check_size

_MAX_VALUES = 2_000
_CELLS_AT_ONCE = 1_000_000


@public("skdtcomb.longitudinal")
class ProfileModel(ProfileClassifier):
    """Two fully specified classes of profiles: the truth of a simulation.

    `simulate_profiles` draws from it. As a classifier it scores with these parameters,
    which makes it the benchmark that no fitted model can beat on average. `fit`
    learns only the cut-off.

    Parameters
    ----------
    parameters : dict or pair of dicts
        Each class's parameters, by label or in the order of `classes_`. The keys say
        which structure it is:

        - ``beta``, ``D``, ``sigma2``: random effects. `beta` holds the coefficients of
          1, t and t², one row a marker. `D` is the covariance of each marker's
          intercept, or intercept and slope, marker by marker.
        - The same with ``phi``, the correlation of residuals one unit of time apart.
        - ``beta``, ``Sigma`` and one of ``phi``, ``rho`` and ``R``: Kronecker.
        - ``mu``, ``V``: the mean at each visit, and the covariance of all values.

        With `R` or `V`, ``times`` may give the schedule of the visits.
    priors : dict or array-like of shape (2,), default=None
        Class probabilities, by label or in the order of `classes_`. None means equal.
    max_visits : int, default=None
        Score only each subject's first visits.
    times : array-like of shape (n_visits,) or float, default=None
        Only for an X that holds nothing but values, as in `LongitudinalQDA`.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    priors_ : ndarray of shape (2,)
        Class probabilities, in the order of `classes_`.
    markers_ : list of str
        The markers' names.
    threshold_ : float
        A probability at or above it is positive.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdtcomb.longitudinal import ProfileModel, simulate_profiles
    >>> flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.5, "phi": 0.6}
    >>> truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 0.5]}})
    >>> X, y = simulate_profiles(truth, 2000, [0, 1, 2, 3], random_state=0)
    >>> print(cross_val_score(truth, X, y, scoring="roc_auc").mean().round(1))
    0.9
    """

    def __init__(
        self,
        parameters: Any,
        *,
        priors: Any = None,
        max_visits: int | None = None,
        times: Any = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.parameters = parameters
        self.priors = priors
        self.max_visits = max_visits
        self.times = times
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any) -> Self:
        """Check the parameters and choose the cut-off. No parameter is estimated.

        Parameters
        ----------
        X : DataFrame or array-like
            One row per subject: a profile frame, or values measured at `times`.
        y : array-like of shape (n_subjects,)
            Labels of two classes.

        Returns
        -------
        self
            The classifier, ready to score.
        """
        profiles, labels = self._prepare(X, y)
        models = _checked_models(self.parameters, self.classes_.tolist())
        if count_markers(models[0]) != len(profiles.markers):
            raise ValueError(
                f"The parameters describe {count_markers(models[0])} marker(s), but X "
                f"has {len(profiles.markers)}."
            )
        self._set_priors(self.priors, np.full(2, 0.5))
        self._finish(models, profiles, labels)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on data that is not its own
        return tags


def _checked_models(parameters: Any, classes: list[Any]) -> list[Parameters]:
    models = [from_public(each) for each in by_class("parameters", parameters, classes)]
    if len({(count_markers(model), count_slots(model)) for model in models}) > 1:
        raise ValueError("Both classes must describe the same markers and visits.")
    return models


def simulate_profiles(
    model: Any,
    n_subjects: Any,
    times: Any,
    *,
    markers: Sequence[str] | None = None,
    random_state: Any = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Draw marker profiles from a model, at fixed or random visit times.

    Parameters
    ----------
    model : ProfileModel or fitted LongitudinalQDA
        The truth. A `ProfileModel` need not be fitted.
    n_subjects : int, dict or pair of int
        Subjects in each class: one number for both, by label, or in sorted order of
        the labels.
    times : array-like or callable
        The visit times: of shape (n_visits,) for everyone, or one row per subject,
        padded with NaN. A callable ``times(rng, n)`` gets a NumPy Generator and the
        number of all subjects, and returns such rows. A profile may hold at most
        2,000 values.
    markers : list of str, default=None
        The markers' names. None takes those of a fitted model, or x0, x1, ...
    random_state : int, Generator, RandomState or None, default=None
        Pass a number to draw the same profiles every time.

    Returns
    -------
    X : DataFrame
        One row per subject, as `to_profiles` gives it, with the first class first.
    y : Series
        The labels: the keys of the parameters, or 0 and 1.

    Examples
    --------
    >>> from skdtcomb.longitudinal import ProfileModel, simulate_profiles
    >>> flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.5}
    >>> truth = ProfileModel({"stable": flat, "rising": flat | {"beta": [4, 1]}})
    >>> def visits(rng, n):
    ...     return rng.uniform(0.5, 1.5, size=(n, 3)).cumsum(axis=1)
    >>> X, y = simulate_profiles(truth, {"stable": 30, "rising": 10}, visits)
    >>> X.shape, int((y == "rising").sum())
    ((40, 6), 10)
    """
    classes, models = _truth(model)
    if isinstance(n_subjects, Integral):
        n_subjects = [n_subjects] * 2
    counts = [
        check_number("n_subjects", count, 0, integer=True)
        for count in by_class("n_subjects", n_subjects, classes)
    ]
    total = check_number("n_subjects", sum(counts), 1)
    n_markers = count_markers(models[0])
    check_size(total, 1, n_markers, "Simulate fewer subjects at a time.")
    if markers is None:
        markers = getattr(model, "markers_", [f"x{k}" for k in range(n_markers)])
    markers = [markers] if isinstance(markers, str) else list(map(str, markers))
    if len(markers) != n_markers or len(set(markers)) != n_markers:
        raise ValueError(
            f"markers must hold {n_markers} distinct names; got {markers}."
        )
    rng = make_rng(random_state)
    when = _visit_times(
        times(rng, total) if callable(times) else times, total, models[0]
    )
    parts = np.split(when, counts[:1], axis=1)
    values = np.concatenate(
        [_draw(each, part, rng) for each, part in zip(models, parts, strict=True)],
        axis=2,
    )
    index = pd.RangeIndex(total, name="subject")
    profiles = Profiles(when, values, getattr(model, "_time_name", "t"), markers, index)
    return profiles.to_frame(), pd.Series(
        np.repeat(classes, counts), index, name="label"
    )


def _truth(model: Any) -> tuple[list[Any], list[Parameters]]:
    if isinstance(model, ProfileModel):
        given = model.parameters
        classes = [0, 1]
        if isinstance(given, Mapping) and len(given) == 2:
            classes = sorted(given)
        return classes, _checked_models(given, classes)
    if isinstance(model, ProfileClassifier) and model.__sklearn_is_fitted__():
        return model.classes_.tolist(), model._models
    raise ValueError("model must be a ProfileModel or a fitted LongitudinalQDA.")


def _visit_times(times: Any, n_subjects: int, model: Parameters) -> Floats:
    """Return sorted times as (visits, subjects), with NaN last."""
    times = np.asarray(times, dtype=np.float64)
    if times.ndim == 0 or times.shape[:-1] not in [(), (n_subjects,)] or not times.size:
        raise ValueError(
            f"times must have shape (n_visits,) or ({n_subjects}, n_visits); got "
            f"{times.shape}."
        )
    if np.isinf(times).any():
        raise ValueError("times must be finite, or NaN where there is no visit.")
    n_visits, n_markers = times.shape[-1], count_markers(model)
    if n_visits * n_markers > _MAX_VALUES:
        raise ValueError(
            f"A simulated profile may hold at most {_MAX_VALUES:,} values; these would "
            f"hold {n_visits * n_markers:,}. Use fewer visits."
        )
    check_size(n_subjects, n_visits, n_markers, "Simulate fewer subjects at a time.")
    return np.broadcast_to(np.sort(times), (n_subjects, n_visits)).T.copy()


def _draw(model: Parameters, times: Floats, rng: np.random.Generator) -> Floats:
    values = mean_values(model, times)
    if (np.isnan(values[0]) & ~np.isnan(times)).any():
        raise ValueError(
            f"The model describes {count_slots(model)} visits; times has others."
        )
    n_markers, n_visits, n_subjects = values.shape
    size = n_markers * n_visits
    noise = rng.standard_normal((n_subjects, size, 1))
    if n_subjects and (times == times[:, :1]).all():
        noise = _covariance_roots(model, times[:, :1]) @ noise
    else:
        step = max(1, _CELLS_AT_ONCE // size**2)
        for start in range(0, n_subjects, step):
            rows = slice(start, start + step)
            noise[rows] = _covariance_roots(model, times[:, rows]) @ noise[rows]
    return values + noise.reshape(n_subjects, n_markers, n_visits).transpose(1, 2, 0)


def _covariance_roots(model: Parameters, times: Floats) -> Floats:
    seen = np.tile(~np.isnan(times.T), count_markers(model))
    both = seen[:, :, None] & seen[:, None]
    V = np.where(both, covariances(model, times), np.eye(seen.shape[1]))
    with suppress(np.linalg.LinAlgError):
        roots = np.linalg.cholesky(V)
        if (np.einsum("ijj->ij", roots) ** 2 > 1e-15 * np.einsum("ijj->ij", V)).all():
            return np.asarray(roots, dtype=np.float64)
    raise ValueError(
        "The covariance is singular at these times. With phi, a subject needs distinct "
        "times; with a negative rho, fewer visits."
    )
