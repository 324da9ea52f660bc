"""Means that have no closed form, as symbols that carry a value and its error.

A mean gets the same symbol however it arises, so that equal ones cancel exactly. Nothing else can
make a difference of them zero, and it has a sign only if it is well clear of its error.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

import sympy as sp

from hdasym.model.closed_forms import Marginal
from hdasym.model.expressions import Expr
from hdasym.model.noise import NORMAL
from hdasym.model.numbers import Real, evaluate, mp
from hdasym.model.quadrature import Coordinate, Integral, NoFormula, integrate
from hdasym.model.sums import constants_in_d, is_shift_invariant, swapped, with_abs, x, y


class Estimate(sp.Symbol):  # type: ignore[misc]
    """A mean that quadrature gave."""

    integral: Integral


class Diverges(NoFormula):
    """A summand has no finite mean."""


def with_error(expression: Expr, values: Mapping[Expr, Real] = frozendict()) -> tuple[Real, Real]:
    """The value of an expression in estimates, and how far their errors can move it."""
    estimates = expression.atoms(Estimate)
    point = {**values, **{e: mp.mpf(e.integral.value) for e in estimates}}
    value = evaluate(expression, point)

    def moved(e: Estimate, side: int) -> Real:
        return abs(evaluate(expression, point | {e: point[e] + side * e.integral.error}) - value)

    return value, mp.fsum(max(moved(e, 1), moved(e, -1)) for e in estimates)


def centred(g: Expr, p: Marginal, q: Marginal) -> tuple[Marginal, Marginal]:
    """The two laws, moved together to put the first mean at 0 if the summand cannot tell."""
    if not is_shift_invariant(g):
        return p, q
    return p._replace(mean=sp.S.Zero), q._replace(mean=q.mean - p.mean)


@lru_cache(maxsize=4096)
def estimate(g: Expr, p: Marginal, q: Marginal, *, on_diagonal: bool = False) -> Expr:
    """E g(x, y) as a multiple of an `Estimate`, for laws and a summand that hold only numbers."""
    p, q = p if g.has(x) or on_diagonal else q, q if g.has(y) or on_diagonal else p
    if str((p.noise, p.deviation, p.mean)) > str((q.noise, q.deviation, q.mean)):
        g, p, q = swapped(g), q, p
    p, q = centred(g, p, q)
    if p == q and not on_diagonal:
        g = (g + swapped(g)) / 2
    usual = sp.expand(sp.signsimp(g))
    if not (usual.has(x, y) or (on_diagonal and usual != 0)):
        return usual
    factor = usual.as_ordered_terms()[0].as_coeff_Mul()[0]
    key = usual / factor
    laws = (Coordinate(law.noise, float(law.mean), float(law.deviation)) for law in (p, q))
    integral = integrate(g / factor, *laws, on_diagonal=on_diagonal)
    if integral.diverges:
        raise Diverges(f"a sum of {g}, which has no finite mean")
    name = Estimate(f"E[{key} | {p}, {q}{', x = y' * on_diagonal}]", real=True)
    if not hasattr(name, "integral"):
        name.integral = integral
    return factor * name


def settings(g: Expr, p: Marginal, q: Marginal) -> list[Expr]:
    """What the mean of a summand depends on: the means, the deviations, and its constants in d."""
    return [p.mean, p.deviation, q.mean, q.deviation, *constants_in_d(g)[1].values()]


def at_settings(
    g: Expr, p: Marginal, q: Marginal, values: Sequence[Expr]
) -> tuple[Expr, Marginal, Marginal]:
    """The summand and the laws, with these values for their `settings`."""
    template, constants = constants_in_d(g)
    g = template.xreplace(dict(zip(constants, values[4:], strict=True)))
    return g, Marginal(p.noise, *values[:2]), Marginal(q.noise, *values[2:4])


@lru_cache(maxsize=256)
def taylor(
    g: Expr, p: Marginal, q: Marginal, values: tuple[Expr, ...], steps: tuple[Expr, ...]
) -> Expr:
    """The mean to second order, when its `settings` are these values plus these small steps."""
    template, constants = constants_in_d(g)
    template, numbers = with_abs(template), dict(zip(constants, values[4:], strict=True))
    g, p, q = at_settings(g, p, q, values)
    if any(values[i] == 0 != steps[i] for i in (1, 3)):
        raise NoFormula("a sum with no closed form, over coordinates whose variance vanishes")
    # In c/(c + (x − y)²), a c that falls to 0 leaves a peak that no derivative at 0 shows.
    vanishing = [c for c, value in numbers.items() if value == 0]
    bases = [part.base for part in template.atoms(sp.Pow) if not part.exp.is_positive]
    if any(b.has(*vanishing) and not b.xreplace(numbers).is_nonzero for b in bases):
        raise NoFormula("a sum with no closed form, whose terms have no smooth limit")
    normal = p.noise == q.noise == NORMAL and 0 not in (p.deviation, q.deviation)

    def derivative(chosen: tuple[int, ...]) -> Expr:
        try:  # first, since terms that are zero by symmetry then cancel exactly
            return _by_summand(template, numbers, p, q, chosen)
        except NoFormula:
            if normal and max(chosen) < 4:
                return _by_density(g, p, q, chosen)
            raise

    total = estimate(g, p, q)
    for order in (1, 2):
        for chosen in combinations_with_replacement([i for i, z in enumerate(steps) if z], order):
            repeats = order if len(set(chosen)) == 1 else 1
            total += derivative(chosen) * sp.Mul(*(steps[i] for i in chosen)) / repeats
    return total


def _by_density(g: Expr, p: Marginal, q: Marginal, chosen: tuple[int, ...]) -> Expr:
    """The mean's derivative in the `chosen` settings of normal laws. g need not be smooth."""
    m, s, n, t = names = sp.symbols("m s n t", real=True, cls=sp.Dummy)
    density = sp.exp(-(((x - m) / s) ** 2 + ((y - n) / t) ** 2) / 2) / (s * t)
    ratio = sp.expand(
        sp.powsimp(sp.expand_mul(density.diff(*(names[i] for i in chosen)) / density))
    )
    return estimate(g * ratio.xreplace(dict(zip(names, (*p[1:], *q[1:]), strict=True))), p, q)


