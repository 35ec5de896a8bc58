"""What a section of the report is made of, and how its cells are written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..plot import Display
from ._study import Study

BLANK = "-"
_MOST_NAMED = 10


class Table(NamedTuple):
    """Text cells, with each row's name first. A row of one cell is a subheading.

    The page folds an `extra` table away, and the text leaves it out.
    """

    caption: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    extra: bool = False


class Code(NamedTuple):
    """Text to copy into a program. The page leads with any `rounded` form of it."""

    caption: str
    text: str
    rounded: str = ""


class Figure(NamedTuple):
    """A display that is yet to be drawn, with its words."""

    display: Display
    title: str
    caption: str


class NoFigureError(ValueError):
    """Says why a study has no such figure."""


Block = str | Table | Code  # text is a paragraph


class Section:
    """A part of the report. It owns when it applies, its tables and its figures.

    Each name in `tables` is a cached property that gives a DataFrame or None, and
    becomes an attribute of the report and a sheet of its workbook. Each name in
    `figures` has a method ``draw_<name>(sample)``, which returns a `Figure` or raises
    `NoFigureError`. An empty `heading` continues the section before.
    """

    heading = ""
    why_not = "The study has no such section."  # for one who asks for its figure
    tables: ClassVar[tuple[str, ...]] = ()
    figures: ClassVar[tuple[str, ...]] = ()

    def __init__(self, study: Study, report: Any) -> None:
        self.study, self.report, self.names = study, report, study.names
        self.level = study.settings.confidence_level

    def applies(self) -> bool:
        """Say whether the study has this section."""
        return True

    def blocks(self) -> Iterable[Block]:
        """Give the paragraphs and tables, in order. Figures follow them."""
        return ()

    def case_definition(self) -> str:
        """Say who counts as a case, where the labels do not."""
        return ""

    def opening(self) -> str:
        """Give a result for the summary at the top of the report, if there is one."""
        return ""

    def sheet(self, name: str) -> pd.DataFrame | None:
        """Give one of `tables` as the workbook is to show it."""
        return getattr(self, name)

    @property
    def interval_name(self) -> str:
        """The name of an interval, such as "95% CI"."""
        return f"{100 * self.level:g}% CI"

    def title(self, name: str, sample: str) -> str:
        """Add to a figure's name which rows it shows."""
        return f"{name}, {self.names.sample(sample).lower()}"

    def beside(
        self,
        caption: str,
        table: pd.DataFrame,
        name_of: Callable[..., str],
        note: str = "",
        write: Callable[[float], str] | None = None,
    ) -> Table:
        """Set the samples side by side, with their intervals and a row's first test.

        `table` has the columns estimate, low, high and perhaps pvalue. Its index starts
        with the sample, and `name_of` gets the other levels.
        """
        cells: dict[Any, dict[tuple[str, str], str]] = {}
        for row in table.itertuples():
            sample, *key = row.Index
            leads, own = tuple(key) not in cells, cells.setdefault(tuple(key), {})
            figures = row.estimate, row.low, row.high
            own[sample, "estimate"] = with_limits(*figures, write=write or number)
            if leads and not np.isnan(pvalue := getattr(row, "pvalue", np.nan)):
                own[sample, "p"] = pvalue_text(pvalue)
        header, columns = [""], []
        for sample, title in self.names.samples.items():
            for part in "estimate", "p":
                if any((sample, part) in own for own in cells.values()):
                    column = [own.get((sample, part), BLANK) for own in cells.values()]
                    has_limits = any("(" in cell for cell in column)
                    limits = f" ({self.interval_name})" if has_limits else ""
                    header.append(title + limits if part == "estimate" else "p")
                    columns.append(column)
        names = (name_of(*key) for key in cells)
        return Table(
            caption, header, list(map(list, zip(names, *columns, strict=True))), note
        )


def number(value: float) -> str:
    """Write a share in three decimals, and a larger number in fewer."""
    if np.isnan(value):
        return BLANK
    decimals = 3 if abs(value) <= 1.0005 else 2 if abs(value) < 100 else 0
    return f"{value:z.{decimals}f}"


def fixed(value: float, decimals: int = 2) -> str:
    """Write a number in as many decimals as those beside it."""
    return BLANK if np.isnan(value) else f"{value:z.{decimals}f}"


def significant(value: float, digits: int = 3) -> str:
    """Write a number of any size, such as a measurement."""
    if np.isnan(value):
        return BLANK
    return (
        f"{value:,.0f}"
        if 10 ** (digits - 1) <= abs(value) < 1e7
        else f"{value:z.{digits}g}"
    )


def percent(value: float) -> str:
    """Write a share for a sentence."""
    return f"{100 * value:.1f}%"


def count(value: float) -> str:
    """Write a count, which may be a mean over repeats."""
    return f"{value:,.1f}".removesuffix(".0")


def pvalue_text(value: float) -> str:
    """Write a p-value."""
    return "<0.001" if value < 0.001 else number(value)


def with_limits(
    estimate: float, low: float, high: float, *, write: Callable[[float], str] = number
) -> str:
    """Write an estimate, with its limits if it has any."""
    if np.isnan(low):
        return write(estimate)
    return f"{write(estimate)} ({write(low)} to {write(high)})"


def in_words(items: Iterable[str], most: int = _MOST_NAMED) -> str:
    """Join some names as a sentence does, and count those past `most`."""
    items = list(items)
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def frame(
    rows: dict[Any, Any], levels: list[str], columns: Sequence[str]
) -> pd.DataFrame:
    """Make a table of numbers from its rows, whose keys have the given levels."""
    values = np.reshape(list(rows.values()), (-1, len(columns)))
    return pd.DataFrame(values, multi_index(list(rows), levels), list(columns))


def stack(parts: dict[Any, pd.DataFrame], levels: list[str]) -> pd.DataFrame:
    """Join tables whose rows are numbered, with their keys as the outer levels."""
    keys = multi_index(list(parts), levels[:-1])
    sizes = [len(part) for part in parts.values()]
    table = pd.concat(parts.values())
    last = table.index.to_numpy()
    table.index = pd.MultiIndex(
        [*keys.levels, np.arange(last.max() + 1)],
        [*(codes.repeat(sizes) for codes in keys.codes), last],
        names=levels,
    )
    return table


def multi_index(keys: list[Any], levels: list[str]) -> pd.MultiIndex:
    """List levels in order of appearance, so that lookups find the index sorted."""
    parts = np.array(keys, dtype=object).reshape(len(keys), len(levels))
    codes, uniques = zip(*map(pd.factorize, parts.T), strict=True)
    return pd.MultiIndex(uniques, codes, names=levels)


def paragraphs(*sentences: str) -> Iterator[str]:
    """Join the sentences that are not empty into one paragraph, if there are any."""
    if text := " ".join(filter(None, sentences)):
        yield text
