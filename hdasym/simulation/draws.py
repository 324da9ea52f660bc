"""What a sampler gives: the Gram matrix, as its expectation and the noise around it.

The two are kept apart because at d = 2^120 the noise is below the expectation's last digit.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from hdasym.algorithms.base import Floats, Ints
from hdasym.model.latent import Randomness
from hdasym.model.numbers import Real

MAX_DIRECT_NUMBERS = 2**25  # in the full vectors of one replicate


class Draw(NamedTuple):
    """A batch of noise vectors e_i = (x_i − μ)/unit, seen only through inner products.

    `products[b, i, j]` is e_i·e_j less its expectation; only j ≤ i is filled in. `axes[b, i]` has
    e_i's coordinates along orthonormal axes that span the classes' means.
    """

    products: Floats
    axes: Floats

    def take(self, replicates: Ints) -> Draw:
        return Draw(self.products[replicates], self.axes[replicates])


class Sampler(ABC):
    """A source of draws for one case at one d."""

    name: str
    sizes: tuple[int, ...]
    unit: Real  # by which the noise is divided
    means: list[list[Real]]  # by class: the mean along the axes
    ones: list[Real]  # the vector of ones along the axes, if they span it
    traces: list[Real]  # by class: E‖x − μ‖²
    discrete: bool  # whether two distances can be exactly equal
    numbers: int  # how many floats one replicate takes, as a measure of time and memory

    @abstractmethod
    def draw(self, rng: Randomness, batch: int) -> Draw:
        """`batch` independent replicates."""

    def rescale(self, draw: Draw, excess: Floats) -> None:
        """Multiply each point's noise by √(1 + excess), in place. `excess` has shape (B, N)."""
        scales, points = np.sqrt(1 + excess)[:, :, None], np.arange(sum(self.sizes))
        traces = np.repeat([float(trace / self.unit**2) for trace in self.traces], self.sizes)
        draw.products[:] *= scales * scales.transpose(0, 2, 1)
        draw.products[:, points, points] += excess * traces
        draw.axes[:] *= scales

    def empty(self, batch: int) -> Draw:
        """A draw of zeros, for the blocks to add to."""
        n = sum(self.sizes)
        return Draw(*(np.zeros((n, m, batch)).transpose(2, 0, 1) for m in (n, len(self.means[0]))))


def batch_last(x: Floats) -> Floats:
    """The array with the replicate as its last index, in memory too.

    A loop over replicates is long and has no branch, so the processor runs it several at a time.
    `Sampler.empty` lays a draw out in this way, and then nothing is copied.
    """
    return np.ascontiguousarray(x.transpose(*range(1, x.ndim), 0))
