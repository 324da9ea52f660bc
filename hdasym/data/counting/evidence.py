"""Choosing the count, from the lifetime of each partition and the valleys between its pieces.

There are two questions. Whether to split at all is a test: some partition's evidence must pass a
bar that single clusters seldom reach. Which of the counts that pass is best is a comparison, by a
score, among those at least as large as any whose evidence passes a higher bar.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdasym.data.counting import diffusion
from hdasym.data.counting.samples import Indices, smallest_cluster, squared_distances
from hdasym.data.counting.valleys import Valleys, noise_level
from hdasym.data.records.count import Candidate
from hdasym.spectrum.law import Floats

# benchmarks/fit_counting.py fits these on the synthetic families: the weights of `Proposal.terms`,
# the bars for splitting a tall table and a wide one, and the bar that rules out smaller counts.
WEIGHTS = (0.5, 1.02, 2.13)
TALL_BAR, WIDE_BAR, FINER_BAR = 4.9, 3.7, 6.0

LIFETIME_WEIGHT = 1.75
# A valley this deep is beyond doubt, so a deeper one adds nothing to the score.
CERTAIN_DEPTH = 8.0
# Each walk proposes up to three of its longest-lived counts, and merging reaches those below them.
# Merging many pieces is most of the work, so only the first may be above SMALL_COUNT. In the plain
# walk it must also have a weighted lifetime of LONG_LIFE, or it only repeats the other walk's work.
COUNTS_TRIED, SMALL_COUNT, LONG_LIFE = 3, 10, 3.5
# A row is stray if its second neighbour is this many times farther than is usual.
STRAY_SPACING = 8
# Fewer stray rows than this are outliers, even if they lie together.
FEWEST_STRAY = 5


@dataclass(frozen=True)
class Proposal:
    """A partition that the spectrum suggests, without its outliers.

    `depths` holds the shallowest valley around each piece, and `noise` is their standard error.
    `rise` is the depth that chance adds in a table of this size and shape.
    A partition made by merging has no `lifetime`, as no walk proposed it.
    """

    pieces: list[Indices]
    lifetime: float | None
    depths: Floats
    noise: float
    rise: float

    @cached_property
    def valley(self) -> float:
        """The depth of the shallowest valley, or 0 if some boundary has none."""
        return max(float(self.depths.min()), 0) / self.noise

    @cached_property
    def evidence(self) -> float:
        """valley + 1.75 √(C − 1) lifetime / noise, or 0 if some boundary has no valley."""
        support = float(_weighted_lifetime(self.lifetime or 0.0, len(self.pieces))) / self.noise
        return self.valley + support if self.valley else 0.0

    def terms(self) -> tuple[float, float, float]:
        """The mean valley, the lifetime, and the cost of a small doubtful piece."""
        count, sizes = len(self.pieces), np.array([len(piece) for piece in self.pieces])
        depths = np.clip(self.depths / self.noise - self.rise, -1, CERTAIN_DEPTH)
        # A large cluster offers many places to cut off a chance clump, so that needs more depth.
        smallness = (1 - depths / CERTAIN_DEPTH) * np.log(sizes / sizes.mean())
        return (
            depths.mean() * math.sqrt(count - 1),
            # The lifetime of two pieces speaks against one cluster, not against three.
            (self.lifetime or 0.0) * math.sqrt(count - 2),
            smallness.min(),
        )

    @cached_property
    def score(self) -> float:
        """A lead of 1 over another partition means odds of about 10 to 1, on synthetic data."""
        return math.sumprod(WEIGHTS, map(float, self.terms()))


def most_clusters(n_rows: int) -> int:
    """The largest count tried."""
    return min(n_rows // 3, 32 + n_rows // 50, 64)


def bars(points: Floats, split: float, finer: float = FINER_BAR) -> tuple[float, float]:
    """The evidence needed to split the data at all, and to rule out the smaller counts.

    They are `split`, which falls in more than three dimensions, and `finer`, each plus the rise.
    """
    rise = _rise(points)
    return split * min(1, math.pow(3 / _dimensions(points), 0.3)) + rise, finer + rise


def _rise(points: Floats) -> float:
    """Chance gaps are deeper where few rows lie along one axis, or many rows offer more places."""
    n_rows = len(points)
    return 95 / (n_rows * _dimensions(points) ** 2) + 0.7 * max(0, math.log(n_rows / 400))


def _dimensions(points: Floats) -> float:
    variances = points.var(axis=0) + 1e-30
    return float(variances.sum() ** 2 / np.sum(variances**2))


def propose(points: Floats) -> tuple[list[Proposal], diffusion.Modes]:
    """Partitions into two or more pieces, and the spectrum of the walk on the plain distances.

    They come from the walks on the plain and the anisotropic distances, and from merging pieces.
    """
    squares: Any = squared_distances(points).astype(np.float32)  # which halves the work
    n_modes = most_clusters(len(points)) + 1
    anisotropic = diffusion.anisotropic_squares(points, squares)
    plain = diffusion.slowest_modes(squares, n_modes)
    valleys = Valleys(points, squares, anisotropic)
    noise, rise = noise_level(squares), _rise(points)
    spacing = np.sqrt(np.partition(squares, 2, axis=1)[:, 2])
    stray = spacing > STRAY_SPACING * np.median(spacing)
    found: dict[tuple[frozenset[bytes], float | None], Proposal] = {}
    for modes, least in ((plain, LONG_LIFE), (diffusion.slowest_modes(anisotropic, n_modes), 0)):
        for n_pieces in _longest_lived(modes, least):
            for start in _without_outliers(modes.partition(n_pieces), stray):
                lifetime: float | None = float(plain.lifetimes()[n_pieces - 1])
                for pieces, depths in valleys.merging(start):
                    key = frozenset(piece.tobytes() for piece in pieces), lifetime
                    if key in found:  # and so are all the coarser ones
                        break
                    found[key], lifetime = Proposal(pieces, lifetime, depths, noise, rise), None
    return list(found.values()), plain


def _longest_lived(modes: diffusion.Modes, least: float) -> list[int]:
    """The counts to start from. A large one needs a weighted lifetime of at least `least`."""
    lifetimes = modes.lifetimes()[1:]
    weighted = _weighted_lifetime(lifetimes, np.arange(len(lifetimes)) + 2)
    counts = (np.argsort(-weighted, kind="stable")[:COUNTS_TRIED] + 2).tolist()
    return [c for c in counts if c <= SMALL_COUNT or (c == counts[0] and weighted.max() >= least)]


def _weighted_lifetime(lifetime: Floats | float, count: Indices | int) -> Floats:
    """A lifetime's part of the evidence. It supports all C − 1 boundaries, so it grows with C."""
    return np.asarray(LIFETIME_WEIGHT * np.sqrt(count - 1) * lifetime)


