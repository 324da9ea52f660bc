"""The claim and the rule, read in floating point at very many points.

Random points miss a thin set. So Newton's method also carries some of them onto the boundary where
each factor changes sign, be it a margin's or a comparison's, and then just across it.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from fractions import Fraction
from itertools import chain, islice, zip_longest

import numpy as np
from numpy.random import Generator

from hdasym.model.scenario import Scenario
from hdasym.theory.ranges.cells import Cells
from hdasym.theory.ranges.points import Array, Points
from hdasym.theory.series.coefficients import Factor
from hdasym.verification.agreement import Agreement
from hdasym.verification.values import Point, sample

_BATCH = 2**16  # a batch's arrays then stay in the processor's cache
_KEPT = 512  # points of each status, from each batch
_STARTS, _NEWTON_STEPS, _STEP = 64, 40, 1e-7
_OFFSETS = (1e-2, 1e-4, 1e-7, 1e-10)  # from a boundary, as shares of the way that Newton came
_NEAR = 5e-4  # the same for the cases that are simulated beside a boundary
_DENOMINATORS = (1, 2, 4, 10, 60, 1000, 10**4, 10**6, 10**9, 10**12)


class Status(IntEnum):
    """What the float reader finds at a point."""

    NOT_CLAIMED = 0
    AGREES_VANISHES = 1
    AGREES_PERSISTS = 2
    SILENT = 3  # the rule does not speak, or a sign is not established
    CONFLICT = 4


class Screen:
    """Points of one scenario's ranges. A column of an array is a point, with a row a parameter."""

    def __init__(
        self, scenario: Scenario, cells: Cells, agreement: Agreement, rng: Generator
    ) -> None:
        self.ranges, self.cells, self.agreement, self.rng = scenario.ranges, cells, agreement, rng
        ends = np.array([span[:2] for span in self.ranges.values()], float).reshape(-1, 2)
        self._low, self._high = ends[:, :1], ends[:, 1:]
        self._kept: dict[Status, list[Array]] = {status: [] for status in Status}
        self._near = [np.empty((2, len(self.ranges), 0))]  # pairs of points across a zero
        self.count = 0

    def points(self, columns: Array, **options: float) -> Points:
        return Points(dict(zip(self.ranges, columns, strict=True)), columns.shape[1], **options)

    def status(self, points: Points) -> Array:
        holds, agreement = self.cells.holds, self.agreement
        status = np.zeros(points.count, np.int8)
        inside = ~holds(agreement.outside, points)
        agrees = holds(agreement.agrees, points, inside)
        for side, formula in agreement.sides.items():
            code = Status.AGREES_VANISHES if side else Status.AGREES_PERSISTS
            status[holds(formula, points, agrees)] = code
        status[inside & ~agrees] = Status.SILENT
        status[holds(agreement.conflicts, points, inside & ~agrees)] = Status.CONFLICT
        return status

    def _read(self, columns: Array) -> Array:
        status = self.status(self.points(columns))
        self.count += len(status)
        for code, kept in self._kept.items():
            kept.append(columns[:, self.rng.permutation(np.flatnonzero(status == code))[:_KEPT]])
        return status

    def _found(self, *codes: Status) -> Array:
        return np.hstack([columns for code in codes for columns in self._kept[code]])

    def sample(self, count: int) -> None:
        """Read this many random points, or fewer if conflicts are common."""
        for first in range(0, count, _BATCH):
            values = sample(self.ranges, min(_BATCH, count - first), self.rng)
            self._read(np.array(list(values.values())))
            if self._found(Status.CONFLICT).shape[1] >= _KEPT:
                return

    def descend(self, factors: list[Factor]) -> None:
        """Read points on and beside the zeros of each factor."""
        claimed = self._found(*(code for code in Status if code))
        pool = np.hstack([claimed, self._found(Status.NOT_CLAIMED)[:, :_KEPT]])
        roots, beside = [], []
        for factor in factors:
            with np.errstate(all="ignore"):
                total, size = self.points(pool).sum_and_size(factor)
                nearest = np.argsort(np.where(total == 0, np.inf, abs(total) / size))
                chosen = [*nearest[: _STARTS // 4], *self.rng.integers(len(total), size=_STARTS)]
                start, root = self._newton(factor, pool[:, chosen])
            roots.append(root)
            beside += [root + (start - root) * x * side for x in _OFFSETS for side in (1, -1)]
            self._near.append(np.array([root + (start - root) * _NEAR * side for side in (1, -1)]))
        if roots:
            self._read(np.clip(np.hstack([*roots, *beside]), self._low, self._high))

    def _newton(self, factor: Factor, start: Array) -> tuple[Array, Array]:
        """The starts, and where Newton's method takes them. Whole numbers do not move."""
        x, (size, count) = start.copy(), start.shape
        real = np.array([not span.integers for span in self.ranges.values()])[:, None]
        # Half the starts move only some parameters, so that ties and ends among the rest survive.
        movable = real & ((self.rng.random(x.shape) < 0.5) | (np.arange(count) % 2 == 0))
        scale = np.minimum(self._high - self._low, 1 + abs(start)) * movable
        for _ in range(_NEWTON_STEPS):
            shifted = x[:, None] + np.eye(size, size + 1, 1)[:, :, None] * scale[:, None] * _STEP
            total, terms = self.points(shifted.reshape(size, -1)).sum_and_size(factor)
            value, *others = total.reshape(size + 1, count)
            slope = (np.array(others) - value) / _STEP
            blocked = np.where(slope * value > 0, x <= self._low, x >= self._high)
            slope[blocked] = 0
            step = np.nan_to_num(value * slope / (slope**2).sum(axis=0), posinf=0, neginf=0)
            step[:, abs(value) <= 1e-15 * terms[:count]] = 0
            if not step.any():
                break
            x = np.clip(x - step.clip(-1, 1) * scale, self._low, self._high)
        return start, x

    def suspects(self, code: Status, most: int) -> Iterator[tuple[Array, Point | None]]:
        """Points of this status, from as many different cells as possible.

        Each comes with simple fractions nearby that read the same, unless it lies on a boundary
        that no rounding meets.
        """
        columns, factors = self._found(code), self.cells.factors(self.cells.known)
        if not columns.size:
            return
        signs = self._signs(columns, factors)
        exact, rank = self._rounded(columns, factors, keep_zeros=code is Status.SILENT)
        groups: dict[bytes, list[int]] = {}
        for i in np.lexsort((abs(columns).max(axis=0), rank)):
            groups.setdefault(signs[:, i].tobytes(), []).append(int(i))
        in_turn = (i for i in chain(*zip_longest(*groups.values())) if i is not None)
        # Those that rounding loses would otherwise come last, and never be looked at.
        lost = [group[0] for group in groups.values() if rank[group[0]] == len(_DENOMINATORS)]
        for i in dict.fromkeys([*islice(in_turn, most), *lost[:most]]):
            yield columns[:, i], self._exact(exact[:, i], rank[i])

    def is_true_tie(self, column: Array, code: Status) -> bool:
        """Whether a conflict lies on a boundary, and is no effect of rounding.

        A step away the factors that vanish must be clearly apart from zero. And the conflict must
        remain if whatever vanishes more slowly, as s − t does beside (s − t)², is zero too.
        """
        here, factors = column[:, None], self.cells.factors(self.cells.known)
        steps = 1 + 0.05 * self.rng.normal(size=(len(column), 8))
        vanishing = self._signs(here, factors)[:, 0] == 0
        apart = (self._signs(here * steps, factors, tolerance=1e-9) != 0).any(axis=1)
        rough = self.status(self.points(here, tolerance=1e-5))[0]
        return bool(code == rough == Status.CONFLICT and (vanishing & apart).any())

    def examples(self, most: int) -> Iterator[Point]:
        """Points that agree on each side of the claim: some anywhere, and more near a boundary."""
        pairs = np.clip(np.concatenate(self._near, axis=2), self._low, self._high)
        one, other = (self.status(self.points(side)) for side in pairs)
        across = one != other  # most zeros are no boundary of the claim
        if (one == Status.SILENT).any():  # with no rule, only the claim itself shows its boundary
            for formula in self.agreement.sides.values():
                across |= np.not_equal(*(self.cells.holds(formula, self.points(x)) for x in pairs))
        near, status = np.hstack([*pairs[:, :, across]]), np.hstack([one[across], other[across]])
        for code in (Status.AGREES_VANISHES, Status.AGREES_PERSISTS, Status.SILENT):
            beside = self.rng.permutation(near[:, status == code], axis=1)[:, :most]
            for column in beside.T:
                yield self._exact(column, _DENOMINATORS.index(10**6)) or {}
            columns = self._found(code)[:, : most // 2]
            exact, rank = self._rounded(columns, [], keep_zeros=False, first=3)
            yield from filter(None, map(self._exact, exact.T, rank, strict=True))

    def _signs(self, columns: Array, factors: list[Factor], **options: float) -> Array:
        points = self.points(columns, **options)
        with np.errstate(all="ignore"):
            return np.array([points.signs(x) for x in factors]).reshape(len(factors), points.count)

    def _rounded(
        self, columns: Array, factors: list[Factor], *, keep_zeros: bool, first: int = 0
    ) -> tuple[Array, Array]:
        """Each point rounded as far as keeps its status, and the index of that denominator."""
        status, rank = (
            self.status(self.points(columns)),
            np.full(columns.shape[1], len(_DENOMINATORS)),
        )
        result, zeros = columns.copy(), self._signs(columns, factors) == 0
        for index, denominator in list(enumerate(_DENOMINATORS))[first:]:
            left = np.flatnonzero(rank == len(_DENOMINATORS))
            trial = np.round(columns[:, left] * denominator) / denominator
            at_end = (columns[:, left] == self._low) | (columns[:, left] == self._high)
            trial = np.clip(np.where(at_end, columns[:, left], trial), self._low, self._high)
            same = self.status(self.points(trial)) == status[left]
            if keep_zeros and len(left):
                same &= ((self._signs(trial, factors) == 0) == zeros[:, left]).all(axis=0)
            result[:, left[same]], rank[left[same]] = trial[:, same], index
        return result, rank

    def _exact(self, column: Array, rank: int) -> Point | None:
        if rank == len(_DENOMINATORS) or not all(map(math.isfinite, column)):
            return None
        point, denominator = {}, _DENOMINATORS[rank]
        for (name, span), x in zip(self.ranges.items(), column.tolist(), strict=True):
            ends = (end for end in span[:2] if float(end) == x)
            rounded = Fraction(round(Fraction(x) * denominator), denominator)
            point[name] = next(ends, max(span.low, min(rounded, span.high)))
        return point
