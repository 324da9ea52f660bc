"""A kernel's arguments x·y, x·x, y·y and ‖x − y‖², read from a draw."""

from typing import Any, NamedTuple

import numpy as np

from hdasym.algorithms.base import Floats
from hdasym.common.compiled import compiled
from hdasym.model.expressions import Expr
from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.model.numbers import Real, mp
from hdasym.simulation.affine import Affine, Program
from hdasym.simulation.draws import Draw, Sampler, batch_last


class Tile(NamedTuple):
    """A part of the kernel matrix whose entries all have one distribution.

    It is class a's diagonal, or else the entries (i, j) with j < i, i in class a and j in class b.
    """

    a: int
    b: int
    diagonal: bool
    bounds: tuple[int, int, int, int]  # first row, last row + 1, and the same for columns

    @property
    def size(self) -> int:
        rows, columns = self.bounds[1] - self.bounds[0], self.bounds[3] - self.bounds[2]
        if self.diagonal:
            return rows
        return rows * (rows - 1) // 2 if self.a == self.b else rows * columns


def tiles(sizes: tuple[int, ...]) -> list[Tile]:
    """The lower triangle of the kernel matrix, as tiles."""
    edges = np.cumsum([0, *sizes]).tolist()
    return [
        Tile(a, b, diagonal, (edges[a], edges[a + 1], edges[b], edges[b + 1]))
        for a in range(len(sizes))
        for b, diagonal in [*((b, False) for b in range(a + 1)), (a, True)]
    ]


def argument(name: Expr, tile: Tile, sampler: Sampler, program: Program, pilot: Draw) -> Affine:
    """Add the step that reads an argument for a tile. The `pilot` draw tells its typical size."""
    mu, nu = (np.array(sampler.means[c], dtype=object) for c in (tile.a, tile.b))
    trace_x, trace_y, none = sampler.traces[tile.a], sampler.traces[tile.b], 0 * mu
    # The expectation; the weights of e_i·e_j, ‖e_i‖² and ‖e_j‖²; what e_i and e_j are projected on.
    base, squares, on_x, on_y = {
        xy: (mu @ nu, (1, 0, 0), nu, mu),
        xx: (mu @ mu + trace_x, (0, 1, 0), 2 * mu, none),
        yy: (nu @ nu + trace_y, (0, 0, 1), none, 2 * nu),
        dist2: (
            (mu - nu) @ (mu - nu) + trace_x + trace_y,
            (-2, 1, 1),
            2 * (mu - nu),
            2 * (nu - mu),
        ),
    }[name]
    exact: list[Real] = [*(w * sampler.unit for w in squares), *on_x, *on_y]
    scale = max(map(abs, exact))
    weights = np.array([float(w / scale) for w in exact])

    def read(draw: Draw) -> Floats:
        out = np.empty((tile.size, len(draw.axes)))
        _gather(
            batch_last(draw.products),
            batch_last(draw.axes),
            *tile.bounds,
            tile.diagonal,
            weights,
            out,
        )
        return out.T

    typical = float(np.abs(read(pilot)).mean()) if tile.size else 0.0
    if typical == 0 and not (sampler.discrete and tile.size):
        return Affine(base)
    typical = typical if 0 < typical < np.inf else 1.0
    weights /= typical
    return Affine(base, scale * sampler.unit * mp.mpf(typical), program.record(read))


_index: Any = np.uintp  # Numba checks a signed index for wrapping around, at every use


@compiled
def _columns(row: int, left: int, right: int, diagonal: bool) -> tuple[int, int]:
    """The first column of a tile's row, and how many there are."""
    if diagonal:
        return _index(row), _index(1)
    return _index(left), _index(min(row, right) - left)


@compiled
def _gather(
    products: Floats,
    axes: Floats,
    top: int,
    bottom: int,
    left: int,
    right: int,
    diagonal: bool,
    weights: Floats,
    out: Floats,
) -> None:
    """Write an argument's noise for each entry of a tile, given the `weights` of `argument`.

    The last index of each array is the replicate.
    """
    _, n_axes, batch = axes.shape
    row, column, filled = np.empty(batch), np.empty((right - left, batch)), _index(0)
    for j in range(left, right):
        _own_part(products, axes, j, weights[2], weights[3 + n_axes :], column[j - left])
    for i in range(top, bottom):
        _own_part(products, axes, i, weights[1], weights[3:], row)
        first, count = _columns(i, left, right, diagonal)
        for j in range(first, first + count):
            place, weight = _index(j - left), weights[0]
            for b in range(batch):
                out[filled, b] = weight * products[i, j, b] + row[b] + column[place, b]
            filled += _index(1)


@compiled
def _own_part(
    products: Floats, axes: Floats, i: int, weight: float, along: Floats, out: Floats
) -> None:
    """What point i alone adds: `weight` times its squared length, and its projection on `along`."""
    for b in range(len(out)):
        out[b] = weight * products[i, i, b]
    for k in range(axes.shape[1]):
        for b in range(len(out)):
            out[b] += along[k] * axes[i, k, b]


@compiled
def scatter(
    values: Floats,
    base: float,
    scale: float,
    top: int,
    bottom: int,
    left: int,
    right: int,
    diagonal: bool,
    matrices: Floats,
) -> None:
    """Write base + scale · values, as `_gather` orders them, into a tile and its mirror image."""
    for b in range(len(matrices)):
        taken = _index(0)
        for i in range(top, bottom):
            row, (first, count) = _index(i), _columns(i, left, right, diagonal)
            for j in range(count):
                value = base + scale * values[taken + j, b]
                matrices[b, row, first + j] = matrices[b, first + j, row] = value
            taken += count
