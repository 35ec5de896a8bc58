"""A workbook in which a laboratory applies a rule, reads it, and checks it."""

import io
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from ._arithmetic import Sum, constant
from ._definition import Definition, MarkerColumn
from ._excel_formulas import ROW, ExcelWriter, letters, quoted
from ._expression import Values, walk
from ._formula import FormulaWriter, call_labels
from ._inputs import Category, Result
from ._on_paper import OnPaper

NO_CALL = "no call"
_MOST_FORMULA_CHARACTERS = 100_000_000
_LONGEST_SHOWN, _MOST_NAMED = 1500, 50
_N_CASES = 10
# What a drop-down list can hold as it is.
_CHOICE = re.compile(r"\w[\w ./+-]*")
_NOTATION = {
    "isna": "isnan(x) or isna(x) means that x is blank.",
    "interp(": "interp(x, xs, ys) joins the points (xs, ys) by straight lines, and is "
    "level beyond them.",
    "log(": "log is the natural logarithm.",
}
_FORMATS: dict[str, dict[str, Any]] = {
    "header": {"bold": True, "bg_color": "#1f3864", "font_color": "white"},
    "input": {"bg_color": "#fffbe6", "border": 1, "border_color": "#d9d9d9"},
    "output": {"bg_color": "#f2f2f2", "border": 1, "border_color": "#d9d9d9"},
    "score": {"bg_color": "#f2f2f2", "border": 1, "border_color": "#d9d9d9"},
    "title": {"bold": True, "bottom": 1},
    "text": {"text_wrap": True, "valign": "top", "align": "left"},
    "bold": {"bold": True, "valign": "top", "text_wrap": True},
    "outside": {"bg_color": "#f8cbad"},
}


def workbook(rule: Any, n_rows: int) -> bytes:
    """Make the file for a `Rule`, with room for so many patients."""
    try:
        import xlsxwriter
    except ImportError as error:
        raise ImportError(
            "to_excel needs XlsxWriter: pip install xlsxwriter"
        ) from error

    if not rule.markers:
        raise ValueError("The rule uses no marker, so there is nothing to type in.")
    formulas = _RowFormulas(rule.definition)
    size = sum(map(len, formulas.workings))
    if n_rows * size > _MOST_FORMULA_CHARACTERS:
        raise ValueError(
            f"Each row takes {size:,} characters of formulas, so a workbook has room "
            f"for {_MOST_FORMULA_CHARACTERS // size:,} patients. Lower n_rows."
        )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        formats = {name: book.add_format(spec) for name, spec in _FORMATS.items()}
        formats["input"].set_locked(False)
        for name in "header", "input", "output", "score":
            formats[name].set_align("center")
        if rule.definition.link == "logit":
            formats["score"].set_num_format("0.0000")
        _add_calculator(book.add_worksheet("Patients"), formulas, n_rows, formats)
        _add_description(book.add_worksheet("Rule"), rule, formulas, formats)
        _add_checks(book.add_worksheet("Checks"), rule, formulas, formats)
    return file.getvalue()


class _RowFormulas:
    """A row has an id, the markers, three results, room for a check, and workings."""

    def __init__(self, rule: Definition) -> None:
        self.markers, self.score_column = rule.markers, len(rule.markers) + 1
        self.categories = _categories(rule)
        writer = ExcelWriter(self.score_column + 7)
        linked = writer.column(writer.linked(rule))
        labels = [_literal(label) for label in call_labels(rule)]
        self.takes_blank = _takes_blank(rule)
        wrong = ""
        for j, cell in sorted(writer.readings.items())[:_MOST_NAMED]:
            test = "ISERR" if self.takes_blank[j] else "ISERROR"  # ISERR lets #N/A by
            name = quoted(f" {rule.markers[j].name[:60]};")
            wrong += f'&IF({test}({cell}),{name},"")'
        inputs = f"INDEX($A:${letters(len(rule.markers))},ROW(),0)"
        used = writer.column(f"COUNTA({inputs})>0")
        # A row with nothing but an id is no patient with every test blank.
        given = f"COUNTA({inputs})>COUNTA(INDEX($A:$A,ROW()))"
        has_call = writer.column(f"AND({given},ISNUMBER({linked}))")
        faults = writer.column(f'""{wrong}')
        note = writer.either(
            f'{faults}=""',
            '"A value is outside what the formula allows"',
            f'"Blank or unreadable:"&LEFT({faults},LEN({faults})-1)',
        )
        no_call = f'IF({used},"{NO_CALL}","")'
        self.results = [
            f'IF({has_call},{writer.score(rule, linked)},"")',
            f"IF({has_call},{writer.call(rule, linked, labels)},{no_call})",
            f'IF(OR({has_call},NOT({given})),"",{note})',
        ]
        self.first_working = writer.first_column
        self.workings = [column.text for column in writer.columns.values()]


