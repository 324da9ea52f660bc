"""The noise of the kernel's arguments at one d, as linear forms in standard normals.

An argument is a sum over the coordinates. Its noise has a part that each of the two points sets
alone, and a part that needs the pair. These are uncorrelated, and each is nearly normal when it is
a sum of many small terms. Work under `precision_for(d)`.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdasym.algorithms.base import Floats
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.expressions import Expr
from hdasym.model.fields import Vector
from hdasym.model.kernels import dist2, median, xx, xy, yy
from hdasym.model.moments import Moments, remembered
from hdasym.model.noise import Noise
from hdasym.model.numbers import Real, mp
from hdasym.model.sum_covariances import totals
from hdasym.model.sums import Sum, mirrored, summand, swapped
from hdasym.model.sums import x as of_x
from hdasym.theory.geometry import Entry, Geometry

type Loadings = NDArray[Any]  # many-digit weights, one for each standard normal

_GRID = np.linspace(-8, 8, 641)  # of normal quantiles, for a noise law's expectations
_WEIGHTS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()


class InnerProductNoise:
    """The noise of x·y, x·x, y·y, ‖x − y‖² and the coordinates' total, with e = x − μ.

    A point acts through the total of e in each block and through ‖e‖², and a pair through e·e'.
    `spread` gives the variance of ‖e‖² in a class.
    """

    def __init__(self, moments: Moments, spread: Callable[[int], Real]) -> None:
        self.moments, self.field, self._spread = moments, moments.field, spread
        self.per_point, self.per_pair = len(moments.sizes) + 1, 1

    def _weights(self, argument: Expr, entry: Entry) -> tuple[Vector, int, int]:
        """(v, w, u), where the first point adds v·e + w‖e‖² and the pair adds u·e·e'."""
        m, a, b = self.moments, entry.a, entry.a if entry.b is None else entry.b
        return {
            xy: (m.means[b], 0, 1),
            xx: ([2 * x for x in m.means[a]], 1, 0),
            Sum(of_x): ([mp.one] * len(m.sizes), 0, 0),
            dist2: ([2 * x for x in m.difference(a, b)], 1, -2),
        }.get(argument, ([m.zero] * len(m.sizes), 0, 0))

    def of_point(self, argument: Expr, entry: Entry) -> Loadings:
        """What the entry's first point adds to the argument."""
        vector, square, _ = self._weights(argument, entry)
        return np.array([*vector, square]) @ self._root(entry.a)  # type: ignore[no-any-return]

    def of_second_point(self, argument: Expr, a: int, b: int) -> Loadings:
        """What the point of class b adds to it."""
        return self.of_point(swapped(argument), Entry(b, a))

    def of_pair(self, argument: Expr, a: int, b: int) -> Loadings:
        """What the two points add together."""
        *_, weight = self._weights(argument, Entry(a, b))
        return np.array([weight * mp.sqrt(self.moments.trace_product(a, b))])

    @remembered
    def _root(self, a: int) -> Loadings:
        """R, where R Rᵀ is the covariance matrix of the blocks' totals and ‖e‖²."""
        m, population = self.moments, self.moments.populations[a]
        covariances = np.full((self.per_point,) * 2, m.zero)
        for (i, j), total in m.block_sums(population.correlation).items():
            covariances[i, j] = total * m.scale(a, i, j)
        skewness = 0 if m.heavy_tailed(a) else self.field.of(population.noise.skewness)
        third = [skewness * n * v**1.5 for n, v in zip(m.sizes, m.variances[a], strict=True)]
        covariances[-1] = covariances[:, -1] = [*third, self._spread(a)]
        deviations = np.array([mp.sqrt(abs(x)) for x in covariances.diagonal()])
        units = np.where(deviations == 0, mp.one, deviations)
        values, vectors = np.linalg.eigh((covariances / np.outer(units, units)).astype(float))
        # The symmetric root changes little with d, so one set of normals gives a smooth curve.
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        return deviations[:, None] * root  # type: ignore[no-any-return]

    def lindeberg(self, arguments: tuple[Expr, ...]) -> float:
        """Σ E u²·min(1, |u|) over the terms u of the least normal argument, scaled to variance 1.

        It is 3/√d for the squared length of d normal coordinates, and 1 where no law is known.
        """
        m, classes = self.moments, range(len(self.moments.populations))
        if any(map(self._has_no_normal_law, classes)):
            return 1.0
        shares = [0.0]
        for argument, a, b in product({*arguments, dist2} - {yy}, classes, classes):
            entry, pair = Entry(a, b), self.of_pair(argument, a, b)[0]
            if deviation := mp.norm([*self.of_point(argument, entry), pair]):
                terms = (self._terms(argument, entry, i, deviation) for i in range(len(m.sizes)))
                shares.append(sum(terms))
        return max(shares)

    def skewness(self, a: int) -> float:
        """That of ‖e‖² in class a. It is what a point's last normal stands for."""
        m, population = self.moments, self.moments.populations[a]
        if not (spread := self._spread(a)):
            return 0.0
        z, overlaps = (
            _values(population.noise.at(self.field)),
            m.block_sums(*[population.correlation] * 2),
        )
        blocks = enumerate(zip(m.sizes, m.variances[a], strict=True))
        cubes = sum(v**3 * overlaps[i, i] ** 2 / size for i, (size, v) in blocks if size)
        return float(cubes / spread**1.5 * (_WEIGHTS @ (z * z - 1) ** 3))

    def _has_no_normal_law(self, a: int) -> bool:
        """Whether one variable weighs on the whole of ‖e‖², or a needed moment is missing."""
        m, population = self.moments, self.moments.populations[a]
        if m.is_degenerate(a):
            return False
        noise, correlation = population.noise, population.correlation
        factor = (correlation.factor_share(self.field) or 0) * m.trace(a)
        return bool(
            noise.shared_scale
            or m.heavy_tailed(a)
            or 100 * factor**2 > m.trace_product(a, a)
            or (correlation != INDEPENDENT and noise.skewness != 0)
        )

    def _terms(self, argument: Expr, entry: Entry, block: int, deviation: Real) -> float:
        """One block's part of the sum. Correlated coordinates count as fewer and larger ones."""
        m, (a, b) = self.moments, entry
        assert b is not None
        if not (size := m.sizes[block]):
            return 0.0
        vector, square, pair = self._weights(argument, entry)
        own, other = m.populations[a], m.populations[b]
        overlap = m.block_sums(own.correlation, own.correlation)[block, block] / size
        variance, scale = m.variances[a][block], overlap / deviation
        z = _values(own.noise.at(self.field))
        linear = vector[block] * mp.sqrt(variance) * scale * (not own.noise.gaussian)
        across = pair * mp.sqrt(variance * m.variances[b][block]) * scale
        count = size / overlap
        total = _sum_of(count, [linear, square * variance * scale], [z, z * z - 1], _WEIGHTS)
        products = np.outer(z[::8], _values(other.noise.at(self.field))[::8])
        return total + _sum_of(count, [across], [products], 64 * np.outer(*[_WEIGHTS[::8]] * 2))


