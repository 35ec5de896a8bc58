"""How results print."""

from dataclasses import fields
from typing import Any


class Result:
    """Base of the result dataclasses: one field a line, and none that says nothing."""

    def __repr__(self) -> str:
        lines = [
            f"    {field.name}={_text(field.name, value)},\n"
            for field in fields(self)  # type: ignore[arg-type]
            if field.repr and (value := getattr(self, field.name)) != field.default
        ]
        return f"{type(self).__name__}(\n{''.join(lines)})"


def _text(name: str, value: Any) -> str:
    # A rounded cut-off could split the subjects differently.
    if isinstance(value, float) and not name.endswith("cutoff"):
        return f"{value:.4g}" if abs(value) < 1e3 else f"{value:.8g}"
    if isinstance(value, tuple):
        return f"({', '.join(_text(name, item) for item in value)})"
    return repr(value)
