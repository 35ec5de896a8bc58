"""pygam's additive logistic model as a combiner."""

from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from .._numerics import Bools, Floats, one_observation
from .._numerics.splines import Curve, polynomial, to_curve
from .._public import public
from .._validation import (
    number,
    optional,
)
from ..rules import Expression
from ._additive import AdditiveCombiner, central_values
from ._data import TrainingData

_PENALTIES = np.logspace(3, -3, 11)  # pygam's own grid, the most stable fit first


@public("skdtcomb")
class PyGAMCombiner(AdditiveCombiner):
    """pygam's `LogisticGAM`, with the smoothness that pygam chooses.

    Each marker gets cubic P-splines on evenly spaced knots; a binary one is linear.
    Fitting needs the package pygam, but a fitted model does not.

    Parameters
    ----------
    n_splines : int, default=20
        The number of B-splines of each marker.
    lam : float, default=None
        The roughness penalty. None takes the best of pygam's grid, by its UBRE score.
    interaction : bool, default=False
        Add the product of every pair of markers.
    beyond : {"flat", "continue"}, default="flat"
        Beyond the training range, curves and products level off. With "continue" they
        run on as in R, and may turn round.
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    lam_ : float
        The penalty used.
    edof_ : float
        The model's effective degrees of freedom.
    threshold_ : float
        A probability at or above it is positive.

    References
    ----------
    Eilers and Marx (1996). Flexible smoothing with B-splines and penalties.
    *Statistical Science* 11, 89-121.

    Examples
    --------
    >>> from skdtcomb import PyGAMCombiner
    >>> PyGAMCombiner(n_splines=10, interaction=True)
    PyGAMCombiner(interaction=True, n_splines=10)
    """

    _checks: ClassVar = {
        "n_splines": number(4, 100, integer=True),
        "lam": optional(number(0, strict=True)),
    }

    def __init__(
        self,
        n_splines: int = 20,
        lam: float | None = None,
        *,
        interaction: bool = False,
        beyond: str = "flat",
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )
        self.n_splines = n_splines
        self.lam = lam
        self.interaction = interaction
        self.beyond = beyond

    def _fit_score(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        pygam, weights = _import_pygam(), weights / one_observation(weights)
        self._check_size(markers, self.n_splines * markers.shape[1], max_terms=1000)
        centres = central_values(markers, weights)
        products = self._products(markers, centres)
        columns = np.hstack([markers - centres, products])
        widths = np.ptp(columns, axis=0)
        widths[widths == 0] = 1  # pygam's small ridge would tell in other units
        smooth = [len(np.unique(x)) > 2 for x in markers.T] + [False] * products.shape[
            1
        ]
        terms = [
            pygam.s(j, n_splines=self.n_splines)
            if bends
            else pygam.l(j, penalties=None)
            for j, bends in enumerate(smooth)
        ]
        gam = self._fit_gam(pygam, terms, columns / widths, positive, weights)
        coefs = [gam.coef_[gam.terms.get_coef_indices(j)] for j in range(len(terms))]
        curves = {
            j: _spline_curve(x, coefs[j])
            if smooth[j]
            else polynomial(centres[j], [coefs[j][0] / widths[j]])
            for j, x in enumerate(markers.T)
        }
        pair_coef = np.ravel(coefs[len(curves) :]) / widths[len(curves) :]
        self.lam_, self.edof_ = float(gam.lam[0][0]), float(gam.statistics_["edof"])
        return self._logit(data, curves, centres, pair_coef, float(gam.coef_[-1]))

    def _fit_gam(
        self, pygam: Any, terms: list[Any], X: Floats, positive: Bools, weights: Floats
    ) -> Any:
        class StopQuietly(pygam.callbacks.CallBack):
            """Accept the last iteration, after which pygam would print."""

            def on_loop_end(self, gam: Any) -> None:
                if len(gam.logs_["diffs"]) >= gam.max_iter:
                    gam.tol = np.inf

        model = pygam.terms.TermList(*terms)
        gam = pygam.LogisticGAM(model, callbacks=["diffs", StopQuietly("stop")])
        # With fewer rows than coefficients, pygam would cut its solution short.
        copies = 1 + 2 * self.n_splines * len(terms) // len(X)
        data = [part.repeat(copies, 0) for part in (X, positive * 1, weights / copies)]
        with np.errstate(all="ignore"):
            if self.lam is None:
                gam.gridsearch(*data, lam=_PENALTIES, progress=False)
            else:
                with suppress(pygam.utils.OptimizationError):
                    gam.set_params(lam=self.lam).fit(*data)
        if "edof" not in getattr(gam, "statistics_", {}):
            raise ValueError(
                "pygam's fit diverged, as it can when the classes are separable. "
                "Use GAMCombiner."
            )
        return gam


def _import_pygam() -> Any:
    need = (
        "PyGAMCombiner needs pygam 0.12 or later: pip install 'pygam>=0.12'. That "
        "release installs on Python 3.14, not on 3.15. GAMCombiner needs nothing more."
    )
    try:
        import pygam
    except ImportError as error:
        raise ImportError(need) from error
    # On Python 3.15, pip falls back to 0.8, which fails with today's NumPy.
    if tuple(map(int, pygam.__version__.split(".")[:2])) < (0, 12):
        raise ImportError(f"pygam {pygam.__version__} is installed. {need}")
    return pygam


def _spline_curve(x: Floats, coef: Floats) -> Curve:
    """Place pygam's B-splines, whose even knots run on past both ends of the range."""
    steps = np.arange(-3, len(coef) + 1) / (len(coef) - 3)
    return to_curve(x.min() + np.ptp(x) * steps, coef, 3, linear_ends=True)
