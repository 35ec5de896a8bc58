"""Marker profiles over time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._evaluation import check_fitted, class_labels
from .._public import public
from .._resampling import Cohort
from .._validation import check_aligned, check_labels
from ..longitudinal import ProfileClassifier, Profiles, mean_curves, read_profiles
from ..rules import unwrap
from . import _style

_MOST_PROFILES = 60
_PERIODS = 8


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class ProfileDisplay(_style.Display):
    """Each subject's values of one marker over time, under the mean of its class.

    At most 60 subjects of a class are drawn, picked at random.

    Attributes
    ----------
    visits : DataFrame
        For each value its `subject` (the row of X), `label`, `time` and `value`.
    means : DataFrame
        The means by time, of the controls and then of the cases.
    marker, time_name : str
        The labels of the axes.
    fitted : bool
        Whether the means are a model's, or those of the values.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel
    >>> from skdtcomb.longitudinal import simulate_profiles
    >>> from skdtcomb.plot import ProfileDisplay
    >>> flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.3}
    >>> truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 1]}})
    >>> X, y = simulate_profiles(truth, 40, [0, 1, 2, 3], random_state=0)
    >>> display = ProfileDisplay.from_estimator(LongitudinalQDA().fit(X, y), X, y)
    >>> len(display.visits)
    320
    """

    visits: pd.DataFrame
    means: pd.DataFrame
    marker: str
    time_name: str
    fitted: bool = True

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        marker: str | None = None,
        pos_label: Any = None,
        ax: Any = None,
    ) -> Self:
        """Draw profiles with the means of a fitted model.

        Parameters
        ----------
        estimator : LongitudinalQDA or ProfileModel
            A fitted model, or a pipeline or search that ends in one.
        X : DataFrame or array-like
            One row per subject, as the model takes it.
        y : array-like of shape (n_subjects,)
            Labels of two classes.
        marker : str, default=None
            The marker to draw. None takes the first.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ProfileDisplay
            The drawn display.
        """
        model, cohort = open_profile_model(estimator, X, y, pos_label)
        profiles = model._read(cohort.X)
        marker, visits = _long_table(profiles, marker, cohort.y)
        means = {}
        for label in class_labels(cohort):
            own = model._models[model.classes_.tolist().index(label)]
            times, curves = mean_curves(own, profiles.times)
            means[label] = pd.Series(curves[profiles.markers.index(marker)], times)
        return cls(visits, pd.DataFrame(means), marker, profiles.time_name).plot(ax)

    @classmethod
    def from_profiles(
        cls,
        X: Any,
        y: Any,
        *,
        marker: str | None = None,
        times: Any = None,
        pos_label: Any = None,
        ax: Any = None,
    ) -> Self:
        """Draw profiles with their observed means, before any model is fitted.

        Up to eight distinct times each get a mean. More are grouped into eight
        periods with about as many values each.

        Parameters
        ----------
        X : DataFrame or array-like
            One row per subject, as `to_profiles` gives it.
        y : array-like of shape (n_subjects,)
            Labels of two classes.
        marker : str, default=None
            The marker to draw. None takes the first.
        times : array-like of shape (n_visits,) or float, default=None
            Only for an X that holds nothing but values, as in `LongitudinalQDA`.
        pos_label : label, default=None
            The class to draw as the cases. None takes the later in sorted order.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ProfileDisplay
            The drawn display.
        """
        profiles = read_profiles(BaseEstimator(), X, times, reset=True)
        labels = check_labels(y, pos_label, need_pos_label=False)
        check_aligned(X=X, y=y)
        marker, visits = _long_table(profiles, marker, labels.per_row())
        order = sorted(labels.classes.tolist(), key=lambda c: c == labels.pos_label)
        means = _observed_means(visits).reindex(columns=order)
        return cls(visits, means, marker, profiles.time_name, fitted=False).plot(ax)

    def _draw(self, ax: Any) -> None:
        collections = _style.require("matplotlib.collections")
        outline = _style.require("matplotlib.patheffects").withStroke
        entries = []
        styles = _style.CLASS_COLORS, _style.CLASS_SYMBOLS, ["-", (0, (4, 1.2))]
        for label, color, symbol, dash in zip(self.means, *styles, strict=True):
            own = self.visits[self.visits.label == label]
            subjects = own.subject.unique()
            drawn = _style.some_rows(subjects, _MOST_PROFILES)
            own = own[own.subject.isin(drawn)]
            points = own[["time", "value"]].to_numpy()
            paths = np.split(points, np.flatnonzero(np.diff(own.subject)) + 1)
            ax.add_collection(
                collections.LineCollection(paths, color=color, linewidth=0.5, alpha=0.3)
            )
            # Without symbols, a subject with one visit would not show.
            ax.scatter(*points.T, 5, color, marker=symbol, alpha=0.4, linewidths=0)
            (mean,) = ax.plot(
                self.means[label].dropna(),
                color=color,
                linestyle=dash,
                linewidth=2.4,
                marker="" if self.fitted and len(self.means) > 1 else symbol,
                zorder=3,
                path_effects=[outline(linewidth=4.4, foreground="white")],
            )
            entry = _style.class_entry(label, len(drawn), len(subjects))
            kind = "fitted" if self.fitted else "observed"
            entries.append((mean, f"{entry}, with {kind} mean"))
        ax.set_ylim(_style.padded(*_style.visible_range(self.visits.value.to_numpy())))
        time_name = "Time" if self.time_name == "t" else f"Time ({self.time_name})"
        _style.label_axes(ax, time_name, self.marker)
        _style.add_legend(ax, entries)


def _long_table(
    profiles: Profiles, marker: str | None, y: np.ndarray
) -> tuple[str, pd.DataFrame]:
    """Return the marker to draw, and a row for each of its values."""
    names = profiles.markers
    marker = names[0] if marker is None else marker
    if marker not in names:
        raise ValueError(f"Unknown marker {marker!r}. The markers are {names}.")
    values = profiles.values[names.index(marker)].T
    subject, visit = np.nonzero(~np.isnan(values))
    if not len(subject):
        raise ValueError(f"X holds no value of the marker {marker!r}.")
    return marker, pd.DataFrame(
        {
            "subject": subject,
            "label": y[subject],
            "time": profiles.times[visit, subject],
            "value": values[subject, visit],
        }
    )


def _observed_means(visits: pd.DataFrame) -> pd.DataFrame:
    """Average each class's values in each period, at the mean time of those values."""
    period = visits.time
    if period.nunique() > _PERIODS:
        period = np.ceil(period.rank(pct=True) * _PERIODS)
    means = visits.groupby(["label", period.rename("period")]).mean().reset_index()
    return means.pivot(index="time", columns="label", values="value")


def require_profile_model(model: Any) -> None:
    if not isinstance(model, ProfileClassifier):
        raise ValueError(
            f"This figure needs a LongitudinalQDA or a ProfileModel, not "
            f"{type(model).__name__}."
        )


def open_profile_model(
    estimator: Any, X: Any, y: Any, pos_label: Any
) -> tuple[ProfileClassifier, Cohort]:
    """Return the model inside a pipeline or search, and the data as it gets them."""
    transformers, model = unwrap(estimator)
    require_profile_model(model)
    cohort = check_fitted(estimator, X, y, pos_label)
    for transformer in transformers:
        cohort = cohort._replace(X=transformer.transform(cohort.X))
    return model, cohort
