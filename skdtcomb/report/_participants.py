"""Who was studied: each column by class and sample."""

import contextlib
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import APPARENT, MarkerTable, known_rows
from .._numerics import Bools, Floats
from .._resampling import Cohort
from .._validation import Column, count_at_limits, read_column
from ._section import BLANK, Section, Table, multi_index, significant, with_limits

_MOST_COLUMNS = 20
_MOST_LEVELS = 12
_GAPS = {
    "blank": "Blank",
    "below_limit": "Below a limit",
    "above_limit": "Above a limit",
}
_QUARTILES = "median", "q1", "q3"
_Read = tuple[Floats, Column, Any]  # values, how they were read, and the cells


class Participants(Section):
    """The usual first table of a paper."""

    heading = "Participants"
    tables = ("participants",)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Quartiles and counts, with a column for each sample and class."""
        study, columns = self.study, {}
        samples = {"All": study.cohort}
        if study.is_external:
            samples = {
                "Development": study.cohort_of(APPARENT),
                "Validation": study.cohort,
            }
        for sample, cohort in samples.items():
            read = dict(self._read(cohort))
            for name, rows in self._classes(cohort).items():
                cells: dict[tuple[str, Any], float] = {("rows", "n"): int(rows.sum())}
                for label, column in read.items():
                    cells |= {(label, k): v for k, v in _describe(column, rows).items()}
                columns[sample, name] = cells
        # A level that only one sample has stays with its column.
        keys = list({key: None for cells in columns.values() for key in cells})
        variables = [variable for variable, _ in keys]
        keys.sort(key=lambda key: variables.index(key[0]))
        return pd.DataFrame(
            [[cells.get(key, np.nan) for cells in columns.values()] for key in keys],
            multi_index(keys, ["variable", "statistic"]),
            multi_index(list(columns), ["sample", "class"]),
            dtype=float,
        )

    def _classes(self, cohort: Cohort) -> dict[str, Bools]:
        known = np.zeros(len(cohort.y), dtype=bool)
        known[known_rows(cohort)[0]] = True
        control, case = self.study.classes
        classes = {case: known & cohort.positive, control: known & ~cohort.positive}
        return classes if known.all() else classes | {"Censored": ~known}

    @cached_property
    def _labels(self) -> list[str]:
        """All columns of a small table. Of a wide one, those that the report shows."""
        study, labels = self.study, self.study.table.labels
        if len(labels) <= _MOST_COLUMNS:
            return labels
        shown = [marker.label for marker in study.baselines.markers.values()]
        shown += study.reference.columns if study.reference else []
        if len(study.used_columns) <= _MOST_COLUMNS:
            shown += [labels[j] for j in study.used_columns]
        return list(filter(set(shown).__contains__, labels))[:_MOST_COLUMNS]

    def _read(self, cohort: Cohort) -> Iterator[tuple[str, _Read]]:
        """Read the columns, but for those that hold dates or free text."""
        table = MarkerTable(cohort.X, [self.study.model])
        for label in self._labels:
            with contextlib.suppress(TypeError, ValueError):
                column = table.labels.index(label)
                yield label, (*table.read(column), table.cells(column))
        # Development rows have no subgroups, whose own table counts the others.
        for label, given in self.study.subgroups.items():
            if not self.study.is_external and label not in self._labels:
                with contextlib.suppress(TypeError, ValueError):
                    yield label, (*read_column(given, label), given)

    def blocks(self) -> Iterator[Table]:
        table = self.participants
        sizes, rows = table.iloc[0].to_numpy(), []
        for variable, part in table.iloc[1:].groupby(level=0, sort=False):
            part, name = part.droplevel(0), self.names.marker(variable)
            if set(_QUARTILES) <= set(part.index):
                quartiles = (part.loc[key] for key in _QUARTILES)
                texts = map(
                    partial(with_limits, write=significant), *quartiles, strict=True
                )
                rows.append([name, *texts])
                part = part.drop(list(_QUARTILES))
            else:
                rows.append([name, *[""] * len(sizes)])
            for key, counts in part.iterrows():
                if counts.any():
                    shares = map(_with_share, counts, sizes, strict=True)
                    rows.append([f"  {_GAPS.get(key, key)}", *shares])
        # A bare 1 or True over a column would say little.
        study, words = self.study, {}
        if not (self.names.classes or isinstance(study.cohort.pos_label, str)):
            words = dict(zip(study.classes, ["Controls", "Cases"], strict=True))
        header = [
            f"{sample}\n" * study.is_external
            + f"{words.get(name, name)}\n(n = {size:,.0f})"
            for (sample, name), size in zip(table.columns, sizes, strict=True)
        ]
        note = "Median (quartiles), or number (share of the class)."
        if any(row[0].endswith(" a limit") for row in rows):
            note += " Results beyond a limit count as half or 1.5 times that limit."
        if (total := len(self.study.table.labels)) > len(self._labels):
            note += f" {len(self._labels)} of the {total:,} columns are shown."
        if rows:
            yield Table("Characteristics by class", ["", *header], rows, note)

    def applies(self) -> bool:
        study = self.study
        return bool(study.table.labels or (study.subgroups and not study.is_external))


def _describe(read: _Read, rows: Bools) -> dict[str, float]:
    values, kind, cells = read
    present = values[~np.isnan(values)]
    own = values[rows & ~np.isnan(values)]
    n_blank = int(rows.sum()) - len(own)
    levels = kind.levels or ((0, 1) if np.isin(present, (0, 1)).all() else ())
    if levels:
        counts = np.bincount(own.astype(np.intp), minlength=len(levels)).tolist()
        found = dict(zip(map(str, levels[:_MOST_LEVELS]), counts, strict=False))
        if len(levels) > _MOST_LEVELS:
            found["Other levels"] = sum(counts[_MOST_LEVELS:])
        return found | {"blank": n_blank}
    quartiles = np.quantile(own, [0.5, 0.25, 0.75]) if len(own) else [np.nan] * 3
    gaps = n_blank, *count_at_limits(cells[rows])
    return dict(zip([*_QUARTILES, *_GAPS], [*quartiles, *gaps], strict=True))


def _with_share(count: float, size: float) -> str:
    if np.isnan(count):
        return BLANK
    return f"{count:,.0f} ({count / size:.0%})" if count else "0"
