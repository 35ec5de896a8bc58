"""A rule as one SELECT statement."""

import math
import re
from collections.abc import Sequence
from typing import Any

from .._validation import BLANKS, level_key
from ._columns import ColumnWriter
from ._definition import Definition
from ._expression import Input
from ._formula import call_labels
from ._inputs import Category, Marker, Result

_NAME = re.compile(r"\bv\d+\b")
_QUOTED = re.compile("'[^']*'" + '|"[^"]*"')
_DIGITS = "'0123456789'"
# SQLite's limit is 2,000.
_MOST_COLUMNS = 1900
# It keeps SQLite from pasting a subquery's columns into each place that uses them.
_FENCE = "ROW_NUMBER() OVER () AS n"


def select(rule: Definition, table: str | Sequence[str], keep: Sequence[str]) -> str:
    """Write the statement. Each subquery adds the columns that the next one needs."""
    names, keep = [marker.name for marker in rule.markers], _names("keep", keep)
    if len({name.lower() for name in names}) < len(names):
        raise ValueError(
            "Two markers differ only in letter case, which databases do not tell "
            "apart. Rename one, and fit again."
        )
    if not (source := ".".join(map(_identifier, _names("table", table)))):
        raise ValueError("table must be a name or a list of names; got none.")
    if clash := [name for name in keep if name.lower() in ("score", "call")]:
        raise ValueError(
            f"keep names {clash[0]!r}, which is a column of the result. Rename it in "
            "a view."
        )
    writer = _SQLWriter(names)
    linked = writer.linked(rule)
    checks = writer.checks if writer.fills_blanks else []
    linked = writer.column(writer.where(checks, linked) if checks else linked)
    labels = list(map(_literal, call_labels(rule)))
    outputs = [
        *(f"k{number} AS {_identifier(name)}" for number, name in enumerate(keep)),
        f'{writer.score(rule, linked)} AS "score"',
        f'{writer.call(rule, linked, labels)} AS "call"',
    ]
    kept = [f"k{number}" for number in range(len(keep))]
    lines, needed = ["SELECT " + ",\n  ".join(outputs)], {linked}
    for stage in reversed(stages := _stages(writer)):
        carried = sorted(needed - stage.keys(), key=lambda name: int(name[1:]))
        computed = [f"{text} AS {name}" for name, text in stage.items()]
        needed = {*carried, *(name for text in stage.values() for name in _uses(text))}
        if stage is stages[0]:
            kept = [
                f"t.{_identifier(n)} AS {k}" for n, k in zip(keep, kept, strict=True)
            ]
        if len(items := [*kept, *carried, *computed]) > _MOST_COLUMNS:
            raise writer.too_large(f"{len(items):,} columns in one query")
        lines.append("FROM (SELECT " + ",\n  ".join([*items, _FENCE]))
    closing = "".join(f") AS s{number}" for number in range(len(stages)))
    return "\n".join([*lines, f"FROM {source} AS t{closing}"])


def _names(parameter: str, given: Any) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(
        isinstance(name, str) and name for name in names
    ):
        raise ValueError(
            f"{parameter} must be a name or a list of names; got {given!r}."
        )
    return list(names)


def _uses(text: str) -> list[str]:
    return _NAME.findall(_QUOTED.sub("", text))


def _stages(writer: ColumnWriter) -> list[dict[str, str]]:
    """Put each column in the first subquery that has all its ingredients."""
    depths: dict[str, int] = {}
    stages: list[dict[str, str]] = []
    for name, text in writer.columns.values():
        depths[name] = max((depths[used] + 1 for used in _uses(text)), default=0)
        if depths[name] == len(stages):
            stages.append({})
        stages[depths[name]][name] = text
    return stages


def _identifier(name: str) -> str:
    return '"' + _printable(name).replace('"', '""') + '"'


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + _printable(value).replace("'", "''") + "'"
    return str(value).upper()


