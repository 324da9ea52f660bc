"""Classifiers that give a new point to the nearest class centre in kernel space.

b_i is the mean diagonal entry of class i's block of the kernel matrix, less its mean off-diagonal
entry. It estimates β_i, and b_i/n_i is how far the sample centre strays, squared.
"""

import numpy as np

from hdasym.algorithms.base import Floats, Ints, Kernels, Partitions, cheapest, training_points


def plain(kernels: Kernels, new: Ints) -> Partitions:
    """The nearest centre."""
    return cheapest(costs(kernels, new), kernels.slack)


def corrected(kernels: Kernels, new: Ints) -> Partitions:
    """The nearest centre, with b_i/n_i taken off the squared distance to centre i."""
    return cheapest(costs(kernels, new, corrected=True), kernels.slack)


def costs(kernels: Kernels, new: Ints, *, corrected: bool = False) -> Floats:
    """Each new point's squared distance to each centre, less a part common to the centres."""
    classes = training_points(new)
    sizes = np.array([rows.stop - rows.start for rows in classes])
    found = np.empty((len(new), len(classes), len(classes)))
    for c, (rows, n) in enumerate(zip(classes, sizes, strict=True)):
        # Without its diagonal, a block's mean is less by just b_i/n_i.
        weights = (1 - np.eye(n)) / (n * (n - 1)) if corrected else np.full((n, n), 1 / n**2)
        within = np.einsum("bij,ij->b", kernels.matrices[:, rows, rows], weights)
        found[:, :, c] = within[:, None] - 2 * kernels.matrices[:, new[0], rows].mean(axis=2)
    if corrected:
        return found
    ridges = kernels.ridge[:, None, None] / sizes
    return np.asarray(found + (ridges - ridges.min(axis=2, keepdims=True)))
