"""The classifier that gives a new point the class of the nearest point in kernel space."""

import numpy as np

from hdasym.algorithms.base import Ints, Kernels, Partitions, cheapest, training_points


def nearest(kernels: Kernels, new: Ints) -> Partitions:
    """The nearest neighbour. The ridge and k(x, x) add the same to every distance from x."""
    costs = np.einsum("bii->bi", kernels.matrices)[:, None] - 2 * kernels.matrices[:, new[0]]
    by_class = [costs[:, :, rows].min(axis=2) for rows in training_points(new)]
    return cheapest(np.stack(by_class, axis=2), kernels.slack)
