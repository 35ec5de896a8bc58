"""From a method's name to its estimator."""

from typing import Any

import pandas as pd

from .._inputs import check_option
from ._combiners import COMBINERS

_METHODS = COMBINERS


def make_combiner(name: str, **params: Any) -> Any:
    """Create the estimator that a method's name stands for.

    Parameters
    ----------
    name : str
        A name of `available_methods`, in any letter case.
    **params
        Parameters of the estimator, such as `pos_label` and `cutoff`.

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
    return _METHODS[check_option("method", name, _METHODS)].build(**params)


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
    return pd.DataFrame(
        [(method.family, method.description) for method in _METHODS.values()],
        index=pd.Index(_METHODS.keys(), name="method"),
        columns=["family", "description"],
    )
