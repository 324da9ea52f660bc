"""Sums over coordinates as d → ∞: their means as series or formulas, and their noise's order."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp
from gmpy2 import mpq

from hdasym.model.closed_forms import Marginal, closed_mean, value_at
from hdasym.model.estimates import Estimate, at_settings, estimate, settings, taylor
from hdasym.model.expressions import Expr, d
from hdasym.model.moments import remembered
from hdasym.model.quadrature import NoFormula
from hdasym.model.sum_moments import SumMoments
from hdasym.model.sums import Sum, swapped, with_abs, x, y
from hdasym.theory.errors import NoValue, Undecided
from hdasym.theory.series.constants import from_sympy, to_sympy
from hdasym.theory.series.field import Asymptotic, limit_of
from hdasym.theory.series.terms import ONE, Order, Series, largest, outgrows, product

_BOUNDED = (sp.sin, sp.cos, sp.tanh, sp.atan, sp.erf, sp.erfc, sp.sign)


class ExpectedSum(sp.Function):  # type: ignore[misc]
    """The mean of a sum, left standing. Its arguments are the `Sum`, and the points' classes."""

    is_real = True

    def _classes(self, printer: Any) -> str:
        notation, classes = getattr(printer, "notation", None), map(int, self.args[1:])
        return ",".join(notation.index(a) if notation else str(a + 1) for a in classes)

    def _sympystr(self, printer: Any) -> str:
        return f"E[{printer._print(self.args[0])}; {self._classes(printer)}]"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\operatorname{{E}}_{{{self._classes(printer)}}}{printer._print(self.args[0])}"
        return rf"\left({text}\right)^{{{exp}}}" if exp else text


class SumFormulas(SumMoments):
    """The means as formulas, where they have closed forms."""

    def mean(self, g: Expr, a: int, b: int) -> Expr:
        with suppress(NotImplementedError):
            if not self.moments.abstract:
                return super().mean(g, a, b)
        classes = [c for c, name in ((a, x), (b, y)) if g.has(name)]
        return ExpectedSum(Sum(g if g.has(x) else swapped(g)), *classes)

    def term(self, g: Expr, p: Marginal, q: Marginal) -> Expr:
        if (closed := closed_mean(g, p, q, self._sign)) is None:
            raise NoFormula("a sum whose mean has no closed form")
        return closed

    def _sign(self, constant: Expr) -> int:
        return self.field.sign(constant.xreplace({d: sp.Dummy(positive=True)}))


class _Growth(NamedTuple):
    """A function's moments are of at most this `order`, and need those of x and y to `degrees`."""

    order: Order | None
    degrees: tuple[Expr, Expr] = (sp.S.Zero, sp.S.Zero)


