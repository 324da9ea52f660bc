"""A block of correlated or non-normal coordinates, replaced by one with the same two moments."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hdasym.clustering.base import Floats, Ints
from hdasym.model.moments import Moments
from hdasym.model.populations import INDEPENDENT, Law
from hdasym.simulation.draws import Draw
from hdasym.simulation.stretches import Stretch, Wishart

# Effective coordinates from which the tests see no difference from full vectors.
_ENOUGH_IF_NORMAL = 500
_ENOUGH_OTHERWISE = 1500
_HEAVY_BELOW = 10.0  # for t(nu) under this, ‖e‖² owes its shape to a few large coordinates
_LIGHTEST_TAIL_REFUSED = 3.0
_LARGE_COORDINATES = 8.0


@dataclass(frozen=True)
class HeavyTail:
    """The few largest squares among m coordinates of t(nu), drawn one by one for ‖e‖².

    Past the threshold, P(t² > x) is close to a multiple of (nu + x)^(−nu/2).
    """

    points: Ints
    nu: float
    threshold: float
    variance: float
    numbers: int = 0

    def add_to(self, draw: Draw, rng: Generator) -> None:
        counts = rng.poisson(_LARGE_COORDINATES, (len(draw.axes), len(self.points)))
        nu, floor = self.nu, self.nu + self.threshold**2
        squares = floor * (1 + rng.pareto(nu / 2, counts.sum())) - nu
        owners = np.repeat(np.arange(counts.size), counts.ravel())
        totals = np.bincount(owners, squares, counts.size).reshape(counts.shape)
        centred = totals - _LARGE_COORDINATES * (floor * nu / (nu - 2) - nu)
        draw.products[:, self.points, self.points] += self.variance * (1 - 2 / nu) * centred


class MatchedBlock:
    """`variances` are by class, in the sampler's unit. `laws` leave out any shared factor."""

    def __init__(self, moments: Moments, block: int, laws: list[Law], variances: Floats) -> None:
        self.moments, self.block, self.variances = moments, block, variances
        self.size = m = float(moments.sizes[block])
        self.square_weights = [
            float(moments.mean_weight(block, 2 * (x.name == "phi"))) for x in laws
        ]
        self.along = np.array([self._sum(law) / m for law in laws])
        overlaps = np.array([[self._sum(a, b) for b in laws] for a in laws])
        self.rest = np.maximum(overlaps - np.outer(self.along, self.along), 0)
        traces = np.array([self._sum(law, INDEPENDENT) for law in laws]) - self.along
        with np.errstate(all="ignore"):
            self.freedoms = np.nan_to_num(traces * (traces / np.diag(self.rest)))

    def _sum(self, *laws: Law) -> float:
        return float(self.moments.block_sums(*laws)[self.block, self.block])

    def is_close(self) -> bool:
        """Whether the block is so large that its first two moments fix its law."""
        for population, freedom in zip(self.moments.populations, self.freedoms, strict=True):
            name, shape = (
                population.noise.name,
                float(self.moments.field.of(population.noise.argument)),
            )
            needed: float = (
                _ENOUGH_IF_NORMAL if population.conditionally_normal else _ENOUGH_OTHERWISE
            )
            if name == "two_point":
                needed /= 4 * shape * (1 - shape)
            elif name == "t" and shape < _HEAVY_BELOW:
                needed *= 4 if shape >= _LIGHTEST_TAIL_REFUSED else math.inf
            if freedom < needed:
                return False
        return True

    def stretches(self, classes: Ints) -> list[Stretch]:
        v, m, of = self.variances, self.size, self.moments.field.of
        freedom = float(np.floor(self.freedoms.min()))
        own, skew = np.empty(len(v)), np.empty(len(v))
        tails: list[Stretch] = []
        for a, population in enumerate(self.moments.populations):
            name, nu = population.noise.name, float(of(population.noise.argument))
            if name == "t" and nu < _HEAVY_BELOW:
                threshold, kurtosis = _split_tail(nu, m)
                tails.append(HeavyTail(np.flatnonzero(classes == a), nu, threshold, v[a]))
            else:
                kurtosis = float(of(population.excess_kurtosis))
            skewness = float(of(population.skewness))
            spread = 2 * self.rest[a, a] / m + kurtosis * self.square_weights[a] - skewness**2
            own[a] = v[a] * math.sqrt(max(spread, 0) * (m / freedom) / 2)
            skew[a] = v[a] * skewness * math.sqrt(m)
        across = np.sqrt(np.outer(v, v) * (self.rest / freedom))
        along = np.sqrt(v * self.along)
        return [Wishart(self.block, classes, freedom, along, across, own, skew), *tails]


def _split_tail(nu: float, m: float) -> tuple[float, float]:
    """The size that a few of m draws of t(nu) exceed, and the excess kurtosis of the others."""
    from scipy.special import betaincinv, betaln

    threshold = math.sqrt(nu * (1 / betaincinv(nu / 2, 0.5, _LARGE_COORDINATES / m) - 1))
    u, step = np.linspace(-8, math.log(threshold), 4000, retstep=True)  # u = log t
    log_density = -(nu + 1) / 2 * np.logaddexp(0, 2 * u - math.log(nu)) - betaln(nu / 2, 0.5)
    second, fourth = (
        2 * float(np.trapezoid(np.exp((k + 1) * u + log_density), dx=step)) / math.sqrt(nu)
        for k in (2, 4)
    )
    return threshold, (fourth - second**2) * (1 - 2 / nu) ** 2 - 2
