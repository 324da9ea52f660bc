"""Exact arithmetic on what users type, refusing what is not real or would not fit in memory."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy as sp

from hdasym.common.errors import InputError

type Expr = Any  # a sympy expression; sympy has no usable annotations
type Names = Mapping[str, Expr]
type Calls = Mapping[str, Callable[..., Expr]]

MAX_EXPONENT = 200
MAX_DIGITS = 300
MAX_EXPANDED_NODES = 3000  # with each parameter written out
_MOST_RESULT_DIGITS = 4000  # Python prints no whole number of over 4300

d = sp.Symbol("d", positive=True)


class TooLarge(InputError):
    """A number or a power is past the limits."""


class erfc(sp.erfc):  # type: ignore[misc]
    """1 − erf. sympy's own writes erfc(−x) as 2 − erfc(x), which loses a small value's digits."""

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return sp.S.One if x.is_zero else None

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_real or None


# Lambdas, so that each has a signature to check a call against.
FUNCTIONS: Calls = frozendict(
    {
        "abs": lambda x: sp.Abs(x),
        "min": lambda x, y, *more: sp.Min(x, y, *more),
        "max": lambda x, y, *more: sp.Max(x, y, *more),
        "sqrt": lambda x: sp.sqrt(x),
        "exp": lambda x: power(sp.E, x),
        "log": lambda x, base=sp.E: sp.log(x, base),
        "log2": lambda x: sp.log(x, 2),
        "log10": lambda x: sp.log(x, 10),
        "ceil": lambda x: _rounded(sp.ceiling, x),
        "floor": lambda x: _rounded(sp.floor, x),
        "sin": lambda x: sp.sin(x),
        "cos": lambda x: sp.cos(x),
        "tan": lambda x: sp.tan(x),
        "asin": lambda x: sp.asin(x),
        "acos": lambda x: sp.acos(x),
        "atan": lambda x: sp.atan(x),
        "sinh": lambda x: _exponential(sp.sinh, x),
        "cosh": lambda x: _exponential(sp.cosh, x),
        "tanh": lambda x: sp.tanh(x),
        "erf": lambda x: sp.erf(x),
        "erfc": lambda x: erfc(x),
    }
)


def exact(text: str) -> Expr:
    """A decimal as the fraction that it spells."""
    mantissa, _, exponent = text.lower().replace("_", "").partition("e")
    if len(mantissa) > MAX_DIGITS or len(exponent) > 9 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise TooLarge(f"a number may have at most {MAX_DIGITS} digits. Use a smaller one.")
    return sp.Rational(Fraction(text))


def power(base: Expr, exponent: Expr) -> Expr:
    """base**exponent, unless it is too large to work with."""
    base = sp.S(base)
    _require_small_power(base, exponent)
    try:
        return base**exponent
    except OverflowError:
        raise TooLarge("this number is too large for an exact root. Use a smaller one.") from None


def _require_small_power(base: Expr, exponent: Expr) -> None:
    is_tower = (
        any(node.as_base_exp()[1].has(d) for node in exponent.atoms(sp.Pow, sp.exp))
        or _storeys(exponent) > 1
    )
    # sympy may take any constant term out of an exponent, and work that power out.
    constants = [x for x in sp.Add.make_args(exponent) if x.is_number and x.is_finite]
    if is_tower or any(_is_large_power(base, x) for x in constants):
        raise TooLarge(
            f"this power is too large: a tower of powers is refused, as is an exponent over "
            f"{MAX_EXPONENT}. Use a smaller exponent."
        )
    if exponent.is_Rational and is_costly_root(base.as_coeff_Mul()[0], exponent):
        raise TooLarge(
            f"the exponent {exponent} has too many digits for an exact root of a number. Round "
            "it to four decimals."
        )


def _is_large_power(base: Expr, exponent: Expr) -> bool:
    size = abs(exponent) if exponent.is_Rational else abs(exponent.evalf(5))
    if base is sp.E:  # it is never written out, but exp(k·log(2)) becomes 2^k
        k, rest = exponent.as_coeff_Mul()
        exact_digits = abs(k) * _digits(rest) if rest.has(sp.log) else 0
        return bool(max(size / _MOST_RESULT_DIGITS, exact_digits) > _MOST_RESULT_DIGITS)
    if size * max(_digits(base), 1) > _MOST_RESULT_DIGITS:
        return True
    inner = (abs(node.exp) for node in base.atoms(sp.Pow) if node.exp.is_number)
    return not base.is_number and bool(size * max(inner, default=1) > MAX_EXPONENT)


def is_costly_root(number: Expr, exponent: Expr) -> bool:
    """Whether sympy would be slow: it writes 12^(p/q) as a root of 2^i·3^j, with i, j up to q."""
    if exponent.q <= 10**4 or not number.is_Rational:
        return False
    factors = (sp.factorint(x, limit=2**15) for x in (abs(number.p), number.q))
    return any(len(set(counts.values())) > 1 for counts in factors)


def _digits(x: Expr) -> float:
    return max((math.log10(max(abs(q.p), q.q)) for q in x.atoms(sp.Rational)), default=0)


def _exponential(function: Callable[[Expr], Expr], x: Expr) -> Expr:
    _require_small_power(sp.E, x)
    return function(x)


def _rounded(function: Callable[[Expr], Expr], x: Expr) -> Expr:
    if x.is_number and not x.is_Rational and x.is_finite and abs(x.evalf(5)) > 1e30:
        raise TooLarge("only a number under 1e30 can be rounded exactly. Use a smaller one.")
    return function(x)


_GUARDED: dict[type, Callable[..., Expr]] = {
    sp.Pow: power,
    sp.ceiling: FUNCTIONS["ceil"],
    **{getattr(sp, name): FUNCTIONS[name] for name in ("exp", "sinh", "cosh", "floor")},
}


def substitute(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Put in values for symbols, under the same rules as the parser."""
    if expression.is_Atom:
        return values.get(expression, expression)
    parts = tuple(substitute(part, values) for part in expression.args)
    if parts == expression.args:
        return expression
    if expression.is_Add or expression.is_Mul:
        return expression.func(*parts)
    return real(_GUARDED.get(expression.func, expression.func)(*parts), expression)


def modest(value: Expr) -> Expr:
    """The value, unless it is too large: parameters that use each other can double at each step."""
    nodes = list(islice(sp.preorder_traversal(value), MAX_EXPANDED_NODES + 1))
    powers = (x for x in nodes if x.is_Pow and x.exp.is_Rational and not x.base.is_number)
    if (
        len(nodes) > MAX_EXPANDED_NODES
        or _digits(value) > _MOST_RESULT_DIGITS
        or any(abs(x.exp) > MAX_EXPONENT for x in powers)
    ):
        raise TooLarge(
            f"written out, this is too large: the limits are {MAX_EXPANDED_NODES} parts, "
            f"{_MOST_RESULT_DIGITS} digits and an exponent of {MAX_EXPONENT}. Simplify it."
        )
    return value


def real(value: Expr, spelling: object) -> Expr:
    """The value, unless it is not real. The error calls it `spelling`."""
    if value.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds) or (
        value.is_number and value.is_extended_real is False
    ):
        raise InputError(
            f"{str(spelling)!r} is not a real number. Look for a division by zero, or the root or "
            "logarithm of a negative number."
        )
    return value


def _storeys(expression: Expr) -> int:
    """How deeply exponents that are not plain numbers are nested."""
    exponents = (node.as_base_exp()[1] for node in expression.atoms(sp.Pow, sp.exp))
    return max((1 + _storeys(e) for e in exponents if not e.is_number), default=0)
