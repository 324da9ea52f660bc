"""The exact numbers that multiply the terms of a series.

Each is a fraction where possible, for speed; otherwise a sympy number; and a `Coefficient` where it
depends on parameters that keep their ranges.
"""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp
from gmpy2 import mpq
from sympy.core.evalf import PrecisionExhausted

from hdasym.model.arithmetic import erfc, is_costly_root
from hdasym.model.estimates import Estimate, with_error
from hdasym.model.expressions import Expr
from hdasym.model.numbers import NotReal, Real, mp, precision_for
from hdasym.theory.errors import Undecided
from hdasym.theory.series.algebra import X
from hdasym.theory.series.coefficients import Coefficient, Constant, as_sympy

_DIGITS_TO_TRY = 400
_MOST_BITS = 1_000_000
_CLEAR = 10  # a number from quadrature has a sign if it is this many times its error


def from_sympy(value: Expr) -> Constant:
    return mpq(value.p, value.q) if value.is_Rational else value


def to_sympy(value: Constant) -> Expr:
    value = Exponent.unwrapped(value)
    if isinstance(value, sp.Expr):
        return value
    if isinstance(value, Coefficient):
        return value.algebra.expression(value)
    return as_sympy(value)


def plus(a: Constant, b: Constant) -> Constant:
    if type(a) is mpq and type(b) is mpq:
        return a + b
    if isinstance(a, Coefficient) or isinstance(b, Coefficient):
        return a + b if isinstance(a, Coefficient) else b + a
    return from_sympy(sp.Add(to_sympy(a), to_sympy(b)))


def times(a: Constant, b: Constant) -> Constant:
    """The product, multiplied out so that equal terms cancel in later sums."""
    if type(a) is mpq and type(b) is mpq:
        return a * b
    if a == 1 or b == 1:
        return b if a == 1 else a
    if isinstance(a, Coefficient) or isinstance(b, Coefficient):
        return a * b if isinstance(a, Coefficient) else b * a
    left, right = sp.Add.make_args(to_sympy(a)), sp.Add.make_args(to_sympy(b))
    return from_sympy(sp.Add(*(sp.Mul(x, y) for x in left for y in right)))


def require_modest(a: Constant, exponent: Constant) -> None:
    """Refuse a power whose exact value would fill the memory."""
    bits = max(a.numerator.bit_length(), a.denominator.bit_length()) if type(a) is mpq else 8
    if abs(exponent) * (bits - 1) > _MOST_BITS:
        raise Undecided("a power is too large to keep exactly")


def raised(a: Constant, exponent: Constant) -> Constant:
    """a to a power. The caller has shown that a is not zero, and that the result is real."""
    if symbolic := [x for x in (a, exponent) if isinstance(x, Coefficient)]:
        return symbolic[0].algebra.raised(a, exponent)
    require_modest(a, exponent)
    if type(a) is mpq and type(exponent) is mpq and exponent.denominator == 1:
        return a ** int(exponent)
    base, p = to_sympy(a), to_sympy(exponent)
    if p.is_Rational and is_costly_root(base.as_coeff_Mul()[0], p):
        raise Undecided("an exponent has too many digits for an exact root")
    return from_sympy(base**p)


def evaluated(formula: Expr, x: Constant) -> Constant:
    """A formula in the symbol X, at X = x."""
    if isinstance(x, Coefficient):
        return x.algebra.of(formula, {X: x})
    return from_sympy(formula.xreplace({X: to_sympy(x)}))


def is_zero(value: Constant) -> bool:
    return value.algebra.is_zero(value) if isinstance(value, Coefficient) else not sign(value)


def sign(value: Constant) -> int:
    if isinstance(value, Coefficient):
        return value.algebra.sign(value)
    size = value if type(value) is mpq else approximate(value)
    return int(size > 0) - int(size < 0)


def approximate(value: Constant) -> Real:
    """The value to 15 digits, or as many as quadrature gave. It is 0 only where that is proved."""
    if type(value) is mpq:
        return mp.mpf(value.numerator) / value.denominator
    return _approximate(value)


@lru_cache(maxsize=4096)
def _approximate(value: Expr) -> Real:
    if value.has(Estimate):
        return _estimated(value)
    if value.free_symbols:
        raise Undecided("only the order of a moment is known, not its constant")
    try:
        return _strictly(value)
    except PrecisionExhausted:
        pass
    # Terms cancel past all those digits. Over one denominator, they may cancel exactly.
    top, bottom = value.as_numer_denom()
    top = sp.expand(top.replace(erfc, lambda x: 1 - sp.erf(x)))
    try:
        return _strictly(top) / _strictly(bottom)
    except PrecisionExhausted:
        if sp.simplify(top) == 0:
            return mp.zero
    raise Undecided("two numbers agree to hundreds of digits, yet were not proved equal")


def _estimated(value: Expr) -> Real:
    with precision_for(1), suppress(NotReal):
        number, error = with_error(value)
        if abs(number) > _CLEAR * error:
            return number
    if sp.expand(value.as_numer_denom()[0]) == 0:
        return mp.zero
    raise Undecided("two means agree within the error of quadrature, yet were not proved equal")


def _strictly(value: Expr) -> Real:
    number = value.evalf(15, strict=True, maxn=_DIGITS_TO_TRY)
    if number == 0 and value == 0:
        return mp.zero
    if not number.is_Float:
        raise Undecided("a quantity is not a real number")
    return mp.mpf(number)


class Exponent:
    """A power of d that is irrational or depends on the parameters. It compares by its value."""

    def __init__(self, value: Constant) -> None:
        self.value = value

    @staticmethod
    def of(value: Constant) -> Any:
        """An `Exponent`, unless the value is a fraction."""
        if isinstance(value, sp.Expr):  # log(8)/log(2) is 3
            value = from_sympy(sp.expand_log(value, factor=True))
        return Exponent(value) if isinstance(value, Coefficient | sp.Expr) else value

    @staticmethod
    def unwrapped(exponent: Any) -> Constant:
        return exponent.value if isinstance(exponent, Exponent) else exponent

    def __add__(self, other: Any) -> Any:
        return self.of(plus(self.value, self.unwrapped(other)))

    def __mul__(self, other: Any) -> Any:
        return self.of(times(self.value, self.unwrapped(other)))

    __radd__, __rmul__ = __add__, __mul__

    def _sign_less(self, other: Any) -> int:
        other = self.unwrapped(other)
        if isinstance(self.value, Coefficient):
            return self.value.algebra.sign_of_difference(self.value, other)
        return sign(plus(self.value, -other))

    def __eq__(self, other: object) -> bool:
        return self._sign_less(other) == 0

    def __lt__(self, other: Any) -> bool:
        return self._sign_less(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._sign_less(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._sign_less(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._sign_less(other) >= 0

    def __hash__(self) -> int:
        return hash(self.value)

    def __float__(self) -> float:
        return float(approximate(self.value))

    def __repr__(self) -> str:
        return repr(self.value)
