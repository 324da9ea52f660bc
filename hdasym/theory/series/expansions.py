"""Elementary functions of asymptotic series."""

import math
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from gmpy2 import mpq

from hdasym.model.arithmetic import erfc
from hdasym.model.expressions import Expr
from hdasym.model.matern import Matern
from hdasym.theory.errors import NoValue, TermsCancel, Undecided
from hdasym.theory.series.algebra import X, Y
from hdasym.theory.series.coefficients import Coefficient, Constant
from hdasym.theory.series.constants import (
    Exponent,
    evaluated,
    from_sympy,
    is_zero,
    plus,
    raised,
    require_modest,
    sign,
    times,
    to_sympy,
)
from hdasym.theory.series.terms import FLAT, LOG, LOG_LOG, ONE, Growth, Order, Series, depth

UNIT = Series.constant(mpq(1))
BOUNDED = Series(error=ONE)
_MINUS_ONE = mpq(-1)


def _split(x: Series) -> tuple[Series, Constant, Series]:
    """The parts that grow, that stay, and that vanish."""
    vanishing = x.error is None or x.error < ONE
    large = Series((t for t in x.terms if t[0] > ONE), None if vanishing else x.error)
    small = Series((t for t in x.terms if t[0] < ONE), x.error if vanishing else None)
    return large.trimmed(), next((c for order, c in x.terms if order == ONE), mpq(0)), small


def _taylor(coefficient: Callable[[int], Constant], small: Series) -> Series:
    """Σ coefficient(k) · small^k, for a function that is smooth at 0."""
    total, step = Series.constant(coefficient(0)), small
    for k in range(1, depth.get() + 1):
        if not step.terms or (total.error is not None and step.terms[0][0] <= total.error):
            break
        total, step = total + step.scaled(coefficient(k)), step * small
    return total + Series(error=step.bound)


def _factor(x: Series) -> tuple[Order, Constant, Series]:
    """x = c · order · (1 + small)."""
    lead = x.lead()
    if lead is None:
        raise NoValue("an expression divides by zero, or takes its logarithm")
    order, c = lead
    rest = Series((term for term in x.terms if term[0] < order), x.error)
    return order, c, rest.scaled(raised(c, _MINUS_ONE), order.raised(_MINUS_ONE))


def power(x: Series, exponent: Series) -> Series:
    """x to a power that may depend on d. A zero x needs an exponent that is not negative."""
    p: Constant = exponent.as_constant()
    if type(p) is mpq and p.denominator == 1 and p >= 0:
        require_modest(x.terms[0][1] if x.terms else mpq(1), p)
        return _whole_power(x, int(p))
    x = x.trimmed()
    if not x.terms and exponent.sign() == 0:
        return UNIT
    if x.bound is None and exponent.sign() > 0:
        return x
    if p is None:
        if x.sign() < 0:  # only whole exponents give real values, whose signs alternate
            return Series(error=exp(exponent * log(-x)).bound)
        return exp(exponent * log(x))
    if not x.terms and sign(p) > 0:
        return Series(error=x.error and x.error.raised(p))
    order, c, small = _factor(x)
    if not to_sympy(p).is_integer and sign(c) < 0:
        # A parameter may still take a whole value, for which the power is real.
        raise (Undecided if isinstance(p, Coefficient) else NoValue)(
            "a root of a negative number is taken"
        )
    binomial = _taylor(lambda k: _binomial(p, k), small)
    return binomial.scaled(raised(c, p), order.raised(p))


def _binomial(p: Constant, k: int) -> Constant:
    return reduce(times, (times(plus(p, mpq(-i)), mpq(1, i + 1)) for i in range(k)), mpq(1))


