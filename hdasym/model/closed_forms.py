"""Means of a summand in closed form.

They cover polynomials under every law, anything under two values, and under normal and uniform
noise the functions of x − y, x + y, x or y that are built of powers, |·| and exp.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import product, starmap
from typing import NamedTuple

import sympy as sp

from hdasym.model.arithmetic import erfc
from hdasym.model.continuation import substituted
from hdasym.model.expressions import Expr
from hdasym.model.noise import NORMAL, Noise, Uniform
from hdasym.model.quadrature import NoFormula
from hdasym.model.sums import with_abs, x, y

_T, _U = sp.Dummy("t", real=True), sp.Dummy("u", positive=True)
_HIGHEST_POWER = 12

type SignOf = Callable[[Expr], int]


class Marginal(NamedTuple):
    """The law of one coordinate: mean + deviation · z, with z drawn from `noise`."""

    noise: Noise
    mean: Expr
    deviation: Expr


class _NoClosedForm(NoFormula):
    def __init__(self) -> None:
        super().__init__("a summand at this value")


def closed_mean(g: Expr, p: Marginal, q: Marginal, sign: SignOf) -> Expr | None:
    """E g(x, y) for x of law p and y of law q, or None. `sign` gives the sign of a constant."""
    found = _found(g, p, q)
    for signs, mean in found:
        if all(sign(constant) == side for constant, side in signs.items()):
            return mean
    signs = {}
    try:
        mean = _distributed(_mean(g, p, q, lambda c: signs.setdefault(c, sign(c))))
    except _NoClosedForm:
        mean = None
    found.append((signs, mean))
    return mean


@lru_cache(maxsize=1024)
def _found(g: Expr, p: Marginal, q: Marginal) -> list[tuple[dict[Expr, int], Expr | None]]:
    """A place for the results so far, each with the signs that it rests on."""
    return []


def _distributed(total: Expr) -> Expr:
    """The same with its products of sums multiplied out, so that equal terms cancel."""
    if total.is_Add:
        return sp.Add(*map(_distributed, total.args))
    if not total.is_Mul:
        return total
    choices = product(*(sp.Add.make_args(_distributed(factor)) for factor in total.args))
    return sp.Add(*starmap(sp.Mul, choices))


def _mean(g: Expr, p: Marginal, q: Marginal, sign: SignOf) -> Expr:
    total = sp.S.Zero
    if discrete := {z: atoms for z, law in ((x, p), (y, q)) if g.has(z) and (atoms := _atoms(law))}:
        for choice in product(*discrete.values()):
            values, weights = zip(*choice, strict=True)
            fixed = value_at(g, dict(zip(discrete, values, strict=True)), sign)
            total += sp.Mul(*weights) * _mean(fixed, p, q, sign)
        return total
    for term in sp.Add.make_args(_multiplied_out(g)):
        of_y, rest = term.as_independent(x, as_Add=False)
        if not rest.has(y):
            total += _single(rest, x, p, sign) * _single(of_y, y, q, sign)
        elif (side := next((s for s in (-1, 1) if not _along(term, s).has(y)), None)) is not None:
            total += _of_sum(_along(term, side), p.mean + side * q.mean, (p, q), sign)
        else:
            raise _NoClosedForm
    return total


def _atoms(law: Marginal) -> list[tuple[Expr, Expr]]:
    """A discrete law's values and their probabilities."""
    if law.deviation == 0:
        return [(law.mean, sp.S.One)]
    if not law.noise.discrete:
        return []
    low, high = (law.mean + law.deviation * z for z in law.noise.support)
    return [(low, 1 - law.noise.argument), (high, law.noise.argument)]


def value_at(g: Expr, values: dict[Expr, Expr], sign: SignOf) -> Expr:
    """g at values of x, y or both. At 0/0 the zeros fall to 0 together, as in `sums.terms`."""
    # A parameter may make a value 0, and sympy would cancel it from |x − y|/(|x| + |y|) unseen.
    divides = any(part.base.has(x, y) and not part.exp.is_positive for part in g.atoms(sp.Pow))
    zeros = [z for z, value in values.items() if value == 0 or (divides and sign(value) == 0)]
    result = substituted(g, values | dict.fromkeys(zeros, sp.S.Zero))
    if result.has(sp.nan) and zeros:
        result = sp.limit(g.xreplace(values | dict.fromkeys(zeros, _U)), _U, 0)
    if result.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I, sp.Limit):
        raise _NoClosedForm
    return result


@lru_cache(maxsize=1024)
def _multiplied_out(g: Expr) -> Expr:
    """The summand as a sum of products, leaving whole a polynomial factor in x − y or x + y."""
    if any(p.exp.is_number and abs(p.exp) > _HIGHEST_POWER for p in g.atoms(sp.Pow)):
        raise _NoClosedForm
    g = with_abs(g)
    if g.is_polynomial(x, y):
        return sp.expand(g)
    if g.is_Add:
        return sp.Add(*map(_multiplied_out, g.args))
    if any(not _along(g, side).has(y) for side in (-1, 1)):
        return g
    return sp.expand(g, power_base=False, log=False)


def _along(term: Expr, side: int) -> Expr:
    """The term in t = x + side·y and y."""
    return sp.expand_mul(term.xreplace({x: _T - side * y}))


