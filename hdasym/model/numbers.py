"""The value of an expression at a finite d, to as many digits as asked."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import mpmath
import sympy as sp

type Real = Any  # an mpmath number: any precision, and an exponent that cannot overflow

mp = mpmath.MPContext()  # our own, so that a user's mpmath settings are left alone

_PRECISION_LOCK = threading.RLock()  # the precision is shared by all threads
_SPELLINGS = {"Abs": "fabs", "ceiling": "ceil"}
_LARGEST_ARGUMENT_BITS = 50_000  # exp and sin need time in proportion to this


class NotReal(ArithmeticError):
    """An expression has no real value at this point."""


@contextmanager
def precision_for(d: int) -> Iterator[None]:
    """Work with enough digits that a difference of relative size 1/d³ keeps 90 of them."""
    with _PRECISION_LOCK, mp.workprec(300 + 3 * d.bit_length()):
        yield


def evaluate(expression: Any, values: Mapping[Any, Real]) -> Real:
    """The value where the symbols, or whole subexpressions, have `values`."""
    if expression.is_Rational:
        return mp.mpf(expression.p) / expression.q
    if expression in values:
        return values[expression]
    if expression.is_NumberSymbol:
        return mp.mpf(expression.evalf(mp.dps))
    if expression.is_Atom:
        raise NotReal(f"{expression} is not a finite number")
    parts = [evaluate(part, values) for part in expression.args]
    if expression.is_Add:
        return mp.fsum(parts)
    if expression.is_Mul:
        return mp.fprod(parts)
    try:
        value = _apply(expression, parts)
    except ZeroDivisionError:
        raise NotReal(f"{expression} divides by zero") from None
    if not isinstance(value, mp.mpf) or not mp.isfinite(value):
        raise NotReal(f"{expression} is not a real number")
    return value


def array_function(expression: Any, *symbols: Any) -> Callable[..., Any]:
    """The expression as a function of NumPy arrays, one for each symbol."""
    # lambdify writes whole numbers as Python's, and NumPy takes none past 64 bits.
    long = (x for x in expression.atoms(sp.Rational) if max(abs(x.p), x.q) >= 2**63)
    rounded = expression.xreplace({x: x.evalf(17) for x in long})
    # The code that it runs holds only allow-listed functions and numbers.
    function: Callable[..., Any] = sp.lambdify(
        symbols, rounded, ["scipy", "numpy"], docstring_limit=0
    )
    return function


def _apply(expression: Any, parts: list[Real]) -> Real:
    if isinstance(expression, sp.Min | sp.Max):
        return min(parts) if isinstance(expression, sp.Min) else max(parts)
    if isinstance(expression, sp.ceiling | sp.floor):
        # 8^(2/3) comes out a last digit above or below 4, and must count as 4.
        whole = mp.nint(parts[0])
        if mp.almosteq(parts[0], whole, rel_eps=mp.eps * 2**30, abs_eps=0):
            return whole
    name = type(expression).__name__
    if name not in ("Abs", "log") and mp.mag(parts[-1]) > _LARGEST_ARGUMENT_BITS:
        raise NotReal(f"{expression} is too large")
    if expression.is_Pow:
        return parts[0] ** (int(expression.exp) if expression.exp.is_Integer else parts[1])
    if hasattr(expression, "precisely"):  # a function of our own
        return expression.precisely(*parts)
    if name == "sign":
        return mp.mpf(mp.sign(parts[0]))
    if name in ("Heaviside", "DiracDelta") and parts[0]:  # from derivatives of abs and max
        return mp.mpf(name == "Heaviside" and parts[0] > 0)
    if not hasattr(mp, _SPELLINGS.get(name, name)):
        raise NotReal(f"{name} has no value here")
    return getattr(mp, _SPELLINGS.get(name, name))(*parts)
