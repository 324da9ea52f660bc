"""The means of sums over coordinates in any field, and their covariances at one d."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.closed_forms import Marginal, closed_mean
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.documents import at
from hdasym.model.estimates import (
    Diverges,
    at_settings,
    centred,
    estimate,
    settings,
    taylor,
    with_error,
)
from hdasym.model.expressions import Expr, d
from hdasym.model.fields import Value
from hdasym.model.moments import Moments, remembered
from hdasym.model.noise import StudentT
from hdasym.model.numbers import NotReal, Real, evaluate, mp
from hdasym.model.quadrature import Coordinate, NoFormula
from hdasym.model.sum_covariances import Covariances, covariances
from hdasym.model.sums import (
    constants_in_d,
    mirrored,
    require_defined,
    sees_coordinates,
    summand,
    swapped,
    x,
    y,
)

_FAR_BITS = 40_000  # at d = 2^40000 a setting that has a limit is there, as far as floats can tell
_VANISHED = 1e-60
_NEAR = 1e-4  # in deviations: a step whose cube is below the error of quadrature


class SumMoments:
    """The moments of sums over independent coordinates, block by block. Classes count from 0.

    Where a mean has no closed form, this class needs numbers at one d. If it works `marginally`,
    it takes dependent coordinates for independent ones.
    """

    def __init__(self, moments: Moments, *, marginally: bool = False) -> None:
        self.moments, self.field, self.marginally = moments, moments.field, marginally
        empty = (
            size == 0 for size in (moments.sizes if self.field.dimension else moments.fixed_sizes)
        )
        self.blocks = [i for i, is_empty in enumerate(empty) if not is_empty]
        self.classes = range(len(moments.populations))

    def require_independent(self) -> None:
        for population in self.moments.populations:
            if population.correlation != INDEPENDENT or population.noise.shared_scale:
                raise NoFormula("a sum over coordinates that are not independent")

    @remembered
    def marginal(self, a: int, block: int) -> Marginal:
        """The law of one coordinate, were the coordinates uncorrelated."""
        population = self.moments.populations[a]
        noise, variance = population.noise, population.variance[block]
        deviation = sp.S.Zero if self.field.is_zero(variance) else sp.sqrt(variance)
        noise = StudentT(noise.argument) if noise.shared_scale else noise
        return Marginal(noise, population.mean[block], deviation)

    def laws(self, g: Expr, a: int, b: int, block: int) -> tuple[Marginal, Marginal]:
        """The laws of x and y in a block. One that the summand does not use copies the other."""
        a, b = a if g.has(x) else b, b if g.has(y) else a
        return centred(g, self.marginal(a, block), self.marginal(b, block))

    def mean(self, g: Expr, a: int, b: int) -> Value:
        """E Σ g(x_c, y_c), for independent points x of class a and y of class b."""
        if not self.marginally and g not in (x, y):
            self.require_independent()
        return self._total(
            g if g.has(x) else swapped(g), *(self.laws(g, a, b, i) for i in self.blocks)
        )

    @remembered
    def _total(self, g: Expr, *laws: tuple[Marginal, Marginal]) -> Value:
        """Equal laws give the very same value, which then cancels whatever its error."""
        parts = (
            self.moments.sizes[i] * self.term(g, *own)
            for i, own in zip(self.blocks, laws, strict=True)
        )
        return sum(parts, self.moments.zero)

    def term(self, g: Expr, p: Marginal, q: Marginal) -> Value:
        """The mean of one term."""
        return self.term_with_error(g, p, q)[0]

    @remembered
    def term_with_error(self, g: Expr, p: Marginal, q: Marginal) -> tuple[Real, Real]:
        if (closed := closed_mean(g, p, q, self.field.sign)) is not None:
            return self.field.of(closed), mp.zero
        p, q = (law._replace(noise=law.noise.at(self.field)) for law in (p, q))
        now = [self.field.of(setting) for setting in settings(g, p, q)]
        # Classes that draw together differ by less than a float holds, so expand about the limit.
        with suppress(NotReal):
            limits = [evaluate(z, {d: mp.ldexp(1, _FAR_BITS)}) for z in settings(g, p, q)]
            limits = [mp.chop(limit, _VANISHED) for limit in limits]
            steps = {sp.Symbol(f"step_{i}"): z - limits[i] for i, z in enumerate(now)}
            size = max(map(abs, steps.values())) / (min(filter(None, now[1:4:2]), default=1))
            if 0 < size < _NEAR:
                moving = tuple(name if step else sp.S.Zero for name, step in steps.items())
                value, error = with_error(taylor(g, p, q, _rounded(limits), moving), steps)
                return value, error + 10 * size**3 * abs(value)
        return with_error(estimate(*at_settings(g, p, q, _rounded(now))))

    def coordinate(self, a: int, block: int) -> Coordinate:
        """The same as `marginal`, in floats."""
        noise, *numbers = self.marginal(a, block)
        return Coordinate(
            noise.at(self.field), *map(float, _rounded([*map(self.field.of, numbers)]))
        )

    def at_this_d(self, g: Expr) -> Expr:
        """The summand with numbers for its constants in d."""
        template, constants = constants_in_d(g)
        numbers = _rounded([*map(self.field.of, constants.values())])
        return template.xreplace(dict(zip(constants, numbers, strict=True)))

    def covariances(self, summands: Sequence[Expr], block: int) -> Covariances:
        """Those of one coordinate's terms in a block. Nearly equal laws share one quadrature."""
        self.require_independent()
        laws = tuple(self.coordinate(a, block).rounded() for a in self.classes)
        return covariances(tuple(map(self.at_this_d, summands)), laws)

    def require_defined(self, g: Expr) -> None:
        """Refuse a summand that has no value, or no mean, on some classes' coordinates."""
        for a, b, block in product(self.classes, self.classes, self.blocks):
            if b < a and mirrored(g) == g:
                continue
            p, q = (self.coordinate(c, block) for c in (a if g.has(x) else b, b if g.has(y) else a))
            classes = f"class {a + 1}" if a == b else f"classes {a + 1} and {b + 1}"
            place = (
                f"for coordinates of {classes}, which run from {min(p.ends + q.ends):.4g} to "
                f"{max(p.ends + q.ends):.4g}. Change the kernel or the noise: gamma(k) is positive "
                "where mean >= sqrt(k*variance)."
            )
            connected = not (p.discrete and q.discrete)
            require_defined(self.at_this_d(g), p.sample(), q.sample(), place, connected=connected)
            try:
                self.term(g, *self.laws(g, a, b, block))
            except Diverges:
                raise InputError(
                    f"sum({g}) has no mean for coordinates of {classes}: its terms are too often "
                    "too large. Use a bounded summand, or noise with lighter tails."
                ) from None


def require_defined_sums(moments: Moments) -> None:
    """Refuse a kernel with a sum that has no value, or no mean, at the moments' one d."""
    kernel, sums = moments.scenario.kernel, SumMoments(moments, marginally=True)
    with at("kernel"):
        for argument in filter(sees_coordinates, kernel.arguments):
            with suppress(NotReal):
                sums.require_defined(summand(argument))


def _rounded(numbers: Sequence[Real]) -> tuple[Expr, ...]:
    """The numbers as fractions with a float's digits."""
    floats = [float(number) for number in numbers]
    if not all(map(math.isfinite, floats)):
        raise NoFormula("a sum over coordinates that are too large for floating point")
    return tuple(sp.Rational(repr(number)) for number in floats)
