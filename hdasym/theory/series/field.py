"""Expressions in d as asymptotic series, and their limits."""

from collections.abc import Hashable, Mapping
from functools import reduce
from typing import NamedTuple

import sympy as sp
from gmpy2 import mpq

from hdasym.model.arithmetic import erfc
from hdasym.model.claims import limit
from hdasym.model.expressions import Expr, d
from hdasym.model.fields import Field
from hdasym.model.matern import Matern
from hdasym.theory.errors import NoValue, TermsCancel, Undecided
from hdasym.theory.series import expansions
from hdasym.theory.series.coefficients import Coefficient, Constant
from hdasym.theory.series.constants import Exponent, from_sympy, is_zero, sign
from hdasym.theory.series.terms import DEPTHS, LOG_LOG, ONE, D, Series, product

_SMOOTH = (
    sp.sin,
    sp.cos,
    sp.tan,
    sp.asin,
    sp.acos,
    sp.atan,
    sp.sinh,
    sp.cosh,
    sp.tanh,
    sp.erf,
    erfc,
)
_LITTLE_O = LOG_LOG.raised(mpq(-1, 10**6))  # stands for o(1): it vanishes, but barely
MOMENTS, KAPPAS = 1, 2  # the levels of abbreviation: the κs are written in the moments
_UNDEFINED = "an expression is 0/0, 0·∞ or ∞ − ∞"


class Infinite(NamedTuple):
    """∞ or −∞, by the sign `side`."""

    side: int

    def sign(self) -> int:
        return self.side


type Extended = Series | Infinite


def limit_of(x: Extended) -> Extended:
    """The limit as d → ∞: a constant series, or infinite."""
    if isinstance(x, Infinite):
        return x
    for order, c in x.terms:
        if order == ONE:
            return Series.constant(c)
        if order > ONE and not is_zero(c):
            return Infinite(sign(c))
    if x.error is not None and x.error >= ONE:
        raise TermsCancel
    return Series()


class Asymptotic(Field):
    """Series in d. A positive number divided by zero is infinite."""

    symbolic = False  # whether coefficients may depend on parameters
    depths: tuple[int, ...] = DEPTHS  # the numbers of terms to try, while all of them cancel

    def parameter(self, symbol: Expr) -> Constant:
        """The value of a parameter that has kept its range."""
        raise Undecided(f"{symbol} has no value")

    def constant(self, expression: Expr) -> Constant:
        """An expression that does not depend on d, such as a sample size."""
        return from_sympy(expression)

    def abbreviated(self, value: Series, level: int, *, single: bool = False) -> Series:
        """The same value. Where coefficients are formulas, they may be given names."""
        return value

    def of(self, expression: Expr, values: Mapping[Expr, Extended] | None = None) -> Extended:
        if expression.is_Rational or expression.is_NumberSymbol:
            return Series.constant(from_sympy(expression))
        if values and expression in values:
            return values[expression]
        if expression.is_Symbol:
            term = (D, mpq(1)) if expression == d else (ONE, self.parameter(expression))
            return Series([term])
        if expression in (sp.oo, -sp.oo):
            return Infinite(1 if expression > 0 else -1)
        if expression.is_Atom:
            raise Undecided("a quantity is not a real number")
        if isinstance(expression, sp.Derivative | sp.Subs):
            raise Undecided("the kernel has no derivative")
        parts = [self.of(part, values) for part in expression.args]
        if expression.func is limit:
            return limit_of(parts[0])
        series = [part for part in parts if isinstance(part, Series)]
        if len(series) < len(parts):
            return _with_infinity(expression.func, parts)
        return _apply(expression.func, series)

    def size(self, expression: Expr) -> Series:
        """A size such as d/2 or d^(2/3) is read along the dimensions where it is whole."""
        x = self.of(expression)
        if not isinstance(x, Series):
            raise Undecided("a block is infinite")
        x = x.trimmed()
        plain = all(
            o >= ONE and o.is_power and not any(map(_is_irrational, (c, o.power)))
            for o, c in x.terms
        )
        stays = next((c for order, c in x.terms if order == ONE), mpq(0))
        if plain and x.error is None and type(stays) is mpq and stays.denominator == 1:
            return x
        return expansions.rounded(sp.ceiling, x)

    def rational(self, x: Constant) -> Series:
        return Series.constant(x if isinstance(x, Coefficient) else mpq(x))

    def fixed_size(self, expression: Expr) -> int | None:
        constant = self.size(expression).as_constant()
        if isinstance(constant, Coefficient):
            raise Undecided("the size of a fixed block is not a number")
        return None if constant is None else int(constant)

    def sign(self, expression: Expr) -> int:
        return self.of(expression).sign()

    def is_zero(self, expression: Expr) -> bool:
        value = self.of(expression)
        return isinstance(value, Series) and value.is_zero()

    def key(self, value: Series) -> Hashable:
        return tuple(value.terms) if value.error is None else value

    def leading(self, value: Series) -> Series:
        return value + Series(error=product(value.bound, _LITTLE_O))

    def order_only(self, value: Series) -> Series:
        return Series(error=value.bound)