def _single(f: Expr, name: Expr, law: Marginal, sign: SignOf) -> Expr:
    """The mean of a function of one coordinate."""
    weight, power = f.as_coeff_exponent(name)
    if not weight.has(name) and power.is_Integer and power >= 0:
        if (nu := law.noise.tail_index) is not None and power > 2 and sign(nu - power) <= 0:
            raise _NoClosedForm
        return weight * _raw_moment(int(power), law)
    return _of_sum(f.xreplace({name: _T}), law.mean, (law,), sign)


def _raw_moment(n: int, law: Marginal) -> Expr:
    central = [sp.S.One, sp.S.Zero, sp.S.One, *map(law.noise.moment, range(3, n + 1))]
    return sp.Add(
        *(
            sp.binomial(n, k) * law.mean ** (n - k) * law.deviation**k * central[k]
            for k in range(n + 1)
        )
    )


def _of_sum(h: Expr, mean: Expr, laws: tuple[Marginal, ...], sign: SignOf) -> Expr:
    """E h(t), where t is `mean` plus the noise of these laws, which must be symmetric."""
    if not all(law.noise in (NORMAL, Uniform()) for law in laws):
        raise _NoClosedForm
    variance = sp.Add(*(law.deviation**2 for law in laws if law.noise == NORMAL))
    widths = [sp.sqrt(3) * law.deviation for law in laws if law.noise != NORMAL]
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(h, power_base=False, log=False)):
        corner = _corner(term)
        for side in (1, -1):
            pieces = _pieces(term.xreplace({_T: corner + side * _U}), sign)
            total += sp.Add(
                *(_smoothed(f, side * (mean - corner), variance, widths) for f in pieces)
            )
    return total


def _corner(term: Expr) -> Expr:
    """The one value of t at which a term is not smooth; 0 if there is none."""
    inner = {part.args[0] for part in term.atoms(sp.Abs) if part.has(_T)}
    slopes = [part.diff(_T) for part in inner]
    corners = {-f.xreplace({_T: 0}) / s for f, s in zip(inner, slopes, strict=True)}
    if len(corners) > 1 or any(s.has(_T) for s in slopes):
        raise _NoClosedForm
    return corners.pop() if corners else sp.S.Zero


class _Piece(NamedTuple):
    """weight · u^n · exp(slope·u − curvature·u²) for u > 0, and 0 elsewhere."""

    weight: Expr
    n: int
    slope: Expr
    curvature: Expr

    def integral(self) -> list[_Piece]:
        """Its integral from 0 to u."""
        weight, n, slope, curvature = self
        if curvature != 0:
            raise _NoClosedForm
        if slope == 0:
            return [self._replace(weight=weight / (n + 1), n=n + 1)]
        if n == 0:
            return [
                self._replace(weight=weight / slope),
                _Piece(-weight / slope, 0, curvature, curvature),
            ]
        by_parts = self._replace(weight=-weight * n / slope, n=n - 1)
        return [self._replace(weight=weight / slope), *by_parts.integral()]


def _pieces(f: Expr, sign: SignOf) -> list[_Piece]:
    pieces = []
    for term in sp.Add.make_args(sp.expand(f, power_base=False, log=False)):
        powers = [part for part in sp.Mul.make_args(term) if isinstance(part, sp.exp)]
        exponent = sp.Add(*(part.args[0] for part in powers)).as_poly(_U)
        weight, n = (term / sp.Mul(*powers)).as_coeff_exponent(_U)
        if (
            exponent is None
            or exponent.degree() > 2
            or weight.has(_U)
            or not (n.is_Integer and n >= 0)
        ):
            raise _NoClosedForm
        constant, slope, square = (exponent.nth(k) for k in range(3))
        if square != 0 and sign(square) > 0:
            raise _NoClosedForm
        slope = slope if slope == 0 or sign(slope) else sp.S.Zero
        pieces.append(_Piece(weight * sp.exp(constant), int(n), slope, -square))
    return pieces


def _smoothed(f: _Piece, mean: Expr, variance: Expr, widths: list[Expr]) -> Expr:
    """E f(mean + noise), for normal noise of this variance plus uniforms of these half-widths."""
    if widths:
        width, *rest = widths
        ends = ((side, g) for side in (1, -1) for g in f.integral())
        return sp.Add(
            *(s * _smoothed(g, mean + s * width, variance, rest) / (2 * width) for s, g in ends)
        )
    if variance == 0:  # these are the pieces of an integral, which add up to 0 at u = 0
        u = (mean + sp.Abs(mean)) / 2
        return f.weight * u**f.n * sp.exp(f.slope * u)
    # The exponential tilts the normal law into another, of which this takes a partial moment.
    shrink = 1 + 2 * f.curvature * variance
    m, v = (mean + f.slope * variance) / shrink, variance / shrink
    tilt = (f.slope * mean + f.slope**2 * variance / 2 - f.curvature * mean**2) / shrink
    z = m / sp.sqrt(2 * v)
    # erfc keeps the digits that a large tilt needs; erf cancels against its mirror image.
    above = (1 + sp.erf(z)) / 2 if f.slope == 0 else erfc(-z) / 2
    moments = [above, m * above + sp.sqrt(v / (2 * sp.pi)) * sp.exp(-(z**2))]
    for k in range(1, f.n):
        moments.append(m * moments[k] + k * v * moments[k - 1])
    return f.weight * sp.exp(tilt) / sp.sqrt(shrink) * moments[f.n]
