"""Vectors with the paper's covariance Φ, drawn without a d × d factor where d is large."""

from functools import lru_cache

import numpy as np
lazy from scipy.linalg import cholesky, toeplitz
lazy from scipy.signal import fftconvolve

from hdasym.model.blocks import phi_decay
from hdasym.model.latent import Randomness
from hdasym.model.noise import Noise
from hdasym.model.variates import Floats

# Non-normal noise needs Φ's Cholesky factor itself. By this row its entries at longer lags are
# under 1e-8, and each later row repeats it one place along.
_FACTOR_ROWS = 4096
_FASTER_BY_FFT = 256


def draw_phi(rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
    """`count` stationary series over the coordinates in `span`, with coordinate i scaled by b_i."""
    m = span.stop - span.start
    if noise.gaussian and m > _FASTER_BY_FFT:
        amplitudes = _circulant_amplitudes(m)
        waves = noise.draw(rng, count, len(amplitudes))
        waves *= amplitudes
        stationary = np.fft.irfft(waves.view(complex))[:, :m]
    else:
        stationary = _by_toeplitz_factor(noise.draw(rng, count, m))
    stationary *= _deviations(span, d)
    return stationary


@lru_cache(maxsize=4)
def _deviations(span: range, d: int) -> Floats:
    m = span.stop - span.start
    return np.sqrt(0.5 + (float(span.start) + np.arange(1, m + 1)) / float(d + 1))


def _by_toeplitz_factor(z: Floats) -> Floats:
    factor = _toeplitz_factor(min(z.shape[1], _FACTOR_ROWS))
    head = z[:, : len(factor)] @ factor.T
    if z.shape[1] == len(factor):
        return head
    return np.hstack([head, fftconvolve(z[:, 1:], factor[-1:, ::-1], "valid", axes=1)])


@lru_cache(maxsize=2)
def _toeplitz_factor(m: int) -> Floats:
    matrix = toeplitz(phi_decay(np.arange(float(m))))
    return np.asarray(cholesky(matrix, lower=True, overwrite_a=True))


@lru_cache(maxsize=4)
def _circulant_amplitudes(m: int) -> Floats:
    """Scales for the real and imaginary parts of each frequency of a circulant embedding.

    The decay is convex and falling, so the embedding has no negative eigenvalue.
    """
    step = 1 << max(m.bit_length() - 4, 0)
    n = 2 * step * -(-m // step)  # a small number times a power of two suits the FFT
    lags = np.arange(float(n))
    variances = np.fft.rfft(phi_decay(np.minimum(lags, n - lags))).real * n / 2
    variances[[0, -1]] *= 2  # these two have no imaginary part
    return np.repeat(np.sqrt(variances), 2)
