"""ROC curves of a combination and its markers."""

from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from .._evaluation import (
    COMBINATION,
    HELD_OUT,
    Baselines,
    Folds,
    Performance,
    Prediction,
    apply_model,
    check_fitted,
)
from .._numerics import lowest_equal
from .._public import public
from .._resampling import Cohort
from .._validation import check_number, check_option
from ..metrics import SIGNS, check_sample
from . import _style

AXES = "1 \N{MINUS SIGN} specificity", "Sensitivity"


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class ROCDisplay(_style.Display):
    """ROC curves, with the cut-off marked and a confidence band.

    For cross-validated curves, use ``diagnostic_report(...).plot("roc")``.

    Attributes
    ----------
    curves : dict of str to DataFrame
        The columns fpr and tpr of each curve.
    aucs : dict of str to tuple of float
        Each AUC with its lower and upper limit, which may be NaN.
    points : dict of str to tuple of float
        The sensitivity and specificity of the curves that have a cut-off.
    band : DataFrame or None
        The columns fpr, low and high: pointwise limits of the first curve.
    confidence_level : float
        The level of the limits.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import ROCDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = ROCDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> list(display.curves)
    ['Combination', 'x0', 'x1']
    """

    curves: dict[str, pd.DataFrame]
    aucs: dict[str, tuple[float, float, float]]
    points: dict[str, tuple[float, float]] = field(default_factory=dict)
    band: pd.DataFrame | None = None
    confidence_level: float = 0.95

    _size = (4.8, 4.8)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        pos_label: Any = None,
        max_markers: int | None = 5,
        confidence_level: float = 0.95,
        name: str = COMBINATION,
        ax: Any = None,
    ) -> Self:
        """Draw the curve of a fitted classifier, and of each marker alone.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X : array-like of shape (n_samples, n_markers)
            Marker values. On the training rows the figure is optimistic.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        max_markers : int or None, default=5
            Draw so many of the best markers, each in its better direction on these
            rows. None draws all.
        confidence_level : float, default=0.95
            The level of the band and of the AUCs' intervals.
        name : str, default="Combination"
            The classifier's name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ROCDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        own = apply_model(estimator, cohort).prediction
        markers = Baselines(cohort, [estimator], max_markers, taken=[name])
        rules = {name: Performance(Folds.of(cohort), [own], own)}
        for label, marker in markers.apply(cohort, HELD_OUT, new=True).items():
            n = marker.folds.seen.sum()
            is_partial = n < rules[name].folds.seen.sum()
            rules[f"{label} (n = {n:,})" if is_partial else label] = marker
        return cls._of(rules, confidence_level, marked=[name]).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        cutoff: float | None = None,
        *,
        pos_label: Any = None,
        direction: str | None = None,
        confidence_level: float = 0.95,
        name: str = "Score",
        ax: Any = None,
    ) -> Self:
        """Draw the curve of one score. Pass the same `ax` again to add another.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_score : array-like of shape (n_samples,)
            A marker or a model's score.
        cutoff : float, default=None
            A cut-off to mark.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        direction : {"higher", "lower"}, default=None
            The scores that point to disease. None is "higher", with a warning if the
            data clearly say otherwise.
        confidence_level : float, default=0.95
            The level of the band and of the AUC's interval.
        name : str, default="Score"
            The name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        ROCDisplay
            The drawn display.
        """
        sample = check_sample(y_true, {"y_score": y_score}, pos_label, None, None)
        if direction is None:
            direction = sample.counts(None)[1]
        sign = SIGNS[check_option("direction", direction, SIGNS)]
        score = sign * sample.columns[0]
        marked = cutoff is not None
        limit = sign * check_number("cutoff", cutoff if marked else 0)
        called = score >= lowest_equal(limit)
        own, positive = Prediction(score, called), sample.positive
        folds = Folds.of(Cohort(score, positive, positive, True, None))
        rules = {name: Performance(folds, [own], own)}
        return cls._of(rules, confidence_level, marked=[name] * marked).plot(ax)

    @classmethod
    def _of(
        cls, rules: dict[str, Performance], level: float, marked: list[str]
    ) -> Self:
        """Gather the curves, the band of the first, and the cut-offs of some."""
        curves = {name: rule.curve() for name, rule in rules.items()}
        tests = {name: rule.auc_test(level) for name, rule in rules.items()}
        aucs = {name: (t.estimate, t.low, t.high) for name, t in tests.items()}
        name, first = next(iter(rules.items()))
        is_valid = not (first.fitted_here or first.folds.few_groups)
        band = first.band(curves[name], level) if is_valid else None
        return cls(curves, aucs, {n: rules[n].rates() for n in marked}, band, level)

    def _draw(self, ax: Any) -> None:
        _style.unit_square(ax, *AXES)
        lines, entries = {}, []
        for name, curve in self.curves.items():
            shown = curve.iloc[_style.thin(curve.fpr, curve.tpr)]
            lines[name] = _style.draw_series(ax, shown.fpr, shown.tpr, name)
            area = _style.auc_text(*self.aucs[name])
            entries.append((lines[name], f"{name}: AUC {area}"))
        if (band := self.band) is not None:
            color = entries[0][0].get_color()
            area = ax.fill_between(
                band.fpr, band.low, band.high, color=color, alpha=0.15, linewidth=0
            )
            entries.append((area, f"{100 * self.confidence_level:g}% pointwise band"))
        dot = {"marker": "o", "linestyle": "", "markeredgecolor": _style.INK}
        for name, (sensitivity, specificity) in self.points.items():
            color = lines[name].get_color()
            ax.plot(1 - specificity, sensitivity, color=color, zorder=3, **dot)
        if self.points:
            (hollow,) = ax.plot([], [], color="white", **dot)
            entries.append((hollow, "At the cut-off"))
        _style.add_legend(ax, entries)
