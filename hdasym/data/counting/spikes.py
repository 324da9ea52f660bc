"""Telling signal from noise in many dimensions, by a Marchenko-Pastur law fitted to the noise."""

import numpy as np

from hdasym.hirota.bulk import FittedLaw
from hdasym.hirota.records.count import Bulk
from hdasym.spectrum.law import Floats

# With fewer dimensions there are too few eigenvalues to fit a law to, and little noise to remove.
MANY_DIMENSIONS = 20
MOST_SPIKES = 64


def denoise(points: Floats) -> tuple[Floats, Bulk] | None:
    """Each row's coordinates along the spikes, then the length of what is left of it.

    That length separates classes that differ only in variance. The spikes are those of the rows
    scaled to length 1, since unequal variances would smear the bulk. None means that the points
    are best left as they are.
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
    return np.column_stack([along, left]).round(10), bulk  # lest rounding error show clusters


def count_spikes(eigenvalues: Floats, n_rows: int) -> int:
    """The last of the descending eigenvalues that lies beyond the law fitted to those after it.

    The law comes from the spectrum's own moments, because correlated features widen the bulk past
    the textbook edge. Working upward from the bulk keeps spikes of one size from hiding each other.
    """
    size = len(eigenvalues)
    for c in range(min(MOST_SPIKES, n_rows // 2, size - 5), 0, -1):
        if eigenvalues[c - 1] > FittedLaw.matching(eigenvalues[c:]).threshold(size - c):
            return c
    return 0
