"""Studies that set out to show an AUC, or a difference of two."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit

from .._validation import check_number, check_option
from ..metrics import check_prevalence, check_sample, covariance_parts, each_direction
from ._binormal import (
    Binormal,
    delong_covariance,
    obuchowski_covariance,
    obuchowski_variance,
    rating_variance,
)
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

_METHODS = ["delong", "obuchowski"]


def auc_sample_size(
    auc: float | None = None,
    *,
    power: float | None = None,
    n_cases: int | None = None,
    reference_auc: float = 0.5,
    correlation: float | tuple[float, float] | None = None,
    controls_per_case: float | None = None,
    prevalence: float | None = None,
    alpha: float = 0.05,
    alternative: str = "two-sided",
    sd_ratio: float | tuple[float, float] = 1.0,
    method: str | None = None,
) -> SampleSize:
    """Plan a study to show that an AUC exceeds a value, or another test's AUC.

    Of `auc`, `power` and `n_cases`, the one that is left out is found.

    Parameters
    ----------
    auc : float, default=None
        The AUC that is expected.
    power : float, default=None
        The chance of a significant result. None means 0.8, unless it is the unknown.
    n_cases : int, default=None
        The number of cases, if that is fixed.
    reference_auc : float, default=0.5
        The AUC to beat: a fixed value, or with `correlation` that of a second test
        on the same patients.
    correlation : float or (float, float), default=None
        Of the two tests' scores within a class, or among controls and among cases.
    controls_per_case : float, default=None
        None means what `prevalence` brings, and otherwise 1.
    prevalence : float, default=None
        The share of cases among those who are enrolled.
    alpha : float, default=0.05
        The level of the test.
    alternative : {"two-sided", "greater"}, default="two-sided"
        The sides of the test.
    sd_ratio : float or (float, float), default=1
        With `correlation`: the controls' standard deviation over the cases', for
        both tests, or for the new test and the reference.
    method : {"delong", "obuchowski"}, default=None
        "obuchowski" gives the published sizes, as pROC does; for one AUC they suit
        the Wald interval. "delong" plans for `metrics.delong_test`, or for the logit
        interval of `metrics.delong_auc`. None means "obuchowski" for one AUC and
        "delong" for two.

    Returns
    -------
    SampleSize
        Cases, controls, the number to enrol, the power and the AUC.

    See Also
    --------
    pilot_sample_size : The same comparison, with the variances of a pilot study.

    References
    ----------
    Obuchowski, Lieber and Wians (2004), Clinical Chemistry 50, 1118-1125.

    Obuchowski and McClish (1997), Statistics in Medicine 16, 1529-1542.

    Examples
    --------
    >>> from skdtcomb.planning import auc_sample_size
    >>> plan = auc_sample_size(auc=0.75, power=0.8, controls_per_case=2)
    >>> plan.n_cases, plan.n_controls
    (15, 29)
    >>> auc_sample_size(0.85, reference_auc=0.8, correlation=0.6).n_cases
    238
    """
    tail, prevalence = check_tail(alpha, alternative), check_prevalence(prevalence)
    ratio = _controls_per_case(controls_per_case, prevalence, 1.0)
    reference = check_share("reference_auc", reference_auc)
    if method is None:
        method = "obuchowski" if correlation is None else "delong"
    method = check_option("method", method, _METHODS)
    if correlation is not None:
        test_at = _paired_test(reference, correlation, sd_ratio, ratio, method)
    elif np.all(np.equal(sd_ratio, 1)):
        test_at = _single_test(reference, ratio, method)
    else:
        raise ValueError(
            "sd_ratio describes two tests on the same patients: pass correlation too."
        )
    if auc is None:
        auc = _detectable(test_at, reference, tail, check_power(power), n_cases)
        power = None
    elif (auc := check_share("auc", auc)) <= reference:
        raise ValueError(
            f"auc must exceed reference_auc, which is {reference}; got {auc}."
        )
    return _plan(test_at(auc), tail, power, n_cases, ratio, prevalence, auc)


def pilot_sample_size(
    y_true: Any,
    y_score: Any,
    other_score: Any,
    *,
    pos_label: Any = None,
    direction: str | tuple[str, str] | None = None,
    difference: float | None = None,
    power: float | None = None,
    n_cases: int | None = None,
    controls_per_case: float | None = None,
    prevalence: float | None = None,
    alpha: float = 0.05,
    alternative: str = "two-sided",
    method: str = "delong",
    nan_policy: str = "raise",
) -> SampleSize:
    """Plan a study to show that two AUCs differ, from both scores in a pilot study.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The pilot's labels.
    y_score, other_score : array-like of shape (n_samples,)
        The two scores. A fitted score must be held out from these rows.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"} or a pair of them, default=None
        The scores that point to disease. None is "higher", with a warning if the data
        clearly say otherwise.
    difference : float, default=None
        The least difference of AUCs that matters. None takes the pilot's, which is
        often too hopeful.
    power : float, default=None
        The chance of a significant result. None means 0.8, unless `n_cases` is given.
    n_cases : int, default=None
        The number of cases whose power is wanted.
    controls_per_case : float, default=None
        None means what `prevalence` brings, and otherwise the pilot's.
    prevalence : float, default=None
        The share of cases among those who are enrolled.
    alpha : float, default=0.05
        The level of the test.
    alternative : {"two-sided", "greater"}, default="two-sided"
        The sides of the test.
    method : {"delong", "obuchowski"}, default="delong"
        "delong" plans for `metrics.delong_test`. "obuchowski" is pROC's formula,
        which depends on the order of the scores.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label or a score.

    Returns
    -------
    SampleSize
        Cases, controls, the number to enrol and the power.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.planning import pilot_sample_size
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> pilot_sample_size(y, X[:, 0], X[:, 1], pos_label=0, difference=0.05).n_cases
    326
    """
    tail, prevalence = check_tail(alpha, alternative), check_prevalence(prevalence)
    method = check_option("method", method, _METHODS)
    named = {"y_score": y_score, "other_score": other_score}
    sample = check_sample(y_true, named, pos_label, None, nan_policy)
    placed, _ = sample.each_placed(each_direction(direction, 2))
    n1, n0 = sample.sizes()
    ratio = _controls_per_case(controls_per_case, prevalence, n0 / n1)
    by_cases, by_controls = covariance_parts(sample, placed)[:2]
    (first, shared), (_, second) = n1 * by_cases + n0 / ratio * by_controls
    variance = first + second - 2 * shared
    if difference is None:
        difference = abs(sample.mean_of_cases(placed[0] - placed[1]))
    else:
        difference = check_share("difference", difference)
    if not variance > 1e-12 * first:
        raise ValueError(
            "The pilot shows no variance in the difference of AUCs: it is too small, "
            "or the scores rank it alike. Use auc_sample_size with a correlation."
        )
    if difference == 0:
        raise ValueError(
            "The pilot's AUCs are equal. Pass the difference that matters."
        )
    test = _difference_test(difference, variance, first - second, method)
    return _plan(test, tail, power, n_cases, ratio, prevalence, None)


def _controls_per_case(stated: Any, prevalence: float | None, default: float) -> float:
    if stated is not None:
        return check_number("controls_per_case", stated, 0, strict=True)
    return default if prevalence is None else (1 - prevalence) / prevalence


def _pair(name: str, value: Any) -> tuple[Any, Any]:
    if np.shape(value) not in [(), (2,)]:
        raise ValueError(f"{name} must be one value or two; got {value!r}.")
    return tuple(value) if np.ndim(value) else (value, value)


def _single_test(
    reference: float, ratio: float, method: str
) -> Callable[[float], NormalTest]:
    """Return the test of an AUC against a fixed value, as a function of that AUC."""

    def test_at(auc: float) -> NormalTest:
        if method == "obuchowski":
            variances = (rating_variance(each, ratio) for each in (reference, auc))
            return NormalTest(auc - reference, *variances)
        curve = Binormal(auc, 1)
        variance = delong_covariance(curve, curve, (1, 1), ratio)
        effect = (logit(auc) - logit(reference)) * auc * (1 - auc)
        # Student's quantile costs about two subjects of the smaller class.
        return NormalTest(effect, variance, variance, spent=2 / min(ratio, 1))

    return test_at


def _paired_test(
    reference: float, correlation: Any, sd_ratio: Any, ratio: float, method: str
) -> Callable[[float], NormalTest]:
    """Return the test of a new AUC against a second test's, as a function of it."""
    among_controls, among_cases = (
        check_number("correlation", each, -1, 1, strict=True)
        for each in _pair("correlation", correlation)
    )
    slopes = [
        check_number("sd_ratio", each, 0, strict=True)
        for each in _pair("sd_ratio", sd_ratio)
    ]

    def test_at(auc: float) -> NormalTest:
        curves = Binormal(auc, slopes[0]), Binormal(reference, slopes[1])
        if method == "delong":
            first, second = (delong_covariance(c, c, (1, 1), ratio) for c in curves)
            shared = delong_covariance(*curves, (among_controls, among_cases), ratio)
        else:
            first, second = (obuchowski_variance(c, ratio) for c in curves)
            shared = obuchowski_covariance(
                *curves, (among_controls, among_cases), ratio
            )
        variance = first + second - 2 * shared
        return _difference_test(auc - reference, variance, first - second, method)

    return test_at


