"""The sampler for a case: which stretches draw its coordinates, and what is done to them after."""

from itertools import accumulate, groupby

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats
from hdasym.common.errors import InputError
from hdasym.common.records import show_dimension
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.moments import Moments
from hdasym.model.numbers import mp
from hdasym.model.populations import Population
from hdasym.simulation.draws import Draw, Sampler
from hdasym.simulation.matched import MatchedBlock
from hdasym.simulation.shared import SharedFactor
from hdasym.simulation.stretches import Patterns, Stretch, Vectors, Wishart, centred_chi_squares
from hdasym.simulation.vectors import Laws

SAMPLERS = ("auto", "exact", "block", "patterns", "direct", "matched")
MAX_DIRECT_NUMBERS = 2**25
_MOST_PATTERN_POINTS = 14
_CHEAP_PATTERN_POINTS = 8
_LARGEST_COUNT = 2**53  # NumPy's multinomial degrades beyond
_REACH = {
    "block": "normal or elliptical noise, and independent or equal(p) coordinates",
    "patterns": "independent two_point noise in every class, N ≤ 14, and 2^N ≤ d ≤ 2^53",
    "direct": "N·d ≤ 2^25",
    "matched": "a large block, the larger for strong correlation, heavy tails or rare values, and "
    "for skewed noise under equal(p) either p·d past 10^6 or one block with nearly all of d",
}


class OutOfReach(InputError):
    """No sampler of the kind asked for can draw this case at this d."""


def choose_sampler(moments: Moments, wanted: str = "auto") -> Sampler:
    """`auto` prefers an exact sampler that is cheap at any d, then the matched one if close."""
    few = sum(moments.scenario.sizes) <= _CHEAP_PATTERN_POINTS
    order = {
        "auto": ("block", *["patterns"] * few, "matched", "patterns", "direct"),
        "exact": ("block", "patterns", "direct"),
    }
    names = dict.fromkeys(order.get(wanted, (wanted,)))
    for name in names:
        sampler = CaseSampler(moments, name)
        if sampler.stretches:
            return sampler
    needs = "; ".join(f"{name} needs {_REACH[name]}" for name in names)
    raise OutOfReach(
        f"sampler: {wanted!r} cannot draw these populations at "
        f"d = {show_dimension(int(moments.d))}. Of the samplers, "
        f"{needs}. Use another d" + ("." if wanted == "auto" else ", or --sampler auto.")
    )