def _is_irrational(x: Constant) -> bool:
    return isinstance(Exponent.unwrapped(x), sp.Expr)


def _apply(function: type, parts: list[Series]) -> Extended:
    if function is sp.Add:
        return reduce(Series.__add__, parts)
    if function is sp.Mul:
        return reduce(Series.__mul__, parts)
    if function is sp.Pow:
        if _may_be_negative(parts[1]) and parts[0].is_zero() and parts[1].sign() < 0:
            return Infinite(1)
        return expansions.power(*parts)
    if function is sp.Max:
        return reduce(expansions.maximum, parts)
    if function is sp.Min:
        return -reduce(expansions.maximum, (-part for part in parts))
    if function in (sp.ceiling, sp.floor):
        return expansions.rounded(function, parts[0])
    if function in _SMOOTH:
        return expansions.smooth(function, parts[0])
    if function is Matern:
        return expansions.matern(*parts)
    if function in (sp.sign, sp.Heaviside, sp.DiracDelta):  # from derivatives of abs and max
        side = parts[0].sign()
        if not side:
            raise Undecided("the kernel has a corner at the expected inner products")
        return Series.constant(from_sympy(function(side)))
    single = {sp.exp: expansions.exp, sp.log: expansions.log, sp.Abs: expansions.absolute}
    if function not in single:
        raise Undecided(f"the analysis does not know the function {function}")
    return single[function](parts[0])


def _may_be_negative(exponent: Series) -> bool:
    """False for a plain positive number, which spares asking whether the base is zero."""
    p = exponent.as_constant()
    return p is None or type(p) is not mpq or p < 0


def _with_infinity(function: type, parts: list[Extended]) -> Extended:
    sides = {part.side for part in parts if isinstance(part, Infinite)}
    finite = [part for part in parts if isinstance(part, Series)]
    if function is sp.Add and len(sides) == 1:
        return Infinite(*sides)
    if function is sp.Mul and (side := reduce(lambda s, part: s * part.sign(), parts, 1)):
        return Infinite(side)
    if function is sp.Abs:
        return Infinite(1)
    if function in (sp.Max, sp.Min):
        winner = 1 if function is sp.Max else -1
        if winner in sides or not finite:
            return Infinite(winner if winner in sides else -winner)
        return _apply(function, finite)
    if sides == {1} and function in (sp.exp, sp.log):
        return Infinite(1)
    if sides == {1} and function is sp.Pow and isinstance(parts[1], Series) and parts[1].sign():
        return Infinite(1) if parts[1].sign() > 0 else Series()
    raise (NoValue if function in (sp.Add, sp.Mul) else Undecided)(_UNDEFINED)
