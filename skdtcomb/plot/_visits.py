"""What each further visit adds to a classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

from .._numerics import Floats
from .._public import public
from .._resampling import make_splits
from .._validation import check_option
from ..longitudinal import UnsupportedDataError
from ..metrics import (
    brier_decomposition,
    check_sample,
    delong_auc,
    probability_scorer,
    tail_probability,
)
from . import _style
from ._profiles import open_profile_model, require_profile_model

_MEASURES = {"auc": "Area under the ROC curve", "brier": "Brier score"}


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class VisitCurveDisplay(_style.Display):
    """The AUC or Brier score against the number of visits that are used.

    Every point is on the same subjects: those with fewer visits are scored on the ones
    that they have. Draw several models on one `ax` to compare them.

    Attributes
    ----------
    table : DataFrame
        By number of visits, the `estimate` and its range from `low` to `high`.
    measure : {"auc", "brier"}
        What is drawn.
    name : str
        The model's name in the legend.
    spread : str
        What the range is.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel
    >>> from skdtcomb.longitudinal import simulate_profiles
    >>> from skdtcomb.plot import VisitCurveDisplay
    >>> flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.3}
    >>> truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 1]}})
    >>> X, y = simulate_profiles(truth, 100, [0, 1, 2, 3], random_state=0)
    >>> model = LongitudinalQDA().fit(X[::2], y[::2])
    >>> display = VisitCurveDisplay.from_estimator(model, X[1::2], y[1::2])
    >>> display.table.estimate.is_monotonic_increasing
    True
    """

    table: pd.DataFrame
    measure: str
    name: str
    spread: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        measure: str = "auc",
        pos_label: Any = None,
        confidence_level: float = 0.95,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw how a fitted model does on each subject's first visits.

        Parameters
        ----------
        estimator : LongitudinalQDA or ProfileModel
            A fitted model, or a pipeline or search that ends in one.
        X : DataFrame or array-like
            One row per subject. On the training subjects the figure is optimistic.
        y : array-like of shape (n_subjects,)
            Labels of two classes.
        measure : {"auc", "brier"}, default="auc"
            What to draw.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        confidence_level : float, default=0.95
            The level of the intervals.
        name : str, default=None
            The name in the legend. None takes the covariance structure.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        VisitCurveDisplay
            The drawn display.
        """
        model, cohort = open_profile_model(estimator, X, y, pos_label)
        # Log odds keep the order of subjects whose probabilities round to 0 or 1.
        log_odds = model._log_odds(model._read(cohort.X), by_visit=True)
        log_odds *= 1 if model.pos_label_ == cohort.pos_label else -1
        measure = check_option("measure", measure, _MEASURES)
        scores = log_odds if measure == "auc" else model._unlink(log_odds)
        return cls.from_predictions(
            cohort.positive,
            scores.T,
            measure=measure,
            confidence_level=confidence_level,
            name=name or getattr(model, "covariance_", "True model"),
            ax=ax,
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        *,
        measure: str = "auc",
        pos_label: Any = None,
        confidence_level: float = 0.95,
        name: str = "Model",
        ax: Any = None,
    ) -> Self:
        """Draw any scores that were computed after each visit.

        Parameters
        ----------
        y_true : array-like of shape (n_subjects,)
            Labels of two classes.
        y_score : array-like of shape (n_subjects, n_visits)
            Probabilities of `pos_label`, as from `posterior_by_visit`. For the AUC,
            any scores that rise with them.
        measure : {"auc", "brier"}, default="auc"
            What to draw, with DeLong's interval or Student's.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        confidence_level : float, default=0.95
            The level of the intervals.
        name : str, default="Model"
            The name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        VisitCurveDisplay
            The drawn display.
        """
        measure = check_option("measure", measure, _MEASURES)
        tail = tail_probability(confidence_level)
        is_pandas = isinstance(y_score, pd.DataFrame)
        columns = (
            [c for _, c in y_score.items()] if is_pandas else np.transpose(y_score)
        )
        named = {f"y_score after visit {k}": c for k, c in enumerate(columns, 1)}
        if np.ndim(y_score) != 2 or not named:
            raise ValueError("y_score needs one row a subject and one column a visit.")
        sample = check_sample(y_true, named, pos_label, None, None)
        rows = []
        for score in sample.columns:
            if measure == "auc":
                area = delong_auc(
                    sample.positive,
                    score,
                    direction="higher",
                    confidence_level=confidence_level,
                )
                rows.append([area.auc, area.low, area.high])
                continue
            brier = brier_decomposition(sample.positive, score).brier
            error = np.std((score - sample.positive) ** 2, ddof=1) / np.sqrt(len(score))
            reach = -stdtrit(len(score) - 1, tail) * error
            rows.append([brier, max(brier - reach, 0), min(brier + reach, 1)])
        spread = f"{100 * confidence_level:g}% confidence interval"
        return cls(_by_visits(np.array(rows)), measure, name, spread).plot(ax)

    @classmethod
    def from_cross_validation(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        measure: str = "auc",
        cv: Any = None,
        n_jobs: int | None = None,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw what a shorter study achieves, by refitting on each number of visits.

        Parameters
        ----------
        estimator : LongitudinalQDA or ProfileModel
            The model. The curve ends at its `max_visits`, and is NaN at numbers of
            visits that cannot carry its structure.
        X : DataFrame or array-like
            One row per subject, as the model takes it.
        y : array-like of shape (n_subjects,)
            Labels of two classes.
        measure : {"auc", "brier"}, default="auc"
            What to draw: its median and quartiles over the held-out splits.
        cv : int, splitter or iterable, default=None
            None draws 50 stratified splits that train on two thirds of the subjects.
        n_jobs : int, default=None
            The number of parallel workers.
        name : str, default=None
            The name in the legend. None takes the `covariance` parameter.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        VisitCurveDisplay
            The drawn display.
        """
        measure = check_option("measure", measure, _MEASURES)
        require_profile_model(estimator)
        profiles, _ = clone(estimator)._prepare(X, y)
        if cv is None:
            cv = StratifiedShuffleSplit(50, train_size=2 / 3, random_state=0)
        splits = make_splits(cv, X, y)
        scoring = "roc_auc" if measure == "auc" else probability_scorer("brier")
        rows, refusal = np.full((len(profiles.times), 3), np.nan), None
        for visits in range(1, len(rows) + 1):
            model = clone(estimator).set_params(max_visits=visits)
            try:
                scores = cross_val_score(
                    model,
                    X,
                    y,
                    scoring=scoring,
                    cv=splits,
                    n_jobs=n_jobs,
                    error_score="raise",
                )
            except UnsupportedDataError as reason:
                refusal = reason
            else:
                rows[visits - 1] = np.quantile(np.abs(scores), [0.5, 0.25, 0.75])
        if refusal and np.isnan(rows).all():
            raise refusal
        name = name or getattr(estimator, "covariance", "True model")
        spread = f"median and quartiles of {len(splits)} held-out splits"
        return cls(_by_visits(rows), measure, name, spread).plot(ax)

    def _draw(self, ax: Any) -> None:
        table = self.table
        # Bars of several models would hide each other, so each is shifted a little.
        earlier = sum(line.get_gid() == "series" for line in ax.lines)
        visits = table.index + 0.07 * ((earlier + 1) // 2) * (-1) ** earlier
        line = _style.draw_series(ax, visits, table.estimate, self.name)
        line.set(marker="osD^v"[earlier % 5], markersize=4.5, linewidth=1.4)
        ax.vlines(visits, table.low, table.high, line.get_color(), linewidth=1)
        ticker = _style.require("matplotlib.ticker")
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        _style.label_axes(ax, "Number of visits used", _MEASURES[self.measure])
        _style.add_legend(ax, [(line, f"{self.name}, {self.spread}")])


def _by_visits(rows: Floats) -> pd.DataFrame:
    visits = pd.RangeIndex(1, len(rows) + 1, name="visits")
    return pd.DataFrame(rows, visits, ["estimate", "low", "high"])
