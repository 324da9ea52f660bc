"""The laws of the noise z, whose coordinates are uncorrelated, with mean 0 and variance 1."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import sympy as sp
from numpy.random import Generator
lazy from scipy.special import betaln, erf, ndtri

from hdasym.model.expressions import Expr
from hdasym.model.fields import Field
from hdasym.model.latent import Latent, Randomness, gamma_quantiles, t_quantiles
from hdasym.model.laws import Law, Requirement
from hdasym.model.variates import Floats, ParetoTail, centred_chi_squares, normals, standardised_ts

_ROOT_3 = math.sqrt(3)


class Noise(Law):
    """A law for z: independent coordinates, perhaps all multiplied by one random scale.

    `gaussian`, `skewness` and `excess_kurtosis` describe a coordinate before that scale. The
    members from `draw` on serve the samplers, and need a number as the argument: see `Law.at`.
    """

    gaussian: ClassVar[bool] = False
    discrete: ClassVar[bool] = False
    shared_scale: ClassVar[bool] = False

    @property
    def support(self) -> tuple[Expr, Expr]:
        """The least and the largest value of a coordinate."""
        return -sp.oo, sp.oo

    @property
    def bounded(self) -> bool:
        return self.support[1] is not sp.oo

    @abstractmethod
    def moment(self, order: int) -> Expr:
        """E z^order before any shared scale, where it is finite."""

    @property
    def skewness(self) -> Expr:
        return self.moment(3)

    @property
    def excess_kurtosis(self) -> Expr:
        """E z⁴ − 3, where the fourth moment is finite."""
        return sp.cancel(self.moment(4) - 3)

    @property
    def scale_variance(self) -> Expr:
        """The variance of the shared scale's square, where the fourth moment is finite."""
        return sp.S.Zero

    @property
    def tail_index(self) -> Expr | None:
        """The order at which the moments become infinite, or None if all are finite."""
        return None

    def has_moment(self, order: int, field: Field) -> bool:
        """Whether E|z|^order is finite."""
        return self.tail_index is None or field.sign(self.tail_index - order) > 0

    def draw(self, rng: Randomness, count: int, m: int) -> Floats:
        """`count` rows of m independent coordinates, before any shared scale."""
        if isinstance(rng, Latent):
            heavy = self.tail_index is not None and not self.gaussian
            return self.quantiles(rng.coordinates(count, m, heavy_tails=heavy))
        return self._draw(rng, count, m)

    @abstractmethod
    def _draw(self, rng: Generator, count: int, m: int) -> Floats: ...

    @abstractmethod
    def quantiles(self, z: Floats) -> Floats:
        """A coordinate's values at the same quantiles as the standard normals z."""

    def density(self, u: Floats) -> Floats:
        """A continuous law's density at u above its least value, or at u if it has none."""
        raise NotImplementedError(f"the density of {self.name}")

    def draw_scale_excess(self, rng: Randomness, count: int, m: int) -> Floats:
        """A `count` × m array of the shared scale's square less 1, which keeps its small digits."""
        return np.zeros((count, m))

    @property
    @abstractmethod
    def matched_size(self) -> float:
        """The effective size, (tr Σ)²/tr Σ², from which two moments fix the Gram matrix's law.

        From there on benchmarks/matched_sampler.py sees no difference from full vectors.
        """

    def tail(self, probability: float) -> ParetoTail | None:
        """The largest squares z², if they are so heavy that a sum owes its shape to a few."""
        return None

    @property
    def upper_probability(self) -> float | None:
        """For a law of two values, the probability of the larger."""
        return None

    @property
    def rarity(self) -> float:
        """About how many coordinates there are to each rare value, or 0 if no value is rare."""
        return 0.0


class Normal(Noise):
    """Standard normal coordinates."""

    name = "normal"
    gaussian = True

    def moment(self, order: int) -> Expr:
        return sp.S.Zero if order % 2 else sp.factorial2(order - 1)

    def density(self, u: Floats) -> Floats:
        return np.asarray(np.exp(-u * u / 2) / math.sqrt(2 * math.pi))

    def _draw(self, rng: Generator, count: int, m: int) -> Floats:
        return normals(rng, count, m)

    def quantiles(self, z: Floats) -> Floats:
        return z

    @property
    def matched_size(self) -> float:
        return 2000


class _Student(Noise):
    """A law under which each coordinate is Student's t, scaled to variance 1."""

    parameter = "nu"

    def requirements(self, key: str) -> Iterator[Requirement]:
        nu = self.argument
        yield Requirement(key, nu, nu - 2, True, f"{self.name}(nu) needs nu > 2")

    @property
    def tail_index(self) -> Expr:
        return self.argument


