"""The pattern that the kernel matrix tends to, derived from the kernel's expression."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property, cmp_to_key
from itertools import accumulate, combinations_with_replacement
from typing import NamedTuple

import sympy as sp

from hdasym.model.expressions import Expr
from hdasym.model.fields import Value
from hdasym.model.kernels import Kernel, arguments_of, dist2, median, xx, xy, yy
from hdasym.model.moments import Moments, remembered
from hdasym.model.numbers import mp
from hdasym.model.sum_moments import SumMoments
from hdasym.model.sums import Sum, summand

_X = sp.Dummy("x", real=True)
_ABS = sp.Abs(_X)


class Entry(NamedTuple):
    """k(x, y) for x of class a and another point y of class b; k(x, x) if b is None."""

    a: int
    b: int | None


@cache
def derivative(expression: Expr, *arguments: Expr) -> Expr:
    """The partial derivative in some of the kernel's arguments."""
    names = {z: sp.Dummy(real=True) for z in sp.Tuple(expression, *arguments).atoms(Sum)}
    slope = expression.xreplace(names).diff(*(names.get(z, z) for z in arguments))
    return slope.xreplace({name: z for z, name in names.items()})


class Geometry:
    """The quantities of one scenario under one kernel, in the field of its `moments`."""

    sum_moments: type[SumMoments] = SumMoments  # how this field gets the means of sums

    def __init__(self, moments: Moments, kernel: Kernel) -> None:
        self.moments, self.kernel, self.field = moments, kernel, moments.field

    @cached_property
    def sums(self) -> SumMoments:
        return self.sum_moments(self.moments)

    def formula(self, entry: Entry) -> Expr:
        """The entry as an expression in the kernel's arguments, with a value at their means."""
        kernel, (a, b) = self.kernel, entry
        if b is None or (a == b and kernel.is_continued and self.moments.is_degenerate(a)):
            return kernel.diagonal
        return kernel.near_orthogonal if self.is_expanded(entry) else kernel.expression

    def is_expanded(self, entry: Entry) -> bool:
        """Whether the entry is a Taylor polynomial, as the kernel reads 0/0 at x·y's mean of 0."""
        m = self.moments
        if entry.b is None or m.abstract or self.kernel.near_orthogonal is None:
            return False
        means = zip(m.populations[entry.a].mean, m.populations[entry.b].mean, strict=True)
        return all(self.field.is_zero(u) or self.field.is_zero(v) for u, v in means)

    @remembered
    def arguments(self, entry: Entry) -> dict[Expr, Value]:
        """The expected value of each argument that the entry depends on."""
        a, b = entry.a, entry.a if entry.b is None else entry.b
        return {name: self.expected(name, a, b) for name in arguments_of(self.formula(entry))}

    def expected(self, argument: Expr, a: int, b: int) -> Value:
        """An argument's mean for two points of these classes. A quadratic needs two moments."""
        m = self.moments
        known = {
            xy: lambda: m.dot(min(a, b), max(a, b)),
            xx: lambda: m.dot(a, a) + m.trace(a),
            yy: lambda: m.dot(b, b) + m.trace(b),
            dist2: lambda: m.delta(min(a, b), max(a, b)) + m.trace(a) + m.trace(b),
            median: self.median,
        }
        return known[argument]() if argument in known else self.sums.mean(summand(argument), a, b)

    @remembered
    def median(self) -> Value:
        """The median of the expected squared distances, over the pairs of points."""
        n = [p.n for p in self.moments.populations]
        pairs = list(combinations_with_replacement(range(len(n)), 2))
        counts = [n[a] * (n[a] - 1) / 2 if a == b else n[a] * n[b] for a, b in pairs]
        return self.weighted_median([self.expected(dist2, *pair) for pair in pairs], counts)

    def weighted_median(self, values: list[Value], counts: list[Expr]) -> Value:
        def compare(i: int, j: int) -> int:
            return self.sign_of(values[i] - values[j])

        order = sorted(range(len(values)), key=cmp_to_key(compare))
        below = accumulate(counts[i] for i in order)
        sides = [self.field.sign(sp.expand(2 * count - sum(counts))) for count in below]
        lower, upper = (values[order[bisect_left(sides, side)]] for side in (0, 1))
        return (lower + upper) * self.field.of(sp.S.Half)

    def sign_of(self, value: Value) -> int:
        return int(mp.sign(value))

    def at(self, formula: Expr, entry: Entry) -> Value:
        """A formula in the kernel's arguments, at their expected values."""
        return self.field.of(formula, self.arguments(entry))

    @remembered
    def kappa(self, entry: Entry) -> Value:
        """κ: the entry at the expected values of its arguments."""
        return self.at(self.formula(entry), entry)

    @remembered
    def slope(self, entry: Entry, argument: Expr) -> Value:
        """The entry's derivative in one argument, at their expected values."""
        return self.at(derivative(self.formula(entry), argument), entry)

    @remembered
    def _key(self, entry: Entry) -> Hashable:
        """Entries with one key have the same formula and arguments, and so the same κ."""
        return self.formula(entry), *map(self.field.key, self.arguments(entry).values())

    def combination(
        self, terms: Iterable[tuple[Entry, Value]], of: Callable[[Entry], Value] | None = None
    ) -> Value:
        """Σ weight · κ, or another function `of` the entries.

        Equal ones cancel first, as truncated or rounded ones would not.
        """
        alike: dict[Hashable, list[tuple[Entry, Value]]] = {}
        for term in terms:
            alike.setdefault(self._key(term[0]), []).append(term)
        weights = ((group[0][0], sum(w for _, w in group)) for group in alike.values())
        parts = ((of or self.kappa)(entry) * self.field.rational(w) for entry, w in weights if w)
        return sum(parts, self.moments.zero)

    @remembered
    def beta(self, a: int) -> Value:
        return self.combination(((Entry(a, None), 1), (Entry(a, a), -1)))

    @remembered
    def beta_gap(self, a: int, b: int) -> Value:
        """β_a − β_b."""
        return self.combination(
            ((Entry(a, None), 1), (Entry(b, None), -1), (Entry(a, a), -1), (Entry(b, b), 1))
        )

    @remembered
    def delta_k(self, a: int, b: int) -> Value:
        return self.combination(((Entry(a, a), 1), (Entry(b, b), 1), (Entry(a, b), -2)))

    def imbalance(self, a: int, b: int) -> Value:
        """|β_a − β_b|, the numerator of ρ."""
        return self.field.of(_ABS, {_X: self.beta_gap(a, b)})

    def quantity(self, kind: str, classes: tuple[int, ...]) -> Value:
        """A quantity that claims can name. ρ is |β_1 − β_2|/Δ_k here, whatever Δ_k's sign."""
        m, of, a, b = self.moments, self.field.of, classes[0], classes[-1]
        quantities: dict[str, Callable[[], Value]] = {
            "n": lambda: of(m.populations[a].n),
            "norm2": lambda: m.dot(a, a),
            "dot": lambda: m.dot(a, b),
            "tr": lambda: m.trace(a),
            "tr2": lambda: m.trace_product(a, a),
            "mu_Sigma_mu": lambda: m.quadratic(a, m.means[a]),
            "L": lambda: of(sp.oo) if m.norm_variance(a) is None else m.norm_variance(a),
            "Delta": lambda: m.delta(a, b),
            "Delta_Sigma": lambda: of(_ABS, {_X: m.trace(a) - m.trace(b)}),
            "kappa": lambda: self.kappa(Entry(a, b)),
            "kappa_star": lambda: self.kappa(Entry(a, None)),
            "beta": lambda: self.beta(a),
            "Delta_k": lambda: self.delta_k(a, b),
            "rho": lambda: self.field.ratio(self.imbalance(a, b), self.delta_k(a, b)),
        }
        return quantities[kind]()