def _without_outliers(pieces: list[Indices], stray: NDArray[np.bool_]) -> list[list[Indices]]:
    """The ways to read a partition as two or more clusters.

    Tiny pieces are outliers, and so are small ones made of stray rows. A larger one of those may
    be a sparse cluster or a background with no valley around it, so it is tried both ways.
    """
    sized = [piece for piece in pieces if len(piece) >= smallest_cluster(len(stray))]
    dense, sparse = [], []
    for piece in sized:
        if 2 * np.count_nonzero(stray[piece]) <= len(piece):
            dense.append(piece)
        elif len(piece) >= FEWEST_STRAY:
            sparse.append(piece)
    readings = [dense, dense + sparse] if sparse else [dense]
    return [reading for reading in readings if len(reading) > 1]


def rank(proposals: list[Proposal], split_bar: float, finer_bar: float) -> list[Candidate]:
    """Every count with its margin, the answer first. Only the answer's margin is positive.

    If no evidence is above `split_bar`, 1 wins. Otherwise the best score wins, among the counts
    with such evidence that no larger one rules out by evidence above `finer_bar`.
    """
    strongest = {len(p.pieces): p for p in sorted(proposals, key=lambda p: p.evidence)}
    scores = {len(p.pieces): p.score for p in sorted(proposals, key=lambda p: p.score)}

    def evidence_above(count: int) -> float:
        return max((p.evidence for c, p in strongest.items() if c > count), default=0.0)

    surplus = evidence_above(1) - split_bar
    room = {count: finer_bar - evidence_above(count) for count in scores}
    if surplus > 0:
        room = {c: min(room[c], strongest[c].evidence - split_bar) for c in room}
    candidates = [Candidate(1, None, None, None, -surplus)]
    for count, p in strongest.items():
        leads = (max(scores[count] - scores[c], -room[c]) for c in scores if c != count)
        margin = min(surplus, room[count], *leads)
        candidates.append(Candidate(count, p.lifetime, p.valley, p.evidence, margin, scores[count]))
    return sorted(candidates, key=lambda c: (-c.margin, -(c.score or 0), c.count))
