"""The expression language of scenario files.

Text is parsed by Python's `ast` and rebuilt in sympy from an allow-list, so nothing is ever run.
"""

import ast
import difflib
import inspect
import keyword
import math
import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp

from hdasym.errors import InputError

Expr: TypeAlias = Any  # a sympy expression; sympy has no usable annotations
Names = Mapping[str, Expr]
Calls = Mapping[str, Callable[..., Expr]]

MAX_LENGTH = 2000
MAX_NODES = 300
MAX_DEPTH = 16
MAX_EXPONENT = 200
MAX_DIGITS = 300

d = sp.Symbol("d", positive=True)

FUNCTIONS: Calls = {
    "abs": lambda x: sp.Abs(x),
    "min": lambda x, y, *more: sp.Min(x, y, *more),
    "max": lambda x, y, *more: sp.Max(x, y, *more),
    "sqrt": lambda x: sp.sqrt(x),
    "exp": lambda x: power(sp.E, x),
    "log": lambda x, base=sp.E: sp.log(x, base),
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "ceil": lambda x: sp.ceiling(x),
    "floor": lambda x: sp.floor(x),
    "sin": lambda x: sp.sin(x),
    "cos": lambda x: sp.cos(x),
    "tan": lambda x: sp.tan(x),
    "asin": lambda x: sp.asin(x),
    "acos": lambda x: sp.acos(x),
    "atan": lambda x: sp.atan(x),
    "sinh": lambda x: sp.sinh(x),
    "cosh": lambda x: sp.cosh(x),
    "tanh": lambda x: sp.tanh(x),
    "erf": lambda x: sp.erf(x),
}
CONSTANTS: Names = {"pi": sp.pi}

