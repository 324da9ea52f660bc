"""Full noise vectors A z, with no d × d factor unless the law needs one."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
lazy from scipy.linalg import cholesky, toeplitz
lazy from scipy.signal import fftconvolve

from hdasym.algorithms.base import Floats
from hdasym.common.compiled import compiled

# Non-normal noise needs Φ's Cholesky factor itself. By this row its entries at longer lags are
# under 1e-8, and each later row repeats it one place along.
_FACTOR_ROWS = 4096
_FASTER_BY_FFT = 256


class Laws(NamedTuple):
    """One class's correlation and noise, with their arguments as numbers."""

    correlation: str
    p: float
    noise: str
    shape: float

    @property
    def normal(self) -> bool:
        """An elliptical law is normal here: its scale is applied to whole observations later."""
        return self.noise in ("normal", "elliptical_t")


def noise_vectors(rng: Generator, laws: Laws, count: int, span: range, d: int) -> Floats:
    """`count` vectors of the coordinates in `span`, the correlation starting afresh there."""
    m = span.stop - span.start
    if laws.correlation != "phi":
        z = innovations(rng, laws, count, m)
        if laws.correlation == "ar1":
            _autoregress(z, laws.p)
        elif laws.correlation == "equal":
            equicorrelate(z, laws.p)
        return z
    if laws.normal and m > _FASTER_BY_FFT:
        amplitudes = _circulant_amplitudes(m)
        waves = innovations(rng, laws, count, len(amplitudes))
        waves *= amplitudes
        stationary = np.fft.irfft(waves.view(complex))[:, :m]
    else:
        stationary = _by_toeplitz_factor(innovations(rng, laws, count, m))
    b = 0.5 + (float(span.start) + np.arange(1, m + 1)) / float(d + 1)
    return np.asarray(stationary * np.sqrt(b))


def innovations(rng: Generator, laws: Laws, count: int, m: int) -> Floats:
    """Independent draws of mean 0 and variance 1."""
    z = np.empty((count, m))
    if laws.normal:
        _fill_normal(rng, z.reshape(-1))
    elif laws.noise == "t":
        _fill_t(rng, z.reshape(-1), laws.shape)
    else:
        p = laws.shape
        z = ((rng.random(out=z) < p) - p) / np.sqrt(p * (1 - p))
    return z


@compiled
def _fill_normal(rng: Generator, out: Floats) -> None:
    """Compiled, the same generator is several times faster than through NumPy."""
    for i in range(len(out)):
        out[i] = rng.standard_normal()


@compiled
def _fill_t(rng: Generator, out: Floats, nu: float) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_t(nu) * np.sqrt(1 - 2 / nu)


@compiled
def _autoregress(z: Floats, p: float) -> None:
    for row in z:
        for j in range(1, len(row)):
            row[j] = p * row[j - 1] + np.sqrt(1 - p * p) * row[j]


def equal_columns(p: float, m: int) -> Floats:
    """Column j of equal(p)'s Cholesky factor has this value everywhere below the diagonal."""
    j = np.arange(m)
    return np.asarray(p * np.sqrt((1 - p) / ((1 + (j - 1) * p) * (1 + j * p))))


def equicorrelate(z: Floats, p: float) -> None:
    """Multiply each row by equal(p)'s Cholesky factor, in place."""
    below = equal_columns(p, z.shape[1])
    shared = np.cumsum(z[:, :-1] * below[:-1], axis=1)
    z *= np.sqrt(1 - (np.cumsum(below**2) - below**2))
    z[:, 1:] += shared


def _decay(lags: Floats) -> Floats:
    return np.asarray(0.3 ** np.cbrt(lags))


def _by_toeplitz_factor(z: Floats) -> Floats:
    factor = _toeplitz_factor(min(z.shape[1], _FACTOR_ROWS))
    head = z[:, : len(factor)] @ factor.T
    if z.shape[1] == len(factor):
        return head

    return np.hstack([head, fftconvolve(z[:, 1:], factor[-1:, ::-1], "valid", axes=1)])


@lru_cache(maxsize=2)
def _toeplitz_factor(m: int) -> Floats:

    return np.asarray(cholesky(toeplitz(_decay(np.arange(float(m)))), lower=True, overwrite_a=True))


@lru_cache(maxsize=4)
def _circulant_amplitudes(m: int) -> Floats:
    """Scales for the real and imaginary parts of each frequency of a circulant embedding.

    The decay is convex and falling, so the embedding has no negative eigenvalue.
    """
    step = 1 << max(m.bit_length() - 4, 0)
    n = 2 * step * -(-m // step)  # a small number times a power of two suits the FFT
    lags = np.arange(float(n))
    variances = np.fft.rfft(_decay(np.minimum(lags, n - lags))).real * n / 2
    variances[[0, -1]] *= 2  # these two have no imaginary part
    return np.repeat(np.sqrt(variances), 2)