def _by_summand(
    template: Expr, constants: dict[Expr, Expr], p: Marginal, q: Marginal, chosen: tuple[int, ...]
) -> Expr:
    """The same for any laws. A deviation moves its coordinate in proportion to the noise."""
    if _may_hide_a_corner(template.xreplace(constants)):
        raise NoFormula("a sum with no closed form, whose terms may have a corner under a root")
    noises = [(z - law.mean) / (law.deviation or 1) for z, law in ((x, p), (y, q))]
    moves = [(x, 1), (x, noises[0]), (y, 1), (y, noises[1]), *((c, 1) for c in constants)]
    variables, rates = zip(*(moves[i] for i in chosen), strict=True)
    return _mean_of_derivative(template.diff(*variables).xreplace(constants) * sp.Mul(*rates), p, q)


def _may_hide_a_corner(g: Expr) -> bool:
    """Whether g has a root of what may touch 0, as √(1 − cos x) has. No derivative shows that.

    A linear factor does no harm: it is 0 only at the edge of the support, or else it is in |·|.
    """
    bases = [p.base for p in g.atoms(sp.Pow) if not p.exp.is_integer]
    bases += [1 - f.args[0] ** 2 for f in g.atoms(sp.asin, sp.acos)]
    factors = (f for base in bases for f in sp.Mul.make_args(base) if not f.is_positive)
    insides = (f.args[0] if isinstance(f, sp.Abs) else f for f in factors)
    return any(f.diff(z).has(x, y) for f in insides for z in (x, y))


def _mean_of_derivative(g: Expr, p: Marginal, q: Marginal) -> Expr:
    """A corner along x = y leaves a delta function in a second derivative."""
    corner = sp.Dummy()
    g = g.xreplace({sp.DiracDelta(x - y): corner, sp.DiracDelta(y - x): corner})
    weight = g.diff(corner).xreplace({y: x})
    discrete = any(law.noise.discrete or law.deviation == 0 for law in (p, q))
    if sp.Tuple(g, weight).has(sp.DiracDelta, sp.Derivative, sp.Subs, sp.nan, sp.zoo) or (
        discrete and g.has(corner, sp.sign)
    ):
        raise NoFormula("a sum with corners and no closed form, whose coordinates change with d")
    try:
        return estimate(g.xreplace({corner: sp.S.Zero}), p, q) + estimate(
            weight, p, q, on_diagonal=True
        )
    except Diverges:
        raise NoFormula("a sum whose mean is not smooth in the coordinates' laws") from None
