"""The random draws of which the laws are made, compiled where that is faster than NumPy."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
lazy from scipy.special import betaln

from hdasym.common.compiled import compiled
from hdasym.common.quantiles import beta_quantile
from hdasym.model.ziggurat import State, next_normal, next_uniform, seeded

type Floats = NDArray[np.float64]

# Past this, the test that rejects a chi-square draw loses digits. It would reject under 1 in 10^10.
_CUBE_IS_EXACT = 2.0**32


def normals(rng: Generator, count: int, m: int) -> Floats:
    """A `count` × m array of standard normal draws."""
    return _normals(seeded(rng), count * m).reshape(count, m)


@compiled
def _normals(state: State, count: int) -> Floats:
    out = np.empty(count)
    for i in range(count):
        out[i], state = next_normal(state)
    return out


@compiled
def standardised_ts(rng: Generator, count: int, m: int, nu: float) -> Floats:
    """A `count` × m array of draws of Student's t, scaled to variance 1."""
    out = np.empty(count * m)
    for i in range(len(out)):
        out[i] = rng.standard_t(nu) * np.sqrt(1 - 2 / nu)
    return out.reshape(count, m)


def centred_chi_squares(rng: Generator, freedoms: Floats, count: int) -> Floats:
    """`count` rows of chi-square draws less their means, with all their digits at any freedom."""
    return _centred_chi_squares(seeded(rng), freedoms, count).T


@compiled
def _centred_chi_squares(state: State, freedoms: Floats, count: int) -> Floats:
    """Marsaglia and Tsang's method: a gamma variable is a·(1 + h)³, for an h that is nearly normal.

    It needs a shape of 1 or more. A smaller one is raised by 1, which a uniform factor undoes.
    """
    out = np.empty((len(freedoms), count))
    for i, freedom in enumerate(freedoms):
        a = freedom / 2 + (freedom < 2) - 1 / 3
        step = 1 / np.sqrt(9 * a)
        for j in range(count):
            while True:
                z, state = next_normal(state)
                u, state = next_uniform(state)
                h = step * z
                growth = h * (3 + h * (3 + h))  # (1 + h)³ − 1
                if h > -1 and (
                    u < 1 - 0.0331 * z**4
                    or freedom > _CUBE_IS_EXACT
                    or np.log(u) < z * z / 2 + a * (3 * np.log1p(h) - growth)
                ):
                    break
            out[i, j] = 2 * a * growth - 2 / 3
            if freedom < 2:
                u, state = next_uniform(state)
                out[i, j] = 2 * a * (1 + h) ** 3 * u ** (2 / freedom) - freedom
    return out


@compiled
def autoregress(z: Floats, p: float) -> None:
    """Turn each row of innovations into a stationary AR(1) series of variance 1, in place."""
    for row in z:
        for j in range(1, len(row)):
            row[j] = p * row[j - 1] + np.sqrt(1 - p * p) * row[j]


class ParetoTail(NamedTuple):
    """The squares z² of those coordinates of standardised t(nu) where |t| exceeds `threshold`.

    Past the threshold, P(t² > x) is close to a multiple of (nu + x)^(−nu/2).
    """

    nu: float
    threshold: float

    @classmethod
    def of(cls, nu: float, probability: float) -> ParetoTail:
        """The tail that has this probability."""
        return cls(nu, math.sqrt(nu * (1 / beta_quantile(nu / 2, 0.5, probability) - 1)))

    def draw(self, rng: Generator, count: int) -> Floats:
        nu = self.nu
        return (1 - 2 / nu) * ((nu + self.threshold**2) * (1 + rng.pareto(nu / 2, count)) - nu)

    @property
    def mean(self) -> float:
        return self.threshold**2 + 2

    @property
    def remaining_kurtosis(self) -> float:
        """Var z² − 2, which is the excess kurtosis, when the tail's coordinates are set to 0."""
        nu = self.nu
        u, step = np.linspace(-8, math.log(self.threshold), 4000, retstep=True)  # u = log t
        log_density = -(nu + 1) / 2 * np.logaddexp(0, 2 * u - math.log(nu)) - betaln(nu / 2, 0.5)
        second, fourth = (
            2 * float(np.trapezoid(np.exp((k + 1) * u + log_density), dx=step)) / math.sqrt(nu)
            for k in (2, 4)
        )
        return (fourth - second**2) * (1 - 2 / nu) ** 2 - 2