class StudentT(_Student):
    """Independent coordinates of Student's t with nu degrees of freedom."""

    name = "t"

    def moment(self, order: int) -> Expr:
        nu, halves = self.argument, range(2, order // 2 + 1)
        return NORMAL.moment(order) * sp.Mul(*((nu - 2) / (nu - 2 * i) for i in halves))

    def density(self, u: Floats) -> Floats:
        nu = self.value
        logs = -(nu + 1) / 2 * np.log1p(u * u / (nu - 2)) - betaln(nu / 2, 0.5)
        return np.asarray(np.exp(logs) / math.sqrt(nu - 2))

    def _draw(self, rng: Generator, count: int, m: int) -> Floats:
        return standardised_ts(rng, count, m, self.value)

    def quantiles(self, z: Floats) -> Floats:
        return t_quantiles(z, self.value) * math.sqrt(1 - 2 / self.value)

    @property
    def matched_size(self) -> float:
        # One of m coordinates outweighs the rest with a chance of order m^(1 − nu/2). That is
        # held to what it is for t(3) at m = 24,000.
        power = 1 / max(self.value - 2, 0.0145)  # at this floor the size is past every d
        return max(6000, math.pow(24_000, power))

    def tail(self, probability: float) -> ParetoTail | None:
        return ParetoTail.of(self.value, probability) if self.value < 10 else None


class EllipticalT(_Student, Normal):
    """The multivariate t: a normal vector times √((nu − 2)/χ²), with one χ² for the vector."""

    name = "elliptical_t"
    shared_scale = True

    @property
    def scale_variance(self) -> Expr:
        return 2 / (self.argument - 4)

    def draw_scale_excess(self, rng: Randomness, count: int, m: int) -> Floats:
        nu = self.value
        if isinstance(rng, Latent):
            excess = rng.centred_chi_squares(np.full(m, nu), count)
        else:
            excess = centred_chi_squares(rng, np.full(m, nu), count)
        return -(2 + excess) / (nu + excess)


class TwoPoint(Noise):
    """Standardised Bernoulli coordinates, which take the larger value with probability p."""

    name, parameter = "two_point", "p"
    discrete = True

    def requirements(self, key: str) -> Iterator[Requirement]:
        p = self.argument
        yield Requirement(key, p, p * (1 - p), True, "two_point(p) needs 0 < p < 1")

    @property
    def support(self) -> tuple[Expr, Expr]:
        p = self.argument
        return -p / sp.sqrt(p * (1 - p)), (1 - p) / sp.sqrt(p * (1 - p))

    def moment(self, order: int) -> Expr:
        p = self.argument
        difference = sp.cancel((1 - p) ** (order - 1) - (-p) ** (order - 1))
        return difference * (p * (1 - p)) ** (1 - sp.Rational(order, 2))

    def _draw(self, rng: Generator, count: int, m: int) -> Floats:
        p = self.value
        return np.asarray(((rng.random((count, m)) < p) - p) / np.sqrt(p * (1 - p)))

    def quantiles(self, z: Floats) -> Floats:
        return np.asarray(((z > -ndtri(self.value)) - self.value) * math.sqrt(self.rarity))

    @property
    def matched_size(self) -> float:
        # A point takes the rarer value 12,000 times, and two points share it 400 times.
        return self.rarity * max(12_000, 400 * self.rarity)

    @property
    def upper_probability(self) -> float:
        return self.value

    @property
    def rarity(self) -> float:
        return 1 / (self.value * (1 - self.value))


class Uniform(Noise):
    """Independent coordinates, uniform from −√3 to √3."""

    name = "uniform"

    @property
    def support(self) -> tuple[Expr, Expr]:
        return -sp.sqrt(3), sp.sqrt(3)

    def moment(self, order: int) -> Expr:
        return sp.S.Zero if order % 2 else sp.Rational(3 ** (order // 2), order + 1)

    def density(self, u: Floats) -> Floats:
        return np.asarray((np.abs(u - _ROOT_3) <= _ROOT_3) / (2 * _ROOT_3))

    def _draw(self, rng: Generator, count: int, m: int) -> Floats:
        return rng.uniform(-_ROOT_3, _ROOT_3, (count, m))

    def quantiles(self, z: Floats) -> Floats:
        return np.asarray(_ROOT_3 * erf(z / math.sqrt(2)))

    @property
    def matched_size(self) -> float:
        return 2000


class Gamma(Noise):
    """Independent gamma coordinates of shape k, standardised. The least value is −√k."""

    name, parameter = "gamma", "k"

    def requirements(self, key: str) -> Iterator[Requirement]:
        yield Requirement(key, self.argument, self.argument, True, "gamma(k) needs k > 0")

    @property
    def support(self) -> tuple[Expr, Expr]:
        return -sp.sqrt(self.argument), sp.oo

    def moment(self, order: int) -> Expr:
        moments = [sp.S.One, sp.S.Zero]
        for n in range(1, order):
            moments.append(sp.expand(n * (moments[n] / sp.sqrt(self.argument) + moments[n - 1])))
        return moments[order]

    def density(self, u: Floats) -> Floats:
        k = self.value
        ratio = np.where(u > 0, u, np.inf) / math.sqrt(k)  # to the mean
        logs = (k - 1) * np.log(ratio) - k * (ratio - 1) + (k - 0.5) * math.log(k) - k
        return np.where(u > 0, np.exp(logs - math.lgamma(k)), 0.0)

    def _draw(self, rng: Generator, count: int, m: int) -> Floats:
        k = self.value
        return centred_chi_squares(rng, np.full(m, 2 * k), count) / (2 * math.sqrt(k))

    def quantiles(self, z: Floats) -> Floats:
        return gamma_quantiles(z, self.value) * math.sqrt(self.value)

    @property
    def matched_size(self) -> float:
        # The sums of z² and of z·z′ then have a skewness under 1/20.
        return 6000 + (60_000 + 10_000 / self.value) / self.value

    @property
    def rarity(self) -> float:
        return 4 + 4 / self.value  # that of two values with the same skewness


NOISES = frozendict(
    {law.name: law for law in (Normal, StudentT, TwoPoint, EllipticalT, Uniform, Gamma)}
)
NORMAL = Normal()
