"""Samplers for one block of coordinates, or a few adjacent ones. Each adds its part to a `Draw`.

A block's axis is the unit vector that is constant on it. The means lie in the span of the axes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.compiled import compiled
from hdasym.model.correlations import Correlation
from hdasym.model.noise import Noise
from hdasym.model.variates import centred_chi_squares
from hdasym.simulation.draws import Draw


class BlockSampler(Protocol):
    """A way to draw what some blocks contribute to the Gram matrix."""

    @property
    def numbers(self) -> int:
        """How many floats one replicate takes."""

    def add_to(self, draw: Draw, rng: Generator) -> None:
        """Add a fresh contribution to each replicate of the draw."""


@dataclass(frozen=True)
class WishartBlock:
    """One block: a normal coordinate along its axis, and a Wishart matrix for the rest.

    For independent normal coordinates of deviations σ the law is exact, with `along` = σ_a,
    `across` = σ_a σ_b, `own` = σ_a² and `skew` = 0.
    """

    axis: int
    classes: Ints  # by point
    freedom: float  # the Wishart matrix's degrees of freedom
    along: Floats  # by class: the standard deviation on the axis
    across: Floats  # by pair of classes: the scale of the Wishart matrix off its diagonal
    own: Floats  # by class: its scale on the diagonal
    skew: Floats  # by class: the slope of ‖e‖² on the standardised coordinate along the axis

    @property
    def numbers(self) -> int:
        return len(self.classes) ** 2

    def add_to(self, draw: Draw, rng: Generator) -> None:
        batch, n, _ = draw.products.shape
        factor = np.zeros((batch, n, int(min(n, self.freedom))))
        normals, diagonal = np.empty((batch, n)), np.empty((batch, n))
        _bartlett(rng, self.freedom, factor, normals, diagonal)
        wishart = factor @ factor.transpose(0, 2, 1)
        c = self.classes
        by_point = self.along[c], self.across.take(c, axis=1), self.own[c], self.skew[c]
        _add_block(*draw, self.axis, wishart, normals, diagonal, *by_point, c)


@compiled
def _bartlett(
    rng: Generator, freedom: float, factor: Floats, normals: Floats, diagonal: Floats
) -> None:
    """Fill in Bartlett's triangular factor of a Wishart matrix, and a normal draw for each point.

    A singular matrix has a factor of fewer columns. `diagonal` gets the matrix's diagonal less its
    mean, which keeps digits that the product of the factors would lose.
    """
    batch, n, width = factor.shape
    for b in range(batch):
        for i in range(n):
            normals[b, i] = rng.standard_normal()
            for j in range(min(i, width)):
                factor[b, i, j] = rng.standard_normal()
    excesses = centred_chi_squares(rng, freedom - np.arange(width, dtype=np.float64), batch)
    for b in range(batch):
        for i in range(n):
            centred = 0.0
            for j in range(min(i, width)):
                centred += factor[b, i, j] * factor[b, i, j] - 1
            if i < width:
                factor[b, i, i] = np.sqrt(max(freedom - i + excesses[b, i], 0.0))
                centred += excesses[b, i]
            diagonal[b, i] = centred


@compiled
def _add_block(
    products: Floats,
    axes: Floats,
    axis: int,
    wishart: Floats,
    normals: Floats,
    diagonal: Floats,
    along: Floats,
    across: Floats,
    own: Floats,
    skew: Floats,
    classes: Ints,
) -> None:
    batch, n = normals.shape
    y = np.empty(n)
    for b in range(batch):
        for i in range(n):
            y[i] = axes[b, i, axis] = along[i] * normals[b, i]
            for j in range(i):
                products[b, i, j] += across[classes[i], j] * wishart[b, i, j] + y[i] * y[j]
            # `own` is 0 for two-valued noise, whose ‖e‖² is linear in the coordinate on the axis.
            on_axis = (y[i] * y[i] - along[i] * along[i]) * (own[i] > 0) + skew[i] * normals[b, i]
            products[b, i, i] += own[i] * diagonal[b, i] + on_axis


@dataclass(frozen=True)
class ExplicitBlocks:
    """Adjacent blocks, drawn coordinate by coordinate."""

    axis: int  # of the first block
    edges: tuple[int, ...]  # where each block starts, and where the last one ends
    d: int
    sizes: tuple[int, ...]
    correlations: tuple[Correlation, ...]
    noises: tuple[Noise, ...]
    deviations: Floats  # by class and block
    traces: Floats  # by class

    @property
    def numbers(self) -> int:
        return sum(self.sizes) * (self.edges[-1] - self.edges[0] + sum(self.sizes))

    def add_to(
        self, draw: Draw, rng: Generator, given: Mapping[int, Floats] = frozendict()
    ) -> None:
        """`given` has the standardised vectors of any classes that were drawn elsewhere."""
        batch, n, _ = draw.products.shape
        span = range(self.edges[0], self.edges[-1])
        lengths = [b - a for a, b in pairwise(self.edges)]
        e, rows = np.empty((batch, n, len(span))), np.cumsum([0, *self.sizes])
        for a, size in enumerate(self.sizes):
            if (z := given.get(a)) is None:
                z = self.correlations[a].draw(rng, self.noises[a], batch * size, span, self.d)
            deviations = np.repeat(self.deviations[a], lengths)
            np.multiply(z.reshape(batch, size, -1), deviations, out=e[:, rows[a] : rows[a + 1]])
        draw.products[:] += e @ e.transpose(0, 2, 1) - np.diag(np.repeat(self.traces, self.sizes))
        for block, (low, high) in enumerate(pairwise(np.cumsum([0, *lengths])), self.axis):
            draw.axes[:, :, block] = e[:, :, low:high].sum(axis=2) / np.sqrt(max(high - low, 1))


@dataclass(frozen=True)
class PatternCounts:
    """One block of two-valued coordinates, as the counts of its 2^N possible columns."""

    axis: int
    size: int
    chances: Floats  # by point: the probability of the larger value
    deviations: Floats  # by point

    @property
    def numbers(self) -> int:
        return int(16 * 2 ** len(self.chances))

    def add_to(self, draw: Draw, rng: Generator) -> None:
        p, n = self.chances, len(self.chances)
        bits = (np.arange(2**n)[:, None] >> np.arange(n)) & 1
        chances = np.where(bits, p, 1 - p).prod(axis=1)
        # NumPy gives the last pattern whatever is left over, so that must be the commonest.
        order = np.argsort(chances, kind="stable")
        bits, chances = bits[order], chances[order]
        columns = self.deviations * (bits - p) / np.sqrt(p * (1 - p))
        excess = rng.multinomial(self.size, chances, len(draw.axes)) - self.size * chances
        draw.products[:] += (excess[:, None, :] * columns.T) @ columns
        draw.axes[:, :, self.axis] = excess @ columns / np.sqrt(float(self.size))
