"""The one list of estimators: each public one, in the settings that differ most."""

import inspect
from importlib.util import find_spec

from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier

import skdtcomb
from skdtcomb import Rule, catalog, longitudinal, make_combiner, survival
from skdtcomb.combiners import BaseCombiner

# One cannot be fitted, and the other takes no labels.
APART = {Rule, survival.HorizonClassifier}
FLAT = {"beta": [0, 0], "D": [[1]], "sigma2": 1}
SETTINGS = {
    "AutoCombiner": [{}, {"readable": True}],
    "CutoffClassifier": [
        {"estimator": LogisticRegression()},
        {"estimator": RidgeClassifier(), "cutoff": "closest_to_roc_corner"},
    ],
    "LogisticCombiner": [{}, {"firth": True}],
    "LongitudinalQDA": [{"times": 1}],
    "ProfileModel": [{"parameters": [FLAT, FLAT | {"beta": [1, 1]}], "times": 1}],
    "MarkerEncoder": [{}, {"transform": "log"}, {"transform": "normal"}],
    "MarkerScaler": [{}, {"method": "range"}],
    "MinMaxCombiner": [{}, {"objective": "youden", "extra": "iqr"}],
    "OperatorCombiner": [
        {},
        {"operator": "taneja"},
        {"operator": "lorentzian", "marker_transform": "exp"},
    ],
    "PenalizedCombiner": [{"cv": 3}, {"l1_ratio": 0, "alpha": 0.01}],
    "PLSCombiner": [{"n_components": 2}],
    "PolynomialCombiner": [
        {},
        {"l1_ratio": 0.5},
        make_combiner("quadratic").get_params(),
    ],
    "PyGAMCombiner": [{"n_splines": 8, "lam": 10.0}] if find_spec("pygam") else [],
    "SplineCombiner": [{}, {"basis": "natural"}],
    "TunedCutoffClassifier": [make_combiner("glm", cv=2).get_params(deep=False)],
    "YoudenThresholdClassifier": [{"estimator": RidgeClassifier()}],
}
CLASSES = {
    name: item
    for module in (skdtcomb, catalog, longitudinal, survival)
    for name, item in inspect.getmembers(module, inspect.isclass)
    if name in module.__all__ and issubclass(item, BaseEstimator) and item not in APART
}
ESTIMATORS = [
    kind(**params)
    for name, kind in CLASSES.items()
    for params in SETTINGS.get(name, [{}])
]
COMBINERS = [model for model in ESTIMATORS if isinstance(model, BaseCombiner)]
