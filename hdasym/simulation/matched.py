"""A block of correlated or non-normal coordinates, replaced by one with the same two moments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats, Ints
from hdasym.model.correlations import INDEPENDENT, Correlation
from hdasym.model.latent import Randomness
from hdasym.model.moments import Moments
from hdasym.model.noise import Noise
from hdasym.model.variates import ParetoTail
from hdasym.simulation.block_samplers import BlockSampler, WishartBlock
from hdasym.simulation.draws import Draw
from hdasym.simulation.shared_factor import skew_kept

_LARGE_COORDINATES = 8.0  # how many of a point's coordinates lie in a heavy tail, on average


class LargeCoordinates(NamedTuple):
    """The few largest coordinates of a class with heavy tails, drawn one by one.

    A coordinate's variance, as a share of the block's `trace`, is uniform between the `weights`:
    they differ under Φ.
    """

    points: Ints
    tail: ParetoTail
    weights: tuple[float, float]
    trace: float

    def excess(self, rng: Generator, batch: int) -> Floats:
        """For each point, their part of ‖e‖² less its mean, as a share of the trace."""
        counts = rng.poisson(_LARGE_COORDINATES, (batch, len(self.points)))
        squares = self.tail.draw(rng, int(counts.sum()))
        squares *= rng.uniform(*self.weights, len(squares))
        owners = np.repeat(np.arange(counts.size), counts.ravel())
        totals = np.bincount(owners, squares, counts.size).reshape(counts.shape)
        return np.asarray(totals - _LARGE_COORDINATES * self.tail.mean * sum(self.weights) / 2)


@dataclass(frozen=True)
class HeavyTailedBlock:
    """A `bulk` plus `large` coordinates. A point that they lengthen varies more in every e·e′."""

    bulk: WishartBlock
    large: tuple[LargeCoordinates, ...]

    @property
    def numbers(self) -> int:
        return self.bulk.numbers

    def add_to(self, draw: Draw, rng: Randomness) -> None:
        assert isinstance(rng, Generator)  # splitting takes only exact samplers
        part = Draw(*map(np.zeros_like, draw))
        self.bulk.add_to(part, rng)
        lengths, scales = np.einsum("bii->bi", part.products).copy(), np.ones(part.axes.shape[:2])
        for large in self.large:
            excess = large.excess(rng, len(scales))
            lengths[:, large.points] += large.trace * excess
            scales[:, large.points] = np.sqrt(np.maximum(1 + excess, 0))
        part.products[:] *= scales[:, :, None] * scales[:, None, :]
        np.einsum("bii->bi", part.products)[:] = lengths
        draw.products[:] += part.products
        draw.axes[:] += part.axes * scales[:, :, None]


class MatchedMoments:
    """The moments of one block, without any shared factor, and the sampler that has them.

    For each class, `along` is the variance on the block's axis and `freedoms` the effective size of
    what is left. For each pair, `rest` is the variance of e·e′ that the axis does not account for.
    All three are for coordinates of variance 1.
    """

    def __init__(self, moments: Moments, block: int, noises: Sequence[Noise]) -> None:
        self.moments, self.block, self.noises = moments, block, noises
        self.size = m = float(moments.sizes[block])
        correlations = [p.correlation.without_factor() for p in moments.populations]
        self.along = np.array([self._sum(law) / m for law in correlations])
        overlaps = np.array([[self._sum(a, b) for b in correlations] for a in correlations])
        self.rest = np.maximum(overlaps - np.outer(self.along, self.along), 0)
        traces = np.array([self._sum(law, INDEPENDENT) for law in correlations]) - self.along
        with np.errstate(all="ignore"):
            self.freedoms = np.nan_to_num(traces * (traces / np.diag(self.rest)), posinf=0)

    def _sum(self, *laws: Correlation) -> float:
        return float(self.moments.block_sums(*laws)[self.block, self.block])

    def is_close(self) -> bool:
        """Whether the block is so large that its first two moments fix its law."""
        return bool((self.freedoms >= [noise.matched_size for noise in self.noises]).all())

    def sampler(self, classes: Ints, variances: Floats, shares: Floats) -> BlockSampler:
        """The block's sampler. By class, `variances` leave out the factor's share in `shares`."""
        v, m, of = variances, self.size, self.moments.field.of
        freedom = float(np.floor(self.freedoms.min()))
        own, skew, large = np.empty(len(v)), np.empty(len(v)), []
        for a, population in enumerate(self.moments.populations):
            mean, square = self._weights(population.correlation)
            if tail := self.noises[a].tail(_LARGE_COORDINATES / m):
                reach = math.sqrt(3 * max(square / mean**2 - 1, 0))  # a uniform law's half-width
                weights, trace = ((1 - reach) / m, (1 + reach) / m), v[a] * mean * m
                large.append(LargeCoordinates(np.flatnonzero(classes == a), tail, weights, trace))
            kurtosis = (
                tail.remaining_kurtosis if tail else float(of(population.noise.excess_kurtosis))
            )
            # The mean of weight^(3/2) over the root of the mean weight, to second order.
            skewness = float(of(population.noise.skewness)) * (5 * mean + 3 * square / mean) / 8
            skewness *= skew_kept(self.noises[a], float(shares[a]), float(self.moments.d))
            spread = 2 * self.rest[a, a] / m + kurtosis * square - skewness**2
            own[a] = v[a] * math.sqrt(max(spread, 0) * (m / freedom) / 2)
            skew[a] = v[a] * skewness * math.sqrt(m)
        along = np.sqrt(v * self.along)
        across = np.outer(np.sqrt(v), np.sqrt(v)) * np.sqrt(self.rest / freedom)
        bulk = WishartBlock(self.block, classes, freedom, along, across, own, skew)
        return HeavyTailedBlock(bulk, tuple(large)) if large else bulk

    def _weights(self, correlation: Correlation) -> list[float]:
        """The mean over the block of the correlation matrix's diagonal, and of its square."""
        mean_weight = self.moments.blocks.mean_weight
        return [float(mean_weight(self.block, k * correlation.phi_power)) for k in (1, 2)]
