"""A margin's mean, and its variance by the delta method."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy as sp
from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.model.fields import Value, Vector
from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.model.moments import remembered
from hdasym.theory.geometry import Entry, Geometry
from hdasym.theory.margins import LinearForm, entries, partners
from hdasym.theory.series.coefficients import Constant

_NEARLY_TWO = sp.Rational(40, 21)  # t(4) itself would need a logarithm


class PointNoise(NamedTuple):
    """A group's points add v·e + `weight`·‖e‖² each, with these variances in all."""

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
        m, a, b = self.moments, entry.a, entry.a if entry.b is None else entry.b

        def distance() -> Value:
            gap = m.difference(a, b)
            along = m.quadratic(a, gap) + m.quadratic(b, gap) + m.trace_product(a, b)
            return along * 4 + self.spread(a) + self.spread(b)

        variances = {
            xy: lambda: self._along_mean(a, b) + self._along_mean(b, a) + m.trace_product(a, b),
            xx: lambda: self._along_mean(a, a) * 4 + self.spread(a),
            yy: lambda: self._along_mean(b, b) * 4 + self.spread(b),
            dist2: distance,
        }
        return {name: variances[name]() for name in self.arguments(entry)}

    @remembered
    def _along_mean(self, a: int, b: int) -> Value:
        return self.moments.quadratic(a, self.moments.means[b])

    @remembered
    def gradient(self, entry: Entry) -> tuple[Vector, Value]:
        """(v, w), where the entry's first point adds v·e + w‖e‖² to it, to first order."""
        m, a, b = self.moments, entry.a, entry.a if entry.b is None else entry.b
        towards = {xy: (1, m.means[b]), xx: (2, m.means[a]), dist2: (2, m.difference(a, b))}
        vector, weight = [m.zero] * len(m.sizes), m.zero
        for name in (name for name in self.arguments(entry) if name != yy):
            slope, (times, direction) = self.slope(entry, name), towards[name]
            vector = [v + slope * times * x for v, x in zip(vector, direction, strict=True)]
            weight = weight if name == xy else weight + slope
        return vector, weight

    @remembered
    def pair_variance(self, a: int, b: int) -> Value:
        """The variance that the product e·e' adds to an entry between these classes."""
        m = self.moments
        if m.is_degenerate(a) or m.is_degenerate(b):
            return m.zero
        slope = self.slope(Entry(a, b), xy) - self.slope(Entry(a, b), dist2) * 2
        return slope * slope * m.trace_product(a, b)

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
            vector, weight = [m.zero] * len(m.sizes), m.zero
            for entry, share in ((entry, number(x)) for entry, x in shares.items() if x):
                direction, slope = self.gradient(entry)
                vector = [v + x * share for v, x in zip(vector, direction, strict=True)]
                weight = weight + slope * share
            linear, quadratic = m.quadratic(g.cls, vector), weight * weight * self.spread(g.cls)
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
        return [(a, b, self.pair_variance(a, b) * number(x)) for (a, b), x in squares.items()]

    def variances(self, form: LinearForm) -> list[Value]:
        """The parts of a form's variance, the simplest first. None of them is negative."""
        points, pairs = self.point_noise(form), self.pair_noise(form)
        return [x.quadratic for x in points] + [x[2] for x in pairs] + [x.linear for x in points]

    def second_order(self, entry: Entry) -> Iterator[tuple[Expr, Expr]]:
        """The pairs of random arguments, over which the delta method's remainder runs."""
        first, second = (self.moments.is_degenerate(entry.a if c is None else c) for c in entry)
        fixed = {xx: first, yy: second, xy: first and second, dist2: first and second}
        random = [name for name in self.arguments(entry) if not fixed[name]]
        yield from combinations_with_replacement(random, 2)
