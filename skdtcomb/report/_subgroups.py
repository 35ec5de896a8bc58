"""Accuracy in subgroups, at the one cut-off that all share."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import Performance
from .._numerics import Bools
from .._validation import BLANKS
from ..metrics import Intervals, kish_size
from ..plot import SubgroupDisplay
from ._columns import given_columns
from ._section import Figure, NoFigureError, Section, Table, fixed, frame, with_limits

_MOST_LEVELS = 30
_BLANK_LEVEL = "(blank)"
_MEASURES = "sensitivity", "specificity", "auc"


def check_subgroups(X: Any, given: Any) -> dict[str, pd.Series]:
    """Return each column that divides the rows, as categories."""
    columns = {}
    for name, cells in given_columns(X, "subgroups", given).items():
        cells = cells.astype("category").cat.remove_unused_categories()
        blanks = [c for c in cells.cat.categories if str(c).strip().lower() in BLANKS]
        columns[name] = cells = cells.cat.remove_categories(blanks)
        if (n := len(cells.cat.categories)) > _MOST_LEVELS:
            raise ValueError(
                f"Subgroup column {name!r} has {n} values; the limit is "
                f"{_MOST_LEVELS}. Put them in bands first, as with pandas.cut."
            )
    return columns


class Subgroups(Section):
    """Whether the rule does as well in each kind of patient."""

    heading = "Subgroups"
    tables = ("subgroups",)
    figures = ("subgroups",)
    why_not = "The report has no subgroups. Pass subgroups= to diagnostic_report."

    def applies(self) -> bool:
        return bool(self.study.subgroups)

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """Sizes, sensitivity, specificity and AUC, by variable and level."""
        rule, rows = self.study.combination, {}
        if rule.folds.few_groups:  # their figures are those of these groups
            separate = np.arange(len(rule.folds.patients))
            rule = replace(rule, folds=replace(rule.folds, patients=separate))
        effect = rule.rate_effect(self.level) if rule.folds.weights is None else 1
        for name, cells in self.study.subgroups.items():
            codes = cells.cat.codes.to_numpy()
            for code, level in [*enumerate(cells.cat.categories), (-1, _BLANK_LEVEL)]:
                if (member := (codes == code) & rule.folds.seen).any():
                    rows[name, level] = self._figures(rule, member, effect)
        limits = [f"{name}{end}" for name in _MEASURES for end in ("", "_low", "_high")]
        table = frame(rows, ["variable", "level"], ["n_cases", "n_controls", *limits])
        return table.astype({"n_cases": int, "n_controls": int})

    def _figures(self, rule: Performance, member: Bools, effect: float) -> list[float]:
        folds, (truth, called) = rule.folds, rule.calls()
        exact, sizes, figures = Intervals("exact", self.level, None), [], []
        for case in True, False:
            rows = member & (folds.positive == case)
            sizes.append(size := float(rows.sum()))
            if not size:
                figures.append(np.full(3, np.nan))
                continue
            tests = member[folds.tested] & (truth == case)
            weights = folds.weights_of(folds.tested[tests])
            right = np.average(called[tests] == case, weights=weights)
            if folds.weights is not None:
                size = kish_size(folds.weights[rows])
            own = effect
            if self.study.cohort.groups is None:
                # What the folds' cut-offs add to the variance is the same at any size.
                own = 1 + (effect - 1) * sizes[-1] / np.sum(folds.positive == case)
            size = max(size / own, 1)
            figures.append(exact.proportion(right * size, (1 - right) * size))
        figures.append(np.full(3, np.nan))
        with contextlib.suppress(ValueError):  # one class alone has no AUC
            area = rule.among(member).auc_test(self.level)
            figures[-1] = np.array([area.estimate, area.low, area.high])
        values = np.array(figures)
        if rule.fitted_here:
            values[:, 1:] = np.nan
        return [*sizes, *values.ravel()]

    @property
    def _shown(self) -> pd.DataFrame:
        """Leave out blanks that are simply one class, as controls are of a stage."""
        table, folds = self.subgroups, self.study.folds
        controls, cases = np.bincount(folds.positive[folds.seen])
        sizes = pd.MultiIndex.from_frame(table[["n_cases", "n_controls"]])
        is_class = sizes.isin([(cases, 0), (0, controls)])
        return table[~(is_class & table.index.isin([_BLANK_LEVEL], level="level"))]

    def blocks(self) -> Iterator[Table]:
        rows = []
        for variable, part in self._shown.groupby(level=0, sort=False):
            rows.append([self.names.marker(variable)])
            for (_, level), cases, controls, *figures in part.itertuples():
                cells = (
                    with_limits(*each, write=fixed)
                    for each in np.reshape(figures, (3, 3))
                )
                rows.append(
                    [f"  {_level_text(level)}", f"{cases:,}", f"{controls:,}", *cells]
                )
        yield Table(
            self.title("Accuracy by subgroup", self.study.combination.sample),
            ["", "Cases", "Controls", "Sensitivity", "Specificity", "AUC"],
            rows,
            "All subgroups share one cut-off. In brackets is the "
            f"{self.interval_name}, which does not allow for looking at many. A "
            "subgroup of one class has only that class's figure.",
        )

    def draw_subgroups(self, sample: str) -> Figure:
        rule = self.study.combination
        if sample != rule.sample:
            raise NoFigureError("Subgroups are assessed on the held-out rows only.")
        table = self._shown.rename(self.names.marker, level=0)
        table = table.rename(_level_text, level=1)
        display = SubgroupDisplay(table, rule.rates(), self.level)
        caption = "All subgroups share one cut-off."
        return Figure(display, self.title("Accuracy by subgroup", sample), caption)


def _level_text(level: Any) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)
