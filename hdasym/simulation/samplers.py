"""The choice of a sampler for a case, and how it puts the blocks' draws together."""

from itertools import accumulate, groupby

import numpy as np

from hdasym.algorithms.base import Floats
from hdasym.common.errors import InputError
from hdasym.common.records import show_dimension
from hdasym.model.correlations import INDEPENDENT
from hdasym.model.expressions import Expr
from hdasym.model.latent import Randomness
from hdasym.model.moments import Moments
from hdasym.model.numbers import mp
from hdasym.model.quadrature import NoFormula
from hdasym.model.sum_moments import require_defined_sums
from hdasym.simulation.block_samplers import (
    BlockSampler,
    ExplicitBlocks,
    PatternCounts,
    WishartBlock,
)
from hdasym.simulation.draws import MAX_DIRECT_NUMBERS, Draw, Sampler
from hdasym.simulation.matched import MatchedMoments
from hdasym.simulation.shared_factor import SharedFactor
from hdasym.simulation.sum_samplers import CaseSums

SAMPLERS = ("auto", "exact", "block", "patterns", "direct", "matched")
_MOST_PATTERN_POINTS = 14
_CHEAP_PATTERN_POINTS = 8
_LARGEST_COUNT = 2**53  # NumPy's multinomial degrades beyond
_NEEDS = frozendict(
    block="normal or elliptical noise, and independent or equal(p) coordinates",
    patterns="independent two_point noise in every class, N ≤ 14, and 2^N ≤ d ≤ 2^53",
    direct="N·d ≤ 2^25",
    matched="a large block, the larger for strong correlation, heavy tails or rare values, and "
    "for skewed noise under equal(p) either p·d past 10^6 or one block with nearly all of d",
)


class OutOfReach(InputError):
    """No sampler of the kind asked for can draw this case at this d."""


def choose_sampler(moments: Moments, wanted: str = "auto") -> Sampler:
    """The `wanted` sampler. For auto: an exact one if cheap, else the matched one if close."""
    few = sum(moments.scenario.sizes) <= _CHEAP_PATTERN_POINTS
    order = {
        "auto": ("block", *["patterns"] * few, "matched", "patterns", "direct"),
        "exact": ("block", "patterns", "direct"),
    }
    names = dict.fromkeys(order.get(wanted, (wanted,)))
    for name in names:
        sampler = CaseSampler(moments, name)
        if sampler.parts:
            return sampler
    needs = "; ".join(f"{name} needs {_NEEDS[name]}" for name in names)
    raise OutOfReach(
        f"sampler: {wanted!r} cannot draw these populations at "
        f"d = {show_dimension(int(moments.d))}. Of the samplers, "
        f"{needs}. Use another d" + ("." if wanted == "auto" else ", or --sampler auto.")
    )


def choose_sum_sampler(moments: Moments, summands: tuple[Expr, ...], wanted: str) -> Sampler:
    """The same for a kernel that sees coordinates."""
    require_defined_sums(moments)
    obstacle = ""
    for name in {"auto": ("matched", "direct"), "exact": ("direct",)}.get(wanted, (wanted,)):
        try:
            if name in ("matched", "direct"):
                return CaseSums(moments, summands, name)
        except NoFormula as error:
            obstacle += f", and {name} does not cover {error}"
    raise OutOfReach(
        f"sampler: {wanted!r} cannot draw this kernel's sums at "
        f"d = {show_dimension(int(moments.d))}: they need the direct or the matched sampler"
        f"{obstacle}. Use N·d ≤ 2^25" + ("." if wanted == "auto" else ", or --sampler auto.")
    )


