"""Studies of a sensitivity or a specificity: above a minimum, or to a precision."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtrc
from scipy.stats import binom

from .._validation import check_number, check_option
from ..metrics import Intervals, check_prevalence
from ._size import (
    NormalTest,
    SampleSize,
    check_count,
    check_power,
    check_share,
    check_tail,
    round_up,
    sample_size,
)

_LARGEST_EXACT = 200_000


def accuracy_sample_size(
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    half_width: float | None = None,
    power: float | None = None,
    n_cases: int | None = None,
    n_controls: int | None = None,
    prevalence: float | None = None,
    alpha: float = 0.05,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
    method: str = "exact",
) -> SampleSize:
    """Plan a study of the sensitivity or specificity of a rule that is fixed.

    Give the rates that you expect, and a minimum for each or a `half_width`. Give
    `n_cases` or `n_controls` to find the power and the precision of that size.

    Parameters
    ----------
    sensitivity, specificity : float, default=None
        The rates that are expected. Give one or both.
    min_sensitivity, min_specificity : float, default=None
        What each rate must be shown to exceed.
    half_width : float, default=None
        Half the width that the interval of each rate may have.
    power : float, default=None
        The chance of showing every minimum at once. None means 0.8.
    n_cases, n_controls : int, default=None
        The size of a class, if that is fixed.
    prevalence : float, default=None
        The share of cases among those who are enrolled.
    alpha : float, default=0.05
        The level of the test against a minimum.
    alternative : {"two-sided", "greater"}, default="two-sided"
        "two-sided" asks that the usual interval lie wholly above the minimum.
    confidence_level : float, default=0.95
        The level of the interval that `half_width` describes.
    method : {"exact", "normal"}, default="exact"
        "exact" plans for the binomial test and Clopper and Pearson's interval, which
        `metrics.accuracy_table` gives. Exact power does not rise steadily, so the size
        is the least from which it stays high enough. "normal" gives the smaller sizes
        of Flahault's and Buderer's formulas.

    Returns
    -------
    SampleSize
        Cases, controls, the number to enrol, the power and the half-width.

    References
    ----------
    Buderer (1996), Academic Emergency Medicine 3, 895-900.

    Flahault, Cadilhac and Thomas (2005), Journal of Clinical Epidemiology 58, 859-862.

    Examples
    --------
    >>> from skdtcomb.planning import accuracy_sample_size
    >>> accuracy_sample_size(sensitivity=0.9, min_sensitivity=0.75).n_cases
    59
    >>> accuracy_sample_size(sensitivity=0.9, half_width=0.05, prevalence=0.1).n_total
    1580
    """
    exact = check_option("method", method, ["exact", "normal"]) == "exact"
    tail, prevalence = check_tail(alpha, alternative), check_prevalence(prevalence)
    intervals = Intervals("exact" if exact else "wald", confidence_level, None)
    if half_width is not None:
        half_width = check_number("half_width", half_width, 1e-4, 0.5)
    asked = {
        "sensitivity": (sensitivity, min_sensitivity, check_count("n_cases", n_cases)),
        "specificity": (
            specificity,
            min_specificity,
            check_count("n_controls", n_controls),
        ),
    }
    rates: dict[str, _Rate] = {}
    for name, (expected, minimum, n) in asked.items():
        if expected is not None:
            rates[name] = _Rate(*_check_rates(name, expected, minimum), tail, intervals)
        elif minimum is not None or n is not None:
            raise ValueError(f"Pass the {name} that you expect.")
    if not rates:
        raise ValueError("Pass the sensitivity or the specificity that you expect.")

    sizes: dict[str, float] = {k: n for k, (*_, n) in asked.items() if n is not None}
    tested = [name for name, rate in rates.items() if rate.minimum is not None]
    free = [name for name in tested if name not in sizes]
    if power is not None and not free:
        raise ValueError(
            "power needs a minimum to exceed, and a class whose size is left out."
        )
    # The classes are independent, so their powers multiply.
    fixed = math.prod(
        rates[name].power(sizes[name]) for name in tested if name in sizes
    )
    if free and fixed <= check_power(power):
        raise ValueError(
            f"The class of fixed size allows a power of only {fixed:.3f}. Enlarge it, "
            "or leave its size out."
        )
    for name in [name for name in rates if name not in sizes]:
        needs = [] if half_width is None else [rates[name].size_for_width(half_width)]
        if name in free:
            each = (check_power(power) / fixed) ** (1 / len(free))
            needs.append(rates[name].size_for_power(each))
        if not needs:
            raise ValueError(f"Pass min_{name} or half_width, to say what to show.")
        sizes[name] = max(needs)

    whole = {name: round_up(size) for name, size in sizes.items()}
    reached = [rates[name].power(whole[name]) for name in tested]
    return sample_size(
        sizes.get("sensitivity"),
        sizes.get("specificity"),
        prevalence,
        power=math.prod(reached) if reached else None,
        half_width=max(rate.half_width(whole[name]) for name, rate in rates.items()),
    )


def _check_rates(
    name: str, expected: float, minimum: float | None
) -> tuple[float, float | None]:
    expected = check_number(name, expected, 0, 1)
    if minimum is not None and check_share(f"min_{name}", minimum) >= expected:
        raise ValueError(
            f"{name} must exceed min_{name}, which is {minimum}; got {expected}."
        )
    return expected, minimum


@dataclass
class _Rate:
    """A proportion that is to be estimated, and perhaps tested against a minimum."""

    expected: float
    minimum: float | None
    tail: float
    intervals: Intervals

    def half_width(self, n: float) -> float:
        p = np.array(self.expected)
        if self.intervals.kind == "wald":
            return self.intervals.z * math.sqrt(p * (1 - p) / n)
        _, low, high = self.intervals.proportion(n * p, n * (1 - p))
        return float(high - low) / 2

    def size_for_width(self, half_width: float) -> float:
        if self.intervals.kind == "wald":
            return max((self.half_width(1) / half_width) ** 2, 1)
        if self.half_width(1) <= half_width:
            return 1
        return round_up(brentq(lambda n: self.half_width(n) - half_width, 1, 1e10))

    def power(self, n: float) -> float:
        if self.intervals.kind == "wald":
            return self._normal().power(self.tail, n)
        return float(self._exact_power(np.array(int(n))))

    def size_for_power(self, power: float) -> float:
        rough = self._normal().size(self.tail, power)
        if self.intervals.kind == "wald":
            return rough
        if rough > _LARGEST_EXACT:
            raise ValueError(
                f"The study needs about {rough:,.0f} patients of one class, and exact "
                f"sizes stop at {_LARGEST_EXACT:,}. Pass method='normal'."
            )
        # The saw-teeth of exact power die out well within twice the normal size.
        sizes = np.arange(int(rough / 2), int(2 * rough) + 100)
        short = sizes[self._exact_power(sizes) < power]
        return int(short[-1]) + 1 if len(short) else max(int(sizes[0]), 1)

    def _normal(self) -> NormalTest:
        p, least = self.expected, self.minimum or 0.0
        return NormalTest(p - least, least * (1 - least), p * (1 - p))

    def _exact_power(self, n: np.ndarray) -> np.ndarray:
        most_that_fail = binom.isf(self.tail, n, self.minimum)
        return bdtrc(most_that_fail, n, self.expected)
