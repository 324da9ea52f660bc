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
from hdasym.model.latent import Latent, Randomness
from hdasym.model.noise import Noise
from hdasym.model.variates import centred_chi_squares
from hdasym.simulation.draws import Draw

_FEW_COORDINATES = 8  # a block this short acts through single coordinates, not through sums


class BlockSampler(Protocol):
    """A way to draw what some blocks contribute to the Gram matrix."""

    @property
    def numbers(self) -> int:
        """How many floats one replicate takes."""

    def add_to(self, draw: Draw, rng: Randomness) -> None:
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

    def add_to(self, draw: Draw, rng: Randomness) -> None:
        batch, n, _ = draw.products.shape
        factor = np.zeros((batch, n, int(min(n, self.freedom))))
        freedoms = self.freedom - np.arange(factor.shape[2], dtype=float)
        if isinstance(rng, Latent):
            rows, columns = np.tril_indices(n, -1, len(freedoms))
            factor[:, rows, columns] = rng.take(batch, len(rows))
            normals, excesses = rng.take(batch, n), rng.centred_chi_squares(freedoms, batch)
            variances = rng.inflation**2
        else:
            normals, variances = _fill_normals(rng, factor), np.ones(batch)
            excesses = centred_chi_squares(rng, freedoms, batch)
        diagonal = _bartlett(self.freedom, factor, excesses, variances)
        wishart = factor @ factor.transpose(0, 2, 1)
        c = self.classes
        by_point = self.along[c], self.across.take(c, axis=1), self.own[c], self.skew[c]
        _add_block(*draw, self.axis, wishart, normals, diagonal, *by_point, c)


@compiled
def _fill_normals(rng: Generator, factor: Floats) -> Floats:
    """Fill `factor` with normal draws below its diagonal, and give one more for each point."""
    batch, n, width = factor.shape
    normals = np.empty((batch, n))
    for b in range(batch):
        for i in range(n):
            normals[b, i] = rng.standard_normal()
            for j in range(min(i, width)):
                factor[b, i, j] = rng.standard_normal()
    return normals


@compiled
def _bartlett(freedom: float, factor: Floats, excesses: Floats, variances: Floats) -> Floats:
    """Complete Bartlett's triangular factor of a Wishart matrix, from centred chi-square draws.

    A singular matrix has a factor of fewer columns. The result is the matrix's diagonal less its
    mean, which keeps digits that the product of the factors would lose. `variances` are those of
    each replicate's normals: 1 unless they are inflated.
    """
    batch, n, width = factor.shape
    diagonal = np.empty((batch, n))
    for b in range(batch):
        for i in range(n):
            centred = 0.0
            for j in range(min(i, width)):
                centred += factor[b, i, j] * factor[b, i, j] - variances[b]
            if i < width:
                factor[b, i, i] = np.sqrt(max(freedom - i + excesses[b, i], 0.0))
                centred += excesses[b, i]
            diagonal[b, i] = centred
    return diagonal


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
    traces: Floats  # by class and block

    @property
    def numbers(self) -> int:
        return sum(self.sizes) * (self.edges[-1] - self.edges[0] + sum(self.sizes))

    def add_to(
        self, draw: Draw, rng: Randomness, given: Mapping[int, Floats] = frozendict()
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
        for block, (low, high) in enumerate(pairwise(np.cumsum([0, *lengths])), self.axis):
            draw.axes[:, :, block] = e[:, :, low:high].sum(axis=2) / np.sqrt(max(high - low, 1))
        traces, points = np.repeat(self.traces, self.sizes, axis=0), np.arange(n)
        if isinstance(rng, Latent):
            # A long block's products are inflated about their mean, or every class would widen.
            inflation, long = rng.inflation[:, None, None], np.greater(lengths, _FEW_COORDINATES)
            draw.axes[:, :, self.axis : self.axis + len(lengths)] *= inflation
            e *= np.repeat(np.where(long, np.sqrt(inflation), inflation), lengths, axis=2)
            traces = traces * np.where(long, inflation, 1)
        products = e @ e.transpose(0, 2, 1)
        products[:, points, points] -= traces.sum(axis=-1)
        draw.products[:] += products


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

    def add_to(self, draw: Draw, rng: Randomness) -> None:
        p, n = self.chances, len(self.chances)
        bits = (np.arange(2**n)[:, None] >> np.arange(n)) & 1
        chances = np.where(bits, p, 1 - p).prod(axis=1)
        # NumPy gives the last pattern whatever is left over, so that must be the commonest.
        order = np.argsort(chances, kind="stable")
        bits, chances = bits[order], chances[order]
        columns = self.deviations * (bits - p) / np.sqrt(p * (1 - p))
        if isinstance(rng, Latent):
            excess = rng.pattern_counts(self.size, p)[:, order] - self.size * chances
        else:
            excess = rng.multinomial(self.size, chances, len(draw.axes)) - self.size * chances
        draw.products[:] += (excess[:, None, :] * columns.T) @ columns
        draw.axes[:, :, self.axis] = excess @ columns / np.sqrt(float(self.size))
