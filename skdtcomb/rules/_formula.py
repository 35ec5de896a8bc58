"""An expression written as Python."""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from keyword import iskeyword
from typing import Any, NamedTuple

from scipy.special import expit

from ._arithmetic import Choice, Power, Product, Ranked, Sum
from ._classifier import ZONES
from ._definition import Cut, Definition
from ._expression import Expression, Input
from ._functions import FUNCTIONS, Apply, Clip, Curve, Scale
from ._inputs import Blank, Category, Fill
from ._on_paper import OnPaper

_CALLED = {
    *FUNCTIONS,
    *["expit", "interp", "isna", "isnan", "max", "min", "round", "sorted", "xlogy"],
}
_LONGEST = 20_000_000
# Beyond these log odds, a probability has too few digits to give the same calls.
_PRECISE_LOGITS = (-700, 6)
_TYPED_DIGITS = 10


def call_labels(rule: Definition) -> list[Any]:
    """List the calls from the healthy end. With two cut-offs they are the zones."""
    return [rule.negative, rule.positive] if rule.rule_in is None else ZONES.tolist()


def rule_text(rule: Definition, digits: int | None) -> str:
    """Write a rule such that Python gives its calls, for rows at the cut-off too."""
    writer = FormulaWriter([marker.name for marker in rule.markers], digits)
    score, (otherwise, *labels) = writer.write(rule.expression), call_labels(rule)
    tests = [_test_text(score, rule, cut, writer) for cut in rule.cuts]
    cases = zip(map(repr, labels[::-1]), tests[::-1], strict=True)
    return _conditional(cases, repr(otherwise)).text


def _test_text(score: str, rule: Definition, cut: Cut, writer: FormulaWriter) -> str:
    threshold, limit = cut.threshold, cut.limit
    sign = ">=" if rule.direction == "higher" else "<="
    if rule.link == "logit":
        if _PRECISE_LOGITS[0] < limit < _PRECISE_LOGITS[1]:
            sign = ">" if limit == math.ulp(0) else sign
            score, limit = f"expit({score})", float(expit(limit))
        else:
            threshold = cut.linked
    if writer.digits is not None or isinstance(rule.expression, Input):
        limit = threshold
    elif threshold != limit and threshold == float(f"{threshold:.{_TYPED_DIGITS}g}"):
        # Rounding the score reads better than a limit such as 0.399999999999.
        decimals = -math.ceil(math.log10(2 * abs(threshold - limit)))
        if round(threshold, decimals) == threshold:
            score, limit = f"round({score}, {decimals})", threshold
    return f"{score} {sign} {writer.number(limit)}"


def number_text(value: float, tolerance: float = 0.0) -> str:
    """Write `value` within `tolerance`, in as few digits as do, but at least four."""
    texts = (f"{value:.{digits}g}" for digits in range(4, 18))
    return next(text for text in texts if abs(float(text) - value) <= tolerance)


def name_text(name: str) -> str:
    """Put a name in backticks, as pandas and R do, if it could read as arithmetic."""
    if name.isidentifier() and not iskeyword(name) and name not in _CALLED:
        return name
    return f"`{name.replace('`', '``')}`"


def sum_text(terms: Iterable[tuple[str, str]]) -> str:
    """Join (coefficient, term) pairs. An empty term is the constant; zeros vanish."""
    parts: list[str] = []
    for coefficient, term in terms:
        size = coefficient.removeprefix("-")
        if size == "0":
            continue
        product = size if not term else term if size == "1" else f"{size} * {term}"
        if coefficient.startswith("-"):
            parts.append(f"- {product}" if parts else f"-{product}")
        else:
            parts.append(f"+ {product}" if parts else product)
    return " ".join(parts) or "0"


class _Binding(IntEnum):
    """How tightly a text holds together, which decides on parentheses around it."""

    CONDITIONAL, SUM, PRODUCT, POWER, ATOM = range(5)


