"""The kernel matrix at one d, if the kernel's arguments were jointly normal."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from hdasym.algorithms.base import Floats, Ints, Kernels
from hdasym.algorithms.replicates import Sizes, classes_of
from hdasym.common.compiled import compiled
from hdasym.model.expressions import Expr
from hdasym.model.kernels import Kernel, dist2, median
from hdasym.model.numbers import Real, mp
from hdasym.theory.argument_noise import Loadings
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.geometry import Entry


class _Linear(NamedTuple):
    """A value for each two points, as its mean plus a linear form in standard normals.

    Each array is indexed by the two classes, with the class K standing for a point and itself.
    `first` and `second` weigh the normals of the two points, and `pair` those of the pair.
    """

    means: Loadings
    first: Loadings
    second: Loadings
    pair: Loadings

    def in_floats(self, unit: Real) -> _Linear:
        return _Linear(*((x / unit).astype(float) for x in self))


class FirstOrder(NamedTuple):
    """The kernel's `entries`, and the `ridge` that is left out of their diagonal, in a `unit`."""

    entries: _Linear
    ridge: float
    unit: Real


class NormalLaw:
    """Matrices on `sizes` points, as functions of `n_normals` standard normals.

    Make one, and read its attributes, under `precision_for(d)`.
    """

    def __init__(self, finite: Fluctuations, sizes: Sizes, *, by_distances: bool) -> None:
        self.by_distances = by_distances
        self.finite, self.k, self.classes = finite, len(sizes), classes_of(sizes)
        self.noise = finite.loadings
        n = len(self.classes)
        self.rows, self.columns = np.triu_indices(n, 1)
        self.n_point_normals = n * self.noise.per_point
        self.n_normals = self.n_point_normals + len(self.rows) * self.noise.per_pair
        self.arguments = tuple(finite.arguments(Entry(0, 0)))
        self.arguments += (dist2,) * (median in self.arguments)
        self.own_arguments = tuple(finite.arguments(Entry(0, None)))

    def _entries(self) -> list[tuple[tuple[int, int], Entry]]:
        pairs = product(range(self.k), range(self.k + 1))
        return [((a, b), Entry(a, b if b < self.k else None)) for a, b in pairs]

    def _zeros(self) -> _Linear:
        shapes = ((), (self.noise.per_point,), (self.noise.per_point,), (self.noise.per_pair,))
        return _Linear(*(np.full((self.k, self.k + 1, *shape), mp.zero) for shape in shapes))

    def _argument(self, argument: Expr) -> _Linear:
        """The argument, in the entries that have it."""
        found = self._zeros()
        for (a, b), entry in self._entries():
            if argument in (self.arguments if b < self.k else self.own_arguments):
                found.means[a, b] = self.finite.expected(argument, a, b if b < self.k else a)
                found.first[a, b] = self.noise.of_point(argument, entry)
                if entry.b is not None:
                    found.second[a, b] = self.noise.of_second_point(argument, a, b)
                    found.pair[a, b] = self.noise.of_pair(argument, a, b)
        return found

    @cached_property
    def _every_argument(self) -> dict[Expr, _Linear]:
        return {x: self._argument(x) for x in dict.fromkeys(self.arguments + self.own_arguments)}

    @cached_property
    def delta_method(self) -> FirstOrder:
        """The entries to first order in their noise.

        For an algorithm that works `by_distances`, the terms f(x) + f(y) are taken out before any
        rounding.
        """
        finite, found, k = self.finite, self._zeros(), self.k
        tightest = min(range(k), key=finite.beta)
        for (a, b), entry in self._entries():
            if not self.by_distances:
                found.means[a, b] = finite.kappa(entry) - finite.beta(tightest) * (b == k)
            elif b == k:
                found.means[a, b] = finite.beta_gap(a, tightest)
            else:
                found.means[a, b] = -finite.delta_k(*sorted((a, b))) / 2
            for argument in finite.arguments(entry):
                slope, part = finite.slope(entry, argument), self._every_argument[argument]
                found.first[a, b] += part.first[a, b] * slope
                found.pair[a, b] += part.pair[a, b] * slope
        for a in range(k) if self.by_distances else ():
            found.first[a] -= np.outer([1] * k + [2], found.first[a, a])
        found.second[:, :k] = found.first[:, :k].transpose(1, 0, 2)
        unit = max(abs(x).max() for x in found) or mp.one
        ridge = float(max(-1e300, min(finite.beta(tightest) / unit, 1e300)))
        return FirstOrder(found.in_floats(unit), ridge, unit)

    def noise_size(self) -> float:
        """The largest standard deviation of a part of an entry, in the first-order matrices."""
        entries = self.delta_method.entries
        return float(
            max(np.hypot.reduce(abs(x), axis=2).max() for x in (entries.first, entries.pair))
        )

    def pair_deviations(self) -> Floats:
        """For each normal of a pair, the deviation of what the pair adds to its entry."""
        pairs = self.delta_method.entries.pair[self.classes[self.rows], self.classes[self.columns]]
        return np.repeat(np.hypot.reduce(abs(pairs), axis=1), self.noise.per_pair)

    def lindeberg(self) -> float:
        """How far from normal the arguments are: 0 at best, and 1 at worst."""
        return self.noise.lindeberg(self.arguments)

    def skewed(self, z: Floats) -> Floats:
        """The normals, with the skewness of each ‖e‖² put in by Cornish and Fisher's first term.

        Among many points the longest often decides, and the normal law makes it too short.
        """
        z, last = (
            z.copy(),
            slice(self.noise.per_point - 1, self.n_point_normals, self.noise.per_point),
        )
        z[:, last] += self.skewnesses / 6 * (z[:, last] ** 2 - 1)
        return z

    @cached_property
    def skewnesses(self) -> Floats:
        return np.array([self.noise.skewness(a) for a in range(self.k)])[self.classes]

    def rounding(self) -> Real:
        """A bound on the errors of `in_full`; infinite if its numbers do not fit in floats."""
        sizes = []
        for _, entry in self._entries():
            if arguments := self.finite.arguments(entry):
                moves = (abs(self.finite.slope(entry, x) * mean) for x, mean in arguments.items())
                sizes.append(abs(self.finite.kappa(entry)) + sum(moves))
        self.float_arguments  # noqa: B018 - convert them while the precision is set
        return 1e-15 * max(sizes) if 1e-250 < max(sizes) < 1e250 else mp.inf

    @cached_property
    def float_arguments(self) -> dict[Expr, _Linear]:
        return {argument: x.in_floats(mp.one) for argument, x in self._every_argument.items()}

    def _values(self, linear: _Linear, z: Floats) -> tuple[Floats, Floats]:
        """For each row of z, the values above the diagonal, and those on it."""
        return _evaluated(z, self.classes, *linear)

    def _filled(self, above: Floats, diagonal: Floats, ridge: float) -> Kernels:
        n = len(self.classes)
        places = np.diag(len(self.rows) + np.arange(n))
        places[self.rows, self.columns] = places[self.columns, self.rows] = range(len(self.rows))
        matrices = np.hstack([above, diagonal]).take(places, axis=1)
        return Kernels(matrices, np.full(len(matrices), ridge), 0.0)

    def to_first_order(self, z: Floats) -> Kernels:
        """The matrices by the delta method, which keeps the noise's digits at any d."""
        linear, ridge, _ = self.delta_method
        return self._filled(*self._values(linear, z), ridge)

    def in_full(self, z: Floats) -> Kernels:
        """The kernel itself at the arguments, in plain floating point."""
        values = {x: self._values(linear, z) for x, linear in self.float_arguments.items()}
        if median in values:  # it leaves out a classifier's new points
            old = np.array(self.finite.moments.scenario.sizes)[self.classes]
            old = np.arange(len(old)) - self.classes.searchsorted(self.classes) < old
            distances = values[dist2][0][:, old[self.rows] & old[self.columns]]
            values[median] = (np.median(distances, axis=1, keepdims=True),) * 2
        kernel, d = self.finite.kernel, float(self.finite.moments.d)
        above, diagonal = (
            k.on_arrays({dist2: 1 - side} | {x: own[side] for x, own in values.items()}, d)
            for side, k in enumerate((kernel, Kernel("", kernel.diagonal)))
        )
        if self.own_arguments:
            return self._filled(above, np.broadcast_to(diagonal, (len(z), len(self.classes))), 0.0)
        return self._filled(above, np.zeros((len(z), len(self.classes))), float(diagonal))


