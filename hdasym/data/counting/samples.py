"""The rows of a table in a standard form, so that units, rotation and order cannot matter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from hdasym.common.errors import InputError
from hdasym.spectrum.law import Floats

type Indices = NDArray[np.intp]

# With fewer rows there is no density to look at, and a pair may be a cluster.
FEW_ROWS = 10


@dataclass(frozen=True)
class Samples:
    """Distinct rows on their principal axes, in an order and with signs that the data fix.

    `points` have mean square length 1, and `unit` is that length in the data's own units. Each
    stands for `repeats` identical rows of the table.
    """

    points: Floats
    repeats: Indices
    unit: float
    n_rows: int
    n_features: int


def smallest_cluster(n_rows: int) -> int:
    """The fewest rows that make a cluster. A smaller group is taken for outliers."""
    return 2 if n_rows < FEW_ROWS else max(3, n_rows // 200)


def standard_form(table: Floats, fewest: int, most: int, rng: np.random.Generator) -> Samples:
    """The table's distinct rows, of which at most `most` are kept, drawn at random."""
    if len(table) < fewest:
        raise InputError(f"a count needs at least {fewest} samples, got {len(table)}.")
    rows, repeats = _distinct(table)
    if len(rows) == 1:
        return Samples(np.zeros((1, 1)), repeats, 0.0, *table.shape)
    if len(rows) < (needed := fewest if len(table) < FEW_ROWS else FEW_ROWS):
        raise InputError(
            f"the {len(table)} rows hold only {len(rows)} distinct points, and a count needs "
            f"{needed}. If they are not levels of one scale, each point is its own cluster."
        )
    rows, unit = _standardised(rows)
    order = _natural_order(rows)
    repeats = repeats[order]
    if len(table) > most:
        thinned = rng.multivariate_hypergeometric(repeats, most)
        if np.count_nonzero(thinned) < FEW_ROWS:  # a few points make up nearly all the rows
            thinned = np.maximum(thinned, np.arange(len(thinned)) < FEW_ROWS)
        order, repeats = order[thinned > 0], thinned[thinned > 0]
    points = on_principal_axes(rows[order])
    return Samples(points, repeats, unit, *table.shape)


def spread_ties(samples: Samples, rng: np.random.Generator) -> Floats:
    """The points, with repeats that rounding caused scattered around their rounded value.

    Left equal they would pass for clusters; dropped, they would hide the density. A repeated row
    with no neighbour one rounding step away is a copy, and counts once.
    """
    points = samples.points
    if samples.repeats.max() == 1:
        return points
    nearest = np.partition(squared_distances(points), 1, axis=1)[:, 1]
    on_grid = nearest <= 1.01 * nearest.min()
    if on_grid.sum() <= 2:  # some pair is always the closest; that alone makes no grid
        return points
    ties = np.repeat(points, (samples.repeats - 1) * on_grid, axis=0)
    blur = 0.6 * np.sqrt(nearest.min() / points.shape[1])
    return np.concatenate([points, ties + blur * rng.standard_normal(ties.shape)])


def squared_distances(points: Floats) -> Floats:
    """‖x_i − x_j‖², rounded to single precision so that rotating the data leaves ties tied."""
    return np.asarray(squareform(pdist(points, "sqeuclidean").astype(np.float32)), dtype=float)


def local_scales(squares: Floats) -> Floats:
    """σ: each row's distance to its fifth neighbour.

    It is raised to its upper quartile, so that chance clumps in dense regions are smoothed over.
    """
    neighbour = min(5, len(squares) // 4)
    distances = np.sqrt(np.partition(squares, neighbour, axis=1)[:, neighbour])
    return np.asarray(np.maximum(distances, max(np.quantile(distances, 0.75), 1e-12)))


def _distinct(table: Floats) -> tuple[Floats, Indices]:
    """A copy of the distinct rows, and how often each occurs."""
    # Sorting rows as bytes takes far less time and memory than np.unique. Adding 0 turns −0 into 0.
    rows = np.add(table, 0.0, order="C")
    rows = rows[rows.view(np.dtype((np.void, rows[0].nbytes))).ravel().argsort()]
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    return rows[starts], np.diff(starts, append=len(rows))


def _standardised(rows: Floats) -> tuple[Floats, float]:
    """Centre and scale in place, in steps that neither overflow nor underflow."""
    rows -= rows.max(axis=0) / 2 + rows.min(axis=0) / 2
    largest = float(max(rows.max(), -rows.min()))
    rows /= largest
    rows -= rows.mean(axis=0)
    length = float(np.linalg.norm(rows) / np.sqrt(len(rows)))
    rows /= length
    return rows, largest * length


def _natural_order(rows: Floats) -> Indices:
    """An order fixed by the data: by distance from the centre, then along the direction of skew."""
    squares = np.einsum("ij,ij->i", rows, rows)
    return np.lexsort((rows @ (squares @ rows), squares.astype(np.float32)))


def on_principal_axes(rows: Floats) -> Floats:
    """The same distances in as many columns as the rows have dimensions."""
    rows = rows - rows.mean(axis=0)
    if rows.shape[1] < len(rows):
        points = rows @ np.linalg.eigh(rows.T @ rows)[1]
        rounding = 1e-20
    else:
        variances, axes = np.linalg.eigh(rows @ rows.T)
        points = axes * np.sqrt(np.abs(variances))
        rounding = 1e-14  # these variances are known only to the precision of the largest
    variances = points.var(axis=0)
    points = points[:, np.flatnonzero(variances > rounding * variances.max())[::-1]]
    return np.asarray(points * np.where(np.sum(points**3, axis=0) < 0, -1, 1))
