"""A margin's mean, and its variance by the delta method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import sympy as sp
from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.model.fields import Value, Vector
from hdasym.model.kernels import arguments_of, dist2, median, xx, xy, yy
from hdasym.model.moments import remembered
from hdasym.model.numbers import mp
from hdasym.model.sums import Sum, summand, x, y
from hdasym.theory.argument_noise import InnerProductNoise, SumNoise
from hdasym.theory.geometry import Entry, Geometry
from hdasym.theory.margins import LinearForm, entries, partners
from hdasym.theory.series.coefficients import Constant

_NEARLY_TWO = sp.Rational(40, 21)  # t(4) itself would need a logarithm


class PointNoise(NamedTuple):
    """A group's points add v·e + `weight`·‖e‖² each, with these variances in all.

    Under a kernel that sees coordinates, `linear` is the variance of all that they add.
    """

    cls: int
    weight: Value
    linear: Value
    quadratic: Value


class Fluctuations(Geometry):
    """The geometry, and how the kernel entries vary around it. Here e is x − μ."""

    @remembered
    def mean(self, form: LinearForm) -> Value:
        return self.combination(entries(form))

    @remembered
    def spread(self, a: int) -> Value:
        """L, or where that is infinite the square of a bound on ‖e‖² − tr Σ in probability."""
        m, noise = self.moments, self.moments.populations[a].noise
        if (variance := m.norm_variance(a)) is not None:
            return variance
        trace, nu = m.trace(a), noise.tail_index
        if noise.shared_scale or nu is None or not nu.is_Rational:
            return trace * trace
        # A weighted sum of z² − 1 is of the order of the weights' q-norm. Hölder bounds that.
        q, of, power = min(nu / 2, _NEARLY_TWO), self.field.of, self.field.power
        return power(trace, of(4 / q - 2)) * power(m.trace_product(a, a), of(2 - 2 / q))

    @remembered
    def argument_variances(self, entry: Entry) -> dict[Expr, Value]:
        """The variance of each argument, less a third moment that does not change its order."""
        a, b = entry.a, entry.a if entry.b is None else entry.b
        return {name: self._variance(name, a, b) for name in self.arguments(entry)}

    @remembered
    def _variance(self, argument: Expr, a: int, b: int) -> Value:
        m, ones = self.moments, [self.field.of(sp.S.One)] * len(self.moments.sizes)

        def distance() -> Value:
            gap = m.difference(a, b)
            along = m.quadratic(a, gap) + m.quadratic(b, gap) + m.trace_product(a, b)
            return along * 4 + self.spread(a) + self.spread(b)

        def of_median() -> Value:
            """A bound: the median moves no farther than the distances do."""
            pairs = combinations_with_replacement(range(len(m.populations)), 2)
            return sum((self._variance(dist2, *pair) for pair in pairs), m.zero)

        known = {
            xy: lambda: self._along_mean(a, b) + self._along_mean(b, a) + m.trace_product(a, b),
            xx: lambda: self._along_mean(a, a) * 4 + self.spread(a),
            yy: lambda: self._along_mean(b, b) * 4 + self.spread(b),
            dist2: distance,
            Sum(x): lambda: m.quadratic(a, ones),
            Sum(y): lambda: m.quadratic(b, ones),
            median: of_median,
        }
        return known[argument]() if argument in known else self.sum_variance(argument, a, b)

    @cached_property
    def loadings(self) -> InnerProductNoise | SumNoise:
        """At one d, the arguments' noise as linear forms in standard normals."""
        if self.kernel.sees_coordinates:
            return SumNoise(self)
        return InnerProductNoise(self.moments, self.spread)

    def sum_variance(self, argument: Expr, a: int, b: int) -> Value:
        """The variance of a sum that sees coordinates, for two points of these classes."""
        noise = self.loadings
        own = noise.of_point(argument, Entry(a, b))
        parts = (own, noise.of_second_point(argument, a, b), noise.of_pair(argument, a, b))
        return mp.fsum(np.concatenate(parts), squared=True)

    @remembered
    def _along_mean(self, a: int, b: int) -> Value:
        return self.moments.quadratic(a, self.moments.means[b])

    @remembered
    def _gradient(self, entry: Entry) -> tuple[Vector, Value]:
        """(v, w), where the first point adds v·e + w‖e‖² through the entry's quadratic sums."""
        m, a, b = self.moments, entry.a, entry.a if entry.b is None else entry.b
        towards = {xy: (1, m.means[b]), xx: (2, m.means[a]), dist2: (2, m.difference(a, b))}
        towards[Sum(x)] = 1, [self.field.of(sp.S.One)] * len(m.sizes)
        vector, weight = [m.zero] * len(m.sizes), m.zero
        for name in (name for name in self.arguments(entry) if name in towards):
            slope, (times, direction) = self.slope(entry, name), towards[name]
            vector = [v + slope * times * u for v, u in zip(vector, direction, strict=True)]
            weight = weight + slope if name in (xx, dist2) else weight
        return vector, weight

    @remembered
    def pair_variance(self, a: int, b: int) -> Value:
        """The variance that needs both points of an entry: that of e·e', for inner products."""
        m = self.moments
        if m.is_degenerate(a) or m.is_degenerate(b):
            return m.zero
        if self.kernel.sees_coordinates:
            return self.pair_variance_of_sums(a, b)
        slope = self.slope(Entry(a, b), xy) - self.slope(Entry(a, b), dist2) * 2
        return slope * slope * m.trace_product(a, b)

    def pair_variance_of_sums(self, a: int, b: int) -> Value:
        names = self.arguments(entry := Entry(a, b))
        parts = (self.loadings.of_pair(name, a, b) * self.slope(entry, name) for name in names)
        return mp.fsum(np.ravel(sum(parts)), squared=True)

    def added_by_point(self, a: int, shares: Mapping[Entry, Value]) -> PointNoise:
        """What a point of class a adds to Σ share · entry, being the first point of each entry."""
        if not self.kernel.sees_coordinates:
            return self.added_by_inner_products(a, shares)
        parts = (
            self.loadings.of_point(name, entry) * (share * self.slope(entry, name))
            for entry, share in shares.items()
            for name in self.arguments(entry)
        )
        return PointNoise(a, mp.zero, mp.fsum(np.ravel(sum(parts)), squared=True), mp.zero)

    def added_by_inner_products(self, a: int, shares: Mapping[Entry, Value]) -> PointNoise:
        m = self.moments
        vector, weight = [m.zero] * len(m.sizes), m.zero
        for entry, share in shares.items():
            direction, slope = self._gradient(entry)
            vector = [v + u * share for v, u in zip(vector, direction, strict=True)]
            weight = weight + slope * share
        return PointNoise(a, weight, m.quadratic(a, vector), weight * weight * self.spread(a))

    @remembered
    def point_noise(self, form: LinearForm) -> list[PointNoise]:
        """The first-order noise that comes from one point at a time."""
        m, number, found = self.moments, self.field.rational, []
        groups = dict.fromkeys([g for g, _, _ in form.pairs] + [g for g, _ in form.selves])
        for g in (g for g in groups if not m.is_degenerate(g.cls)):
            shares: dict[Entry, Constant] = defaultdict(mpq)
            shares[Entry(g.cls, None)] += sum(w for h, w in form.selves if h == g)
            for h, w in ((h, w) for own, h, w in form.pairs if own == g):
                shares[Entry(g.cls, h.cls)] += 2 * w * partners(g, h)
            used = {entry: number(share) for entry, share in shares.items() if share}
            _, weight, linear, quadratic = self.added_by_point(g.cls, used)
            size = number(g.size)
            found.append(PointNoise(g.cls, weight, linear * size, quadratic * size))
        return found

    @remembered
    def pair_noise(self, form: LinearForm) -> list[tuple[int, int, Value]]:
        """For each two classes, the variance that the products e·e' of their points add."""
        squares: dict[tuple[int, int], Constant] = defaultdict(mpq)
        for g, h, w in form.pairs:
            squares[min(g.cls, h.cls), max(g.cls, h.cls)] += 2 * w * w * g.size * partners(g, h)
        number = self.field.rational
        return [(a, b, self.pair_variance(a, b) * number(w)) for (a, b), w in squares.items()]

    def variances(self, form: LinearForm) -> list[Value]:
        """The parts of a form's variance, the simplest first. None of them is negative."""
        points, pairs = self.point_noise(form), self.pair_noise(form)
        return [z.quadratic for z in points] + [z[2] for z in pairs] + [z.linear for z in points]

    def median_variance(self, form: LinearForm) -> Value:
        """A bound on the variance that the median adds. All the entries share it."""
        if not self.kernel.expression.has(median):
            return self.moments.zero
        slope = self.combination(entries(form), lambda entry: self.slope(entry, median))
        return slope * slope * self._variance(median, 0, 0)

    def second_order(self, entry: Entry) -> Iterator[tuple[Expr, Expr]]:
        """The pairs of random arguments, over which the delta method's remainder runs."""
        first, second = (self.moments.is_degenerate(entry.a if c is None else c) for c in entry)
        noisy = [x] * (not first) + [y] * (not second)
        names = arguments_of(self.formula(entry))
        random = [name for name in names if name == median or summand(name).has(*noisy)]
        yield from combinations_with_replacement(random, 2)