class CaseSampler(Sampler):
    """One way to draw a case. It has no `stretches` if that way does not apply.

    All but the direct sampler draw equal(p) as independent coordinates plus one shared factor.
    """

    def __init__(self, moments: Moments, name: str) -> None:
        self.name, self.sizes, self._moments = name, moments.scenario.sizes, moments
        self._classes = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self._lengths = [int(size) for size in moments.sizes]
        roots = [mp.sqrt(size) for size in moments.sizes]
        self.means = [[x * r for x, r in zip(mean, roots, strict=True)] for mean in moments.means]
        self.traces = [moments.trace(a) for a in range(len(self.sizes))]
        self._laws = [_as_numbers(population, moments) for population in moments.populations]
        self.discrete = not all(self.traces) or any(x.noise == "two_point" for x in self._laws)
        self._shares = np.array(
            [x.p if x.correlation == "equal" and name != "direct" else 0.0 for x in self._laws]
        )
        whole = self._set_unit()
        self._variances = whole * (1 - self._shares[:, None])
        self._factor = SharedFactor(self._laws, self._shares, self._classes, self._lengths, whole)
        self.stretches = self._plan()
        self.numbers = sum(stretch.numbers for stretch in self.stretches) + self._factor.numbers

    def _set_unit(self) -> Floats:
        """Take the largest deviation in use as the unit, and give the variances in it."""
        variances = np.array(self._moments.variances, object) * [m > 0 for m in self._lengths]
        self.unit = mp.sqrt(variances.max()) or mp.one
        return np.asarray(variances / self.unit**2, float)

    def _plan(self) -> list[Stretch]:
        blocks = [b for b, length in enumerate(self._lengths) if length]
        plain = all(laws.correlation in ("independent", "equal") for laws in self._laws)
        if self.name == "direct":
            return self._vectors(range(len(self._lengths)))
        if self.name == "block":
            normal = all(laws.normal for laws in self._laws)
            return [self._exact_block(b) for b in blocks] if plain and normal else []
        if self.name == "patterns":
            return self._patterns(blocks) if plain and not self._shares.any() else []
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
        if m * len(self._classes) > MAX_DIRECT_NUMBERS:
            return []
        laws = tuple(
            x._replace(correlation="independent") if shared else x
            for x, shared in zip(self._laws, self._shares, strict=True)
        )
        sums = [moments.block_sums(p.correlation, INDEPENDENT) for p in moments.populations]
        variances = self._variances[:, blocks]
        traces = (variances * [[float(own[b, b]) for b in blocks] for own in sums]).sum(axis=1)
        d = sum(self._lengths)
        return [Vectors(blocks.start, edges, d, self.sizes, laws, np.sqrt(variances), traces)]

    def _matched(self) -> list[Stretch]:
        """Large blocks by their moments, and runs of small ones coordinate by coordinate."""
        correlations = [p.correlation for p in self._moments.populations]
        correlations = [INDEPENDENT if law.shared_factor else law for law in correlations]
        matched = {
            b: MatchedBlock(self._moments, b, correlations, self._laws, self._variances[:, b])
            for b, length in enumerate(self._lengths)
            if length > 1
        }
        close = {b for b, block in matched.items() if block.is_close()}
        if not (close and self._factor.is_close()):
            return []
        stretches: list[Stretch] = []
        for large, group in groupby(range(len(self._lengths)), close.__contains__):
            run = list(group)
            if large:
                stretches += [matched[b].stretch(self._classes) for b in run]
            elif any(self._lengths[b] for b in run):
                if not (explicit := self._vectors(range(run[0], run[-1] + 1))):
                    return []
                stretches += explicit
        return stretches

    def draw(self, rng: Generator, batch: int) -> Draw:
        draw, first = self.empty(batch), self.stretches[0]
        # A non-normal factor is made of the first coordinates, so the two are drawn together.
        tangled = any(self._factor.terms)
        head = first if tangled and isinstance(first, Vectors) and not first.edges[0] else None
        for stretch in self.stretches[head is not None :]:
            stretch.add_to(draw, rng)
        if self._shares.any():
            self._factor.add_to(draw, rng, head)
        if any(laws.noise == "elliptical_t" for laws in self._laws):
            self._rescale_observations(draw, rng)
        return draw

    def _rescale_observations(self, draw: Draw, rng: Generator) -> None:
        """Multiply each by √((nu − 2)/χ²). `growth` is that squared, less 1."""
        growth = np.zeros(draw.axes.shape[:2])
        for a, laws in enumerate(self._laws):
            if laws.noise == "elliptical_t":
                excess = centred_chi_squares(rng, np.full(self.sizes[a], laws.shape), len(growth))
                growth[:, self._classes == a] = -(2 + excess) / (laws.shape + excess)
        scales, points = np.sqrt(1 + growth)[:, :, None], np.arange(len(self._classes))
        traces = np.array([float(trace / self.unit**2) for trace in self.traces])[self._classes]
        draw.products[:] *= scales * scales.transpose(0, 2, 1)
        draw.products[:, points, points] += growth * traces
        draw.axes[:] *= scales


def _as_numbers(population: Population, moments: Moments) -> Laws:
    correlation, noise = population.correlation, population.noise
    p, shape = (float(moments.field.of(law.argument)) for law in (correlation, noise))
    return Laws(correlation.name, p, noise.name, shape)
