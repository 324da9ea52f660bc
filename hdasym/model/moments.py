"""The moments of a scenario's Gram matrix, written once for every kind of number.

The same formulas give sympy expressions, series in d, or values at one d, according to the `Field`.
"""

from collections.abc import Callable
from functools import wraps
from itertools import product
from typing import Any, cast

import sympy as sp

from hdasym.model.blocks import Blocks, BlockSums
from hdasym.model.correlations import INDEPENDENT, Correlation
from hdasym.model.fields import Field, Value, Vector
from hdasym.model.scenario import Scenario


def remembered[M: Callable[..., Any]](method: M) -> M:
    """Cache a method's results on its instance, which `functools.cache` would keep alive."""

    @wraps(method)
    def wrapper(self: Any, *args: Any) -> Any:
        memory, key = self.__dict__.setdefault("_memory", {}), (method, args)
        try:
            return memory[key]
        except KeyError:
            pass
        return self.field.remember(memory, key, lambda: method(self, *args))

    return cast(M, wrapper)


class Moments:
    """Moments of the populations, each computed when first asked for. Classes count from 0."""

    abstract = False  # whether they stand for any populations, and not the scenario's own

    def __init__(self, scenario: Scenario, field: Field) -> None:
        self.scenario, self.field, self.populations = scenario, field, scenario.populations
        self.blocks = blocks = Blocks(scenario.blocks, field)
        self.d, self.zero, self.sizes = blocks.d, blocks.zero, blocks.sizes
        self.means = [[field.of(value) for value in p.mean] for p in self.populations]
        self.variances = [[field.of(value) for value in p.variance] for p in self.populations]

    @property
    def fixed_sizes(self) -> list[int | None]:
        """The size of each block, or None where it grows with d."""
        return self.blocks.fixed_sizes

    @remembered
    def dot(self, a: int, b: int) -> Value:
        """μ_a · μ_b."""
        return self.blocks.total(self.means[a], self.means[b])

    @remembered
    def difference(self, a: int, b: int) -> Vector:
        """μ_a − μ_b."""
        pairs = zip(self.populations[a].mean, self.populations[b].mean, strict=True)
        return [self.field.of(x - y) for x, y in pairs]

    @remembered
    def delta(self, a: int, b: int) -> Value:
        """‖μ_a − μ_b‖²."""
        return self.blocks.total(self.difference(a, b), self.difference(a, b))

    @remembered
    def trace(self, a: int) -> Value:
        """tr Σ_a."""
        sums = self.block_sums(self.populations[a].correlation, INDEPENDENT)
        return sum((total * self.variances[a][i] for (i, _), total in sums.items()), self.zero)

    @remembered
    def trace_product(self, a: int, b: int) -> Value:
        """tr Σ_a Σ_b."""
        laws = self.populations[a].correlation, self.populations[b].correlation
        total = self.zero
        for (i, j), block_sum in self.block_sums(*laws).items():
            total = total + block_sum * self.scale(a, i, j) * self.scale(b, i, j)
        approximate = INDEPENDENT not in laws and any(law.phi_power for law in laws)
        return self.field.leading(total) if approximate else total

    def quadratic(self, a: int, vector: Vector) -> Value:
        """vᵀ Σ_a v."""
        law, total = self.populations[a].correlation, self.zero
        for (i, j), block_sum in self.block_sums(law).items():
            total = total + block_sum * self.scale(a, i, j) * vector[i] * vector[j]
        return self.field.leading(total) if law.phi_power else total

    @remembered
    def scale(self, a: int, i: int, j: int) -> Value:
        """The product of class a's standard deviations in blocks i and j."""
        v, texts = self.variances[a], self.populations[a].variance
        return v[i] if texts[i] == texts[j] else self.field.sqrt(v[i] * v[j])

    @remembered
    def is_degenerate(self, a: int) -> bool:
        """Whether every point of the class lies at its mean."""
        blocks = zip(self.fixed_sizes, self.populations[a].variance, strict=True)
        return all(size == 0 or self.field.is_zero(variance) for size, variance in blocks)

    @remembered
    def heavy_tailed(self, a: int) -> bool:
        """Whether the class has no fourth moment."""
        return not (self.populations[a].noise.has_moment(4, self.field) or self.is_degenerate(a))

    @remembered
    def norm_variance(self, a: int) -> Value | None:
        """L = Var ‖x − μ‖², or None if it is infinite."""
        noise = self.populations[a].noise
        if not noise.has_moment(4, self.field):
            return None if self.heavy_tailed(a) else self.zero
        variance = self._unscaled_norm_variance(a)
        if not noise.shared_scale:
            return variance
        mean_square = variance + self.trace(a) * self.trace(a)
        return variance + self.field.of(noise.scale_variance) * mean_square

    def _unscaled_norm_variance(self, a: int) -> Value:
        """L before any shared scale: 2 tr Σ² + (excess kurtosis) · Σ_j (AᵀVA)_jj²."""
        population, of = self.populations[a], self.field.of
        if all(v == 0 for v in population.variance):
            return self.zero
        twice, kurtosis = self.trace_product(a, a) * 2, population.noise.excess_kurtosis
        if population.noise.gaussian:
            return twice
        if population.correlation == INDEPENDENT:
            return self.trace_product(a, a) * of(2 + kurtosis)
        squares = population.correlation.column_squares(
            self.blocks, self.variances[a], self.trace(a)
        )
        if squares is None:
            # Σ_j (AᵀVA)_jj² is at most tr Σ², and the excess kurtosis is at least −2.
            return self.field.order_only(twice * of(3 + kurtosis))
        return self.field.leading(twice + of(kurtosis) * squares)

    @remembered
    def block_sums(self, *laws: Correlation) -> BlockSums:
        """Over each pair of blocks, the sum of the entrywise product of correlation matrices."""
        power = sum(law.phi_power for law in laws)
        sums: BlockSums = {}
        for terms in product(*(law.mixture for law in laws)):
            weight, q = (sp.Mul(*factors) for factors in zip(*terms, strict=True))
            for pair, total in self.blocks.sums(q, power).items():
                term = total if weight == 1 else total * self.field.of(weight)
                sums[pair] = sums[pair] + term if pair in sums else term
        return sums
