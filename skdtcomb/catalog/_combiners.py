"""The combiners, under the names that dtComb and SLModels give them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..combiners._gam import GAMCombiner
from ..combiners._logistic import LogisticCombiner, ScoringCombiner
from ..combiners._penalized import PenalizedCombiner
from ..combiners._polynomial import PolynomialCombiner
from ..combiners._pygam import PyGAMCombiner
from ..combiners._spline import SplineCombiner


class Method(NamedTuple):
    """What a name means, and the function that turns parameters into its estimator."""

    family: str
    description: str
    build: Callable[..., Any]


def _method(family: str, description: str, kind: type, **preset: Any) -> Method:
    return Method(family, description, partial(kind, **preset))


_linear = partial(_method, "linear")
_penalized = partial(_method, "penalized")
_nonlinear = partial(_method, "nonlinear")

COMBINERS = {
    "logistic": _linear("Logistic regression", LogisticCombiner),
    "scoring": _linear("Rounded logistic slopes", ScoringCombiner),
    "lasso": _penalized("Lasso logistic regression", PenalizedCombiner),
    "ridge": _penalized("Ridge logistic regression", PenalizedCombiner, l1_ratio=0.0),
    "elasticnet": _penalized("Elastic-net regression", PenalizedCombiner, l1_ratio=0.5),
    "polyreg": _nonlinear("Polynomials", PolynomialCombiner),
    "ridgereg": _nonlinear("Ridge polynomials", PolynomialCombiner, l1_ratio=0.0),
    "lassoreg": _nonlinear("Lasso polynomials", PolynomialCombiner, l1_ratio=1.0),
    "elasticreg": _nonlinear(
        "Elastic-net polynomials", PolynomialCombiner, l1_ratio=0.5
    ),
    "splines": _nonlinear("B-splines", SplineCombiner),
    "nsgam": _nonlinear("Natural cubic splines", SplineCombiner, basis="natural"),
    "sgam": _nonlinear("Smoothing splines", GAMCombiner),
    "pygam": _nonlinear("P-splines; needs the extra pygam", PyGAMCombiner),
}
