"""An expression as a series of computed columns, which SQL and Excel both are."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._arithmetic import Choice, Power, Product, Ranked, Sum
from ._definition import Definition
from ._expression import Expression, Input
from ._formula import sum_text
from ._functions import Apply, Clip, Curve, Scale
from ._inputs import Blank, Fill
from ._on_paper import OnPaper

# Parsers limit how deep an expression may be, and a long sum is a deep one.
_LONGEST_SUM = 50
_LARGEST_SCORE = 1e300


class Computed(NamedTuple):
    """A column, and the text that computes it from those before."""

    name: str
    text: str


class ColumnWriter:
    """Writes expressions in a language whose operations pass an undefined value on.

    A subclass reads the inputs and spells the few things in which languages differ.
    Every function is guarded, since databases raise errors outside its domain.
    """

    language: str
    #: A longer text becomes a column of its own.
    longest_text: float
    most_characters: int

    def __init__(self) -> None:
        self.columns: dict[str, Computed] = {}
        self._n_characters = 0

    def read(self, part: Input) -> str:
        """Write the number that an input stands for."""
        raise NotImplementedError

    def column_name(self, number: int) -> str:
        """Name a new column."""
        raise NotImplementedError

    def number(self, value: float) -> str:
        """Write a number with all its digits."""
        raise NotImplementedError

    def where(self, tests: Sequence[str], text: str) -> str:
        """Write what is `text` if all tests hold, and otherwise undefined."""
        raise NotImplementedError

    def pieces(self, x: str, limits: Sequence[float], texts: Sequence[str]) -> str:
        """Choose a text by the number of limits that the column `x` reaches."""
        raise NotImplementedError

    def either(self, test: str, then: str, otherwise: str) -> str:
        """Write a choice by a test."""
        raise NotImplementedError

    def is_undefined(self, x: str) -> str:
        """Write the test for a blank."""
        raise NotImplementedError

    def filled(self, text: str, value: float) -> str:
        """Write what is `value` where `text` is undefined."""
        raise NotImplementedError

    def column(self, text: str) -> str:
        """Compute a text once, in a column, and return the column's name."""
        if text not in self.columns:
            self._n_characters += len(text)
            if self._n_characters > self.most_characters:
                raise self.too_large(f"over {self.most_characters:,} characters")
            added = Computed(self.column_name(len(self.columns)), text)
            self.columns[text] = added
        return self.columns[text].name

    def too_large(self, need: str) -> ValueError:
        """Make the error for a rule that the format cannot hold."""
        return ValueError(
            f"This rule is too large for {self.language}: it needs {need}. Fit a "
            "readable one, with AutoCombiner(readable=True) or PanelCombiner, or hand "
            "over Rule.to_json()."
        )

    def short(self, text: str) -> str:
        """Keep a text within the language's limit, by making it a column."""
        return self.column(text) if len(text) > self.longest_text else text

    def named(self, expression: Expression) -> str:
        """Write an expression that will be used more than once."""
        text = self.write(expression)
        return text if self.is_name(text) else self.column(text)

    def is_name(self, text: str) -> bool:
        """Say whether a text is just a column."""
        raise NotImplementedError

    def write(self, expression: Expression) -> str:
        """Write an expression such that it can stand as a factor."""
        return self.short(self._text(expression))

    def linked(self, rule: Definition) -> str:
        """Write a rule's expression, undefined where Python leaves plain arithmetic."""
        x = self.named(rule.expression)
        return self.where([f"ABS({x}) <= {self.number(_LARGEST_SCORE)}"], x)

    def score(self, rule: Definition, x: str) -> str:
        """Write the score, given the column of the linked one."""
        if rule.link == "identity":
            return x
        return self.pieces(x, [-700], [self.number(0), f"1 / (1 + EXP(-{x}))"])

    def call(self, rule: Definition, x: str, labels: Sequence[str]) -> str:
        """Write the call, given the texts of `call_labels`."""
        sign = 1 if rule.direction == "higher" else -1
        # Spreadsheets have no number as small as the least above zero.
        limits = [
            1e-300 if cut.limit == math.ulp(0) else sign * cut.limit
            for cut in rule.cuts
        ]
        return self.pieces(x if sign > 0 else f"-{x}", limits, labels)

    def _text(self, expression: Expression) -> str:
        number, write, named = self.number, self.write, self.named
        match expression:
            case Input():
                return self.read(expression)
            case OnPaper(of) | Scale(of, 0, 1):
                return write(of)
            case Sum(terms, weights, constant):
                return self._sum([*weights, constant], [*map(write, terms), ""])
            case Scale(of, center, scale):
                shifted = self._sum([1, -center], [write(of), ""])
                return shifted if scale == 1 else f"({shifted} / {number(scale)})"
            case Product(factors, divisors):
                below = (
                    f" / {self.where([f'{x} <> 0'], x)}" for x in map(named, divisors)
                )
                return f"({' * '.join(map(write, factors))}{''.join(below)})"
            case Power(base, exponent):
                return self._power(named(base), exponent)
            case Apply(function, of):
                return self._function(function, of)
            case Clip(of, low, high):
                x = named(of)
                limits = [bound for bound in (low, high) if math.isfinite(bound)]
                texts = [*map(number, limits)]
                texts.insert(math.isfinite(low), x)
                return self.pieces(x, limits, texts)
            case Curve(of, joints, origins, coefs):
                x = named(of)
                pieces = zip(origins, coefs.T, strict=True)
                texts = [self._polynomial(x, *piece) for piece in pieces]
                return self.pieces(x, joints.tolist(), texts)
            case Choice(Fill(of, value, code), limit, below, above) if math.isnan(code):
                # A node of a tree. Its smaller side goes first, which nests less.
                x, sides = self.filled(named(of), value), (write(below), write(above))
                if len(sides[0]) <= len(sides[1]):
                    return self.either(f"{x} < {number(limit)}", *sides)
                return self.either(f"{x} >= {number(limit)}", *sides[::-1])
            case Choice(of, limit, below, above):
                return self.pieces(named(of), [limit], [write(below), write(above)])
            case Ranked(terms, weights):
                return self._ranked(list(map(named, terms)), weights)
            case Fill(of, value, code) if math.isnan(code):
                return self.filled(write(of), value)
            case Fill(of, value, code):
                x = named(of)
                return self.either(self._is_blank(x, code), number(value), x)
            case Blank(of, code):
                return self.either(self._is_blank(named(of), code), "1", "0")
        return self._text(expression._expanded())

    def _is_blank(self, x: str, code: float) -> str:
        return (
            self.is_undefined(x) if math.isnan(code) else f"{x} = {self.number(code)}"
        )

    def _sum(self, weights: Sequence[float], texts: Sequence[str]) -> str:
        pairs = [(w, text) for w, text in zip(weights, texts, strict=True) if w]
        size = sum(len(text) + 25 for _, text in pairs)
        if len(pairs) > _LONGEST_SUM or (len(pairs) > 2 and size > self.longest_text):
            halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
            left, right = (self.short(self._sum(*zip(*h, strict=True))) for h in halves)
            return f"({left} + {right})"
        written = [
            (
                f"{w:g}" if abs(w) == 1 and text else self.number(w),
                f"({text})" if text.startswith("-") else text,
            )
            for w, text in pairs
        ]
        text = sum_text(written) if pairs else self.number(0)
        return text if self.is_name(text) or not any(texts) else f"({text})"

    def _polynomial(self, x: str, origin: float, coefs: Any) -> str:
        offset = self._sum([1, -origin], [x, ""])
        text = self.number(coefs[-1])
        for power in range(len(coefs) - 2, -1, -1):
            higher = f"{offset} * {text}" if any(coefs[power + 1 :]) else ""
            text = self._sum([coefs[power], bool(higher)], ["", higher])
        return text

    def _power(self, x: str, exponent: float | Expression) -> str:
        if isinstance(exponent, Expression):
            k = self.named(exponent)
            at_zero = self.where([f"{x} = 0", f"{k} > 0"], "0")
            return self.either(f"{x} > 0", f"POWER({x}, {k})", at_zero)
        text = f"POWER({x}, {self.number(exponent)})"
        if exponent % 1:
            return self.where([f"{x} {'>' if exponent < 0 else '>='} 0"], text)
        return self.where([f"{x} <> 0"], text) if exponent < 0 else text

    def _function(self, function: str, of: Expression) -> str:
        if function in ("exp", "sin", "cos", "abs"):
            return f"{function.upper()}({self.write(of)})"
        x = self.named(of)
        domain, text = {
            "log": ("> 0", f"LN({x})"),
            "log1p": ("> -1", f"LN(1 + {x})"),
            "log2": ("> 0", f"(LN({x}) / {self.number(math.log(2))})"),
            "log10": ("> 0", f"LOG10({x})"),
            "sqrt": (">= 0", f"SQRT({x})"),
            "xlogx": (">= 0", self.either(f"{x} > 0", f"{x} * LN({x})", "0")),
        }[function]
        return self.where([f"{x} {domain}"], text)

    def _ranked(self, columns: list[str], weights: Sequence[float]) -> str:
        """Weigh each column by how many others lie below it, earlier ties included."""
        steps = [k for k in range(1, len(weights)) if weights[k] != weights[k - 1]]
        heights = [self.number(weights[k]) for k in [0, *steps]]
        texts = []
        for i, x in enumerate(columns):
            below = [
                self.either(f"{other} {'<=' if j < i else '<'} {x}", "1", "0")
                for j, other in enumerate(columns)
                if j != i
            ]
            rank = self.column(self._sum([1] * len(below), below))
            texts.append(f"{x} * {self.pieces(rank, steps, heights)}")
        return self._sum([1] * len(texts), texts)
