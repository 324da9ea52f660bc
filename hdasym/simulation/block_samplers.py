"""Samplers for one block of coordinates, or a few adjacent ones. Each adds its part to a `Draw`.

A block's axis is the unit vector that is constant on it. The means lie in the span of the axes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.compiled import compiled
from hdasym.model.correlations import Correlation
from hdasym.model.latent import Latent, Randomness
from hdasym.model.noise import Noise
from hdasym.model.variates import centred_chi_squares, normals
from hdasym.simulation.draws import Draw, batch_last

_MOST_POINTS_BY_LOOPS = 64  # with more, BLAS multiplies the factor out faster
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
        width = int(min(n, self.freedom))  # a singular matrix has a factor of fewer columns
        freedoms = self.freedom - np.arange(width, dtype=float)
        count = width * (2 * n - width - 1) // 2 + n
        if isinstance(rng, Latent):
            z, excesses = (
                batch_last(rng.take(batch, count)),
                rng.centred_chi_squares(freedoms, batch),
            )
            variances = rng.inflation**2
        else:
            z, excesses = normals(rng, count, batch), centred_chi_squares(rng, freedoms, batch)
            variances = np.ones(batch)
        below, on_axis = z[:-n], z[-n:]
        roots, diagonal = _bartlett(freedoms, below, batch_last(excesses), variances, n)
        if n <= _MOST_POINTS_BY_LOOPS:
            wishart = _factor_product(below, roots, n)
        else:
            factor = _dense_factor(below, roots, n)
            wishart = (factor @ factor.transpose(0, 2, 1)).transpose(1, 2, 0)
        c = self.classes
        by_point = self.along[c], self.across.take(c, axis=1), self.own[c], self.skew[c]
        products, axes = (x.transpose(1, 2, 0) for x in draw)
        _add_block(products, axes, self.axis, wishart, on_axis, diagonal, *by_point, c)


# Bartlett's triangular factor of a Wishart matrix is held in two parts: `below`, the normal draws
# under its diagonal, row after row, and `roots`, the diagonal. The last index is the replicate.


@compiled
def _bartlett(
    freedoms: Floats, below: Floats, excesses: Floats, variances: Floats, n: int
) -> tuple[Floats, Floats]:
    """The factor's `roots`, from centred chi-square draws, and the matrix's diagonal less its mean.

    The latter keeps digits that the product of the factors would lose. `variances` are those of
    each replicate's normals: 1 unless they are inflated.
    """
    width, batch = excesses.shape
    roots, diagonal, start = np.empty((width, batch)), np.zeros((n, batch)), 0
    for i in range(n):
        for k in range(start, start + min(i, width)):
            for b in range(batch):
                diagonal[i, b] += below[k, b] * below[k, b] - variances[b]
        start += min(i, width)
        for b in range(batch if i < width else 0):
            roots[i, b] = np.sqrt(max(freedoms[i] + excesses[i, b], 0.0))
            diagonal[i, b] += excesses[i, b]
    return roots, diagonal


@compiled
def _factor_product(below: Floats, roots: Floats, n: int) -> Floats:
    """The factor times its transpose. Only the part below the diagonal is filled in."""
    width, batch = roots.shape
    wishart, row = np.empty((n, n, batch)), 0
    for i in range(n):
        other = 0
        for j in range(i):
            for b in range(batch):
                wishart[i, j, b] = below[row + j, b] * roots[j, b] if j < width else 0.0
            for k in range(min(j, width)):
                for b in range(batch):
                    wishart[i, j, b] += below[row + k, b] * below[other + k, b]
            other += min(j, width)
        row += min(i, width)
    return wishart


@compiled
def _dense_factor(below: Floats, roots: Floats, n: int) -> Floats:
    """The factor as one matrix for each replicate."""
    width, batch = roots.shape
    factor = np.zeros((batch, n, width))
    for b in range(batch):
        row = 0
        for i in range(n):
            for k in range(min(i, width)):
                factor[b, i, k] = below[row + k, b]
            row += min(i, width)
            if i < width:
                factor[b, i, i] = roots[i, b]
    return factor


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
    n, batch = normals.shape
    y = np.empty((n, batch))
    for i in range(n):
        for b in range(batch):
            y[i, b] = axes[i, axis, b] = along[i] * normals[i, b]
            # `own` is 0 for two-valued noise, whose ‖e‖² is linear in the coordinate on the axis.
            on_axis = (y[i, b] ** 2 - along[i] ** 2) * (own[i] > 0) + skew[i] * normals[i, b]
            products[i, i, b] += own[i] * diagonal[i, b] + on_axis
        for j in range(i):
            scale = across[classes[i], j]
            for b in range(batch):
                products[i, j, b] += scale * wishart[i, j, b] + y[i, b] * y[j, b]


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
