"""A rule as the formulas of one row of a spreadsheet."""

import math
import re
from collections.abc import Sequence
from typing import Any

from .._validation import BLANKS, level_key
from ._columns import ColumnWriter
from ._expression import Input
from ._inputs import Category, Result

#: Stands for the row's number. No text that a workbook can hold has it.
ROW = "\0"
_NAME = re.compile(f"[A-Z]+{ROW}")
_MOST_COLUMNS, _LONGEST_LITERAL = 16_384, 255
# An error other than #N/A, so that nothing fills it in as a blank.
_WRONG = "#VALUE!"
_DIGITS = "{" + ",".join(f'"{digit}"' for digit in range(10)) + "}"


def letters(column: int) -> str:
    """Name a column, counted from 0."""
    rest, last = divmod(column, 26)
    return (letters(rest - 1) if rest else "") + chr(ord("A") + last)


def quoted(text: str) -> str:
    """Write text inside a formula."""
    if len(text) > _LONGEST_LITERAL or ROW in text:
        raise ValueError(f"A formula cannot hold the text {text!r:.60}. Shorten it.")
    return '"' + text.replace('"', '""') + '"'


def _among(x: str, texts: Sequence[str]) -> str:
    return f"OR({','.join(f'EXACT({x},{quoted(text)})' for text in texts)})"


def _number_or(cell: str, otherwise: str) -> str:
    return f"IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{cell}*1,{otherwise})"


class ExcelWriter(ColumnWriter):
    """#N/A is the undefined value. Markers stand from column B on."""

    language = "a workbook"
    # A text joins at most a few such, and a formula may have 8,192 characters.
    longest_text = 1500
    most_characters = 150_000

    def __init__(self, first_column: int) -> None:
        super().__init__()
        self.first_column = first_column
        self.readings: dict[int, str] = {}

    def column_name(self, number: int) -> str:
        """Name the next free cell of the row."""
        if self.first_column + number >= _MOST_COLUMNS:
            raise self.too_large(f"over {_MOST_COLUMNS:,} columns")
        return letters(self.first_column + number) + ROW

    def is_name(self, text: str) -> bool:
        """Say whether a text is just a cell."""
        return bool(_NAME.fullmatch(text))

    def number(self, value: float) -> str:
        """Write a number with all its digits."""
        return repr(float(value)).removesuffix(".0").upper()

    def where(self, tests: Sequence[str], text: str) -> str:
        """Write what is `text` if all tests hold, and otherwise #N/A."""
        test = tests[0] if len(tests) == 1 else f"AND({','.join(tests)})"
        return self.either(test, text, "NA()")

    def pieces(self, x: str, limits: Sequence[float], texts: Sequence[str]) -> str:
        """Halve the limits at each step, since Excel nests only 64 functions."""
        if not limits:
            return f"IF(ISNUMBER({x}),{texts[0]},{x})"
        return self._halved([f"{x}<{self.number(limit)}" for limit in limits], texts)

    def _halved(self, tests: Sequence[str], texts: Sequence[str]) -> str:
        if not tests:
            return texts[0]
        k = len(tests) // 2
        below = self._halved(tests[:k], texts[: k + 1])
        return self.either(
            tests[k], below, self._halved(tests[k + 1 :], texts[k + 1 :])
        )

    def either(self, test: str, then: str, otherwise: str) -> str:
        """Write a choice by a test."""
        return self.short(f"IF({test},{then},{otherwise})")

    def is_undefined(self, x: str) -> str:
        """Write the test for a blank."""
        return f"ISNA({x})"

    def filled(self, text: str, value: float) -> str:
        """Write what is `value` where `text` is #N/A."""
        return f"_xlfn.IFNA({text},{self.number(value)})"

    def read(self, part: Input) -> str:
        """Write the number that a typed cell stands for."""
        # A plain reference would follow the cell when staff cut and paste it.
        own = letters(part.column + 1)
        cell = f"INDEX(${own}:${own},ROW())"
        text = self.column(f'LOWER(TRIM(SUBSTITUTE({cell}&"",_xlfn.UNICHAR(160)," ")))')
        if isinstance(part, Category):
            value = self._category(part, cell, text)
        else:
            is_result = isinstance(part, Result)
            value = self.either(
                _among(text, BLANKS if is_result else [""]),
                "NA()",
                self._result(text) if is_result else self._typed_number(text),
            )
            value = _number_or(cell, value)
        self.readings[part.column] = self.column(value)
        return self.readings[part.column]

    def _typed_number(self, x: str) -> str:
        """Read text with a decimal point, whatever the locale, and no date or comma."""
        digits = f'SUMPRODUCT(LEN({x})-LEN(SUBSTITUTE({x},{_DIGITS},"")))'
        others = f'(LEFT({x})="-")+ISNUMBER(FIND(".",{x}))'
        test = f"AND({digits}>0,LEN({x})={digits}+{others})"
        return self.either(test, f'_xlfn.NUMBERVALUE({x},".",",")', _WRONG)

    def _result(self, text: str) -> str:
        """Read a number or a limit, as `read_results` does."""
        below, above = (_among(f"LEFT({text})", signs) for signs in ("<≤", ">≥"))
        side = self.column(f"IF({below},-1,IF({above},1,0))")
        skipped = f"ABS({side})+{_among(f'LEFT({text},2)', ['<=', '>='])}"
        body = self.column(f"TRIM(MID({text},1+{skipped},255))")
        limit = self.column(self._typed_number(body))
        return f"{limit}+{side}*IF({limit}=0,1,ABS({limit}))/2"

    def _category(self, part: Category, cell: str, text: str) -> str:
        def matches(level: Any) -> str:
            key = level if part.exact else level_key(level)
            if isinstance(key, str):
                return f"EXACT({cell if part.exact else text},{quoted(key)})"
            typed = _number_or(cell, self._typed_number(text))
            return f"IFERROR({self.column(typed)}={self.number(key)},FALSE)"

        def number(value: float, otherwise: str) -> str:
            return otherwise if math.isnan(value) else self.number(value)

        tests = list(map(matches, part.levels))
        place = self.column(self._sum(range(1, len(tests) + 1), tests))
        results = [
            number(part.other, _WRONG),
            *(number(v, "NA()") for v in part.values),
        ]
        known = self.pieces(place, range(1, len(results)), results)
        is_blank = _among(text, [""] if part.exact else BLANKS)
        return self.either(
            f"AND({place}=0,{is_blank})", number(part.blank, "NA()"), known
        )
