"""Samplers for kernels that see coordinates. They draw each of the kernel's sums directly.

`Draw.products[b, s, i, j]` is then the sum of summand s for points i and j ≤ i, less its centre and
in its unit. There are no axes.
"""

import math
from abc import abstractmethod
from contextlib import suppress
from functools import cache
from itertools import pairwise, product, starmap
from typing import NamedTuple, override

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats
from hdasym.algorithms.replicates import classes_of
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.documents import at
from hdasym.model.expressions import Expr, d
from hdasym.model.latent import Latent, Randomness
from hdasym.model.moments import Moments
from hdasym.model.numbers import Real, mp
from hdasym.model.quadrature import FARTHEST, ROUNDING, Coordinate, NoFormula
from hdasym.model.sum_covariances import Covariances, Totals, totals
from hdasym.model.sum_moments import SumMoments
from hdasym.model.sums import is_shift_invariant, mirrored, pair_sums, require_defined_on
from hdasym.model.variates import normals
from hdasym.simulation.custom import DataSampler
from hdasym.simulation.draws import MAX_DIRECT_NUMBERS, Draw, Sampler

# Normal terms reach this bound from 2800 of them on, and no terms do before `_FEWEST_TERMS`.
_MOST_LINDEBERG, _FEWEST_TERMS = 0.03, 1100


class Centre(NamedTuple):
    """What is taken off a sum between two classes, and a bound on the error in that and the sum."""

    value: Real
    error: Real


class SumSampler(Sampler):
    """A source of the sums of these `summands`, which include each one's mirror image."""

    summands: tuple[Expr, ...]
    units: list[Real]  # by summand

    @abstractmethod
    def centre(self, g: Expr, a: int, b: int) -> Centre:
        """That of a summand, for x of class a and y of class b."""

    @override
    def rescale(self, draw: Draw, excess: Floats) -> None:
        draw.products[:] *= np.sqrt(1 + excess.mean(axis=1))[:, None, None, None]

    @override
    def empty(self, batch: int) -> Draw:
        n = sum(self.sizes)
        return Draw(np.zeros((batch, len(self.summands), n, n)), np.zeros((batch, n, 0)))