def _difference_test(
    difference: float, variance: float, excess: float, method: str
) -> NormalTest:
    """Build the test. `excess` is the first AUC's variance less the second's."""
    # DeLong's test divides by the variance that it finds, not by one under the null.
    null_variance = variance if method == "delong" else max(variance + excess, 0)
    return NormalTest(difference, null_variance, variance)


def _detectable(
    test_at: Callable[[float], NormalTest],
    reference: float,
    tail: float,
    power: float,
    n_cases: int | None,
) -> float:
    """Return the least AUC that has the power."""
    if (n := check_count("n_cases", n_cases)) is None:
        raise ValueError("Pass auc to find a size, or n_cases to find the least AUC.")

    def shortfall(auc: float) -> float:
        return power - test_at(auc).power(tail, n)

    # On the logit scale, power falls again close to an AUC of 1.
    highest = min(np.linspace(reference, 1 - 1e-9, 50)[1:], key=shortfall)
    if shortfall(highest) > 0:
        raise ValueError(
            f"With {n} cases no AUC has a power of {power}. Raise n_cases, or lower "
            "reference_auc."
        )
    return float(brentq(shortfall, reference, highest))


def _plan(
    test: NormalTest,
    tail: float,
    power: float | None,
    n_cases: int | None,
    ratio: float,
    prevalence: float | None,
    auc: float | None,
) -> SampleSize:
    cases: float | None = check_count("n_cases", n_cases)
    if cases is None:
        # A variance takes two of each class.
        cases = max(test.size(tail, check_power(power)), 2, 2 / ratio)
        reached = test.power(
            tail, min(round_up(cases), round_up(cases * ratio) / ratio)
        )
    elif power is None:
        reached = test.power(tail, cases)
    else:
        raise ValueError("Leave out power to find it, or n_cases to find the size.")
    return sample_size(cases, cases * ratio, prevalence, power=reached, auc=auc)
