"""Telling signal from noise in many dimensions, by a Marchenko-Pastur law fitted to the noise."""

import numpy as np

from hdasym.hirota.bulk import FittedLaw
from hdasym.hirota.records.count import Bulk
from hdasym.spectrum.law import Floats

# With fewer dimensions there are too few eigenvalues to fit a law to, and little noise to remove.
MANY_DIMENSIONS = 20
MOST_SPIKES = 64


def denoise(points: Floats) -> tuple[Floats, Bulk] | None:
    """The points reduced to their signal, with the fitted bulk; None if there is no need.

    A spike is a principal direction whose eigenvalue lies beyond the bulk. Each row keeps its
    coordinates along the spikes, and its distance from their span, which separates classes that
    differ only in variance. The spikes are found from the rows scaled to length 1, since unequal
    variances would widen the bulk.
    """
    n_rows, rank = points.shape
    if rank < min(MANY_DIMENSIONS, n_rows - 1):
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
