"""The spectrum of a random walk on the rows, with steps drawn from a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, qr

from hdasym.data.counting.samples import Indices, local_scales
from hdasym.spectrum.law import Floats

BETA = 1.5
# Added to each rate. Without it the near-zero rate of the widest gap would outweigh all others.
SLOWEST_RATE = 0.003


@dataclass(frozen=True)
class Modes:
    """The eigenvalues a₁ ≤ a₂ ≤ … of a normalised Laplacian, and the first few of its vectors.

    Mode k fades in about 1/a_k steps of the walk, so for the time between 1/a_(C+1) and 1/a_C the
    walk sees C clusters.
    """

    rates: Floats
    vectors: Floats

    def slowest(self) -> Floats:
        """The rates of the modes whose vectors were kept."""
        return self.rates[: self.vectors.shape[1]]

    def lifetimes(self) -> Floats:
        """The lifetimes log(a_(C+1) / a_C) of the counts C = 1, 2, …"""
        return np.diff(np.log(self.slowest() + SLOWEST_RATE))

    def partition(self, n_pieces: int) -> list[Indices]:
        """The pieces on which the first modes are nearly constant. No randomness is involved."""
        vectors = self.vectors[:, :n_pieces]
        # Pivoting picks one typical row of each piece; a rotation then puts each on its own axis.
        typical = qr(vectors.T, mode="r", pivoting=True, check_finite=False)[1][:n_pieces]
        left, _, right = np.linalg.svd(vectors[typical].T)
        labels = np.abs(vectors @ (left @ right)).argmax(axis=1)
        directions = _unit_rows(vectors)
        for _ in range(3):  # k-means on the sphere, which settles quickly from such a start
            centres = _unit_rows(np.eye(n_pieces)[labels].T @ directions)
            labels = (directions @ centres.T).argmax(axis=1)
        return [np.flatnonzero(labels == piece) for piece in range(n_pieces)]


def anisotropic_squares(points: Floats, squares: Floats) -> Floats:
    """Squared distances, shortened up to tenfold in the directions of a row's four neighbours.

    A thin curve or sheet then holds together across chance gaps wider than the way to the next one.
    """
    shortened = squares
    for _ in range(2):  # the second pass finds the neighbours by the shortened distances
        neighbours = np.argpartition(shortened, 4, axis=1)[:, :5]
        _, spreads, axes = np.linalg.svd(points[neighbours] - points[:, None], full_matrices=False)
        shares = spreads**2 / (np.sum(spreads**2, axis=1, keepdims=True) + 1e-300)
        axes *= np.sqrt(shares / (shares + 0.01))[..., None]
        shortened = squares.copy()
        for axis in axes.swapaxes(0, 1)[:4]:  # the row is among its five nearest
            along = axis @ points.T
            along -= along.diagonal()[:, None].copy()
            shortened -= np.square(along, dtype=squares.dtype)
        shortened = np.maximum(shortened + shortened.T, 0) / 2
    return shortened


def walk(squares: Floats) -> Floats:
    """The walk's symmetric matrix D^(−1/2) K D^(−1/2), where D holds the row sums of K.

    K_ij is exp(−β ‖x_i − x_j‖² / σ_iσ_j) off the diagonal, and 0 on it.
    """
    scales = local_scales(squares)
    local = squares / np.outer(scales, scales)
    # The faint long-range term orders wholly separate groups by distance, not by rounding error.
    kernel = np.exp(-BETA * np.minimum(local, 50)) + 1e-5 / (1 + local)
    np.fill_diagonal(kernel, 0)
    root = np.sqrt(kernel.sum(axis=1))
    return np.asarray(kernel / np.outer(root, root))


def slowest_modes(squares: Floats, n_modes: int) -> Modes:
    """The spectrum of the walk's Laplacian, with the vectors of the `n_modes` smallest rates."""
    # LAPACK's faster routine for part of a spectrum can fail where many eigenvalues are equal.
    values, vectors = eigh(walk(squares), driver="evd", overwrite_a=True, check_finite=False)
    rates = np.maximum(1 - values[::-1].astype(float), 0)
    return Modes(rates, vectors[:, ::-1][:, :n_modes].astype(float))


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))