def _literal(label: Any) -> str:
    return quoted(label) if isinstance(label, str) else str(label).upper()


def _categories(rule: Definition) -> dict[int, Category]:
    return {p.column: p for p in walk(rule.expression) if isinstance(p, Category)}


def _read_as_results(rule: Definition) -> list[int]:
    return sorted({p.column for p in walk(rule.expression) if isinstance(p, Result)})


def _takes_blank(rule: Definition) -> np.ndarray:
    """Say of each marker whether a row that lacks only that one has a score."""
    typical = _made_up_cases(rule).iloc[[0] * len(rule.markers)]
    return np.isfinite(_linked(rule, typical.mask(np.eye(len(typical), dtype=bool))))


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    """Write a value such that text stays text, even if it starts with "="."""
    if isinstance(value, str):
        sheet.write_string(row, column, value, style)
    else:
        sheet.write(row, column, None if pd.isna(value) else value, style)


def _add_calculator(sheet: Any, row: _RowFormulas, n_rows: int, formats: Any) -> None:
    names = [marker.name for marker in row.markers]
    for column, name in enumerate(["Patient", *names, "Score", "Call", "Note"]):
        sheet.write_string(0, column, name, formats["header"])
        width = (
            36 if column == row.score_column + 2 else min(max(len(name) + 3, 13), 40)
        )
        sheet.set_column(column, column, width)
    last = row.first_working + len(row.workings)
    sheet.set_column(row.first_working, last, None, None, {"hidden": True})
    for line in range(1, n_rows + 1):
        for column in range(row.score_column):
            sheet.write_blank(line, column, None, formats["input"])
        for start, texts, style in [
            (row.score_column, row.results[:1], formats["score"]),
            (row.score_column + 1, row.results[1:], formats["output"]),
            (row.first_working, row.workings, None),
        ]:
            for column, text in enumerate(texts, start):
                # With no stored result, every program has to calculate one.
                formula = "=" + text.replace(ROW, str(line + 1))
                sheet.write_formula(line, column, formula, style, "")
    for column, marker in enumerate(row.markers, 1):
        if category := row.categories.get(column - 1):
            choices = list(map(str, category.levels))
            if all(map(_CHOICE.fullmatch, choices)) and len(",".join(choices)) < 256:
                menu = {"validate": "list", "source": choices, "show_error": False}
                sheet.data_validation(1, column, n_rows, column, menu)
        elif not math.isnan(marker.low):
            cell = f"{letters(column)}2"
            test = f"OR({cell}<{marker.low!r},{cell}>{marker.high!r})"
            options = {"type": "formula", "criteria": f"=AND(ISNUMBER({cell}),{test})"}
            options["format"] = formats["outside"]
            sheet.conditional_format(1, column, n_rows, column, options)
    sheet.freeze_panes(1, 1)
    sheet.protect("", {"format_columns": True, "delete_rows": True})
    _fit_to_page(sheet, n_rows, row.score_column + 5)


def _fit_to_page(sheet: Any, last_row: int, last_column: int) -> None:
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.print_area(0, 0, last_row, last_column)


