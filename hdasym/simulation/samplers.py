"""The sampler for a case: which stretches draw its coordinates, and what is done to them after."""

from itertools import accumulate, groupby

import numpy as np
from numpy.random import Generator

from hdasym.errors import InputError
from hdasym.model.moments import Moments
from hdasym.model.numbers import mp
from hdasym.model.populations import INDEPENDENT
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.matched import MatchedBlock
from hdasym.simulation.stretches import Patterns, Stretch, Vectors, Wishart
from hdasym.simulation.vectors import LARGEST_FACTOR, Laws, equal_columns, innovations

SAMPLERS = ("auto", "exact", "block", "patterns", "direct", "matched")
MAX_DIRECT_NUMBERS = 2**25
_MOST_PATTERN_POINTS = 14
_CHEAP_PATTERN_POINTS = 8
_LARGEST_COUNT = 2**53  # NumPy's multinomial degrades beyond
_FACTOR_TERMS = 64


class OutOfReach(InputError):
    """No sampler of the kind asked for can draw this case at this d."""


def choose_sampler(moments: Moments, wanted: str = "auto") -> Sampler:
    """`auto` prefers an exact sampler that is cheap at any d, then the matched one if close."""
    few = sum(moments.scenario.sizes) <= _CHEAP_PATTERN_POINTS
    order = {
        "auto": ("block", *["patterns"] * few, "matched", "patterns", "direct"),
        "exact": ("block", "patterns", "direct"),
    }
    for name in order.get(wanted, (wanted,)):
        sampler = CaseSampler(moments, name)
        if sampler.stretches:
            return sampler
    raise OutOfReach(
        f"sampler: {wanted!r} cannot draw these populations at d = {mp.nstr(moments.d, 9)}. Full "
        f"vectors need N·d ≤ 2^25, and d ≤ {LARGEST_FACTOR} for Φ with non-normal noise. Use a "
        "smaller d" + ("." if wanted == "auto" else ", or --sampler auto.")
    )


