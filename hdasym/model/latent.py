"""Random draws as functions of given standard normals, which splitting can move and inflate."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
lazy from scipy.special import gammainccinv, gammaincinv, ndtr, ndtri, stdtrit
lazy from scipy.stats import binom

from hdasym.common.compiled import compiled
from hdasym.model.variates import Floats

type Randomness = Generator | Latent

# Quantile functions are tabulated out to a probability of 10^-197. Interpolation on this grid
# changes a probability by about 1 part in 10,000.
_REACH, _STEPS_PER_UNIT = 30, 32
_GRID = np.linspace(-_REACH, _REACH, 2 * _REACH * _STEPS_PER_UNIT + 1)
# From here Cornish and Fisher's series is right to many digits, and SciPy's lower tail is not.
_SERIES_FREEDOM = 1e5


class Latent:
    """A row of standard `normals` for each replicate, handed out in order in place of a generator.

    Where a replicate's `inflation` is 1, every draw has its exact law. Above 1 the noise is about
    that many times too large. With no `normals`, one replicate gets zeros, and `used` counts them.
    """

    def __init__(self, normals: Floats | None = None, inflation: Floats | None = None) -> None:
        self._normals, self.used = normals, 0
        self.inflation = np.ones(1) if inflation is None else inflation

    def take(self, count: int, m: int, *, inflated: bool = True) -> Floats:
        """The next normals as a `count` × m array, in which each replicate has adjacent rows."""
        first, self.used = self.used, self.used + count * m // len(self.inflation)
        if self._normals is None:
            return np.zeros((count, m))
        factor = self.inflation[:, None] if inflated else 1.0
        return np.asarray(factor * self._normals[:, first : self.used]).reshape(count, m)

    def random(self, size: tuple[int, int]) -> Floats:
        """Uniform draws on [0, 1), never inflated."""
        return np.asarray(ndtr(self.take(*size, inflated=False))).clip(max=np.nextafter(1, 0))

    def normal(self, loc: float = 0, scale: float = 1, size: int | tuple[int, ...] = 1) -> Floats:
        return loc + scale * self.take(int(np.prod(size)), 1).reshape(size)

    def centred_chi_squares(self, freedoms: Floats, count: int) -> Floats:
        """`count` rows of chi-square draws less their means."""
        tables = _chi_square_tables(tuple(freedoms.tolist()))
        return freedoms * np.expm1(_interpolate(tables, self.take(count, len(freedoms))))

    def coordinates(self, count: int, m: int, *, heavy_tails: bool) -> Floats:
        """Normals for the coordinates of full vectors, whose sums are inflated later.

        Under `heavy_tails` one coordinate can decide a replicate, so those that pass the usual
        maximum are inflated here as well.
        """
        z = self.take(count, m, inflated=False).reshape(len(self.inflation), -1)
        if heavy_tails:
            usual = -ndtri(0.5 / z.shape[1])
            rows, columns = np.nonzero(np.abs(z) > usual)
            large = z[rows, columns]
            excess = self.inflation[rows] ** 2 * (large**2 - usual**2)
            z[rows, columns] = np.copysign(np.sqrt(usual**2 + excess), large)
        return z.reshape(count, m)

    def pattern_counts(self, size: int, chances: Floats) -> Floats:
        """How many of `size` random columns of bits show each pattern. Bit i is 1 by chances[i]."""
        counts = np.full((len(self.inflation), 1), float(size))
        for p in chances:
            z = np.clip(self.take(*counts.shape), -_REACH, _REACH)
            # Each tail is taken as a lower one, where a float holds its probability.
            few = binom.ppf(ndtr(-np.abs(z)), counts, np.where(z < 0, p, 1 - p))
            ones = np.where(z < 0, few, counts - few)
            counts = np.hstack([counts - ones, ones])
        return counts


def t_quantiles(z: Floats, nu: float) -> Floats:
    """The values of Student's t at the same quantiles as the normals z."""
    return np.sinh(_interpolate(_t_table(nu), z.reshape(-1, 1))).reshape(z.shape)


def gamma_quantiles(z: Floats, shape: float) -> Floats:
    """G/shape − 1, for gamma variables G at the same quantiles as the normals z."""
    table = _log_chi_squares(2 * shape)[None, :]
    return np.expm1(_interpolate(table, z.reshape(-1, 1))).reshape(z.shape)


@lru_cache(maxsize=16)
def _t_table(nu: float) -> Floats:
    return np.asarray(np.arcsinh(-np.sign(_GRID) * stdtrit(nu, ndtr(-np.abs(_GRID)))))[None, :]


@lru_cache(maxsize=16)
def _chi_square_tables(freedoms: tuple[float, ...]) -> Floats:
    return np.reshape([_log_chi_squares(freedom) for freedom in freedoms], (-1, len(_GRID)))


@lru_cache(maxsize=256)
def _log_chi_squares(freedom: float) -> Floats:
    """log(χ²/freedom) at the quantiles of the grid's normals."""
    z = _GRID
    if freedom < _SERIES_FREEDOM:
        shape, below = freedom / 2, ndtr(z[z < 0])
        gammas = np.append(gammaincinv(shape, below), gammainccinv(shape, ndtr(-z[z >= 0])))
        return np.asarray(np.log(np.maximum(gammas / shape, 1e-300)))
    r = np.sqrt(2 / freedom)
    terms = z, (z**2 - 1) / 3, (z**3 - 7 * z) / 36, -(3 * z**4 + 7 * z**2 - 16) / 810
    return np.asarray(np.log1p(sum(term * r**k for k, term in enumerate(terms, 1))))


@compiled
def _interpolate(tables: Floats, z: Floats) -> Floats:
    """Each column of z, looked up in its own table. A table is constant past its ends."""
    out, last = np.empty(z.shape), tables.shape[1] - 1
    for row in range(len(z)):
        for i in range(z.shape[1]):
            place = min(max((z[row, i] + _REACH) * _STEPS_PER_UNIT, 0.0), last)
            k = min(int(place), last - 1)
            out[row, i] = tables[i, k] + (place - k) * (tables[i, k + 1] - tables[i, k])
    return out
