"""The combiners, under the names that dtComb and SLModels give them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..combiners._logistic import LogisticCombiner, ScoringCombiner


class Method(NamedTuple):
    """What a name means, and the function that turns parameters into its estimator."""

    family: str
    description: str
    build: Callable[..., Any]


def _method(family: str, description: str, kind: type, **preset: Any) -> Method:
    return Method(family, description, partial(kind, **preset))


_linear = partial(_method, "linear")

COMBINERS = {
    "logistic": _linear("Logistic regression", LogisticCombiner),
    "scoring": _linear("Rounded logistic slopes", ScoringCombiner),
}