# Python's own keywords are ordinary names here: `lambda` is a natural parameter.
_KEYWORDS = re.compile(rf"\b({'|'.join(sorted({*keyword.kwlist} - {'and', 'or', 'not'}))})\b")
_ESCAPE = "ǀ"
_TYPOGRAPHY = str.maketrans(
    {"^": "**", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="}
)


def symbol(name: str) -> Expr:
    """The symbol of a parameter."""
    return sp.Symbol(name, real=True)


def parse(text: str, names: Names, calls: Calls | None = None) -> Expr:
    """A number-valued expression over `names`, with `calls` beside the standard functions."""
    source = Source(text, names, calls or {})
    return source.number(source.tree)


def exact(text: str) -> Expr:
    """A decimal as the fraction that it spells."""
    mantissa, _, exponent = text.lower().replace("_", "").partition("e")
    if len(mantissa) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
        raise InputError(f"a number may have at most {MAX_DIGITS} digits. Use a smaller one.")
    return sp.Rational(Fraction(text))


def power(base: Expr, exponent: Expr) -> Expr:
    """base**exponent, unless it is too large to work with."""
    towering = (
        any(node.as_base_exp()[1].has(d) for node in exponent.atoms(sp.Pow, sp.exp))
        or _storeys(exponent) > 1
    )
    if exponent.is_number and exponent.is_finite:
        size = abs(exponent.evalf(5))
        digits = max((math.log10(max(abs(q.p), q.q)) for q in base.atoms(sp.Rational)), default=0)
        towering |= size * digits > 40 * MAX_DIGITS
        if not base.is_number:
            inner = (abs(node.exp) for node in base.atoms(sp.Pow) if node.exp.is_number)
            towering |= size * max(inner, default=1) > MAX_EXPONENT
        towering |= size > 100 * MAX_DIGITS
    if towering:
        raise InputError(
            f"this power is too large: a tower of powers is refused, as is an exponent over "
            f"{MAX_EXPONENT}. Use a smaller exponent."
        )
    return base**exponent


def substitute(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Put in values for symbols, under the same rules as the parser."""
    if expression.is_Atom:
        return values.get(expression, expression)
    parts = tuple(substitute(part, values) for part in expression.args)
    if parts == expression.args:
        return expression
    if expression.is_Add or expression.is_Mul:
        return expression.func(*parts)
    if expression.is_Pow or isinstance(expression, sp.exp):
        value = power(*parts) if expression.is_Pow else power(sp.E, *parts)
    else:
        value = expression.func(*parts)
    return _real(value, str(expression))


def _real(value: Expr, spelling: str) -> Expr:
    if value.has(sp.nan, sp.zoo, sp.I) or (value.is_number and value.is_extended_real is False):
        raise InputError(
            f"{spelling!r} is not a real number. Look for a division by zero, or the root or "
            "logarithm of a negative number."
        )
    return value


def suggestion(word: str, known: Iterable[str]) -> str:
    """The likely fix for a misspelt word."""
    known = list(known)
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    return f"Did you mean {by_case[close[0]]!r}?" if close else f"Use one of: {', '.join(known)}."


def _storeys(expression: Expr) -> int:
    """How deeply exponents that are not plain numbers are nested."""
    exponents = (node.as_base_exp()[1] for node in expression.atoms(sp.Pow, sp.exp))
    return max((1 + _storeys(e) for e in exponents if not e.is_number), default=0)


class Source:
    """A parsed text, and the vocabulary in which its numbers are read."""

    def __init__(self, text: str, names: Names, calls: Calls, hints: Iterable[str] = ()) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"an expression may have at most {MAX_LENGTH} characters. Shorten it.")
        self.names, self.calls = {**CONSTANTS, **names}, {**FUNCTIONS, **calls}
        self.text, self.hints = " ".join(text.split()), tuple(hints)
        self._code = _KEYWORDS.sub(rf"\1{_ESCAPE}", self.text.translate(_TYPOGRAPHY))
        try:
            if "#" in text:  # Python would drop the rest as a comment
                raise SyntaxError
            self.tree = ast.parse(self._code, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"{self.text!r} is not an expression. Check the brackets; write a product as 2*d, "
                "an absolute value as abs(x) and equality as ==."
            ) from None
        nodes = sum(isinstance(node, ast.expr) for node in ast.walk(self.tree))
        if nodes > MAX_NODES or _depth(self.tree) > MAX_DEPTH:
            raise InputError(
                f"an expression may have at most {MAX_NODES} parts, nested at most {MAX_DEPTH} "
                "deep. Simplify it."
            )

    def spelling(self, node: ast.expr) -> str:
        return (ast.get_source_segment(self._code, node) or "").replace(_ESCAPE, "")

    def number(self, node: ast.expr) -> Expr:
        return _real(self._build(node), self.spelling(node))

    def call(self) -> tuple[str, list[Expr]]:
        """The text read as a name with arguments, such as ar1(p)."""
        match self.tree:
            case ast.Call(ast.Name() as name, args, keywords):
                nodes = [*args, *(word.value for word in keywords)]
                return self.spelling(name), [self.number(node) for node in nodes]
        return self.text, []

    def _build(self, node: ast.expr) -> Expr:
        match node:
            case ast.Constant(int() | float()) if re.fullmatch(r"[\d._eE+-]+", self.spelling(node)):
                return exact(self.spelling(node))
            case ast.Name():
                return self._look_up(self.spelling(node))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.number(operand)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.number(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.number(left), self.number(right))
            case ast.Call(ast.Name() as name, args, keywords) if all(k.arg for k in keywords):
                return self._call(self.spelling(name), args, keywords)
        raise InputError(
            f"{self.spelling(node)!r} is not allowed here: an expression is data, never code. Use "
            "numbers, names, + - * / ** and functions such as sqrt and exp."
        )

    def _look_up(self, name: str) -> Expr:
        if name in self.names:
            return self.names[name]
        if name in self.hints:
            raise InputError(f"{name} is a condition, not a number. Join it with and, or, not.")
        if name in self.calls or (len(name) > 1 and name.lower() in self.calls):
            return self._call(name, [], [])
        raise InputError(
            f"the name {name!r} is unknown here. {suggestion(name, [*self.names, *self.hints])} "
            "A new name must be declared under [parameters]."
        )

    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Expr:
        name = name if name in self.calls or name.lower() not in self.calls else name.lower()
        if name not in self.calls:
            raise InputError(f"the function {name!r} is unknown. {suggestion(name, self.calls)}")
        values = [self.number(arg) for arg in args]
        named = {str(word.arg): self.number(word.value) for word in keywords}
        signature = inspect.signature(self.calls[name])
        try:
            signature.bind(*values, **named)
        except TypeError as error:
            usage = ", ".join(signature.parameters)
            raise InputError(f"{name}: {error}. Write {name}({usage}).") from None
        return self.calls[name](*values, **named)


def _depth(node: ast.AST) -> int:
    """The depth of nesting, where a chain such as a + b + c counts once."""
    chained = node.left if isinstance(node, ast.BinOp) else None
    children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return max((_depth(child) + (child is not chained) for child in children), default=0)


_OPERATORS: dict[type, Callable[[Expr, Expr], Expr]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a / b,
    ast.Pow: power,
}