def _add_description(sheet: Any, rule: Any, row: _RowFormulas, formats: Any) -> None:
    sheet.set_column(0, 0, 24)
    sheet.set_column(1, 3, 32)

    def add_lines(first: int, lines: list[tuple[str, str]]) -> int:
        for line, (heading, text) in enumerate(lines, first):
            sheet.write_string(line, 0, heading, formats["bold"])
            sheet.merge_range(line, 1, line, 3, "", formats["text"])
            sheet.write_string(line, 1, text, formats["text"])
            sheet.set_row(line, 15 * (1 + len(text) // 95) + 6)
        return first + len(lines) + 1

    start = add_lines(0, _in_words(rule.definition))
    table = [["Marker", "Training range", "Accepted", "If blank"]]
    table += _describe_markers(rule.definition, row)
    for line, cells in enumerate(table, start):
        for column, cell in enumerate(cells):
            style = formats["title" if line == start else "text"]
            sheet.write_string(line, column, cell, style)
    end = add_lines(start + len(table) + 1, _in_symbols(rule.definition))
    _fit_to_page(sheet, end - 2, 3)


def _in_words(rule: Definition) -> list[tuple[str, str]]:
    kind = "the probability of" if rule.link == "logit" else "a score for"
    side = "at least" if rule.direction == "higher" else "at most"
    labels = call_labels(rule)
    if rule.rule_in is None:
        labels = [f"Negative, shown as {labels[0]}", f"Positive, shown as {labels[1]}"]
    bands = zip(labels[:0:-1], rule.cuts[::-1], strict=True)
    calls = [
        f"{name}, if the score is {side} {cut.threshold:.6g}." for name, cut in bands
    ]
    return [
        (
            "How to use it",
            "Type or paste one patient a row into the yellow cells of the sheet "
            "Patients, in the units of the study. Write decimals with a point in any "
            "text. A value outside the training range turns orange: check it and its "
            "unit.",
        ),
        ("Score", f"It is {kind} the outcome that is labelled {rule.positive}."),
        ("Call", " ".join([*calls, f"{labels[0]}, otherwise."])),
        (
            NO_CALL.capitalize(),
            "A value that the rule needs is blank, cannot be read, or lies where the "
            "formula is undefined. Nothing is ever counted as zero.",
        ),
        ("Before use", "On the sheet Checks, every made-up case must say OK."),
    ]


def _in_symbols(rule: Definition) -> list[tuple[str, str]]:
    """Write the score with a line for each of its terms."""
    writer = FormulaWriter([marker.name for marker in rule.markers], digits=5)
    score = rule.expression
    score = Sum.of([score.of if isinstance(score, OnPaper) else score])
    terms = [Sum((t,), (w,)) for t, w in zip(score.terms, score.weights, strict=True)]
    terms += [constant(score.constant)] if score.constant else []
    texts = list(map(writer.write, terms))
    if len(texts) > _MOST_NAMED or max(map(len, texts), default=0) > _LONGEST_SHOWN:
        return [("Formula", "It is too long to show. Hidden columns work it out.")]
    total = "the sum of these lines, which are rounded here"
    if rule.link == "logit":
        total = f"1 / (1 + exp(-s)), where s is {total}"
    notes = [note for name, note in _NOTATION.items() if name in "".join(texts)]
    return [
        ("Formula", " ".join([f"The score is {total}.", *notes])),
        # A line may break after a hyphen, but not after a minus sign.
        *(("", re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", text)) for text in texts),
    ]


def _describe_markers(rule: Definition, row: _RowFormulas) -> list[list[str]]:
    limits, rows = _read_as_results(rule), []
    for j, marker in enumerate(rule.markers):
        known = f"{marker.low:g} to {marker.high:g}"
        accepted = "A number" + ", or a limit such as <0.5" * (j in limits)
        if category := row.categories.get(j):
            known, accepted = "categories", ", ".join(map(str, category.levels))
        elif math.isnan(marker.low):
            known = "not recorded"
        blank = (
            "Counts as the formula says" if row.takes_blank[j] else NO_CALL.capitalize()
        )
        rows.append([marker.name, known, accepted, blank])
    return rows


def _add_checks(sheet: Any, rule: Any, row: _RowFormulas, formats: Any) -> None:
    cases = _made_up_cases(rule.definition)
    # A limit is text, which a locale may misread. Skewed markers are apt to have one.
    results = cases.iloc[:, _read_as_results(rule.definition)].astype(float)
    if not (results := results.loc[:, results.min() >= 0.001]).empty:
        j = cases.columns.get_loc((results.max() / results.min()).idxmax())
        cases.iloc[0, j] = f"<{2 * cases.iloc[0, j]:.15g}"
    if len(row.markers) > 1:
        cases.iloc[len(cases) // 2, 0] = None
    _add_calculator(sheet, row, len(cases), formats)
    first = row.score_column + 3
    for column, name in enumerate(["Expected score", "Expected call", "Agrees"], first):
        sheet.write_string(0, column, name, formats["header"])
    sheet.set_column(first, first + 2, 16)
    score, call, _, wanted_score, wanted_call = map(
        letters, range(first - 3, first + 2)
    )
    predict = rule.predict if rule.definition.rule_in is None else rule.predict_zone
    has_score = np.isfinite(_linked(rule.definition, cases))
    for line, cells in enumerate(cases.itertuples(index=False), 1):
        for column, value in enumerate([f"Case {line}", *cells]):
            _write(sheet, line, column, value, formats["input"])
        expected, case, n = [None, NO_CALL], cases.iloc[[line - 1]], line + 1
        if has_score[line - 1]:
            expected = [rule.combination_score(case).item(), predict(case).item()]
        _write(sheet, line, first, expected[0], formats["score"])
        _write(sheet, line, first + 1, expected[1], formats["output"])
        gap = f"ABS(N({score}{n})-{wanted_score}{n})<=1E-8*(1+ABS({wanted_score}{n}))"
        test = f'=IF(AND({call}{n}={wanted_call}{n},{gap}),"OK","DIFFERS")'
        sheet.write_formula(line, first + 2, test, formats["output"], "")


def _linked(rule: Definition, cases: pd.DataFrame) -> np.ndarray:
    columns = [column for _, column in cases.items()]
    values = Values.of_columns(columns, list(cases), len(cases))
    return values.evaluate(rule.expression)


def _made_up_cases(rule: Definition) -> pd.DataFrame:
    """Draw values within the training ranges, and keep some on each side of the cut."""
    rng, categories = np.random.default_rng(0), _categories(rule)
    drawn = {
        marker.name: np.array(categories[j].levels, object)[
            rng.integers(len(categories[j].levels), size=500)
        ]
        if j in categories
        else _draw(marker, rng, 500)
        for j, marker in enumerate(rule.markers)
    }
    cases = pd.DataFrame(drawn, range(500), dtype=object)
    margin = _linked(rule, cases) - rule.cuts[0].limit
    margin[~(np.abs(margin) < 1e300)] = np.nan
    chosen = []
    for side in margin < 0, margin >= 0:
        rows = np.flatnonzero(side)[margin[side].argsort()]
        places = np.linspace(0, len(rows) - 1, min(len(rows), _N_CASES // 2))
        chosen += rows[places.round().astype(int)].tolist()
    return cases.iloc[chosen or [0]].copy()


def _draw(marker: MarkerColumn, rng: np.random.Generator, size: int) -> list[float]:
    low, high = (0.1, 1000) if math.isnan(marker.low) else (marker.low, marker.high)
    if (low, high) == (0, 1):  # most often a yes or a no
        return rng.integers(2, size=size).tolist()
    share = rng.random(size)
    values = low * (high / low) ** share if low > 0 else low + (high - low) * share**2
    return [min(max(float(f"{value:.3g}"), low), high) for value in values]
