"""Telling signal from noise in many dimensions, by a Marchenko-Pastur law fitted to the noise."""

import numpy as np

from hdasym.data.counting.samples import FEW_ROWS, on_principal_axes, squared_distances
from hdasym.hirota.bulk import FittedLaw
from hdasym.hirota.records.count import Bulk
from hdasym.spectrum.law import Floats

# With fewer dimensions there are too few eigenvalues to fit a law to, and little noise to remove.
MANY_DIMENSIONS = 20
MOST_SPIKES = 64
# Distances in many dimensions are nearly equal, so this many times the usual is far out.
WILD = 1.5


def is_wide(points: Floats) -> bool:
    """Whether the points have many dimensions, or as many as their number allows."""
    return bool(points.shape[1] >= min(MANY_DIMENSIONS, len(points) - 1))


def denoise(points: Floats) -> tuple[Floats, Bulk] | None:
    """The points reduced to their signal, with the fitted bulk; None if there is no need.

    A spike is a principal direction whose eigenvalue lies beyond the bulk. Each row keeps its
    coordinates along the spikes, and its distance from their span, which separates classes that
    differ only in variance. The spikes are found from the rows scaled to length 1, since unequal
    variances would widen the bulk.
    """
    n_rows, rank = points.shape
    if not is_wide(points):
        return None
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions = points / np.maximum(lengths, 1e-9 * lengths.max())  # a row may be at the centre
    directions -= directions.mean(axis=0)
    eigenvalues, axes = np.linalg.eigh(directions.T @ directions)
    eigenvalues, axes = np.maximum(eigenvalues[::-1], 1e-12), axes[:, ::-1]
    n_spikes = count_spikes(eigenvalues, n_rows)
    if n_spikes == 0 and rank < min(MOST_SPIKES, n_rows / 3):
        return None  # as many clusters as dimensions would leave no direction standing out
    along = points @ axes[:, :n_spikes]
    left = np.linalg.norm(points - along @ axes[:, :n_spikes].T, axis=1)
    bulk = FittedLaw.matching(eigenvalues[n_spikes:]).compare(eigenvalues, n_spikes, "directions")
    # Rounded, or mere rounding error in a constant column could look like clusters.
    return np.column_stack([along, left]).round(10), bulk


def without_wild_rows(points: Floats) -> Floats:
    """Wide points without the one or two that lie far from all others, centred again.

    Such a row drags the centre away, and the directions of all the rest then look alike.
    """
    if len(points) < FEW_ROWS or not is_wide(points):
        return points
    nearest = np.partition(squared_distances(points), 1, axis=1)[:, 1]
    tame = points[nearest <= WILD**2 * np.sort(nearest)[-3]]
    return points if len(tame) == len(points) else on_principal_axes(tame)


def count_spikes(eigenvalues: Floats, n_rows: int) -> int:
    """The number of leading eigenvalues that lie beyond the law fitted to all the rest.

    The law comes from the spectrum's own moments, because correlated features widen the bulk past
    the textbook edge. Working upward from the bulk keeps spikes of one size from hiding each other.
    """
    size = len(eigenvalues)
    for c in range(min(MOST_SPIKES, n_rows // 2, size - 5), 0, -1):
        if eigenvalues[c - 1] > FittedLaw.matching(eigenvalues[c:]).threshold(size - c):
            return c
    return 0
