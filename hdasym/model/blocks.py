"""The blocks into which a scenario divides the d coordinates, and sums over them."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import cast

import numpy as np
import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.model.fields import Field, Value, Vector, constant
from hdasym.model.numbers import mp
from hdasym.model.variates import Floats

type BlockSums = dict[tuple[int, int], Value]  # by pair of blocks; absent pairs are zero

_LONGEST_EXACT_DECAY = 2000  # q^size is kept as a fraction, with digits in proportion to the size


class Blocks:
    """Consecutive blocks of coordinates. `leading` has the sizes of all but the last."""

    def __init__(self, leading: Sequence[Expr], field: Field) -> None:
        self.field, self._leading = field, leading
        self.d, self.zero = field.of(d), field.of(sp.S.Zero)
        sizes = [field.size(size) for size in leading]
        self.offsets = list(accumulate(sizes, initial=self.zero))
        self.sizes = [*sizes, self.d - self.offsets[-1]]

    @cached_property
    def fixed_sizes(self) -> list[int | None]:
        """The size of each block, or None where it grows with d."""
        fixed = [self.field.fixed_size(size) for size in self._leading]
        rounded = (
            x if size is None else size for x, size in zip(self._leading, fixed, strict=True)
        )
        rest = d - sp.Add(*rounded)
        if rest.is_number and not (rest.is_Integer or self.field.dimension):
            raise NotImplementedError("a last block whose size depends on how the others round")
        return [*fixed, self.field.fixed_size(rest)]

    def total(self, *factors: Vector) -> Value:
        """The sum over all coordinates of the product of the factors."""
        total = self.zero
        for term, *values in zip(self.sizes, *factors, strict=True):
            for value in values:
                term = term * value
            total = total + term
        return total

    def mean_weight(self, block: int, power: int) -> Value:
        """The mean over a block of Φ_ii^power, for power up to 2; exact for power 1."""
        one, ratio = self.field.of(sp.S.One), self.field.ratio
        if power == 0:
            return one
        size = self.sizes[block]
        mean = one + ratio(self.offsets[block] * 2 + size - self.d, (self.d + one) * 2)
        return mean if power == 1 else mean * mean + ratio(size * size, self.d * self.d * 12)

    def sums(self, q: Expr, power: int) -> BlockSums:
        """Over i in one block and j in another, the sum of Φ_ij^power · q^|i − j|."""
        sizes, blocks = self.sizes, range(len(self.sizes))
        if q == 0:
            return {(i, i): sizes[i] * self.mean_weight(i, power) for i in blocks}
        if power and self.field.dimension:
            sums = _phi_sums_at(tuple(map(int, sizes)), float(self.field.of(q)), power)
            return {pair: mp.mpf(x) for pair, x in sums.items()}
        if power:
            return self._leading_phi_sums(q, power)
        if q == 1:
            return {(i, j): sizes[i] * sizes[j] for i in blocks for j in blocks}
        return self._geometric_sums(q)

    def _geometric_sums(self, q: Expr) -> BlockSums:
        if (
            not self.field.dimension
            and max(x or 0 for x in self.fixed_sizes) > _LONGEST_EXACT_DECAY
        ):
            raise NotImplementedError(f"ar1(p) over a fixed block of over {_LONGEST_EXACT_DECAY}")
        of, sums = self.field.of, {}
        one, ends = of(sp.S.One), of(q / (1 - q) ** 2)
        decays = [self.field.power(of(q), size) for size in self.sizes]
        for i, size in enumerate(self.sizes):
            reach = ends * (one - decays[i])
            sums[i, i] = size * of((1 + q) / (1 - q)) - reach * 2
            for j in range(i + 1, len(decays)):
                sums[i, j] = sums[j, i] = reach * (one - decays[j])
                reach = reach * decays[j]
        return sums

    def _leading_phi_sums(self, q: Expr, power: int) -> BlockSums:
        """The sums to leading order in d.

        Few of a growing block's coordinates are near its ends, so only blocks of fixed size, with
        no growing block between them, need their cross terms.
        """
        if not q.is_number:
            raise NotImplementedError("Φ beside an ar1(p) whose p is not a number")
        lags = _phi_lags() ** power * float(q) ** np.arange(len(_phi_lags()))
        fixed, of, sums = self.fixed_sizes, self.field.of, {}
        for a, size in enumerate(self.sizes):
            weight = self.mean_weight(a, power)
            if fixed[a] is None:
                sums[a, a] = of(constant(2 * lags.sum() - 1)) * size * weight
            for b in range(a, len(fixed)):
                if None in fixed[a : b + 1]:
                    break
                run = cast(list[int], fixed[a : b + 1])
                counts = _pairs_at_lags(run[0], sum(run[:-1]), run[-1], len(lags))
                sums[a, b] = sums[b, a] = of(constant(float(lags @ counts))) * weight
        return sums


@lru_cache(maxsize=256)
def _phi_sums_at(sizes: tuple[int, ...], q: float, power: int) -> dict[tuple[int, int], float]:
    """The sums at one d, lag by lag. Simpson's rule averages b_i b_j along each diagonal."""
    dimension = sum(sizes)
    lag = np.arange(min(dimension, len(_phi_lags())), dtype=float)
    decay = _phi_lags()[: len(lag)] ** power * q**lag
    starts, sums = np.cumsum([0.0, *map(float, sizes)]), {}

    def weight(i: Floats) -> Floats:
        here, there = (0.5 + (j + 1) / float(dimension + 1) for j in (i, i + lag))
        return np.asarray(np.abs(here * there) ** (power / 2))

    for a in range(len(sizes)):
        for b in range(a, len(sizes)):
            counts = _pairs_at_lags(sizes[a], sum(sizes[a:b]), sizes[b], len(lag)) * bool(sizes[a])
            first = np.maximum(starts[a], starts[b] - lag) - 0.5
            pairs = counts / np.where((lag > 0) & (a == b), 2, 1)
            mean = (weight(first) + 4 * weight(first + pairs / 2) + weight(first + pairs)) / 6
            sums[a, b] = sums[b, a] = float(decay @ (counts * mean))
    return sums


def phi_decay(lags: Floats) -> Floats:
    """Φ's correlation between coordinates that are `lags` apart."""
    return np.asarray(0.3 ** np.cbrt(lags))


@cache
def _phi_lags() -> Floats:
    """Φ's correlation at the lags 0, 1, ... until it is below 1e-17."""
    return phi_decay(np.arange(36_000.0))


def _pairs_at_lags(size: int, offset: int, other: int, count: int) -> Floats:
    """How many i in [0, size) and j in [offset, offset + other) are each lag apart."""
    lag = np.arange(count, dtype=float)
    if offset == 0:
        return np.maximum(float(size) - lag, 0) * np.where(lag == 0, 1, 2)
    past_gap = lag - float(offset - size)
    return np.clip(np.minimum(past_gap, float(size + other) - past_gap), 0, float(min(size, other)))
