"""The expression language of scenario files.

Text is parsed by Python's `ast` and rebuilt in sympy from an allow-list, so nothing is ever run.
"""

import ast
import difflib
import inspect
import keyword
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager

import sympy as sp

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.common.errors import InputError
from hdasym.model.arithmetic import FUNCTIONS, Calls, Expr, Names, d, exact, modest, power, real
from hdasym.model.spelling import usual_name, with_plain_signs

__all__ = ["Calls", "Expr", "Names", "ParsedText", "d", "exact", "parse", "suggestion", "symbol"]

MAX_LENGTH = 2000
MAX_NODES = 300
MAX_DEPTH = 16
MAX_SECONDS = 10

CONSTANTS: Names = frozendict(pi=sp.pi)

# Python's own keywords are ordinary names here: `lambda` is a natural parameter.
_KEYWORDS = re.compile(rf"\b({'|'.join(sorted({*keyword.kwlist} - {'and', 'or', 'not'}))})\b")
_ESCAPE = "ǀ"  # a rare letter, put after a keyword so that Python reads it as a name


def symbol(name: str) -> Expr:
    """The symbol of a parameter."""
    return sp.Symbol(name, real=True)


def parse(text: str, names: Names, calls: Calls | None = None) -> Expr:
    """A number-valued expression over `names`, with `calls` beside the standard functions."""
    source = ParsedText(text, names, calls or {})
    return source.number(source.tree)


def names_in(text: str, known: Container[str]) -> set[str]:
    """The `known` names that an expression uses as values. Empty if it is no expression."""
    try:
        parsed = ParsedText(text, {}, {})
    except InputError:
        return set()
    nodes = list(ast.walk(parsed.tree))
    called: set[ast.AST] = {node.func for node in nodes if isinstance(node, ast.Call)}
    sums = (
        n for n in nodes if isinstance(n, ast.Call) and parsed.spelling(n.func).lower() == "sum"
    )
    called |= {n for call in sums for n in ast.walk(call) if getattr(n, "id", "") in ("x", "y")}
    values = (node for node in nodes if isinstance(node, ast.Name) and node not in called)
    return {name for x in values if (name := usual_name(parsed.spelling(x), known)) in known}


@contextmanager
def timed_reading() -> Iterator[None]:
    """Refuse input that is slow to read: sympy takes minutes to build some short expressions."""
    try:
        with time_limit(MAX_SECONDS):
            yield
    except OutOfTime:
        raise InputError(
            f"it takes over {MAX_SECONDS} s to read. Simplify it: nest fewer functions, and give "
            "min and max fewer arguments."
        ) from None


def near_miss(word: str, known: Iterable[str]) -> str | None:
    """The known word that is spelt most like this one, if any is close."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    return by_case[close[0]] if close else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence with the likely fix for a misspelt word."""
    known = list(known)
    close = near_miss(word, known)
    return f"Did you mean {close!r}?" if close else f"Use one of: {', '.join(known)}."


class ParsedText:
    """The syntax tree of an expression or a condition, with the names and calls that it may use.

    `hints` are names of conditions, which serve only to word errors.
    """

    def __init__(self, text: str, names: Names, calls: Calls, hints: Iterable[str] = ()) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"an expression may have at most {MAX_LENGTH} characters. Shorten it.")
        self.names, self.calls = {**CONSTANTS, **names}, {**FUNCTIONS, **calls}
        self.text, self.hints = " ".join(text.split()), tuple(hints)
        self._code = _KEYWORDS.sub(rf"\1{_ESCAPE}", with_plain_signs(self.text))
        try:
            if "#" in text:  # Python would drop the rest as a comment
                raise SyntaxError
            self.tree = ast.parse(self._code, mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            raise InputError(
                f"{self.text!r} is not an expression. Check the brackets; write a product as 2*d, "
                "an absolute value as abs(x), ‖x − y‖² as dist2 and equality as ==; join "
                "conditions with and, or, not."
            ) from None
        nodes = sum(isinstance(node, ast.expr) for node in ast.walk(self.tree))
        if nodes > MAX_NODES or _depth(self.tree) > MAX_DEPTH:
            raise InputError(
                f"an expression may have at most {MAX_NODES} parts, nested at most {MAX_DEPTH} "
                "deep. Simplify it."
            )

    def spelling(self, node: ast.expr) -> str:
        """The text of a part of the tree."""
        return (ast.get_source_segment(self._code, node) or "").replace(_ESCAPE, "")

    def number(self, node: ast.expr) -> Expr:
        """A part of the tree as a real-valued sympy expression."""
        return real(modest(self._build(node)), self.spelling(node))

    def call(self) -> tuple[str, list[Expr], dict[str, Expr]]:
        """The text read as a name with plain and named arguments, such as ar1(p) or t(nu=5)."""
        match self.tree:
            case ast.Call(ast.Name() as name, args, keywords) if all(k.arg for k in keywords):
                return self.spelling(name), list(map(self.number, args)), self._named(keywords)
        return self.text, [], {}

    def _named(self, keywords: list[ast.keyword]) -> dict[str, Expr]:
        named = {usual_name(str(word.arg), ()): self.number(word.value) for word in keywords}
        if len(named) < len(keywords):
            raise InputError(f"{self.text!r} gives one argument twice. Keep one value.")
        return named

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
            case ast.Attribute(ast.Name("x"), "y") | ast.BinOp(op=ast.MatMult()):
                raise InputError(f"for the inner product, write xy, not {self.spelling(node)}.")
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(ast.Invert()):
                raise InputError("&, | and ~ are not allowed. Join conditions with and, or, not.")
        raise InputError(
            f"{self.spelling(node)!r} is not allowed here: an expression is data, never code. Use "
            "numbers, names, + - * / ** and functions such as sqrt and exp."
        )

    def _look_up(self, typed: str) -> Expr:
        name = usual_name(typed, self.names)
        if name in self.names:
            return self.names[name]
        if name in self.hints:
            raise InputError(f"{name} is a condition, not a number. Join it with and, or, not.")
        if name in self.calls or (len(name) > 1 and name.lower() in self.calls):
            return self._call(name, [], [])
        known = [*self.names, *(self.hints or (c for c in self.calls if c not in FUNCTIONS))]
        raise InputError(
            f"the name {typed!r} is unknown here. {suggestion(name, known)} "
            "A new name must be declared under [parameters] in a file."
        )

    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Expr:
        name = usual_name(name, self.calls)
        name = name if name in self.calls or name.lower() not in self.calls else name.lower()
        if name not in self.calls:
            raise InputError(f"the function {name!r} is unknown. {suggestion(name, self.calls)}")
        values = [self.number(arg) for arg in args]
        named = self._named(keywords)
        signature = inspect.signature(self.calls[name])
        try:
            signature.bind(*values, **named)
        except TypeError as error:
            usage = ", ".join(signature.parameters)
            raise InputError(f"{name}: {error}. Write {name}({usage}).") from None
        try:
            return self.calls[name](*values, **named)
        except InputError:
            raise
        except ValueError, TypeError, ArithmeticError:  # as when min cannot order its arguments
            raise InputError(f"{name} has no real value at these arguments. Change them.") from None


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
