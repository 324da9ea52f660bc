"""A kernel's arguments, such as x·y and ‖x − y‖², read from a draw."""

from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from hdasym.algorithms.base import Floats, Ints
from hdasym.common.compiled import compiled
from hdasym.model.expressions import Expr
from hdasym.model.numbers import Real, mp
from hdasym.model.sums import Sum, dist2, summand, x, xx, xy, y, yy
from hdasym.simulation.affine import Affine, Program, clipped
from hdasym.simulation.draws import Draw, Sampler, batch_last
from hdasym.simulation.sum_samplers import SumSampler

_LOWER, _UPPER = sp.symbols("lower upper", cls=sp.Dummy)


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

    def places(self) -> tuple[Ints, Ints]:
        """The row and the column of each entry, row by row."""
        top, bottom, left, right = self.bounds
        if self.diagonal:
            return np.arange(top, bottom), np.arange(top, bottom)
        rows, columns = np.tril_indices(bottom - top, top - left - 1, right - left)
        return rows + top, columns + left


def tiles(sizes: tuple[int, ...], first: tuple[int, ...] = ()) -> list[Tile]:
    """The lower triangle of the kernel matrix as tiles, or that of each class's `first` points."""
    starts = accumulate(sizes[:-1], initial=0)
    spans = [(start, start + n) for start, n in zip(starts, first or sizes, strict=True)]
    return [
        Tile(a, b, diagonal, (*spans[a], *spans[b]))
        for a in range(len(sizes))
        for b, diagonal in [*((b, False) for b in range(a + 1)), (a, True)]
    ]


def argument(name: Expr, tile: Tile, sampler: Sampler, program: Program, pilot: Draw) -> Affine:
    """Add the step that reads an argument for a tile. The `pilot` draw tells its typical size."""
    if isinstance(sampler, SumSampler):
        base, scale, read, error = _of_sums(name, tile, sampler)
    else:
        base, scale, read, error = _of_products(name, tile, sampler)
    typical = float(np.abs(read(pilot, 1.0)).mean()) if tile.size else 0.0
    if typical == 0 and not (sampler.discrete and tile.size):
        return Affine(base)
    typical = typical if 0 < typical < np.inf else 1.0
    scale *= typical
    slot = program.record(lambda draw: read(draw, typical), error=clipped(error / scale))
    return Affine(base, scale, slot)


class _Reading(NamedTuple):
    """An argument is base + scale · read(draw, 1), to within `error` beside rounding."""

    base: Real
    scale: Real
    read: Callable[[Draw, float], Floats]  # divides by its second argument
    error: Real = mp.zero


def _of_sums(name: Expr, tile: Tile, sampler: SumSampler) -> _Reading:
    g, (rows, columns) = summand(name), tile.places()
    s, (base, error) = sampler.summands.index(g), sampler.centre(g, tile.a, tile.b)

    def read(draw: Draw, unit: float) -> Floats:
        return np.divide(draw.products[:, s, rows, columns], unit, order="F")

    return _Reading(base, sampler.units[s], read, error)


def _of_products(name: Expr, tile: Tile, sampler: Sampler) -> _Reading:
    mu, nu = (np.array(sampler.means[c], dtype=object) for c in (tile.a, tile.b))
    ones = np.array(sampler.ones, dtype=object) if isinstance(name, Sum) else mu
    trace_x, trace_y, none = sampler.traces[tile.a], sampler.traces[tile.b], 0 * mu
    # The expectation; the weights of e_i·e_j, ‖e_i‖² and ‖e_j‖²; what e_i and e_j are projected on.
    base, squares, on_x, on_y = {
        xy: (mu @ nu, (1, 0, 0), nu, mu),
        xx: (mu @ mu + trace_x, (0, 1, 0), 2 * mu, none),
        yy: (nu @ nu + trace_y, (0, 0, 1), none, 2 * nu),
        Sum(x): (mu @ ones, (0, 0, 0), ones, none),
        Sum(y): (nu @ ones, (0, 0, 0), none, ones),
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

    def read(draw: Draw, unit: float) -> Floats:
        out = np.empty((tile.size, len(draw.axes)))
        _gather(
            batch_last(draw.products),
            batch_last(draw.axes),
            *tile.bounds,
            tile.diagonal,
            weights / unit,
            out,
        )
        return out.T

    return _Reading(base, scale * sampler.unit, read)


def median_of(distances: Mapping[Tile, Affine], program: Program) -> Affine:
    """Add the steps for the median of these tiles' entries. It is one column, for all entries."""
    ordered = sorted(distances.items(), key=lambda item: item[1].base)
    counts = list(accumulate(tile.size for tile, _ in ordered))
    noisy = [z for _, z in ordered if z.scale]

    def ranked(rank: int) -> Affine:
        """The entry with this many below it, measured from the tile that it should lie in."""
        base, scale, _ = next(
            z for (_, z), count in zip(ordered, counts, strict=True) if count > rank
        )
        if not noisy:
            return Affine(base)
        scale = scale or min(z.scale for z in noisy)
        parts = [
            (t.size, z.slot, clipped((z.base - base) / scale), clipped(z.scale / scale))
            for t, z in ordered
        ]

        def select(*arrays: Floats) -> Floats:
            given, batch = iter(arrays), len(arrays[0])
            values = [
                low + step * next(given) if slot >= 0 else np.full((batch, size), low)
                for size, slot, low, step in parts
            ]
            return np.partition(np.hstack(values), rank, axis=1)[:, [rank]]

        return Affine(base, scale, program.record(select, *noisy))

    middle = {_LOWER: ranked((counts[-1] - 1) // 2), _UPPER: ranked(counts[-1] // 2)}
    return program.compile((_LOWER + _UPPER) / 2, middle)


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
