"""What every plan returns, and the normal theory that most of them share."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from scipy.special import ndtr, ndtri

from .._public import public
from .._validation import check_number, check_option
from ..metrics import Result


@public("skdtcomb.planning")
@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The size of a study, and what it can show. What does not apply is None.

    Attributes
    ----------
    n_cases, n_controls : int
        Patients with and without the disease, rounded up.
    n_total : int
        The number to enrol. At a stated prevalence, it is expected to bring enough
        of both classes.
    power : float
        The chance that a study of this size shows what it sets out to.
    auc : float
        The AUC that was given, or the least that the study can detect.
    half_width : float
        Half the width of the widest interval, at the expected rates.
    criteria : dict
        The number to enrol by each of Riley's criteria.
    r2 : float
        The Cox-Snell R² behind those criteria.

    Examples
    --------
    >>> from skdtcomb.planning import auc_sample_size
    >>> auc_sample_size(auc=0.75, prevalence=0.1).n_total
    110
    """

    n_cases: int | None = None
    n_controls: int | None = None
    n_total: int | None = None
    power: float | None = None
    auc: float | None = None
    half_width: float | None = None
    criteria: dict[str, int] | None = None
    r2: float | None = None


def round_up(size: float) -> int:
    """Round up, but not for the last bits of a product such as 1.1 × 50."""
    return math.ceil(size * (1 - 1e-12))


def sample_size(
    cases: float | None, controls: float | None, prevalence: float | None, **shown: Any
) -> SampleSize:
    """Round what each class needs. One that needs nothing gets what enrolment gives."""
    n_cases, n_controls = (
        None if n is None else round_up(n) for n in (cases, controls)
    )
    total = (n_cases or 0) + (n_controls or 0)
    if prevalence is not None:
        cohort = max((cases or 0) / prevalence, (controls or 0) / (1 - prevalence))
        total = max(total, round_up(cohort))
        n_cases, n_controls = (
            n_cases or total - (n_controls or 0),
            n_controls or total - (n_cases or 0),
        )
    return SampleSize(n_cases, n_controls, total, **shown)


def check_share(name: str, value: Any) -> float:
    """Return a number strictly between 0 and 1."""
    return float(check_number(name, value, 0, 1, strict=True))


def check_count(name: str, value: Any) -> int | None:
    """Return a number of patients, or None if it is the unknown."""
    return None if value is None else int(check_number(name, value, 1, integer=True))


def check_tail(alpha: float, alternative: str) -> float:
    """Return the chance of a false claim in the direction that is hoped for."""
    sides = check_option("alternative", alternative, ["two-sided", "greater"])
    alpha = check_number("alpha", alpha, 0, 0.5, strict=True)
    return alpha / 2 if sides == "two-sided" else alpha


def check_power(power: float | None) -> float:
    """Return the power that is aimed for."""
    return 0.8 if power is None else check_number("power", power, 0.5, 1 - 1e-9)


class NormalTest(NamedTuple):
    """A test of an effect whose estimate has variance ``variance / (n - spent)``."""

    effect: float
    null_variance: float
    variance: float
    spent: float = 0.0

    def size(self, tail: float, power: float) -> float:
        """Return the n that has this power."""
        spread = ndtri(power) * math.sqrt(self.variance)
        return float((self._critical(tail) + spread) / self.effect) ** 2 + self.spent

    def power(self, tail: float, n: float) -> float:
        """Return the chance of a significant result in the effect's direction."""
        margin = self.effect * math.sqrt(max(n - self.spent, 0)) - self._critical(tail)
        if self.variance == 0:
            return float(margin >= 0)
        return float(ndtr(margin / math.sqrt(self.variance)))

    def _critical(self, tail: float) -> float:
        return -float(ndtri(tail)) * math.sqrt(self.null_variance)
