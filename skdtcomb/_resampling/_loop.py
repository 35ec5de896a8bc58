"""The resampling loop: fit on some rows, assess, and keep what went wrong."""

import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sklearn.utils.parallel import Parallel, delayed

from .._numerics import Ints
from ._cohort import Cohort
from ._refit import fit_on

Warned = tuple[type[Warning], str]
_QUIET_SECONDS = 2


class Job(NamedTuple):
    """Fit `estimator` on the rows `train`, then call ``assess(model, cohort)``."""

    estimator: Any
    train: Ints | None
    assess: Callable[[Any, Cohort], Any]


class Outcome(NamedTuple):
    """What `assess` returned, or why the job failed, and the seconds of its fit."""

    value: Any
    error: str
    seconds: float
    warned: tuple[Warned, ...]


def run_jobs(
    cohort: Cohort,
    jobs: Iterable[Job],
    total: int,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> list[Outcome]:
    """Run `total` jobs, which may be generated lazily, and return them in order."""
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:  # some back ends return all results at once
        parallel = Parallel(n_jobs)
    # Jobs in threads share the warning filters, and can restore each other's.
    with warnings.catch_warnings(record=True) as strays:
        warnings.simplefilter("always")
        running = parallel(delayed(_attempt)(cohort, job) for job in jobs)
        outcomes = list(_with_bar(running, total, progress))
    if strays:
        last = outcomes[-1]
        outcomes[-1] = last._replace(warned=last.warned + _distinct(strays))
    return outcomes


def run_job(cohort: Cohort, job: Job) -> Outcome:
    """Run one job here. Its warnings are kept, and its errors raised."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.perf_counter()
        model = fit_on(job.estimator, cohort, job.train)
        seconds = time.perf_counter() - start
        value = job.assess(model, cohort)
    return Outcome(value, "", seconds, _distinct(caught))


def _attempt(cohort: Cohort, job: Job) -> Outcome:
    try:
        return run_job(cohort, job)
    except Exception as error:
        return Outcome(None, describe(error), float("nan"), ())


def describe(error: Exception) -> str:
    """Write an error on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def _distinct(caught: list[warnings.WarningMessage]) -> tuple[Warned, ...]:
    return tuple(dict.fromkeys((w.category, str(w.message)) for w in caught))


def _with_bar(items: Iterable[Any], total: int, progress: bool | None) -> Iterable[Any]:
    watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if not (watched if progress is None else progress):
        return items
    from tqdm import tqdm

    delay = 0 if progress else _QUIET_SECONDS
    return tqdm(items, total=total, unit="fit", delay=delay, leave=False)


def warn_once(
    outcomes: list[Outcome],
    subject: str = "the estimator",
    ignore: tuple[type[Warning], ...] = (),
) -> None:
    """Give one warning of each category, with its count, to the caller's caller."""
    examples: dict[type[Warning], str] = {}
    counts: Counter[type[Warning]] = Counter()
    for outcome in outcomes:
        examples = dict(outcome.warned) | examples
        counts.update(kind for kind in dict(outcome.warned) if kind not in ignore)
    for category, count in counts.items():
        text = f"In {count} of {len(outcomes)} fits of {subject}: {examples[category]}"
        try:
            warning = category(text)
        except TypeError:  # its constructor takes other arguments
            warning = UserWarning(text)
        warnings.warn(warning, stacklevel=3)
