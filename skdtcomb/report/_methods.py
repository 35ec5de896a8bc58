"""The end of the report: how it was made, so that it can be made again."""

import platform
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .._evaluation import HELD_OUT
from ._section import Block, Code, Section, in_words, paragraphs
from ._study import Study

_PACKAGES = {
    "skdtcomb": "skdtcomb",
    "scikit-learn": "sklearn",
    "NumPy": "numpy",
    "SciPy": "scipy",
    "pandas": "pandas",
}


def versions() -> list[str]:
    """Name the software that is running."""
    found = {
        name: import_module(module).__version__ for name, module in _PACKAGES.items()
    }
    return [
        f"{n} {v}" for n, v in (found | {"Python": platform.python_version()}).items()
    ]


class Methods(Section):
    """A paragraph for the paper's methods, the software, the seed and the estimator."""

    heading = "Methods"

    def __init__(self, study: Study, report: Any) -> None:
        super().__init__(study, report)
        self._versions = versions()  # a saved report may be opened under others

    def blocks(self) -> Iterator[Block]:
        study = self.study
        yield from paragraphs(study.design, *self._intervals())
        seed = "" if study.seed is None else f"The seed was {study.seed}."
        yield from paragraphs(f"The software was {in_words(self._versions)}.", seed)
        yield Code("Estimator", " ".join(repr(study.model).split()))

    def _intervals(self) -> Iterator[str]:
        study, folds = self.study, self.study.folds
        if folds.weights is not None:
            yield "Patients are weighted by the inverse chance of staying in follow-up."
        if study.combination.sample != HELD_OUT or folds.few_groups:
            return
        if folds.is_whole:
            yield (
                "AUCs and their paired differences have DeLong's variance, and "
                "proportions have Clopper and Pearson's interval."
            )
        else:
            yield (
                "AUCs are averaged over folds. They and their paired differences have "
                "DeLong's variance, with a term for each test row's part in training "
                "the other folds. Proportions have Clopper and Pearson's interval, "
                "extended by the gap between the folds' calls and those of the final "
                "rule."
            )
        if study.cohort.groups is not None:
            yield "The rows of a group stay together, and count as one unit."
        yield f"Intervals are at the {100 * self.level:g}% level. Tests are two-sided."
