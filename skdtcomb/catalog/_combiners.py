"""The combiners, under the names that dtComb and SLModels give them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..combiners import (
    AutoCombiner,
    GAMCombiner,
    LogisticCombiner,
    MinimaxCombiner,
    MinMaxCombiner,
    OperatorCombiner,
    PanelCombiner,
    PenalizedCombiner,
    PepeCaiLangtonCombiner,
    PepeThompsonCombiner,
    PointsCombiner,
    PolynomialCombiner,
    PyGAMCombiner,
    ScoringCombiner,
    SplineCombiner,
    StepwiseCombiner,
    SuLiuCombiner,
    TodorSaplacanCombiner,
)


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
_summary = partial(_linear, kind=MinMaxCombiner, objective="youden")

_OPERATORS = {
    "add": "Sum of powers",
    "subtract": "Difference of powers",
    "multiply": "Product",
    "divide": "The first marker over the others",
    "baseinexp": "The first marker to the power of the second",
    "expinbase": "The second marker to the power of the first",
}
DISTANCES = {
    "euclidean": "Euclidean distance to the origin",
    "manhattan": "Manhattan distance to the origin",
    "chebyshev": "Chebyshev distance to the origin",
    "lorentzian": "Lorentzian distance to the origin",
    "avg": "Mean of the Manhattan and Chebyshev distances",
    "kulczynski_d": "Kulczynski distance to the origin",
    "taneja": "Taneja distance to the origin",
    "kumar-johnson": "Kumar-Johnson distance to the origin",
}

COMBINERS = {
    "auto": _nonlinear("Shrunken curves, averaged with trees", AutoCombiner),
    "additive": _nonlinear(
        "A short curve for each marker", AutoCombiner, readable=True
    ),
    "panel": _nonlinear("Curves on the best three markers", PanelCombiner),
    "points": _nonlinear("Five items with whole points", PointsCombiner),
    "logistic": _linear("Logistic regression", LogisticCombiner),
    "scoring": _linear("Rounded logistic slopes", ScoringCombiner),
    "PT": _linear("Best AUC, on z-scores", PepeThompsonCombiner),
    "PCL": _linear("Best AUC, on range-scaled markers", PepeCaiLangtonCombiner),
    "TS": _linear("Best AUC, as an angle", TodorSaplacanCombiner),
    "SL": _linear("Best AUC if the markers are normal", SuLiuCombiner),
    "minimax": _linear("Discriminant of the best mix of covariances", MinimaxCombiner),
    "minmax": _linear("Best AUC of each row's maximum and minimum", MinMaxCombiner),
    "minmaxmedian": _summary(
        "Best Youden index of maximum, minimum and median", extra="median"
    ),
    "minmaxiqr": _summary("Best Youden index of maximum, minimum and IQR", extra="iqr"),
    "stepwise": _linear("Best Youden index, one marker at a time", StepwiseCombiner),
    **{
        name: _method("operator", description, OperatorCombiner, operator=name)
        for name, description in (_OPERATORS | DISTANCES).items()
    },
    "lasso": _penalized("Lasso logistic regression", PenalizedCombiner),
    "ridge": _penalized("Ridge logistic regression", PenalizedCombiner, l1_ratio=0.0),
    "elasticnet": _penalized("Elastic-net regression", PenalizedCombiner, l1_ratio=0.5),
    "polyreg": _nonlinear("Polynomials", PolynomialCombiner),
    "ridgereg": _nonlinear("Ridge polynomials", PolynomialCombiner, l1_ratio=0.0),
    "lassoreg": _nonlinear("Lasso polynomials", PolynomialCombiner, l1_ratio=1.0),
    "elasticreg": _nonlinear(
        "Elastic-net polynomials", PolynomialCombiner, l1_ratio=0.5
    ),
    "quadratic": _nonlinear(
        "Ridge regression on normal scores, their squares and products",
        PolynomialCombiner,
        normal_scores=True,
        degree=2,
        interaction=True,
        l1_ratio=0.0,
    ),
    "splines": _nonlinear("B-splines", SplineCombiner),
    "nsgam": _nonlinear("Natural cubic splines", SplineCombiner, basis="natural"),
    "sgam": _nonlinear("Smoothing splines", GAMCombiner),
    "pygam": _nonlinear("P-splines; needs the extra pygam", PyGAMCombiner),
}
