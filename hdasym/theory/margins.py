"""Every decision of an algorithm is the sign of a margin: a linear form in the kernel entries.

This module gives a margin's mean, and its variance by the delta method.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import sympy as sp

from hdasym.model.expressions import Expr
from hdasym.model.fields import Value
from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.model.moments import remembered
from hdasym.theory.geometry import Entry, Geometry

_NEARLY_TWO = sp.Rational(40, 21)  # t(4) itself would need a logarithm


class Group(NamedTuple):
    """`size` points of class `cls` that play the same part. `tag` tells groups apart."""

    cls: int
    tag: str
    size: int = 1


type Cluster = tuple[Group, ...]


class Form(NamedTuple):
    """Σ weight · k(x, y) over ordered pairs of distinct points, and Σ weight · k(x, x).

    `pairs` has the weight for x and y in two groups, and `selves` for x in one.
    """

    pairs: tuple[tuple[Group, Group, Fraction], ...]
    selves: tuple[tuple[Group, Fraction], ...]


class Margin(NamedTuple):
    """It is positive when the decision goes the right way. `failure` says what happens if not.

    The mean of `form` must outgrow the noise of each form in `noisy`, which is `form` itself
    unless a threshold is involved. Each is signed so that a fall in it does the harm.
    """

    form: Form
    noisy: tuple[Form, ...]
    failure: str


type Distance = tuple[Fraction | int, Cluster, Cluster]


@lru_cache(maxsize=4096)
def distances(*terms: Distance) -> Form:
    """Σ c · ‖centre(A) − centre(B)‖² in kernel space, over the terms (c, A, B)."""
    weights: dict[tuple[Group, Group], Fraction] = {}
    for c, *ends in terms:
        shares: dict[Group, Fraction] = {}
        for side, cluster in zip((1, -1), ends, strict=True):
            size = sum(group.size for group in cluster)
            for group in (group for group in cluster if group.size):
                shares[group] = shares.get(group, Fraction(0)) + Fraction(side, size)
        for (g, u), (h, v) in product(shares.items(), repeat=2):
            weights[g, h] = weights.get((g, h), Fraction(0)) + c * u * v
    pairs = tuple((g, h, w) for (g, h), w in weights.items() if w and _partners(g, h))
    return Form(pairs, tuple((g, w) for (g, h), w in weights.items() if w and g == h))


def margin(failure: str, *terms: Distance) -> Margin:
    form = distances(*terms)
    return Margin(form, (form,), failure)


def _partners(g: Group, h: Group) -> int:
    """How many other points of h each point of g has."""
    return h.size - (g == h)


@lru_cache(maxsize=4096)
def entries(form: Form) -> tuple[tuple[Entry, Fraction], ...]:
    """Each kind of entry in the form with its total weight, which may be zero."""
    totals: dict[Entry, Fraction] = defaultdict(Fraction)
    for g, h, weight in form.pairs:
        totals[Entry(*sorted((g.cls, h.cls)))] += weight * g.size * _partners(g, h)
    for g, weight in form.selves:
        totals[Entry(g.cls, None)] += weight * g.size
    return tuple(totals.items())


class PointNoise(NamedTuple):
    """A group's points add v·e + `weight`·‖e‖² each, with these variances in all."""

    cls: int
    weight: Value
    linear: Value
    quadratic: Value


class Fluctuations(Geometry):
    """The geometry, and how the kernel entries vary around it. Here e is x − μ."""

    @remembered
    def mean(self, form: Form) -> Value:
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

    def point_noise(self, form: Form) -> Iterator[PointNoise]:
        """The first-order noise that comes from one point at a time."""
        m = self.moments
        for g in dict.fromkeys([g for g, _, _ in form.pairs] + [g for g, _ in form.selves]):
            if m.is_degenerate(g.cls):
                continue
            a, weight, pulls = g.cls, m.zero, []
            shares: dict[Entry, Fraction] = {Entry(a, None): w for h, w in form.selves if h == g}
            for h, w in ((h, w) for own, h, w in form.pairs if own == g):
                entry = Entry(a, h.cls)
                shares[entry] = shares.get(entry, Fraction(0)) + 2 * w * _partners(g, h)
            for entry, share in shares.items():
                b = a if entry.b is None else entry.b
                towards = {xy: (1, m.means[b]), xx: (2, m.means[a]), dist2: (2, m.difference(a, b))}
                for name in (name for name in self.arguments(entry) if name != yy and share):
                    slope = self.slope(entry, name) * self.field.rational(share)
                    pulls.append((slope * towards[name][0], towards[name][1]))
                    weight = weight if name == xy else weight + slope
            v = [sum((c * to[i] for c, to in pulls), m.zero) for i in range(len(m.sizes))]
            linear, quadratic = m.quadratic(a, v), weight * weight * self.spread(a)
            yield PointNoise(a, weight, linear * g.size, quadratic * g.size)

    def pair_noise(self, form: Form) -> Iterator[tuple[int, int, Value]]:
        """For each two classes, the variance that the products e_i·e_j of their points add."""
        m = self.moments
        squares: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        for g, h, w in form.pairs:
            squares[min(g.cls, h.cls), max(g.cls, h.cls)] += 2 * w * w * g.size * _partners(g, h)
        for (a, b), square in squares.items():
            if not (m.is_degenerate(a) or m.is_degenerate(b)):
                slope = self.slope(Entry(a, b), xy) - self.slope(Entry(a, b), dist2) * 2
                yield a, b, slope * slope * m.trace_product(a, b) * self.field.rational(square)

    @remembered
    def variance(self, form: Form) -> Value:
        parts = [noise.linear + noise.quadratic for noise in self.point_noise(form)]
        return sum(parts + [part for _, _, part in self.pair_noise(form)], self.moments.zero)

    def second_order(self, entry: Entry) -> Iterator[tuple[Expr, Expr]]:
        """The pairs of random arguments, over which the delta method's remainder runs."""
        first, second = (self.moments.is_degenerate(entry.a if c is None else c) for c in entry)
        still = {xx: first, yy: second, xy: first and second, dist2: first and second}
        random = [name for name in self.arguments(entry) if not still[name]]
        yield from combinations_with_replacement(random, 2)
