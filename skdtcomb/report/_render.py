"""A report as plain text, and as HTML with its figures inside."""

import base64
import contextlib
import io
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib import resources
from itertools import zip_longest
from typing import Any

from ..plot import require
from ._section import Block, Code, NoFigureError, Section, Table

_WIDTH = 88
_LONGEST_CODE = 1200
_DPI = 200
_SIGNS = {
    "^-$": "\N{EN DASH}",
    r"(?<!\w)-(?=\d)": "\N{MINUS SIGN}",
    "^>= ": "≥\N{NO-BREAK SPACE}",
    "^<= ": "≤\N{NO-BREAK SPACE}",
    r"(?<=\d) to (?=\W?\d|inf)": "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}",
    r"\binf\b": "∞",
}
# A heading can hold the user's words, so only its spaces change.
_UNBROKEN = r"% CI|\(n = "


def text(title: str, sections: list[Section]) -> str:
    """Set the paragraphs and tables as text, but for those that the page folds away."""
    parts = [f"{title}\n{'=' * len(title)}"]
    for section in sections:
        for block in section.blocks():
            if isinstance(block, str):
                parts.append(textwrap.fill(block, _WIDTH, break_on_hyphens=False))
            elif isinstance(block, Code):
                parts.append(_code_text(block))
            elif not block.extra:
                parts.append(_table_text(block))
    return "\n\n".join(parts)


def _code_text(code: Code) -> str:
    shown = code.text
    if len(shown) > _LONGEST_CODE:
        shown = f"Its {len(shown):,} characters are in report.{code.caption.lower()}."
    return f"{code.caption}\n{'-' * len(code.caption)}\n{shown}"


def _table_text(table: Table) -> str:
    heads = [cell.split("\n")[::-1] for cell in table.header]
    rows = [*list(zip_longest(*heads, fillvalue=""))[::-1], *table.rows]
    full = (row for row in rows if len(row) > 1)
    first, *widths = (max(map(len, column)) for column in zip(*full, strict=True))
    lines = [
        "  ".join(
            [name.ljust(first), *map(str.rjust, cells, widths, strict=False)]
        ).rstrip()
        for name, *cells in rows
    ]
    rule = "-" * len(table.caption)
    return "\n".join([table.caption, rule, *lines, *textwrap.wrap(table.note, _WIDTH)])


def html(title: str, sections: list[Section], *, whole_page: bool) -> str:
    """Set the sections as a page, or as a part of a notebook."""
    template = _template()
    parts: list[tuple[str, list[Block], list[dict[str, Any]]]] = []
    for section in sections:
        if section.heading:
            parts.append((section.heading, [], []))
        _, blocks, images = parts[-1]
        blocks += section.blocks()
        images += _images(section)
    return template.render(
        title=title, parts=parts, longest_code=_LONGEST_CODE, whole_page=whole_page
    )


@cache
def _template() -> Any:
    jinja2 = require("jinja2")
    source = resources.files(__package__).joinpath("_page.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["typeset"] = _typeset
    environment.filters["unbroken"] = _unbroken
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.from_string(source)


def _typeset(cell: str) -> str:
    """Give a cell of numbers its proper signs, and break it only before an interval."""
    for pattern, sign in _SIGNS.items():
        cell = re.sub(pattern, sign, cell)
    return cell


def _unbroken(heading: str) -> str:
    return re.sub(_UNBROKEN, lambda m: m[0].replace(" ", "\N{NO-BREAK SPACE}"), heading)


def _images(section: Section) -> Iterator[dict[str, Any]]:
    """Draw those figures that the study has, without pyplot and its global state."""
    for name in section.figures:
        with contextlib.suppress(NoFigureError):
            draw = getattr(section, f"draw_{name}")
            display, title, caption = draw(section.study.combination.sample)
            figure, file = require("matplotlib.figure").Figure(), io.BytesIO()
            require("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
            display._fill(figure, title)
            figure.savefig(file, format="png", dpi=_DPI, metadata={"Software": None})
            data = base64.b64encode(file.getvalue()).decode()
            yield {"title": title, "caption": caption, "data": data}
