"""A report as a workbook: its words on the first sheet, and a sheet for each table."""

import math
import textwrap
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from ._names import Names
from ._section import Code, Section

_MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767
_COLUMN_NAMES = {"name", "first", "second", "variable"}


def write_workbook(path: Path, names: Names, sections: list[Section]) -> None:
    """Write numbers as numbers and text as text, so that none runs as a formula."""
    try:
        from xlsxwriter import Workbook
    except ImportError as error:
        raise ImportError(
            "Workbooks need XlsxWriter: pip install xlsxwriter."
        ) from error
    tables = {
        name: table
        for section in sections
        for name in section.tables
        if (table := section.sheet(name)) is not None
    }
    too_long = [name for name, table in tables.items() if len(table) > _MOST_ROWS]
    lines = [names.title, *_words(sections)]
    lines += [
        f"The table {name} has more rows than a sheet holds." for name in too_long
    ]
    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        sheet = book.add_worksheet("summary")
        sheet.set_column(0, 0, 110)
        for row, line in enumerate(lines):
            sheet.write_string(row, 0, line, wrapped if row else bold)
        for name, table in tables.items():
            if name not in too_long:
                _write_table(book.add_worksheet(name), _flat(table, names), bold)


def _words(sections: list[Section]) -> Iterator[str]:
    for section in sections:
        for block in section.blocks():
            if isinstance(block, str):
                yield block
            elif isinstance(block, Code):
                yield from textwrap.wrap(
                    f"{block.caption}: {block.text}", _LONGEST_CELL
                )


def _flat(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Turn the index into columns, with the names that the page shows."""
    if table.columns.nlevels > 1:
        table = table.set_axis([": ".join(map(str, key)) for key in table], axis=1)
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    renamed = dict.fromkeys(_COLUMN_NAMES, names.columns) | {"sample": names.samples}
    for column, texts in (
        renamed | dict.fromkeys(["label", "call"], names.classes)
    ).items():
        if column in table and texts:
            table[column] = [texts.get(cell, cell) for cell in table[column]]
    return table


def _write_table(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    for column, (name, cells) in enumerate(table.items()):
        texts = [name, *(cell for cell in cells[:200] if isinstance(cell, str))]
        sheet.set_column(
            column, column, min(max(10, *(len(str(t)) for t in texts)) + 2, 50)
        )
        sheet.write_string(0, column, str(name), bold)
    for row, cells in enumerate(table.itertuples(index=False), 1):
        for column, cell in enumerate(cells):
            if (
                isinstance(cell, Real)
                and not isinstance(cell, bool)
                and math.isfinite(cell)
            ):
                sheet.write_number(row, column, cell)
            elif not pd.isna(cell):
                sheet.write_string(row, column, str(cell))
