"""What a panel may hold and cost, and how many markers the search can afford."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._numerics import Bools, Floats, Ints
from .._numerics.panels import Limits, PanelSearch, count_panels
from ._auto_explain import marker_positions

#: A search of this many panels takes some minutes.
MOST_PANELS = 10**10
# The table of products for this many markers takes 200 MB.
_MOST_MARKERS = 5_000
_MOST_SIZE = 100


def required_mask(required: Any, names: list[str]) -> Bools:
    """Read the required columns from names, positions or a mask."""
    if np.asarray(required).dtype == bool:
        if np.shape(required) != (len(names),):
            raise ValueError(
                f"required is a mask of {np.size(required)} entries, but X has "
                f"{len(names)} columns."
            )
        return np.asarray(required)
    try:
        places = [] if required is None else marker_positions(required, names)
    except ValueError as error:
        raise ValueError(f"required names an unknown column. {error}") from None
    return np.isin(np.arange(len(names)), places)


def marker_costs(costs: Any, names: Sequence[str], required: Bools) -> Floats:
    """Return the cost of each marker. A required one is free, and needs no entry."""
    if hasattr(costs, "keys"):
        costs = dict(costs)
        given = [costs.get(name, costs.get(j)) for j, name in enumerate(names)]
    elif np.ndim(costs) != 1 or len(given := list(costs)) != len(names):
        raise ValueError(
            "costs must map each marker's name to its cost, or list one cost for "
            f"each of the {len(names)} columns."
        )
    given = [0 if free else cost for cost, free in zip(given, required, strict=True)]
    for name, cost in zip(names, given, strict=True):
        if cost is None or (isinstance(cost, Real) and math.isnan(cost)):
            raise ValueError(
                f"costs has no cost for marker {name!r}. Give it one (0 if it is "
                "free), or list it in `required`."
            )
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            raise ValueError(
                f"The cost of marker {name!r} must be a finite number that is not "
                f"negative; got {cost!r}."
            )
    return np.array(given, dtype=np.float64)


def panel_limits(
    max_markers: int | None,
    costs: Any,
    budget: float | None,
    names: Sequence[str],
    required: Bools,
) -> Limits:
    """Check the limits against each other and the table."""
    if budget is not None and costs is None:
        raise ValueError("budget needs costs: give the cost of each marker too.")
    if budget is None and max_markers is None:
        raise ValueError("Nothing limits the panel. Give max_markers or a budget.")
    prices = np.zeros(len(names))
    if costs is not None:
        prices = marker_costs(costs, names, required)
    # Costs that add up to the budget on paper are within it.
    allowed = np.inf if budget is None else float(budget) * (1 + 1e-12)
    optional = np.flatnonzero(~required)
    size = int((np.sort(prices[optional]).cumsum() <= allowed).sum())
    if len(optional) and not size:
        cheapest = optional[prices[optional].argmin()]
        raise ValueError(
            f"budget={budget:g} buys no marker: the cheapest, {names[cheapest]!r}, "
            f"costs {prices[cheapest]:g}. Raise the budget."
        )
    return Limits(max(min(size, max_markers or size), 1), prices, allowed)


def searched_markers(
    search: PanelSearch, limits: Limits, markers: Ints, max_panels: int | None
) -> Ints:
    """Return all markers if their panels are few enough, or else a shortlist."""

    def count(chosen: Ints, most: int) -> int:
        too_wide = len(chosen) > _MOST_MARKERS
        return most + 1 if too_wide else count_panels(limits, chosen, most)

    most = max_panels or MOST_PANELS
    if count(markers, most) <= most:
        return markers
    remedy = ". Give max_panels a number, to search a shortlist."
    if max_panels is not None:
        remedy = (
            ", even on a shortlist. Lower max_markers or the budget, or select many "
            "markers with PenalizedCombiner."
        )
    if max_panels is not None and limits.size <= _MOST_SIZE:
        ranked = search.rank(limits, markers)
        lengths = range(1, len(ranked))
        length = bisect_right(lengths, most, key=lambda n: count(ranked[:n], most))
        # A shortlist that leaves no real choice would be forward selection in disguise.
        bought = limits.costs[ranked[: limits.size]].cumsum() <= limits.budget
        if length >= 2 * bought.sum():
            return np.sort(ranked[:length])
    raise ValueError(
        f"Up to {limits.size} of {len(markers):,} markers make more than {most:,} "
        f"panels, so the search would take too long{remedy}"
    )