@compiled
def _evaluated(
    z: Floats, classes: Ints, means: Floats, first: Floats, second: Floats, pair: Floats
) -> tuple[Floats, Floats]:
    """The arrays of a `_Linear` at each row of z: the points' normals, then the pairs'."""
    n, k, r, q = len(classes), len(means), first.shape[2], pair.shape[2]
    above, diagonal = np.empty((len(z), n * (n - 1) // 2)), np.empty((len(z), n))
    as_first, as_second = np.empty((n, k + 1)), np.empty((n, k))
    for row in range(len(z)):
        as_first[:], as_second[:], place = 0, 0, 0
        for i, a in enumerate(classes):
            for s in range(r):
                for b in range(k + 1):
                    as_first[i, b] += first[a, b, s] * z[row, i * r + s]
                for b in range(k):
                    as_second[i, b] += second[b, a, s] * z[row, i * r + s]
        for i, a in enumerate(classes):
            diagonal[row, i] = means[a, k] + as_first[i, k]
            for j in range(i + 1, n):
                noise = as_first[i, classes[j]] + as_second[j, a]
                for s in range(q):
                    noise += pair[a, classes[j], s] * z[row, n * r + place * q + s]
                above[row, place], place = means[a, classes[j]] + noise, place + 1
    return above, diagonal