class CaseSampler(Sampler):
    """The sampler of this `name` for a case. Its `parts` draw the blocks; none means it cannot.

    All but the direct sampler draw equal(p) as independent coordinates plus one shared factor.
    """

    def __init__(self, moments: Moments, name: str) -> None:
        self.name, self.sizes, self._moments = name, moments.scenario.sizes, moments
        self._classes = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self._lengths = [int(size) for size in moments.sizes]
        roots = [mp.sqrt(size) for size in moments.sizes]
        self.ones = roots
        self.means = [[x * r for x, r in zip(mean, roots, strict=True)] for mean in moments.means]
        self.traces = [moments.trace(a) for a in range(len(self.sizes))]
        self._noises = tuple(p.noise.at(moments.field) for p in moments.populations)
        self.discrete = not all(self.traces) or any(noise.discrete for noise in self._noises)
        laws = [p.correlation.at(moments.field) for p in moments.populations]
        split = name != "direct"
        self._correlations = tuple(law.without_factor() if split else law for law in laws)
        self._shares = np.array([law.value * (split and law.shared_factor) for law in laws])
        whole = self._set_unit()
        self._variances = whole * (1 - self._shares[:, None])
        self._factor = SharedFactor(self._noises, self._shares, self._classes, self._lengths, whole)
        self.parts = self._parts()
        self.numbers = sum(part.numbers for part in self.parts) + self._factor.numbers

    def _set_unit(self) -> Floats:
        """Take the largest deviation in use as the unit, and give the variances in it."""
        variances = np.array(self._moments.variances, object) * [m > 0 for m in self._lengths]
        self.unit = mp.sqrt(variances.max()) or mp.one
        return np.asarray(variances / self.unit**2, float)

    def _parts(self) -> list[BlockSampler]:
        blocks = [b for b, length in enumerate(self._lengths) if length]
        independent = all(law == INDEPENDENT for law in self._correlations)
        match self.name:
            case "direct":
                return self._explicit(range(len(self._lengths)))
            case "matched":
                return self._matched()
            case "block" if independent and all(noise.gaussian for noise in self._noises):
                return [self._wishart(b) for b in blocks]
            case "patterns" if independent and not self._shares.any():
                return self._patterns(blocks)
        return []

    def _wishart(self, block: int) -> WishartBlock:
        v, freedom = self._variances[:, block], float(self._lengths[block] - 1)
        sigma = np.sqrt(v)
        across = np.outer(sigma, sigma)
        return WishartBlock(block, self._classes, freedom, sigma, across, v.copy(), 0 * v)

    def _patterns(self, blocks: list[int]) -> list[BlockSampler]:
        n, longest = len(self._classes), max(self._lengths)
        upper = [noise.upper_probability for noise in self._noises]
        if None in upper or n > _MOST_PATTERN_POINTS or not 2**n <= longest <= _LARGEST_COUNT:
            return []
        chances = np.array(upper)[self._classes]
        deviations = np.sqrt(self._variances)[self._classes]
        return [PatternCounts(b, self._lengths[b], chances, deviations[:, b]) for b in blocks]

    def _explicit(self, blocks: range) -> list[BlockSampler]:
        edges = tuple(accumulate(self._lengths, initial=0))[blocks.start : blocks.stop + 1]
        m, moments = edges[-1] - edges[0], self._moments
        if m * len(self._classes) > MAX_DIRECT_NUMBERS:
            return []
        sums = [moments.block_sums(p.correlation, INDEPENDENT) for p in moments.populations]
        variances = self._variances[:, blocks]
        traces = variances * [[float(own[b, b]) for b in blocks] for own in sums]
        layout = blocks.start, edges, sum(self._lengths), self.sizes
        return [
            ExplicitBlocks(*layout, self._correlations, self._noises, np.sqrt(variances), traces)
        ]

    def _matched(self) -> list[BlockSampler]:
        """Large blocks by their moments, and runs of small ones coordinate by coordinate."""
        matched = {
            b: MatchedMoments(self._moments, b, self._noises)
            for b, length in enumerate(self._lengths)
            if length > 1
        }
        close = {b for b, block in matched.items() if block.is_close()}
        if not (close and self._factor.is_close()):
            return []
        parts: list[BlockSampler] = []
        for large, group in groupby(range(len(self._lengths)), close.__contains__):
            run = list(group)
            if large:
                parts += [
                    matched[b].sampler(self._classes, self._variances[:, b], self._shares)
                    for b in run
                ]
            elif any(self._lengths[b] for b in run):
                if not (explicit := self._explicit(range(run[0], run[-1] + 1))):
                    return []
                parts += explicit
        return parts

    def draw(self, rng: Randomness, batch: int) -> Draw:
        draw, part = self.empty(batch), self.parts[0]
        # A non-normal factor is made of the first coordinates, so it draws them with itself.
        by_terms = any(self._factor.terms)
        first = (
            part if by_terms and isinstance(part, ExplicitBlocks) and not part.edges[0] else None
        )
        for part in self.parts[first is not None :]:
            part.add_to(draw, rng)
        if self._shares.any():
            self._factor.add_to(draw, rng, first)
        if any(noise.shared_scale for noise in self._noises):
            laws = zip(self._noises, self.sizes, strict=True)
            self.rescale(draw, np.hstack([law.draw_scale_excess(rng, batch, n) for law, n in laws]))
        return draw
