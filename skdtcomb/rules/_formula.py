"""Numbers and sums written as text."""

from collections.abc import Iterable
from keyword import iskeyword


def number_text(value: float, tolerance: float = 0.0) -> str:
    """Write `value` within `tolerance`, in as few digits as do, but at least four."""
    texts = (f"{value:.{digits}g}" for digits in range(4, 18))
    return next(text for text in texts if abs(float(text) - value) <= tolerance)


def name_text(name: str) -> str:
    """Put a name in backticks, as pandas and R do, if it could read as arithmetic."""
    if name.isidentifier() and not iskeyword(name):
        return name
    return f"`{name.replace('`', '``')}`"


def sum_text(terms: Iterable[tuple[str, str]]) -> str:
    """Join (coefficient, term) pairs. An empty term is the constant; zeros vanish."""
    text = ""
    for coefficient, term in terms:
        size = coefficient.removeprefix("-")
        if size == "0":
            continue
        product = size if not term else term if size == "1" else f"{size} * {term}"
        if coefficient.startswith("-"):
            text += f" - {product}" if text else f"-{product}"
        else:
            text += f" + {product}" if text else product
    return text or "0"