class _Text(NamedTuple):
    text: str
    binding: _Binding = _Binding.ATOM

    def within(self, binding: _Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class FormulaWriter:
    """Writes expressions with given names, and with all digits or only some."""

    def __init__(self, names: Sequence[str], digits: int | None = None) -> None:
        self.names, self.digits = names, digits

    def number(self, value: float) -> str:
        """Write a number."""
        if self.digits is not None:
            value = float(f"{value:.{self.digits}g}")
        return repr(float(value)).removesuffix(".0")

    def write(self, expression: Expression, within: _Binding = _Binding.SUM) -> str:
        """Write an expression, in parentheses if its surroundings need them."""
        text = self._text(expression).within(within)
        if len(text) > _LONGEST:
            raise ValueError(f"The formula would have over {_LONGEST:,} characters.")
        return text

    def _text(self, expression: Expression) -> _Text:
        number, write = self.number, self.write
        match expression:
            case Category():
                return self._category(expression)
            case Input(column):
                return _Text(name_text(self.names[column]))
            case OnPaper(of) | Sum((of,), (1,), 0) | Scale(of, 0, 1):
                return self._text(of)
            case Sum(terms, weights, constant):
                texts = [write(term, _Binding.PRODUCT) for term in terms]
                return self._sum([*weights, constant], [*texts, ""])
            case Scale(of, center, 1):
                return self._sum([1, -center], [write(of), ""])
            case Scale(of, center, scale):
                shifted = write(Scale(of, center), _Binding.PRODUCT)
                return _Text(f"{shifted} / {number(scale)}", _Binding.PRODUCT)
            case Product(factors, divisors):
                top = " * ".join(write(each, _Binding.POWER) for each in factors)
                rest = [write(each, _Binding.POWER) for each in divisors]
                return _Text(" / ".join([top, *rest]), _Binding.PRODUCT)
            case Power(base, power):
                if isinstance(power, Expression):
                    text = write(power, _Binding.ATOM)
                else:
                    text = number(power)
                return _Text(f"{write(base, _Binding.ATOM)} ** {text}", _Binding.POWER)
            case Apply("xlogx", of):
                return _Text(f"xlogy({write(of)}, {write(of)})")
            case Apply(function, of):
                return _Text(f"{function}({write(of)})")
            case Clip(of, low, high):
                text = write(of, _Binding.ATOM)
                for name, bound in ("max", low), ("min", high):
                    if math.isfinite(bound):
                        text = f"{name}([{text}, {number(bound)}])"
                return _Text(text)
            case Ranked(terms, weights):
                row = f"[{', '.join(map(write, terms))}]"
                texts = [f"sorted({row})[{place}]" for place in range(len(terms))]
                texts[0], texts[-1] = f"min({row})", f"max({row})"
                return self._sum(weights[::-1], texts[::-1])
            case Curve():
                return self._curve(expression)
            case Choice(of, limit, below, above):
                test = f"{write(of)} < {number(limit)}"
                return _conditional([(write(below), test)], write(above))
            case Fill(of, value, code):
                test = self._is_blank(of, code)
                return _conditional([(number(value), test)], write(of))
            case Blank(of, code):
                return _conditional([("1", self._is_blank(of, code))], "0")
        return self._text(expression._expanded())

    def _sum(self, weights: Iterable[float], texts: Iterable[str]) -> _Text:
        pairs = zip(map(self.number, weights), texts, strict=True)
        return _Text(sum_text(pairs), _Binding.SUM)

    def _is_blank(self, of: Expression, code: float) -> str:
        if not math.isnan(code):
            return f"{self.write(of)} == {code!r}"
        match of:
            case Curve() | Scale() | Clip():
                return self._is_blank(of.of, code)
            case Product(factors, ()):
                return " or ".join(self._is_blank(each, code) for each in factors)
            case Category(column, levels, _, blank, other) if math.isnan(blank):
                name = name_text(self.names[column])
                if of.exact and math.isnan(other):
                    return f"{name} not in {list(levels)!r}"
                return f"isna({name})"
        return f"isnan({self.write(of)})"

    def _category(self, category: Category) -> _Text:
        name, number = name_text(self.names[category.column]), self.number
        pairs = zip(category.levels, category.values, strict=True)
        table = f"{{{', '.join(f'{key!r}: {number(value)}' for key, value in pairs)}}}"
        text = f"{table}[{name}]"
        if not math.isnan(category.other):
            text = f"{table}.get({name}, {number(category.other)})"
        if math.isnan(category.blank) or category.blank == category.other:
            return _Text(text)
        return _conditional([(number(category.blank), f"isna({name})")], text)

    def _curve(self, curve: Curve) -> _Text:
        x = self.write(curve.of)
        if (heights := curve._heights()) is not None:
            at, to = (
                ", ".join(map(self.number, own)) for own in (curve.joints, heights)
            )
            return _Text(f"interp({x}, [{at}], [{to}])")
        *pieces, last = (
            self._polynomial(self.write(Scale(curve.of, origin), _Binding.ATOM), coefs)
            for origin, coefs in zip(curve.origins, curve.coefs.T, strict=True)
        )
        if not pieces:
            return last
        tests = [f"{x} < {self.number(joint)}" for joint in curve.joints]
        texts = [piece.text for piece in pieces]
        return _conditional(zip(texts, tests, strict=True), last.text)

    def _polynomial(self, x: str, coefs: Sequence[float]) -> _Text:
        higher = (f"{x} ** {power}" for power in range(2, len(coefs)))
        return self._sum(coefs, ["", x, *higher][: len(coefs)])


def _conditional(cases: Iterable[tuple[str, str]], otherwise: str) -> _Text:
    text = "".join(f"{result} if {test} else " for result, test in cases)
    return _Text(text + otherwise, _Binding.CONDITIONAL)
