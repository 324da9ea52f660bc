"""A block of correlated or non-normal coordinates, replaced by one with the same two moments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
lazy from scipy.special import betaln

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.quantiles import beta_quantile
from hdasym.model.correlations import INDEPENDENT, Correlation
from hdasym.model.moments import Moments
from hdasym.simulation.draws import Draw
from hdasym.simulation.shared import skew_kept
from hdasym.simulation.stretches import Stretch, Wishart
from hdasym.simulation.vectors import Laws

# Effective coordinates, (tr Σ)²/tr Σ², from which no difference from full vectors was measured.
_ENOUGH_IF_NORMAL = 2000
_ENOUGH_IF_T = 6000
_ENOUGH_IF_T3 = 24_000
# Two-point noise: how often one point takes the rarer value, and how often two points share it.
_ENOUGH_RARE_VALUES, _ENOUGH_SHARED_RARE_VALUES = 12_000, 400
_HEAVY_BELOW = 10.0  # for t(nu) under this, ‖e‖² owes its shape to a few large coordinates
_LARGE_COORDINATES = 8.0


class Tail(NamedTuple):
    """The few largest squares among a class's coordinates of t(nu), drawn one by one.

    Past the threshold, P(t² > x) is close to a multiple of (nu + x)^(−nu/2). `weights` bound the
    coordinates' variances, which Φ spreads evenly, as shares of their sum `trace`.
    """

    points: Ints
    nu: float
    threshold: float
    weights: tuple[float, float]
    trace: float

    def growth(self, rng: Generator, batch: int) -> Floats:
        """The share by which they take each ‖e‖² past its expectation."""
        counts = rng.poisson(_LARGE_COORDINATES, (batch, len(self.points)))
        nu, floor = self.nu, self.nu + self.threshold**2
        squares = floor * (1 + rng.pareto(nu / 2, counts.sum())) - nu
        squares *= rng.uniform(*self.weights, len(squares))
        owners = np.repeat(np.arange(counts.size), counts.ravel())
        totals = np.bincount(owners, squares, counts.size).reshape(counts.shape)
        expected = _LARGE_COORDINATES * (floor * nu / (nu - 2) - nu) * sum(self.weights) / 2
        return np.asarray((1 - 2 / nu) * (totals - expected))


@dataclass(frozen=True)
class HeavyTailed:
    """A block with `tails`. A point that they lengthen varies more in every inner product."""

    bulk: Wishart
    tails: tuple[Tail, ...]

    @property
    def numbers(self) -> int:
        return self.bulk.numbers

    def add_to(self, draw: Draw, rng: Generator) -> None:
        part = Draw(*map(np.zeros_like, draw))
        self.bulk.add_to(part, rng)
        lengths, scales = np.einsum("bii->bi", part.products).copy(), np.ones(part.axes.shape[:2])
        for tail in self.tails:
            growth = tail.growth(rng, len(scales))
            lengths[:, tail.points] += tail.trace * growth
            scales[:, tail.points] = np.sqrt(np.maximum(1 + growth, 0))
        part.products[:] *= scales[:, :, None] * scales[:, None, :]
        np.einsum("bii->bi", part.products)[:] = lengths
        draw.products[:] += part.products
        draw.axes[:] += part.axes * scales[:, :, None]


class MatchedBlock:
    """`correlations` leave out any shared factor. `variances` are by class, in the sampler's unit.

    The block's axis takes its share of each covariance, and a Wishart matrix the `rest`.
    """

    def __init__(
        self,
        moments: Moments,
        block: int,
        correlations: Sequence[Correlation],
        laws: Sequence[Laws],
        variances: Floats,
    ) -> None:
        self.moments, self.block, self.laws, self.variances = moments, block, laws, variances
        self.size = m = float(moments.sizes[block])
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
        return all(m >= _enough(laws) for m, laws in zip(self.freedoms, self.laws, strict=True))

    def stretch(self, classes: Ints) -> Stretch:
        v, m, of = self.variances, self.size, self.moments.field.of
        freedom = float(np.floor(self.freedoms.min()))
        own, skew, tails = np.empty(len(v)), np.empty(len(v)), []
        for a, population in enumerate(self.moments.populations):
            mean, square = self._weights(a)
            if _is_heavy(self.laws[a]):
                nu, reach = self.laws[a].shape, math.sqrt(3 * max(square / mean**2 - 1, 0))
                threshold, kurtosis = _split_tail(nu, m)
                weights, trace = ((1 - reach) / m, (1 + reach) / m), v[a] * mean * m
                tails.append(Tail(np.flatnonzero(classes == a), nu, threshold, weights, trace))
            else:
                kurtosis = float(of(population.noise.excess_kurtosis))
            # The mean of weight^(3/2) over the root of the mean weight, to second order.
            skewness = float(of(population.noise.skewness)) * (5 * mean + 3 * square / mean) / 8
            skewness *= skew_kept(self.laws[a], float(self.moments.d))
            spread = 2 * self.rest[a, a] / m + kurtosis * square - skewness**2
            own[a] = v[a] * math.sqrt(max(spread, 0) * (m / freedom) / 2)
            skew[a] = v[a] * skewness * math.sqrt(m)
        across = np.outer(np.sqrt(v), np.sqrt(v)) * np.sqrt(self.rest / freedom)
        bulk = Wishart(self.block, classes, freedom, np.sqrt(v * self.along), across, own, skew)
        return HeavyTailed(bulk, tuple(tails)) if tails else bulk

    def _weights(self, a: int) -> tuple[float, float]:
        """The mean over the block of the correlation matrix's diagonal, and of its square."""
        if self.laws[a].correlation != "phi":
            return 1.0, 1.0
        mean, square = (
            float(self.moments.blocks.mean_weight(self.block, power)) for power in (1, 2)
        )
        return mean, square


def _is_heavy(laws: Laws) -> bool:
    return laws.noise == "t" and laws.shape < _HEAVY_BELOW


def _enough(laws: Laws) -> float:
    if laws.normal:
        return _ENOUGH_IF_NORMAL
    if laws.noise == "two_point":
        rarity = 1 / (laws.shape * (1 - laws.shape))
        return rarity * max(_ENOUGH_RARE_VALUES, _ENOUGH_SHARED_RARE_VALUES * rarity)
    # One coordinate outweighs the rest with a chance of order m^(1 − nu/2); keep to that of t(3).
    power = 1 / max(laws.shape - 2, 0.0145)  # by then the result is past every d
    return max(_ENOUGH_IF_T, float(_ENOUGH_IF_T3**power))


def _split_tail(nu: float, m: float) -> tuple[float, float]:
    """The size that a few of m draws of t(nu) exceed, and the excess kurtosis of the others."""

    threshold = math.sqrt(nu * (1 / beta_quantile(nu / 2, 0.5, _LARGE_COORDINATES / m) - 1))
    u, step = np.linspace(-8, math.log(threshold), 4000, retstep=True)  # u = log t
    log_density = -(nu + 1) / 2 * np.logaddexp(0, 2 * u - math.log(nu)) - betaln(nu / 2, 0.5)
    second, fourth = (
        2 * float(np.trapezoid(np.exp((k + 1) * u + log_density), dx=step)) / math.sqrt(nu)
        for k in (2, 4)
    )
    return threshold, (fourth - second**2) * (1 - 2 / nu) ** 2 - 2