def _whole_power(x: Series, p: int) -> Series:
    if p <= 1:
        return x if p else UNIT
    half = _whole_power(x, p // 2)
    return half * half * x if p % 2 else half * half


def exp(x: Series) -> Series:
    large, c, small = _split(x)
    terms = large.terms
    if large.error is not None and large.error > ONE:
        # Only a bound is left, and it must hold whatever the remainder's constant is.
        above = max(large.error, LOG).times(LOG.raised(mpq(1, 1000)))
        terms = [*(term for term in terms if term[0] > above), (above, mpq(1))]
    if any(order.growth or (order < LOG and order != LOG_LOG) for order, _ in terms):
        raise Undecided("a quantity grows at a rate that is not exp(d^a)·d^p·log(d)^q")
    growth = Growth((o[1:], c) for o, c in terms if o > LOG) or FLAT
    powers = (next((c for o, c in terms if o == rate), mpq(0)) for rate in (LOG, LOG_LOG))
    order = Order(growth, *map(Exponent.of, powers))
    if large.error is not None:
        return Series(error=order)
    series = _taylor(lambda k: mpq(1, math.factorial(k)), small)
    return series.scaled(evaluated(sp.exp(X), c), order)


def log(x: Series) -> Series:
    order, c, small = _factor(x)
    if sign(c) < 0:
        raise NoValue("an expression takes the logarithm of a negative number")
    if order.loglogs != 0:
        raise Undecided("a quantity grows as log(log(log(d)))")
    growth = [(Order(FLAT, *key), coefficient) for key, coefficient in order.growth]
    powers = [(LOG, Exponent.unwrapped(order.power)), (LOG_LOG, Exponent.unwrapped(order.logs))]
    leading = Series([*growth, *powers, (ONE, evaluated(sp.log(X), c))])
    return leading + _taylor(lambda k: mpq((-1) ** (k + 1), k) if k else mpq(0), small)


def absolute(x: Series) -> Series:
    """|x|. Where all the terms cancel, the bound on the remainder holds for either sign."""
    try:
        return -x if x.sign() < 0 else x
    except TermsCancel:
        return x


def maximum(x: Series, y: Series) -> Series:
    gap = x - y
    try:
        return y if gap.sign() < 0 else x
    except TermsCancel:
        return x + gap


def rounded(function: Any, x: Series) -> Series:
    """sympy's `ceiling` or `floor`."""
    large, c, small = _split(x)
    if large.bound is not None:
        whole = x.error is None and all(
            o.is_power and type(o.power) is type(c) is mpq
            and o.power >= 0 and o.power.denominator == c.denominator == 1
            for o, c in x.terms
        )  # fmt: skip
        return x if whole else x + BOUNDED
    value = evaluated(function(X), c)
    if small.bound is not None and is_zero(plus(value, times(c, _MINUS_ONE))):
        value = plus(value, evaluated(function(X), mpq(small.sign(), 2)))
    return Series.constant(value)


def smooth(function: Any, x: Series) -> Series:
    """A sympy function that is analytic on its domain, such as tanh."""
    large, c, small = _split(x)
    if large.bound is not None:
        return _far_out(function, x)
    if small.bound is not None:
        _taylor_coefficient(function, c, 1)  # refuses the ends of asin's domain
    return _taylor(lambda k: _taylor_coefficient(function, c, k), small)


@lru_cache(maxsize=1024)
def _derivative(function: Any, k: int) -> Expr:
    return sp.expand_mul(_derivative(function, k - 1).diff(X) / k) if k else function(X)


def _taylor_coefficient(function: Any, at: Constant, k: int) -> Constant:
    value = evaluated(_derivative(function, k), at)
    if isinstance(value, sp.Expr) and (
        value.has(sp.zoo, sp.nan, sp.oo) or value.is_extended_real is False
    ):
        raise Undecided(f"{function} is not smooth and real at its argument's limit")
    return value


def matern(nu: Series, t: Series) -> Series:
    """Matérn's function, for a fixed smoothness ν."""
    v, (large, c, small) = nu.as_constant(), _split(t)
    if v is None or sign(v) <= 0 or t.sign() < 0:
        raise Undecided("matern(nu, b) needs a fixed nu > 0 and b >= 0")

    def constant(formula: Expr) -> Constant:
        """A formula in X for ν and Y for the limit of t."""
        if symbolic := [z for z in (v, c) if isinstance(z, Coefficient)]:
            return symbolic[0].algebra.of(formula, {X: v, Y: c})
        return from_sympy(formula.xreplace({X: to_sympy(v), Y: to_sympy(c)}))

    if large.bound is not None:  # Hankel's expansion of K_ν
        terms = _taylor(
            lambda k: constant(sp.rf(X - k + sp.S.Half, 2 * k) / sp.factorial(k) / 2**k),
            power(t, -UNIT),
        )
        scale = constant(sp.sqrt(2 * sp.pi) / 2**X / sp.gamma(X))
        return (terms * exp(-t) * power(t, nu - UNIT.scaled(mpq(1, 2)))).scaled(scale)
    if not is_zero(c):
        return _taylor(lambda k: constant(_matern_term(k)), small)
    if t.is_zero():
        return UNIT
    if type(v) is not mpq or v.denominator == 1:
        raise Undecided("Matérn's function near 0 is not a power series, at this nu")

    def bessel(order: Expr) -> Series:
        """Γ(1 + order) (t/2)^−order I_order(t)."""
        return _taylor(lambda k: constant(1 / sp.rf(1 + order, k) / sp.factorial(k) / 4**k), t * t)

    weight = constant(sp.gamma(1 - X) / sp.gamma(1 + X) / 4**X)
    return bessel(-X) - (power(t, nu * 2) * bessel(X)).scaled(weight)


@lru_cache(maxsize=64)
def _matern_term(k: int) -> Expr:
    return sp.expand_mul(_matern_term(k - 1).diff(Y) / k) if k else Matern(X, Y)


def _far_tail(x: Series) -> Series:
    """erfc(x) for an x that tends to infinity."""
    inverse = power(x, -UNIT)
    terms = _taylor(lambda k: mpq(math.prod(range(1, 2 * k, 2)), (-2) ** k), inverse * inverse)
    return (terms * inverse * exp(-x * x)).scaled(1 / sp.sqrt(sp.pi))


def _far_out(function: Any, x: Series) -> Series:
    """A smooth function of an argument that does not stay bounded."""
    x = x.trimmed()
    if function in (sp.sinh, sp.cosh):
        return (exp(x) + exp(-x) * (1 if function is sp.cosh else -1)).scaled(mpq(1, 2))
    if function is erfc:
        return _far_tail(x) if x.sign() > 0 else UNIT * 2 - _far_tail(-x)
    if function not in (sp.sin, sp.cos, sp.tanh, sp.atan, sp.erf):
        raise Undecided(f"{function} has no limit at infinity")
    if function in (sp.sin, sp.cos) or not x.terms:
        return BOUNDED
    side, inverse = x.sign(), Series.constant(_MINUS_ONE)
    x = x * side
    if function is sp.tanh:
        decay = exp(x * -2)
        return (UNIT - decay) * power(UNIT + decay, inverse) * side
    if function is sp.atan:
        return (Series.constant(sp.pi / 2) - smooth(sp.atan, power(x, inverse))) * side
    return (UNIT + Series(error=exp(-x * x).bound)) * side
