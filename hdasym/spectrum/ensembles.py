"""Random matrices, and the Gaussian kernel matrix of a set of points."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh_tridiagonal
from scipy.spatial.distance import pdist, squareform

from hdasym.common.errors import InputError
from hdasym.spectrum.law import Floats


def ginibre(n: int, p: int, *, rng: np.random.Generator) -> Floats:
    """An n × p matrix of independent standard normal entries."""
    _check_sizes(n, p)
    return rng.standard_normal((n, p))


def wishart(n: int, p: int, *, rng: np.random.Generator) -> Floats:
    """The p × p matrix GᵀG / n, singular if p > n. Its spectrum tends to the law of ratio p / n."""
    g = ginibre(n, p, rng=rng)
    return g.T @ g / n


def wishart_tridiagonal(n: int, p: int, *, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The diagonal and subdiagonal of a matrix with the law of `wishart`'s nonzero eigenvalues.

    Reflections from the left and the right reduce G to two diagonals of independent χ variables
    without changing its singular values, so this is exact and takes only min(n, p) steps.
    """
    _check_sizes(n, p)
    short, long = sorted((n, p))
    on = rng.chisquare(long - np.arange(short)) / n
    below = rng.chisquare(short - np.arange(1, short)) / n
    return on + np.append(0, below), np.sqrt(on[:-1] * below)


def wishart_eigenvalues(n: int, p: int, *, rng: np.random.Generator) -> Floats:
    """The p ascending eigenvalues of a `wishart` matrix, without forming it."""
    nonzero = eigvalsh_tridiagonal(*wishart_tridiagonal(n, p, rng=rng), lapack_driver="sterf")
    return np.append(np.zeros(p - len(nonzero)), np.maximum(nonzero, 0))


def gaussian_kernel(points: ArrayLike, beta: float) -> Floats:
    """K_ij = exp(−β ‖x_i − x_j‖²) for points in rows. A large common offset costs no accuracy."""
    if not 0 < beta < np.inf:
        raise InputError(f"beta must be positive and finite, got {beta}.")
    return np.asarray(np.exp(-beta * squareform(pdist(points, "sqeuclidean"))))


def _check_sizes(n: int, p: int) -> None:
    if min(n, p) < 1:
        raise InputError(f"a random matrix needs a row and a column, got {n} × {p}.")