class SumSeries(SumMoments):
    """The means as series in d."""

    field: Asymptotic

    @remembered
    def term(self, g: Expr, p: Marginal, q: Marginal) -> Series:
        if (closed := closed_mean(g, p, q, self.field.sign)) is not None:
            return self._series(closed)
        if self.field.symbolic:
            raise NoFormula("a sum with no closed form, while a parameter has a range")
        deviation = self._deviation(g, p, q)  # which also shows that there is a mean
        if (limits := self._limits(g, p, q)) is None:
            return self._series(g.xreplace({x: p.mean, y: q.mean})) + Series(error=deviation)
        steps = [z - limit for z, limit in zip(settings(g, p, q), limits, strict=True)]
        size = largest(self._series(step).bound for step in steps)
        if size is None:
            return self._series(estimate(*at_settings(g, p, q, limits)))
        rest = self.field.leading(Series([(product(size, size) or ONE, mpq(1))])).error
        return self._series(taylor(g, p, q, tuple(limits), tuple(steps))) + Series(error=rest)

    def _series(self, formula: Expr) -> Series:
        """A formula that has no value says nothing about the mean, which may still have one."""
        with suppress(NoValue):
            estimates = {e: Series.constant(e) for e in formula.atoms(Estimate)}
            if isinstance(value := self.field.of(formula, estimates), Series):
                return value
        raise Undecided("the formula for the mean of a sum has no value")

    def _limits(self, g: Expr, p: Marginal, q: Marginal) -> list[Expr] | None:
        """The limits of the `settings`, if they are finite and no noise fades or changes law."""
        limits = [limit_of(self._series(z)) for z in settings(g, p, q)]
        finite = [z for z in limits if isinstance(z, Series)]
        if len(finite) < len(limits) or p.noise.varies_with_d or q.noise.varies_with_d:
            return None
        if any(law.deviation != 0 and z.is_zero() for law, z in ((p, finite[1]), (q, finite[3]))):
            return None
        return [to_sympy(z.as_constant()) for z in finite]

    @remembered
    def variance(self, g: Expr, a: int, b: int) -> Series:
        """A bound on the variance of the sum."""
        deviations = ((i, self._deviation(g, *self.laws(g, a, b, i))) for i in self.blocks)
        sizes = self.moments.sizes
        return Series(error=largest(product(sizes[i].bound, product(z, z)) for i, z in deviations))

    @remembered
    def _deviation(self, g: Expr, p: Marginal, q: Marginal) -> Order | None:
        """A bound on one term's standard deviation: by its size, its slopes, or quadrature."""
        if g == 0 or p.deviation == 0 == q.deviation:
            return None
        if p.noise.varies_with_d or q.noise.varies_with_d:
            raise NoFormula("a sum over coordinates whose noise law changes with d")
        bounds: list[Order | None] = []
        with suppress(NoFormula):
            bounds.append(self._root_mean_square(g, p, q))
        with suppress(NoFormula):
            moves = ((z, law) for z, law in ((x, p), (y, q)) if law.deviation != 0)
            bounds.append(largest(self._by_slope(g, z, law, p, q) for z, law in moves))
        if bounds:
            return None if None in bounds else min(filter(None, bounds))
        if self.field.symbolic or (limits := self._limits(g, p, q)) is None:
            raise NoFormula("the noise of this sum, over coordinates that have no limiting law")
        if not all(self._tails_cover(g, law) for law in (p, q)):
            raise NoFormula("a sum whose terms may have no finite variance")
        estimate(*at_settings(g**2, p, q, limits))  # which raises if it is infinite
        return ONE

    def _tails_cover(self, g: Expr, law: Marginal) -> bool:
        """Whether no exponent in g is of a higher degree than that in the law's density.

        Otherwise g may overtake the density only beyond the last node, where quadrature cannot see.
        """
        if law.deviation == 0 or law.noise.bounded:
            return True
        powers = (part.as_base_exp() for part in g.atoms(sp.exp, sp.Pow))
        exponents = [exponent * sp.log(base) for base, exponent in powers if exponent.has(x, y)]
        exponents += [s * f.args[0] for f in g.atoms(sp.sinh, sp.cosh) for s in (1, -1)]
        rising = (t for e in exponents for t in sp.Add.make_args(e) if not self._never_negative(-t))
        degrees = (sum(self._growth(t, {x: ONE, y: ONE}).degrees) for t in rising)
        return law.noise.tail_index is None and max(degrees, default=0) <= 1 + law.noise.gaussian

    def _by_slope(self, g: Expr, z: Expr, law: Marginal, p: Marginal, q: Marginal) -> Order | None:
        slope = self._root_mean_square(with_abs(g).diff(z), p, q, times_noise_of=z)
        return product(slope, self._series(law.deviation).bound)

    def _root_mean_square(
        self, g: Expr, p: Marginal, q: Marginal, times_noise_of: Expr = None
    ) -> Order | None:
        laws = {x: p, y: q}
        reach = {z: largest(self._series(v).bound for v in law[1:]) for z, law in laws.items()}
        order, degrees = self._growth(g, reach)
        for (z, law), degree in zip(laws.items(), degrees, strict=True):
            needed = 2 * (degree + int(z == times_noise_of))
            if law.deviation != 0 and not law.noise.has_moment(needed, self.field):
                raise NoFormula("a sum whose terms may have no finite variance")
        return order

    def _growth(self, g: Expr, reach: dict[Expr, Order | None]) -> _Growth:
        """A bound on g by powers of |x| and |y|, which are of the orders in `reach`."""
        if g in reach:
            return _Growth(reach[g], (sp.S(int(g == x)), sp.S(int(g == y))))
        if not g.has(x, y):
            return _Growth(self._series(g).bound)
        if isinstance(g, _BOUNDED) or (g.func is sp.exp and self._never_negative(-g.args[0])):
            return _Growth(ONE)
        if g.func is sp.log or (g.is_Pow and g.exp.is_Rational and g.exp < 0):
            constant, rest = g.args[0].as_independent(x, y, as_Add=True)
            if self.field.sign(constant) > 0 and self._never_negative(rest):
                if g.func is sp.log:  # log(1 + u) is below a multiple of any root of u
                    root = (rest / constant) ** sp.Rational(1, 100)
                    return self._growth(sp.log(constant) + root, reach)
                return _Growth(self._series(constant**g.exp).bound)
        if g.is_Pow and g.exp.is_Rational and g.exp > 0:
            order, (of_x, of_y) = self._growth(g.base, reach)
            return _Growth(order and order.raised(from_sympy(g.exp)), (of_x * g.exp, of_y * g.exp))
        if not isinstance(g, sp.Add | sp.Mul | sp.Abs | sp.Min | sp.Max):
            raise NoFormula(f"the growth of {g}")
        orders, degrees = zip(*(self._growth(part, reach) for part in g.args), strict=True)
        of_x, of_y = map(sum if g.is_Mul else max, zip(*degrees, strict=True))
        return _Growth(reduce(product, orders) if g.is_Mul else largest(orders), (of_x, of_y))

    def _never_negative(self, g: Expr) -> bool:
        terms = (term.as_independent(x, y, as_Add=False) for term in sp.Add.make_args(g))
        return all(rest.is_nonnegative and self.field.sign(c) >= 0 for c, rest in terms)

    def is_settled(self, summands: Sequence[Expr], block: int) -> bool:
        """Whether a block's terms have limiting laws, so that many of them sum to a normal one."""
        if sp.Tuple(*summands).has(sp.floor, sp.ceiling):
            return False  # a few values of such a term say nothing of those around them
        pairs = ((g, a, b) for g in summands for a in self.classes for b in self.classes)
        return all(self._limits(g, *self.laws(g, a, b, block)) is not None for g, a, b in pairs)

    def pair_variance(self, slopes: dict[Expr, Series], a: int, b: int) -> Series:
        """The order of the variance that needs both points, in Σ slope · (the summand's sum).

        Its constant is not worked out. It is more than a bound if, in a block that grows, the
        terms are not of the form f(x) + h(y): two values each of x and y can show that.
        """
        m = self.moments
        bound = largest((s * s * self.variance(g, a, b)).bound for g, s in slopes.items())
        for i in (i for i in self.blocks if m.fixed_sizes[i] is None):
            if bound and self.is_settled(list(slopes), i):
                parts = (s * self._interaction(g, a, b, i) for g, s in slopes.items())
                order = sum(parts, m.zero).order()
                if not outgrows(bound, product(m.sizes[i].order(), product(order, order))):
                    return Series([(bound, mpq(1))])
        return Series(error=bound)

    def _interaction(self, g: Expr, a: int, b: int, block: int) -> Series:
        """g(u, v) − g(u, v′) − g(u′, v) + g(u′, v′), at values that the coordinates can take."""
        (u, other_u), (v, other_v) = (
            [
                law.mean + law.deviation * z
                for z in (law.noise.support if law.noise.discrete else (0, 1))
            ]
            for law in self.laws(g, a, b, block)
        )
        corners = ((1, u, v), (-1, u, other_v), (-1, other_u, v), (1, other_u, other_v))
        values = (side * value_at(g, {x: s, y: t}, self.field.sign) for side, s, t in corners)
        return self._series(sp.Add(*values))