class CaseSampler(Sampler):
    """One way to draw a case. It has no `stretches` if that way does not apply.

    All but the direct sampler draw equal(p) as independent coordinates plus one shared factor.
    """

    def __init__(self, moments: Moments, name: str) -> None:
        self.name, self.sizes, self._moments = name, moments.scenario.sizes, moments
        self._classes = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self._lengths = [int(size) for size in moments.sizes]
        self.unit = mp.sqrt(max(map(max, moments.variances))) or mp.one
        roots = [mp.sqrt(size) for size in moments.sizes]
        self.means = [[x * r for x, r in zip(mean, roots, strict=True)] for mean in moments.means]
        self.traces = [moments.trace(a) for a in range(len(self.sizes))]
        self._laws = [
            Laws(
                c.name,
                float(moments.field.of(c.argument)),
                z.name,
                float(moments.field.of(z.argument)),
            )
            for c, z in ((p.correlation, p.noise) for p in moments.populations)
        ]
        self.discrete = any(laws.noise == "two_point" for laws in self._laws)
        self._shared = np.array(
            [x.p if x.correlation == "equal" and name != "direct" else 0.0 for x in self._laws]
        )
        self._whole = np.array([[float(v / self.unit**2) for v in vs] for vs in moments.variances])
        self._variances = self._whole * (1 - self._shared[:, None])
        self.stretches = self._plan() if self._shared.min() >= 0 else []
        self.numbers = sum(stretch.numbers for stretch in self.stretches)

    def _plan(self) -> list[Stretch]:
        blocks = [b for b, length in enumerate(self._lengths) if length]
        plain = all(laws.correlation in ("independent", "equal") for laws in self._laws)
        if self.name == "direct":
            return self._vectors(range(len(self._lengths)))
        if self.name == "block":
            normal = all(laws.normal for laws in self._laws)
            return [self._exact_block(b) for b in blocks] if plain and normal else []
        if self.name == "patterns":
            return self._patterns(blocks) if plain and not self._shared.any() else []
        return self._matched()

    def _exact_block(self, block: int) -> Wishart:
        v, freedom = self._variances[:, block], float(self._lengths[block] - 1)
        sigma = np.sqrt(v)
        return Wishart(
            block, self._classes, freedom, sigma, np.outer(sigma, sigma), v.copy(), 0 * v
        )

    def _patterns(self, blocks: list[int]) -> list[Stretch]:
        n, longest = len(self._classes), max(self._lengths)
        two_point = all(laws.noise == "two_point" for laws in self._laws)
        if not (two_point and n <= _MOST_PATTERN_POINTS and 2**n <= longest <= _LARGEST_COUNT):
            return []
        chances = np.array([laws.shape for laws in self._laws])[self._classes]
        deviations = np.sqrt(self._variances)[self._classes]
        return [Patterns(b, self._lengths[b], chances, deviations[:, b]) for b in blocks]

    def _vectors(self, blocks: range) -> list[Stretch]:
        edges = tuple(accumulate(self._lengths, initial=0))[blocks.start : blocks.stop + 1]
        m, moments = edges[-1] - edges[0], self._moments
        dense = any(laws.correlation == "phi" and not laws.normal for laws in self._laws)
        if m * len(self._classes) > MAX_DIRECT_NUMBERS or (dense and m > LARGEST_FACTOR):
            return []
        laws = tuple(
            x._replace(correlation="independent") if shared else x
            for x, shared in zip(self._laws, self._shared, strict=True)
        )
        sums = [moments.block_sums(p.correlation, INDEPENDENT) for p in moments.populations]
        variances = self._variances[:, blocks]
        traces = (variances * [[float(own[b, b]) for b in blocks] for own in sums]).sum(axis=1)
        d = sum(self._lengths)
        return [Vectors(blocks.start, edges, d, self.sizes, laws, np.sqrt(variances), traces)]

    def _matched(self) -> list[Stretch]:
        """Large blocks by their moments, and runs of small ones coordinate by coordinate."""
        correlations = [p.correlation for p in self._moments.populations]
        laws = [INDEPENDENT if law.name == "equal" else law for law in correlations]
        matched = {
            b: MatchedBlock(self._moments, b, laws, self._variances[:, b])
            for b, length in enumerate(self._lengths)
            if length > 1
        }
        close = {b for b, block in matched.items() if block.is_close()}
        # A non-normal factor is made of the first coordinates, and cannot be drawn without them.
        tangled = any(p and not x.normal for p, x in zip(self._shared, self._laws, strict=True))
        if not close or (tangled and 0 not in close):
            return []
        stretches: list[Stretch] = []
        for large, group in groupby(range(len(self._lengths)), close.__contains__):
            run = list(group)
            if large:
                stretches += [s for b in run for s in matched[b].stretches(self._classes)]
            elif any(self._lengths[b] for b in run):
                if not (explicit := self._vectors(range(run[0], run[-1] + 1))):
                    return []
                stretches += explicit
        return stretches

    def draw(self, rng: Generator, batch: int) -> Draw:
        draw = self.empty(batch)
        for stretch in self.stretches:
            stretch.add_to(draw, rng)
        if self._shared.any():
            self._add_shared_factor(draw, rng)
        if any(laws.noise == "elliptical_t" for laws in self._laws):
            self._rescale_observations(draw, rng)
        return draw

    def _add_shared_factor(self, draw: Draw, rng: Generator) -> None:
        batch, factors = len(draw.axes), []
        for laws, p, n in zip(self._laws, self._shared, self.sizes, strict=True):
            weights = equal_columns(p, 0 if laws.normal else _FACTOR_TERMS)
            normal = rng.normal(0, np.sqrt(max(p - weights @ weights, 0)), batch * n)
            factor = innovations(rng, laws, batch * n, len(weights)) @ weights + normal
            factors.append(factor.reshape(batch, n))
        loadings = np.sqrt(self._whole * np.array(self._lengths, float))[self._classes]
        shift = np.concatenate(factors, axis=1)[:, :, None] * loadings
        cross = shift @ (draw.axes + shift / 2).transpose(0, 2, 1)
        expected = self._shared[self._classes] * (loadings**2).sum(axis=1)
        draw.products[:] += cross + cross.transpose(0, 2, 1) - np.diag(expected)
        draw.axes[:] += shift

    def _rescale_observations(self, draw: Draw, rng: Generator) -> None:
        squares = np.ones(draw.axes.shape[:2])
        for a, laws in enumerate(self._laws):
            if laws.noise == "elliptical_t":
                chi_square = rng.chisquare(laws.shape, (len(squares), self.sizes[a]))
                squares[:, self._classes == a] = (laws.shape - 2) / chi_square
        scales, points = np.sqrt(squares)[:, :, None], np.arange(len(self._classes))
        traces = np.array([float(trace / self.unit**2) for trace in self.traces])[self._classes]
        draw.products[:] *= scales * scales.transpose(0, 2, 1)
        draw.products[:, points, points] += (squares - 1) * traces
        draw.axes[:] *= scales
