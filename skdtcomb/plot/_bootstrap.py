"""The ROC curves of a bootstrap."""

from dataclasses import dataclass
from typing import Any, Self

from .._public import public
from ..model_selection import BootstrapROCResult, bootstrap_roc
from . import _style
from ._roc import AXES

_NAMES = {
    "632+": ".632+",
    "632": ".632",
    "out_of_bag": "Out of bag",
    "in_bag": "In bag",
    "apparent": "Apparent",
}


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class BootstrapROCDisplay(_style.Display):
    """The .632+, .632, out-of-bag, in-bag and apparent ROC curves.

    Attributes
    ----------
    result : BootstrapROCResult
        What `model_selection.bootstrap_roc` returned.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.model_selection import bootstrap_roc
    >>> from skdtcomb.plot import BootstrapROCDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = bootstrap_roc(LogisticCombiner(), X[:, :2], y, n_resamples=20)
    >>> BootstrapROCDisplay(result).plot().ax_.get_ylabel()
    'Sensitivity'
    """

    result: BootstrapROCResult

    _size = (4.8, 4.8)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, ax: Any = None, **params: Any
    ) -> Self:
        """Run `model_selection.bootstrap_roc`, and draw its curves.

        Parameters
        ----------
        estimator : classifier
            It is cloned and fitted to each resample.
        X : array-like of shape (n_samples, n_markers)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        **params
            Passed to `bootstrap_roc`.

        Returns
        -------
        BootstrapROCDisplay
            The drawn display.
        """
        _style.require("matplotlib")  # before the long part
        return cls(bootstrap_roc(estimator, X, y, **params)).plot(ax)

    def _draw(self, ax: Any) -> None:
        _style.unit_square(ax, *AXES)
        entries = []
        for key, name in _NAMES.items():
            curve = self.result.curves[key]
            line = _style.draw_series(ax, curve.fpr, curve.tpr, name)
            entries.append((line, f"{name}: AUC {self.result.auc[key]:.3f}"))
        _style.add_legend(ax, entries, columns=2)
