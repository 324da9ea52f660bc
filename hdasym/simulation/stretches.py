"""Ways to draw one stretch of coordinates. Each adds its part to a `Draw`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.compiled import compiled
from hdasym.simulation.draws import Draw
from hdasym.simulation.vectors import Laws, noise_vectors

# Past this, a chi-square draw minus its mean loses digits, while Wilson and Hilferty's cube of a
# normal is within 1e-10 of the law in total variation.
_CUBE_IS_EXACT = 2.0**32


class Stretch(Protocol):
    @property
    def numbers(self) -> int: ...

    def add_to(self, draw: Draw, rng: Generator) -> None: ...


@dataclass(frozen=True)
class Wishart:
    """One block: a normal coordinate along its axis, and a Wishart matrix for the rest.

    By class: `along` is the deviation on the axis; `across` and `own` scale the Wishart matrix off
    and on its diagonal; `skew` ties ‖e‖² to the axis. For independent normal coordinates of
    deviations σ these are σ_a, σ_a σ_b, σ_a² and 0, and the law is exact.
    """

    axis: int
    classes: Ints
    freedom: float
    along: Floats
    across: Floats
    own: Floats
    skew: Floats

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
    """Bartlett's factor, cut short if the matrix is singular, and the centred diagonal."""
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
def centred_chi_squares(rng: Generator, freedoms: Floats, count: int) -> Floats:
    """`count` rows of chi-square draws less their means, with all their digits at any freedom."""
    out = np.empty((count, len(freedoms)))
    for row in range(count):
        for i, freedom in enumerate(freedoms):
            if freedom < _CUBE_IS_EXACT:
                out[row, i] = 2 * rng.standard_gamma(freedom / 2) - freedom
            else:
                variance = 2 / 9 / freedom
                h = rng.standard_normal() * np.sqrt(variance) - variance
                out[row, i] = freedom * h * (3 + h * (3 + h))
    return out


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
            # Without an `own` part the noise is two-point, and ‖e‖² is linear in the axis.
            on_axis = (y[i] * y[i] - along[i] * along[i]) * (own[i] > 0) + skew[i] * normals[b, i]
            products[b, i, i] += own[i] * diagonal[b, i] + on_axis


@dataclass(frozen=True)
class Vectors:
    """Adjacent blocks, coordinate by coordinate. `edges` bound them; the first is on `axis`."""

    axis: int
    edges: tuple[int, ...]
    d: int
    sizes: tuple[int, ...]
    laws: tuple[Laws, ...]
    deviations: Floats  # by class and block
    traces: Floats  # by class

    @property
    def numbers(self) -> int:
        return sum(self.sizes) * (self.edges[-1] - self.edges[0] + sum(self.sizes))

    def add_to(self, draw: Draw, rng: Generator, given: Mapping[int, Floats] = {}) -> None:
        """`given` has the standardised vectors of any classes that were drawn elsewhere."""
        batch, n, _ = draw.products.shape
        span = range(self.edges[0], self.edges[-1])
        lengths = [b - a for a, b in pairwise(self.edges)]
        e, rows = np.empty((batch, n, len(span))), np.cumsum([0, *self.sizes])
        for a, (laws, size) in enumerate(zip(self.laws, self.sizes, strict=True)):
            z = given[a] if a in given else noise_vectors(rng, laws, batch * size, span, self.d)
            deviations = np.repeat(self.deviations[a], lengths)
            np.multiply(z.reshape(batch, size, -1), deviations, out=e[:, rows[a] : rows[a + 1]])
        draw.products[:] += e @ e.transpose(0, 2, 1) - np.diag(np.repeat(self.traces, self.sizes))
        for block, (low, high) in enumerate(pairwise(np.cumsum([0, *lengths])), self.axis):
            draw.axes[:, :, block] = e[:, :, low:high].sum(axis=2) / np.sqrt(max(high - low, 1))


@dataclass(frozen=True)
class Patterns:
    """One block of two-point coordinates: count how often each of the 2^N columns occurs."""

    axis: int
    size: int
    chances: Floats  # by point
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
