"""Marker profiles over time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import check_fitted, class_labels
from .._public import public
from .._resampling import Cohort
from ..longitudinal import ProfileClassifier, mean_curves
from ..rules import unwrap
from . import _style

_MOST_PROFILES = 60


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
        The fitted means by time, of the controls and then of the cases.
    marker, time_name : str
        The labels of the axes.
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
        profiles, names = model._read(cohort.X), model.markers_
        marker = names[0] if marker is None else marker
        if marker not in names:
            raise ValueError(f"Unknown marker {marker!r}. The model has {names}.")
        values = profiles.values[names.index(marker)].T
        subject, visit = np.nonzero(~np.isnan(values))
        if not len(subject):
            raise ValueError(f"X holds no value of the marker {marker!r}.")
        visits = pd.DataFrame(
            {
                "subject": subject,
                "label": cohort.y[subject],
                "time": profiles.times[visit, subject],
                "value": values[subject, visit],
            }
        )
        means = {}
        for label in class_labels(cohort):
            own = model._models[model.classes_.tolist().index(label)]
            times, curves = mean_curves(own, profiles.times)
            means[label] = pd.Series(curves[names.index(marker)], times)
        return cls(visits, pd.DataFrame(means), marker, profiles.time_name).plot(ax)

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
                self.means[label],
                color=color,
                linestyle=dash,
                linewidth=2.4,
                marker=symbol if len(self.means) == 1 else "",
                zorder=3,
                path_effects=[outline(linewidth=4.4, foreground="white")],
            )
            entry = _style.class_entry(label, len(drawn), len(subjects))
            entries.append((mean, f"{entry}, with fitted mean"))
        ax.set_ylim(_style.padded(*_style.visible_range(self.visits.value.to_numpy())))
        time_name = "Time" if self.time_name == "t" else f"Time ({self.time_name})"
        _style.label_axes(ax, time_name, self.marker)
        _style.add_legend(ax, entries)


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
