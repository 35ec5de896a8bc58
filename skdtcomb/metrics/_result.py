"""How results print."""

from dataclasses import fields
from typing import Any

# Marks a field that prints in full: a rounded cut-off could split subjects differently.
EXACT = {"exact": True}


class Result:
    """Base of the result dataclasses: one field a line, and none that says nothing."""

    def __repr__(self) -> str:
        lines = [
            f"    {field.name}={value if field.metadata == EXACT else _text(value)},\n"
            for field in fields(self)  # type: ignore[arg-type]
            if field.repr and (value := getattr(self, field.name)) != field.default
        ]
        return f"{type(self).__name__}(\n{''.join(lines)})"


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e3 else f"{value:.8g}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{k!r}: {_text(v)}' for k, v in value.items())}}}"
    return repr(value)
