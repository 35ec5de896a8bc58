"""From a method's name to its estimator."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._validation import check_option
from ..rules import ProbabilityRule
from ._combiners import COMBINERS, DISTANCES, Method
from ._tuned import TunedCutoffClassifier

_DIRECTIONS = ["auto", "higher", "lower"]
_SPELLINGS = {"kulczynski-d": "kulczynski_d"}


def make_combiner(name: str, **params: Any) -> Any:
    """Create the estimator that a method's name stands for.

    Parameters
    ----------
    name : str
        A name of `available_methods`, in any letter case. As in dtComb, "distance"
        stands for the distance that the parameter `distance` names.
    **params
        Parameters of the estimator, such as `pos_label` and `cutoff`. Machine-learning
        methods take those of `catalog.TunedCutoffClassifier`, `standardize`, and those
        of their model, which are then fixed instead of tuned.

    Returns
    -------
    estimator
        A new, unfitted classifier.

    Examples
    --------
    >>> from skdtcomb import make_combiner
    >>> make_combiner("Scoring", ndigits=1)
    ScoringCombiner(ndigits=1)
    """
    name = _SPELLINGS.get(str(name).lower(), name)
    if str(name).lower() == "distance":
        name = str(params.pop("distance", "euclidean")).lower()
        name = check_option("distance", _SPELLINGS.get(name, name), DISTANCES)
    methods = COMBINERS if _is_among(name, COMBINERS) else _all_methods(name)
    name = check_option("method", name, methods)
    if "direction" not in params:
        return methods[name].build(**params)
    direction = check_option("direction", params.pop("direction"), _DIRECTIONS)
    model = methods[name].build(**params)
    if "direction" in model.get_params(deep=False):
        return model.set_params(direction=direction)
    is_risk = isinstance(model, ProbabilityRule | TunedCutoffClassifier)
    if direction != "auto" and not (is_risk and direction == "higher"):
        raise ValueError(
            f"{name!r} learns from the labels which way each marker counts, so it "
            f"cannot be forced {direction}. Leave direction out, or use an operator "
            "such as 'add', whose formula is fixed."
        )
    return model


def available_methods() -> pd.DataFrame:
    """List the methods that `make_combiner` knows.

    Returns
    -------
    DataFrame
        A row for each method, indexed by its name, with its `family` and a
        `description`.

    Examples
    --------
    >>> from skdtcomb import available_methods
    >>> available_methods().loc["logistic", "description"]
    'Logistic regression'
    """
    methods = _all_methods()
    return pd.DataFrame(
        [(method.family, method.description) for method in methods.values()],
        index=pd.Index(methods.keys(), name="method"),
        columns=["family", "description"],
    )


def _all_methods(wanted: str = "") -> dict[str, Method]:
    """Load the machine-learning table, which imports much of scikit-learn."""
    from ._learners import LEARNERS, WITHOUT_COUNTERPART

    if _is_among(wanted, WITHOUT_COUNTERPART):
        raise ValueError(
            f"dtComb's method {wanted!r} has no counterpart here. Choose another from "
            "available_methods(), or put a classifier from another package inside "
            "CutoffClassifier."
        )
    return COMBINERS | LEARNERS


def _is_among(name: str, names: Iterable[str]) -> bool:
    return str(name).lower() in map(str.lower, names)
