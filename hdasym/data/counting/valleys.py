"""The valleys between the pieces of a partition, and the coarser partitions that they suggest."""

from collections.abc import Iterator

import numpy as np

from hdasym.data.counting.depth import depth
from hdasym.data.counting.samples import Indices, local_scales
from hdasym.spectrum.law import Floats

# A row is detached from the link if the point halfway between them is in empty space: farther
# from every row than this share of that row's local scale.
NEAR = 0.7
# Chance holes detach a few rows. A fold begins where more than this share is detached.
DETACHED_SHARE = 0.15


class Valleys:
    """Measures the valleys between pieces of one set of rows, and caches the results.

    Which pieces are neighbours is judged by the `anisotropic` squared distances, so that an arc is
    paired with the arc that continues it.
    """

    def __init__(self, points: Floats, squares: Floats, anisotropic: Floats) -> None:
        self._points, self._squares, self._anisotropic = points, squares, anisotropic
        self._near = (NEAR * local_scales(squares)) ** 2
        self._widest = max(136, len(points) // 4)
        self._depths: dict[frozenset[bytes], float] = {}

    def merging(self, pieces: list[Indices]) -> Iterator[tuple[list[Indices], Floats]]:
        """Yield the partition and each piece's shallowest valley; merge across the least; repeat.

        The spectrum cuts a long shape before it separates two close ones. Merging undoes such cuts.
        """
        pieces = self._with_rows_between(pieces)
        _, gaps = self._separations(pieces)
        while len(pieces) > 1:
            depths = np.full(gaps.shape, np.inf)
            for a, b in _neighbours(gaps):
                depths[a, b] = depths[b, a] = self._depth(pieces[a], pieces[b])
            yield pieces, depths.min(axis=1)
            a, b = divmod(int(depths.argmin()), len(pieces))
            gaps[a] = gaps[:, a] = np.minimum(gaps[a], gaps[b])
            gaps = np.delete(np.delete(gaps, b, axis=0), b, axis=1)
            joined = np.sort(np.concatenate([pieces[a], pieces[b]]))
            pieces = [joined if i == a else piece for i, piece in enumerate(pieces) if i != b]

    def _with_rows_between(self, pieces: list[Indices]) -> list[Indices]:
        """Take back the outliers that lie between two pieces, whose absence would make a valley."""
        if sum(map(len, pieces)) == len(self._points):
            return pieces
        away, gaps = self._separations(pieces)
        outliers = np.setdiff1d(np.arange(len(self._points)), np.concatenate(pieces))
        nearest, second = np.argsort(away[:, outliers], axis=0, kind="stable")[:2]
        between = away[second, outliers] < gaps[nearest, second]
        return [np.union1d(p, outliers[between & (nearest == i)]) for i, p in enumerate(pieces)]

    def _separations(self, pieces: list[Indices]) -> tuple[Floats, Floats]:
        """The squared distances from each piece to each row, and to each piece."""
        away = np.array([self._anisotropic[piece].min(axis=0) for piece in pieces])
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        return away, np.minimum.reduceat(away[:, np.concatenate(pieces)], starts, axis=1)

    def _depth(self, first: Indices, second: Indices) -> float:
        key = frozenset((first.tobytes(), second.tobytes()))
        if key not in self._depths:
            a, b = divmod(self._block(first, second).argmin(), len(second))
            from_link = self._squares[first[a]] + self._squares[second[b]]
            first, second = (
                self._boundary_rows(first, from_link),
                self._boundary_rows(second, from_link),
            )
            across = self._block(first, second)
            self._depths[key] = depth(self._points[np.concatenate([first, second])], across)
        return self._depths[key]

    def _boundary_rows(self, piece: Indices, from_link: Floats) -> Indices:
        """The piece's rows in order of distance from the link, up to the piece's first fold.

        The link is the closest pair of rows between two pieces. Past a fold, the empty space inside
        it would be taken for a valley.
        """
        rows = piece[from_link[piece].argsort(kind="stable")[: self._widest]]
        squares = self._block(rows, rows)
        from_first = squares[0].copy()
        # Row k is at squared distance (d_0k + d_jk) / 2 − d_0j / 4 from halfway between 0 and j.
        squares += (from_first - 2 * self._near[rows])[:, None]
        (detached,) = (2 * squares.min(axis=0) > from_first).nonzero()
        for count, place in enumerate(detached.tolist(), start=1):
            if count > 2 + DETACHED_SHARE * place:
                return rows[:place]
        return rows

    def _block(self, rows: Indices, columns: Indices) -> Floats:
        return self._squares.take(rows, axis=0).take(columns, axis=1)


def _neighbours(gaps: Floats) -> set[tuple[int, int]]:
    """Each piece paired with its two closest others."""
    np.fill_diagonal(gaps, np.inf)
    closest = np.argsort(gaps, axis=1, kind="stable")[:, : min(2, len(gaps) - 1)]
    return {(min(a, b), max(a, b)) for a, row in enumerate(closest.tolist()) for b in row}


def noise_level(squares: Floats) -> float:
    """The chance variation in density relative to a random sample's: 1, or 0.5 for a lattice.

    With r_j the distance to the j-th neighbour, j · log(r_(j+1) / r_j) has the same mean for all j
    in a random sample, whatever its dimension. Rows placed by design make the first one small.
    """
    near = np.sort(np.partition(squares, 6, axis=1)[:, :7], axis=1)[:, 1:]
    steps = np.diff(np.log(near + 1e-30), axis=1).mean(axis=0) * np.arange(1, 6)
    if not steps[1:].any():
        return 1.0
    # Two standard errors and a tenth are allowed, so that random samples are left alone.
    dispersion = steps[0] / steps[1:].mean() * (1 + 2 / len(squares) ** 0.5) / 0.9
    return float(np.clip(dispersion, 0.4, 1) ** 0.7)