class SumNoise:
    """The noise of any sums over independent coordinates, by quadrature."""

    def __init__(self, finite: Geometry) -> None:
        self._summands, sums = finite.kernel.summands, finite.sums
        self._blocks = [
            (finite.moments.sizes[i], sums.covariances(self._summands, i)) for i in sums.blocks
        ]
        self._totals = totals(self._blocks)
        self.per_point, self.per_pair = len(self._totals.points[0]), len(self._summands)

    def _scaled(self, root: Floats, argument: Expr, *, mirror: bool = False) -> Loadings:
        """The argument's column of a root. The median is no sum, and gets no noise here."""
        if argument == median:
            return np.full(len(root), mp.zero)
        s = self._summands.index(mirrored(summand(argument)) if mirror else summand(argument))
        return np.asarray(root[:, s].astype(object) * self._totals.units[s])

    def of_point(self, argument: Expr, entry: Entry) -> Loadings:
        b = entry.a if entry.b is None else entry.b
        return self._scaled(self._totals.points[entry.a][:, :, b], argument)

    def of_second_point(self, argument: Expr, a: int, b: int) -> Loadings:
        return self._scaled(self._totals.points[b][:, :, a], argument, mirror=True)

    def of_pair(self, argument: Expr, a: int, b: int) -> Loadings:
        return self._scaled(self._totals.pairs[a, b], argument)

    def skewness(self, a: int) -> float:
        """No one normal stands for a sum here, so none is skewed."""
        return 0.0

    def lindeberg(self, arguments: tuple[Expr, ...]) -> float:
        """Each block's own, weighted by the largest share that it has in a sum's variance."""
        variances = np.array(
            [m * table.deviations.astype(object) ** 2 for m, table in self._blocks]
        )
        whole = variances.sum(axis=0)
        shares = (
            (variances / np.where(whole == 0, 1, whole)).reshape(len(variances), -1).max(axis=1)
        )
        return float(shares @ [table.lindeberg(m) for m, table in self._blocks])


@cache
def _values(noise: Noise) -> Floats:
    return noise.quantiles(_GRID)


def _sum_of(count: Real, weights: list[Real], values: list[Floats], chances: Floats) -> float:
    """count · E u²·min(1, |u|) for u = Σ weight · value, at sizes that a float may not hold."""
    if not (unit := max(map(abs, weights))):
        return 0.0
    u = np.abs(sum(float(w / unit) * x for w, x in zip(weights, values, strict=True)))
    return float(count * unit**2 * (chances * u * u * np.minimum(1, float(unit) * u)).sum())
