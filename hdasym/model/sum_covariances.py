"""How the terms of several sums vary together in one coordinate, by quadrature.

A term splits into uncorrelated parts (Hoeffding): its mean, a part that x alone sets, one that y
alone sets, and a part that needs the pair. Two kernel entries that share a point covary only
through that point's own parts.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from hdasym.model.expressions import Expr
from hdasym.model.numbers import Real, mp
from hdasym.model.quadrature import ROUNDING, STEPS, Coordinate, Grid, NoFormula
from hdasym.model.sums import mirrored, x, y
from hdasym.model.variates import Floats

_ACCURACY = 1e-3  # of a variance
_SIZES = 2 ** np.arange(-4, 200, 1 / 8)


class Covariances(NamedTuple):
    """Roots R of covariance matrices RᵀR, for summands that include each one's mirror image.

    `points[a][:, s, b]` is the part of summand s that x of class a sets, against y of class b.
    `pairs[a, b][:, s]` is its pair part. `rounding[s]` bounds the error of one term in floats.
    `shares[k]` is the share of a term's variance that comes from values of about `_SIZES[k]`
    deviations, with a column for each summand and two classes.
    """

    points: list[Floats]
    pairs: dict[tuple[int, int], Floats]
    mirror: list[int]  # by summand: the index of its mirror image
    deviations: Floats  # of a whole term, by two classes and summand
    rounding: Floats
    shares: Floats

    def lindeberg(self, count: Real) -> float:
        """The largest E u²·min(1, |u|/√count) of a standardised term u.

        The sum of this many terms is close to normal if that is small.
        """
        return float((np.minimum(_SIZES / float(mp.sqrt(count)), 1) @ self.shares).max())


class Totals(NamedTuple):
    """The same roots for whole sums. Each summand has a unit, as floats may not hold its size."""

    points: list[Floats]
    pairs: dict[tuple[int, int], Floats]
    units: list[Real]


def totals(blocks: Sequence[tuple[Real, Covariances]]) -> Totals:
    """For blocks of these sizes together."""
    first = blocks[0][1]

    def largest(table: Covariances) -> Floats:
        roots = [*(root.transpose(0, 2, 1) for root in table.points), *table.pairs.values()]
        return np.asarray(abs(np.vstack([r.reshape(-1, r.shape[-1]) for r in roots])).max(axis=0))

    sizes = np.array([largest(table).astype(object) * mp.sqrt(m) for m, table in blocks])
    # What y adds to a sum is what x adds to its mirror image, so the two share a unit.
    units = [unit or mp.one for unit in np.vstack([sizes, sizes[:, first.mirror]]).max(axis=0)]
    scales = np.array([[mp.sqrt(m) / unit for unit in units] for m, _ in blocks], float)

    def joined(roots: list[Floats]) -> Floats:
        """A square root. Its rows of zeros keep the shape the same for every class."""
        scaled = np.vstack(
            [(r.swapaxes(1, -1) * s).swapaxes(1, -1) for r, s in zip(roots, scales, strict=True)]
        )
        table = scaled.reshape(len(scaled), -1)
        padded = np.vstack([table, np.zeros((table.shape[1],) * 2)])
        return _root(padded).reshape(-1, *scaled.shape[1:])

    return Totals(
        [joined([table.points[a] for _, table in blocks]) for a in range(len(first.points))],
        {pair: joined([table.pairs[pair] for _, table in blocks]) for pair in first.pairs},
        units,
    )


@lru_cache(maxsize=256)
def covariances(summands: tuple[Expr, ...], laws: tuple[Coordinate, ...]) -> Covariances:
    """For classes whose coordinates have these laws."""
    with np.errstate(all="ignore"):
        coarse = _Parts(summands, laws, STEPS[0])
        for step in STEPS[1:3]:
            fine = _Parts(summands, laws, step)
            room = _ACCURACY * fine.deviations + fine.rounding
            if (abs(fine.deviations - coarse.deviations) <= room).all():
                return fine.covariances()
            coarse = fine
    raise NoFormula("a sum whose terms have no finite variance, or one that is hard to integrate")


class _Parts:
    """The terms at the nodes of one rule, less their means and times the roots of the weights."""

    def __init__(self, summands: tuple[Expr, ...], laws: tuple[Coordinate, ...], step: float):
        self.summands, k = summands, len(laws)
        self.points: list[Floats] = []
        self.given_x: dict[tuple[int, int], Floats] = {}  # a root of E Cov(terms | x)
        self.deviations, self.rounding = np.empty((k, k, len(summands))), np.zeros(len(summands))
        self.shares = [np.zeros(len(_SIZES))]
        for a, law in enumerate(laws):
            grid, columns = Grid(summands, law, laws, step), []
            for b, other in enumerate(laws):
                found, inner = grid.terms(other)
                weights, given = inner * grid.weights[:, None], (found * inner).sum(axis=2)
                means = given @ grid.weights
                columns.append((given - means[:, None]) * np.sqrt(grid.weights))
                rest = (found - given[:, :, None]) * np.sqrt(weights)
                self.given_x[a, b] = _quick_root(rest.reshape(len(summands), -1))
                both = np.hstack([columns[-1], self.given_x[a, b].T])
                self.deviations[a, b] = np.hypot.reduce(both, axis=1)
                rounding = ROUNDING * (abs(found) * weights).sum(axis=(1, 2))
                self.rounding = np.maximum(self.rounding, rounding)
                for s in (
                    np.flatnonzero(self.deviations[a, b] > rounding) if step < STEPS[0] else ()
                ):
                    sizes = abs(found[s] - means[s]) / self.deviations[a, b, s]
                    self.shares.append(_shares(sizes, weights))
            table = np.transpose(columns, (2, 1, 0))
            self.points.append(_root(table.reshape(len(table), -1)).reshape(-1, *table.shape[1:]))

    def covariances(self) -> Covariances:
        mirror = [self.summands.index(mirrored(g)) for g in self.summands]
        both = [g.has(x) and g.has(y) for g in self.summands]
        pairs = {}
        for a, b in product(range(len(self.points)), repeat=2):
            unit = np.where(self.deviations[a, b], self.deviations[a, b], 1)
            whole, of_y = self.given_x[a, b] / unit, self.points[b][:, mirror, a] / unit
            pairs[a, b] = _matrix_root(whole.T @ whole - of_y.T @ of_y) * unit * both
        return Covariances(
            self.points, pairs, mirror, self.deviations, self.rounding, np.transpose(self.shares)
        )


def _root(table: Floats) -> Floats:
    """A short matrix with the table's cross products. Forming those would lose half the digits."""
    return np.asarray(np.linalg.qr(table, mode="r"))


def _quick_root(rows: Floats) -> Floats:
    """The same for the transpose of some very long rows, by their cross products."""
    unit = np.maximum(rows.max(axis=1), -rows.min(axis=1)).clip(min=1e-300)
    scaled = rows / unit[:, None]
    return np.asarray(_matrix_root(scaled @ scaled.T) * unit)


def _matrix_root(matrix: Floats) -> Floats:
    """A root of a covariance matrix. It is taken in correlations, as the variances may differ."""
    if not np.isfinite(matrix).all():
        raise NoFormula("a sum whose terms have no finite variance")
    unit = np.sqrt(matrix.diagonal().clip(min=ROUNDING))
    values, vectors = np.linalg.eigh(matrix / np.outer(unit, unit))
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * unit)


def _shares(sizes: Floats, weights: Floats) -> Floats:
    """The variance of standardised values, grouped by the nearest of `_SIZES`."""
    groups = np.rint(8 * np.log2(sizes.clip(_SIZES[0], _SIZES[-1]) / _SIZES[0])).astype(np.intp)
    return np.bincount(groups.ravel(), ((sizes * np.sqrt(weights)) ** 2).ravel(), len(_SIZES))