class CaseSums(SumSampler):
    """The `direct` sampler draws full vectors. The `matched` one takes a large block's sums as
    jointly normal, with their true means and covariances. It raises `NoFormula` if it cannot.
    """

    def __init__(self, moments: Moments, summands: tuple[Expr, ...], name: str) -> None:
        self.name, self.summands, self.sizes = name, summands, moments.scenario.sizes
        self._moments, self._sums = moments, SumMoments(moments, marginally=True)
        sums, lengths = self._sums, moments.sizes
        self._populations = [
            (p.correlation.at(moments.field), p.noise.at(moments.field))
            for p in moments.populations
        ]
        self._laws = {i: [sums.coordinate(a, i) for a in sums.classes] for i in sums.blocks}
        self.discrete = any(law.discrete for laws in self._laws.values() for law in laws)
        self._normal = self._normal_blocks() if name == "matched" else {}
        self._explicit = {i: int(lengths[i]) for i in sums.blocks if i not in self._normal}
        self._require_reach()
        normal = [(lengths[i], table) for i, table in self._normal.items()]
        self._totals = totals(normal) if normal else None
        self.units = self._totals.units if self._totals else [mp.one] * len(summands)
        self._explicit_parts = self._parts()
        n, m = sum(self.sizes), sum(self._explicit.values())
        self.numbers = n * (2 * m + len(summands) * n)

    def _normal_blocks(self) -> dict[int, Covariances]:
        """The blocks whose sums are close to normal."""
        self._sums.require_independent()
        # Sums of a few values tie often, until there are very many terms.
        least = max(noise.matched_size * noise.discrete for _, noise in self._populations)
        found: dict[int, Covariances] = {}
        for i in (
            i for i in self._sums.blocks if self._moments.sizes[i] >= max(least, _FEWEST_TERMS)
        ):
            with suppress(NoFormula):
                table = self._sums.covariances(self.summands, i)
                found |= (
                    {i: table} if table.lindeberg(self._moments.sizes[i]) <= _MOST_LINDEBERG else {}
                )
        if not found:
            raise NoFormula("sums that are far from normal")
        return found

    def _require_reach(self) -> None:
        if sum(self.sizes) * sum(self._explicit.values()) > MAX_DIRECT_NUMBERS:
            raise NoFormula("this many coordinates")
        laws = (law for i in self._explicit for law in self._laws[i])
        far = any(abs(law.mean) > FARTHEST * law.deviation > 0 for law in laws)
        if far and not all(map(is_shift_invariant, self.summands)):
            raise NoFormula("coordinates whose noise is lost beside their mean")

    def _term(self, g: Expr, a: int, b: int, block: int) -> tuple[Real, Real]:
        """A term's mean and its error. It does not matter that dependence may move the mean."""
        mean: tuple[Real, Real] = self._sums.term_with_error(g, *self._sums.laws(g, a, b, block))
        return mean

    @override
    def centre(self, g: Expr, a: int, b: int) -> Centre:
        value = error = mp.zero
        for i in self._sums.blocks:
            size, (mean, doubt) = self._moments.sizes[i], self._term(g, a, b, i)
            value += size * mean
            if table := self._normal.get(i):
                error += size * doubt + mp.sqrt(size) * table.rounding[self.summands.index(g)]
            else:
                error += size * abs(mean) * ROUNDING / 10
        return Centre(value, error)

    def _parts(self) -> list[tuple[int, Expr, int, int, int, float]]:
        """For each summand, two classes and an explicit block, the mean that `centre` counts."""
        pairs = [(a, b) for a in self._sums.classes for b in range(a + 1)]
        return [
            (s, self._sums.at_this_d(g), a, b, i, float(m * self._term(g, a, b, i)[0]))
            for s, g in enumerate(self.summands)
            for (a, b), (i, m) in product(pairs, self._explicit.items())
        ]

    @override
    def draw(self, rng: Randomness, batch: int) -> Draw:
        draw = self.empty(batch)
        if self._explicit:
            self._add_explicit(draw.products, rng)
        if self._totals:
            assert isinstance(rng, Generator)  # splitting takes only exact samplers
            self._add_normal(draw.products, self._totals, rng)
        if isinstance(rng, Latent):
            draw.products[:] *= rng.inflation[:, None, None, None]
        return draw

    def _add_explicit(self, sums: Floats, rng: Randomness) -> None:
        batch, edges = len(sums), np.cumsum([0, *self._explicit.values()])
        columns = dict(zip(self._explicit, starmap(slice, pairwise(edges)), strict=True))
        rows, noises = list(starmap(slice, pairwise(np.cumsum([0, *self.sizes])))), []
        for (correlation, noise), n in zip(self._populations, self.sizes, strict=True):
            z = correlation.draw(rng, noise, batch * n, range(edges[-1]), int(self._moments.d))
            scales = np.sqrt(1 + noise.draw_scale_excess(rng, batch, n))[:, :, None]
            noises.append(z.reshape(batch, n, -1) * scales)
        values = cache(lambda law, a, i: self._values(law, a, noises[a][:, :, columns[i]]))
        for s, g, a, b, i, mean in self._explicit_parts:
            p, q = self._laws[i][a], self._laws[i][b]
            if is_shift_invariant(g):
                p, q = p._replace(mean=p.mean - q.mean), q._replace(mean=0.0)
            found = pair_sums(g, values(p, a, i), values(q, b, i), lower=a == b)
            sums[:, s, rows[a], rows[b]] += (found - mean) * float(1 / self.units[s])

    def _values(self, law: Coordinate, a: int, z: Floats) -> Floats:
        """Class a's coordinates. Rounding may not take them past the ends of their support."""
        values, (low, high) = law.mean + law.deviation * z, law.ends
        if self._populations[a][0] != INDEPENDENT or low == -np.inf:
            return values
        return np.where(z > 0, high, low) if law.discrete else np.maximum(values, low)

    def _add_normal(self, sums: Floats, roots: Totals, rng: Generator) -> None:
        (points, pairs, _), batch, classes = roots, len(sums), classes_of(self.sizes)
        rows = list(starmap(slice, pairwise(np.cumsum([0, *self.sizes]))))
        own = [
            np.tensordot(normals(rng, batch * n, len(root)).reshape(batch, n, -1), root, 1)
            for root, n in zip(points, self.sizes, strict=True)
        ]
        # What each point adds to each sum, against each other point.
        added = np.hstack(own)[:, :, :, classes].transpose(0, 2, 1, 3)
        mirror = [self.summands.index(mirrored(g)) for g in self.summands]
        sums += added + added[:, mirror].swapaxes(2, 3)
        for (a, b), root in ((pair, root) for pair, root in pairs.items() if pair[0] >= pair[1]):
            shape = batch, self.sizes[a], self.sizes[b]
            noise = normals(rng, math.prod(shape), len(root)) @ root
            sums[:, :, rows[a], rows[b]] += np.moveaxis(noise.reshape(*shape, -1), 3, 1)


class SourceSums(SumSampler):
    """The sums of a user's own populations. The first sample's averages serve as the centres."""

    name = "direct"

    def __init__(self, data: DataSampler, summands: tuple[Expr, ...]) -> None:
        self._data, self.summands, self.units = data, summands, [mp.one] * len(summands)
        self.sizes, self.discrete, self.numbers = data.sizes, data.discrete, 2 * data.numbers
        self._plain = [g.xreplace({d: data.d}) for g in summands]
        sample = data.vectors(np.random.default_rng(0), 1)
        with at("kernel"):
            for g in self._plain:
                require_defined_on(g, sample[0], "in the populations given from Python")
        members = np.eye(len(self.sizes))[classes_of(self.sizes)] / self.sizes
        self._centres = members.T @ self._sums(sample, lower=False)[0] @ members

    def _sums(self, vectors: Floats, *, lower: bool) -> Floats:
        return np.stack([pair_sums(g, vectors, vectors, lower=lower) for g in self._plain], axis=1)

    @override
    def centre(self, g: Expr, a: int, b: int) -> Centre:
        value = mp.mpf(self._centres[self.summands.index(g), a, b])
        return Centre(value, abs(value) * ROUNDING / 10)

    @override
    def draw(self, rng: Randomness, batch: int) -> Draw:
        classes, sums = (
            classes_of(self.sizes),
            self._sums(self._data.vectors(rng, batch), lower=True),
        )
        return self.empty(batch)._replace(
            products=sums - self._centres[:, classes[:, None], classes]
        )