def _printable(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold {text!r}, which has a NUL character.")
    return text


def _among(x: str, texts: Sequence[str]) -> str:
    return f"{x} IN ({', '.join(map(_literal, dict.fromkeys(texts)))})"


def _case(cases: Sequence[tuple[str, str]], otherwise: str = "") -> str:
    whens = " ".join(f"WHEN {test} THEN {result}" for test, result in cases)
    return f"CASE {whens}{otherwise and ' ELSE '}{otherwise} END"


def _double(x: str) -> str:
    return f"CAST({x} AS DOUBLE PRECISION)"


def _as_typed(cell: str, text: str) -> str:
    """Widen single precision by way of its text: to 0.7, not to 0.699999988.

    Doubles stay as they are, since SQLite writes them with only 15 digits.
    """
    stored, typed = _double(cell), _double(text)
    return _case([(f"ABS({typed} - {stored}) > 1e-12 * ABS({stored})", typed)], stored)


class _SQLWriter(ColumnWriter):
    """NULL is the undefined value. `checks` tell a blank from a cell that is wrong."""

    language = "SQL"
    longest_text = math.inf
    most_characters = 1_000_000

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names, self.fills_blanks = names, False
        self._readings: list[tuple[str, Input]] = []

    def column_name(self, number: int) -> str:
        return f"v{number}"

    def is_name(self, text: str) -> bool:
        return bool(_NAME.fullmatch(text))

    def number(self, value: float) -> str:
        # Without an exponent it would be a decimal or an integer, with their rounding.
        text = repr(float(value)).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def where(self, tests: Sequence[str], text: str) -> str:
        while len(tests) > 50:  # a long chain is a deep expression
            tests = [
                f"({' AND '.join(tests[k : k + 50])})" for k in range(0, len(tests), 50)
            ]
        return _case([(" AND ".join(tests), text)])

    def pieces(self, x: str, limits: Sequence[float], texts: Sequence[str]) -> str:
        tests = [f"{x} < {self.number(limit)}" for limit in limits]
        return _case(list(zip([*tests, f"{x} IS NOT NULL"], texts, strict=True)))

    def either(self, test: str, then: str, otherwise: str) -> str:
        if otherwise.startswith("CASE "):
            return f"CASE WHEN {test} THEN {then} {otherwise.removeprefix('CASE ')}"
        return _case([(test, then)], otherwise)

    def filled(self, text: str, value: float) -> str:
        self.fills_blanks = True
        return f"COALESCE({text}, {self.number(value)})"

    def is_undefined(self, x: str) -> str:
        self.fills_blanks = True
        return f"{x} IS NULL"

    @property
    def checks(self) -> list[str]:
        """Tests that each input was either read or blank."""
        return [
            f"({value} IS NOT NULL OR {self._is_blank_cell(part)})"
            for value, part in dict(self._readings).items()
        ]

    def read(self, part: Input) -> str:
        if isinstance(part, Category):
            value = self._category(part)
        elif isinstance(part, Result):
            value = self._result(part)
        else:
            value = self._plain(part)
        self._readings.append((value, part))
        return value

    def _cell(self, part: Input) -> str:
        # SQLite takes the bare name of a column that does not exist for text.
        return f"t.{_identifier(self.names[part.column])}"

    def _as_text(self, part: Input) -> str:
        return self.column(f"LOWER(TRIM(CAST({self._cell(part)} AS VARCHAR(255))))")

    def _is_blank_cell(self, part: Input) -> str:
        blanks = ["", "nan"] if isinstance(part, Marker) else BLANKS
        return _among(f"COALESCE({self._as_text(part)}, '')", blanks)

    def _plain(self, part: Input) -> str:
        # SQLite casts any text to a number, and some databases store NaN.
        cell = self._cell(part)
        tests = [f"{cell} = {_double(cell)}", f"ABS({_double(cell)}) < 1e308"]
        text = f"CAST({cell} AS VARCHAR(255))"
        is_whole = f"{_double(cell)} IN (0, 1)"  # a boolean's text is no number
        value = self.either(is_whole, _double(cell), _as_typed(cell, text))
        return self.column(self.where(tests, value))

    def _result(self, part: Input) -> str:
        """Read a number or a limit, as `read_results` does."""
        text, cell = self._as_text(part), self.column(self._cell(part))
        body = self.column(f"LTRIM(LTRIM({text}, '<>=≤≥'))")
        size = f"LTRIM({body}, '+-')"
        middle = f"RTRIM(LTRIM({size}, {_DIGITS}), {_DIGITS})"
        exponent = _among(f"LTRIM(LTRIM({middle}, '.'), {_DIGITS})", ["e", "e+", "e-"])
        is_number = (
            f"SUBSTR(LTRIM({size}, '.'), 1, 1) BETWEEN '0' AND '9' AND "
            f"LENGTH({body}) - LENGTH({size}) < 2 AND ({middle} IN ('', '.') OR "
            f"{exponent} AND RTRIM({body}, {_DIGITS}) <> {body})"
        )
        limit, sign = _double(body), f"TRIM(REPLACE({text}, {body}, ''))"
        step = f"COALESCE(NULLIF(ABS({limit}), 0), 1) / 2e0"
        sides = [
            (f"{text} = {body}", _as_typed(cell, body)),
            (_among(sign, ["<", "<=", "≤"]), f"{limit} - {step}"),
            (_among(sign, [">", ">=", "≥"]), f"{limit} + {step}"),
        ]
        truths = [(f"{text} = 'true'", "1e0"), (f"{text} = 'false'", "0e0")]
        return self.column(_case([(is_number, _case(sides)), *truths]))

    def _category(self, part: Category) -> str:
        def number(value: float) -> str:
            return "NULL" if math.isnan(value) else self.number(value)

        if not part.exact:
            text, is_blank = self._as_text(part), self._is_blank_cell(part)
            tests = [_among(text, _spellings(level)) for level in part.levels]
        elif any(isinstance(level, str) for level in part.levels):
            text = f"CAST({self._cell(part)} AS VARCHAR(255))"
            is_blank = f"{text} IS NULL"
            tests = [
                _among(text, [level] if isinstance(level, str) else _spellings(level))
                for level in part.levels
            ]
        else:
            x, is_blank = self._plain(part), self._is_blank_cell(part)
            tests = [f"{x} = {self.number(float(level))}" for level in part.levels]
        cases = zip(
            [is_blank, *tests], map(number, [part.blank, *part.values]), strict=True
        )
        return self.column(_case(list(cases), number(part.other)))


def _spellings(level: Any) -> list[str]:
    """List how a database may write a level, once trimmed and in lower case."""
    if isinstance(key := level_key(level), str):
        # SQLite lowers only ASCII letters.
        cases = key, level.strip(), key.capitalize(), key.title(), key.upper()
        return [case.encode().lower().decode() for case in cases]
    truth = {0: ["false"], 1: ["true"]}.get(key, [])  # type: ignore[call-overload]
    return [repr(key), repr(key).removesuffix(".0"), str(level).strip().lower(), *truth]
