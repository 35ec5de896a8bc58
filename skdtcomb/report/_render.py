"""A report as plain text, and as HTML with its figures inside."""

import base64
import contextlib
import io
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Any

from ..plot import require
from . import _figures
from ._content import Table, sections, summary
from ._study import Study

_TITLE = "Diagnostic accuracy report"
_WIDTH = 88
_LONGEST_FORMULA = 600
_DPI = 200
_SIGNS = {
    "^-$": "\N{EN DASH}",
    r"-(?=\d)": "\N{MINUS SIGN}",
    "^>= ": "≥\N{NO-BREAK SPACE}",
    "^<= ": "≤\N{NO-BREAK SPACE}",
    " to ": "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}",
    "% CI": "%\N{NO-BREAK SPACE}CI",
    r"\binf\b": "∞",
}
_CAPTIONS = {
    "roc": "Dots are the sensitivity and specificity at each cut-off.",
    "distribution": "The line is the cut-off of the final rule.",
    "trade_off": "Outside the inconclusive range, sensitivity and specificity are "
    "about 95%.",
    "boundary": "The markers are in their own units.",
    "calibration": "Rows are grouped by predicted risk, and any bars are Wilson "
    "intervals. The diagonal is perfect calibration.",
    "decision_curve": "A rule without probabilities is applied at its cut-off.",
}
_FOLD_CAPTIONS = {
    "roc": " Curves are averaged over folds, each with its own cut-off, so a dot can "
    "lie off its curve.",
    "distribution": " Each score comes from a model that was fitted without that row.",
}


def _model_text(study: Study) -> str:
    return " ".join(repr(study.model).split())


def text(report: Any, study: Study) -> str:
    """Set the tables as text. Those that the page folds away are left out."""
    blocks = [f"{_TITLE}\n{'=' * len(_TITLE)}"]
    lines = [_model_text(study), *summary(study)]
    blocks.append("\n".join(textwrap.fill(line, _WIDTH) for line in lines))
    for section in sections(report, study):
        if formula := section.formula:
            if len(formula) > _LONGEST_FORMULA:
                formula = (
                    f"Its {len(formula):,} characters are in the formula attribute."
                )
            blocks.append(f"Formula\n-------\n{formula}")
        blocks += [_table_text(table) for table in section.tables if not table.extra]
    return "\n\n".join(blocks)


def _table_text(table: Table) -> str:
    rows = [table.header, *table.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
        for name, *cells in rows
    ]
    rule = "-" * len(table.caption)
    return "\n".join([table.caption, rule, *lines, *textwrap.wrap(table.note, _WIDTH)])


def html(report: Any, study: Study, *, whole_page: bool) -> str:
    """Set the tables and figures as a page, or as a part of a notebook."""
    template = _template()
    parts = [
        (section, list(_images(study, section.figures)))
        for section in sections(report, study)
    ]
    return template.render(
        title=_TITLE,
        model=_model_text(study),
        summary=summary(study),
        sections=parts,
        longest_formula=_LONGEST_FORMULA,
        whole_page=whole_page,
    )


@cache
def _template() -> Any:
    jinja2 = require("jinja2")
    source = resources.files(__package__).joinpath("_page.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["typeset"] = _typeset
    return environment.from_string(source)


def _typeset(cell: str) -> str:
    """Give a cell of numbers its proper signs, and break it only before an interval."""
    for pattern, sign in _SIGNS.items():
        cell = re.sub(pattern, sign, cell)
    return cell


def _images(study: Study, names: Any) -> Iterator[dict[str, Any]]:
    """Draw those figures that the study has, without pyplot and its global state."""
    sample = next(iter(study.scores))
    folded = not study.panels[0][_figures.COMBINATION].folds.is_whole
    for name in names:
        display, figure = None, require("matplotlib.figure").Figure()
        with contextlib.suppress(*_INAPPLICABLE.get(name, ())):
            display = _figures.build(study, name, sample)
        if display is None:
            continue
        title, file = _figures.title(study, name, sample), io.BytesIO()
        require("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
        display._fill(figure, title)
        figure.savefig(file, format="png", dpi=_DPI, metadata={"Software": None})
        caption = _CAPTIONS[name] + (_FOLD_CAPTIONS.get(name, "") if folded else "")
        data = base64.b64encode(file.getvalue()).decode()
        yield {"title": title, "caption": caption, "data": data}


# A boundary needs two numeric markers, and a model that takes values between theirs.
_INAPPLICABLE = {"boundary": (TypeError, ValueError), "calibration": (ValueError,)}
