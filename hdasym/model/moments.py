"""The moments of a scenario's Gram matrix, written once for every kind of number.

The same formulas give sympy expressions, series in d, or values at one d, according to the `Field`.
"""

from collections.abc import Callable
from functools import cached_property, wraps
from itertools import accumulate, product
from typing import Any, TypeVar, cast

import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.model.fields import BlockSums, Field, Value, Vector, constant
from hdasym.model.numbers import mp
from hdasym.model.populations import INDEPENDENT, STUDENT, Law
from hdasym.model.scenario import Scenario

M = TypeVar("M", bound=Callable[..., Any])


def remembered[M: Callable[..., Any]](method: M) -> M:
    """Cache a method's results on its instance, which `functools.cache` would keep alive."""

    @wraps(method)
    def wrapper(self: Any, *args: Any) -> Any:
        memory, key = self.__dict__.setdefault("_memory", {}), (method, args)
        if key not in memory:
            memory[key] = method(self, *args)
        return memory[key]

    return cast(M, wrapper)


class Moments:
    """Moments of the populations, each computed when first asked for. Classes count from 0."""

    def __init__(self, scenario: Scenario, field: Field) -> None:
        self.scenario, self.field, self.populations = scenario, field, scenario.populations
        self.d = field.of(d)
        self.zero = field.of(sp.S.Zero)
        leading = [field.size(size) for size in scenario.blocks]
        self.offsets = list(accumulate(leading, initial=self.zero))
        self.sizes = [*leading, self.d - self.offsets[-1]]
        self.means = [[field.of(value) for value in p.mean] for p in self.populations]
        self.variances = [[field.of(value) for value in p.variance] for p in self.populations]

    @cached_property
    def fixed_sizes(self) -> list[int | None]:
        """The size of each block that does not depend on d."""
        sizes = (*self.scenario.blocks, d - sum(self.scenario.blocks))
        return [self.field.fixed_size(size) for size in sizes]

    def _total(self, *factors: Vector) -> Value:
        """The sum over all coordinates of the product of the factors."""
        total = self.zero
        for term, *values in zip(self.sizes, *factors, strict=True):
            for value in values:
                term = term * value
            total = total + term
        return total

    @remembered
    def dot(self, a: int, b: int) -> Value:
        return self._total(self.means[a], self.means[b])

    @remembered
    def difference(self, a: int, b: int) -> Vector:
        """μ_a − μ_b."""
        pairs = zip(self.populations[a].mean, self.populations[b].mean, strict=True)
        return [self.field.of(x - y) for x, y in pairs]

    @remembered
    def delta(self, a: int, b: int) -> Value:
        return self._total(self.difference(a, b), self.difference(a, b))

    @remembered
    def trace(self, a: int) -> Value:
        sums = self.block_sums(self.populations[a].correlation, INDEPENDENT)
        return sum((total * self.variances[a][i] for (i, _), total in sums.items()), self.zero)

    @remembered
    def trace_product(self, a: int, b: int) -> Value:
        """tr Σ_a Σ_b."""
        laws = self.populations[a].correlation, self.populations[b].correlation
        total = self.zero
        for (i, j), block_sum in self.block_sums(*laws).items():
            total = total + block_sum * self.scale(a, i, j) * self.scale(b, i, j)
        rough = INDEPENDENT not in laws and any(law.name == "phi" for law in laws)
        return self.field.leading(total) if rough else total

    def quadratic(self, a: int, vector: Vector) -> Value:
        """vᵀ Σ_a v."""
        law, total = self.populations[a].correlation, self.zero
        for (i, j), block_sum in self.block_sums(law).items():
            total = total + block_sum * self.scale(a, i, j) * vector[i] * vector[j]
        return self.field.leading(total) if law.name == "phi" else total

    @remembered
    def scale(self, a: int, i: int, j: int) -> Value:
        """The product of class a's standard deviations in blocks i and j."""
        v, texts = self.variances[a], self.populations[a].variance
        return v[i] if texts[i] == texts[j] else self.field.sqrt(v[i] * v[j])

    @remembered
    def still(self, a: int) -> bool:
        """Whether every point of the class lies at its mean."""
        return all(v == 0 for v in self.populations[a].variance)

    @remembered
    def heavy_tailed(self, a: int) -> bool:
        """Whether the noise has no fourth moment."""
        name, nu = self.populations[a].noise
        return name in STUDENT and self.field.sign(nu - 4) <= 0 and not self.still(a)

    @remembered
    def norm_variance(self, a: int) -> Value | None:
        """L = Var ‖x − μ‖², or None if it is infinite."""
        population, of = self.populations[a], self.field.of
        if self.heavy_tailed(a):
            return None
        if self.still(a):
            return self.zero
        twice = self.trace_product(a, a) * 2
        if population.noise.name == "elliptical_t":
            excess = of(2 / (population.noise.argument - 4))
            return twice + excess * (twice + self.trace(a) * self.trace(a))
        if population.noise.name == "normal":
            return twice
        if population.correlation == INDEPENDENT:
            return self.trace_product(a, a) * of(2 + population.excess_kurtosis)
        squares = self._column_squares(a)
        if squares is None:
            # Σ_j (AᵀVA)_jj² is at most tr Σ², and the excess kurtosis is at least −2.
            return self.field.order_only(twice * of(3 + population.excess_kurtosis))
        return self.field.leading(twice + of(population.excess_kurtosis) * squares)

    def _column_squares(self, a: int) -> Value | None:
        """Σ_j (AᵀVA)_jj² to leading order, where that is known."""
        (name, p), fixed = self.populations[a].correlation, self.fixed_sizes
        if not p.is_number or any(fixed[1:]) or (fixed[0] or 0) > (name != "equal"):
            return None
        if name == "equal" and p < 0:
            return None
        if name == "equal":  # column j of A is constant below the diagonal, and Σ c_j⁴ telescopes
            x = 1 / mp.mpf(float(p)) - 1
            fourth = (1 - float(p)) ** 2 * (2 * mp.psi(1, x) - 1 / x**2 - 2 / x)
            return self.field.of(constant(float(fourth))) * self.trace(a) * self.trace(a)
        power = 2 * (name == "phi")
        weights = [self.mean_weight(i, power) for i in range(len(fixed))]
        return self._total(self.variances[a], self.variances[a], weights)

    def mean_weight(self, block: int, power: int) -> Value:
        """The mean over a block of Φ_ii^power, for power up to 2; exact for power 1."""
        one, ratio = self.field.of(sp.S.One), self.field.ratio
        if power == 0:
            return one
        size = self.sizes[block]
        mean = one + ratio(self.offsets[block] * 2 + size - self.d, (self.d + one) * 2)
        return mean if power == 1 else mean * mean + ratio(size * size, self.d * self.d * 12)

    @remembered
    def block_sums(self, *laws: Law) -> BlockSums:
        """Over each pair of blocks, the sum of the entrywise product of correlation matrices."""
        power = sum(law.name == "phi" for law in laws)
        sums: BlockSums = {}
        for weight, q in _mixture(laws):
            for pair, total in self._geometric_sums(q, power).items():
                term = total if weight == 1 else total * self.field.of(weight)
                sums[pair] = sums[pair] + term if pair in sums else term
        return sums

    def _geometric_sums(self, q: Expr, power: int) -> BlockSums:
        sizes, blocks = self.sizes, range(len(self.sizes))
        if q == 0:
            return {(i, i): sizes[i] * self.mean_weight(i, power) for i in blocks}
        if power:
            return self.field.phi_sums(self, q, power)
        if q == 1:
            return {(i, j): sizes[i] * sizes[j] for i in blocks for j in blocks}
        of, sums = self.field.of, {}
        one, ends = of(sp.S.One), of(q / (1 - q) ** 2)
        decays = [
            self.field.decay(q, *block) for block in zip(sizes, self.fixed_sizes, strict=True)
        ]
        for i in blocks:
            reach = ends * (one - decays[i])
            sums[i, i] = sizes[i] * of((1 + q) / (1 - q)) - reach * 2
            for j in blocks[i + 1 :]:
                sums[i, j] = sums[j, i] = reach * (one - decays[j])
                reach = reach * decays[j]
        return sums


def _mixture(laws: tuple[Law, ...]) -> list[tuple[Expr, Expr]]:
    """The product of the correlations at lag k as Σ weight·q^k, apart from Φ's own decay."""
    one, zero = sp.S.One, sp.S.Zero
    parts = {
        "independent": lambda p: [(one, zero)],
        "phi": lambda p: [(one, one)],
        "ar1": lambda p: [(one, p)],
        "equal": lambda p: [(p, one), (1 - p, zero)],
    }
    choices = product(*(parts[name](p) for name, p in laws))
    return [(sp.Mul(*(w for w, _ in c)), sp.Mul(*(q for _, q in c))) for c in choices]
