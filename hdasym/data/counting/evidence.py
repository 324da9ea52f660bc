"""Choosing the count, from the lifetime of each partition and the valleys between its pieces."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from hdasym.data.counting.diffusion import Modes
from hdasym.data.counting.samples import FEW_ROWS, Indices, smallest_cluster
from hdasym.data.counting.valleys import Valleys, noise_level
from hdasym.data.records.count import Candidate
from hdasym.spectrum.law import Floats

# This and the thresholds were chosen on the synthetic families in benchmarks/families.
LIFETIME_WEIGHT = 1.75
# Each walk proposes this many of its longest-lived counts. Merging reaches the smaller ones.
COUNTS_TRIED = 4
# A row is stray if its second neighbour is this many times farther than is usual.
STRAY_SPACING = 8
_EVIDENCE = attrgetter("evidence")


@dataclass(frozen=True)
class Proposal:
    """A partition that the spectrum suggests, without its outliers, and the evidence for it."""

    pieces: list[Indices]
    lifetime: float | None
    valley: float
    evidence: float


def most_clusters(n_rows: int) -> int:
    """The largest count tried."""
    return min(n_rows // 3, 32 + n_rows // 50, 64)


def thresholds(points: Floats) -> tuple[float, float]:
    """The evidence needed to split the data at all, and to overrule a smaller count.

    From 1 to 4% of single clusters reach the first. Both rise where few rows lie along one axis,
    as chance gaps are then common, and where many rows offer more places for a gap.
    """
    variances = points.var(axis=0) + 1e-30
    dimensions = float(variances.sum() ** 2 / np.sum(variances**2))
    rise = 95 / (len(points) * dimensions**2) + 0.7 * max(0, math.log(len(points) / 400))
    return 5.0 * min(1, math.pow(3 / dimensions, 0.3)) + rise, 6.1 + rise


def propose(
    points: Floats, squares: Floats, anisotropic: Floats, plain: Modes, anisotropic_modes: Modes
) -> dict[int, Proposal]:
    """For each count from 2, the partition with the most evidence.

    Partitions come from the walks on the plain and on the anisotropic distances, and from merging
    their pieces. The evidence is (valley + 1.75 · √(C − 1) · lifetime) / noise, or 0 if some
    boundary has no valley. A merged partition has no lifetime, as no walk proposed it.
    """
    valleys, noise = Valleys(points, squares, anisotropic), noise_level(squares)
    spacing = np.sqrt(np.partition(squares, 2, axis=1)[:, 2])
    stray = spacing > STRAY_SPACING * np.median(spacing)
    best: dict[int, Proposal] = {}
    for modes in (plain, anisotropic_modes):
        for n_pieces in _longest_lived(modes):
            lifetime = float(plain.lifetimes()[n_pieces - 1])
            for start in _without_outliers(modes.partition(n_pieces), stray):
                for merges, (pieces, valley) in enumerate(valleys.merging(start)):
                    found = _proposal(pieces, None if merges else lifetime, max(valley, 0), noise)
                    best[len(pieces)] = max(best.get(len(pieces), found), found, key=_EVIDENCE)
    return best


def _longest_lived(modes: Modes) -> list[int]:
    lifetimes = modes.lifetimes()[1:]
    weighted = _weighted_lifetime(lifetimes, np.arange(len(lifetimes)) + 2)
    return [int(i) + 2 for i in np.argsort(-weighted, kind="stable")[:COUNTS_TRIED]]


def _weighted_lifetime(lifetime: Floats | float, count: Indices | int) -> Floats:
    """A lifetime's part of the evidence. It supports all C − 1 boundaries, so it grows with C."""
    return np.asarray(LIFETIME_WEIGHT * np.sqrt(count - 1) * lifetime)


def _proposal(
    pieces: list[Indices], lifetime: float | None, valley: float, noise: float
) -> Proposal:
    support = valley + float(_weighted_lifetime(lifetime or 0.0, len(pieces))) if valley else 0.0
    return Proposal(pieces, lifetime, valley / noise, support / noise)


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
        elif len(piece) >= FEW_ROWS:
            sparse.append(piece)
    readings = [dense, dense + sparse] if sparse else [dense]
    return [reading for reading in readings if len(reading) > 1]


def rank(proposals: dict[int, Proposal], split_bar: float, finer_bar: float) -> list[Candidate]:
    """Every count with its margin, the answer first. Only the answer's margin is positive.

    A count wins as the largest above `finer_bar` or, if no other is above that, as the strongest
    above `split_bar`. If none does, 1 wins. Counts with no evidence at all come last.
    """
    evidence = {count: proposal.evidence for count, proposal in proposals.items()}
    candidates = [Candidate(1, None, None, None, split_bar - max(evidence.values(), default=0.0))]
    for count, p in proposals.items():
        finer = max((e for c, e in evidence.items() if c > count), default=0.0)
        rival = max((e for c, e in evidence.items() if c != count), default=0.0)
        as_largest = min(p.evidence - finer_bar, finer_bar - finer)
        as_strongest = min(p.evidence - max(split_bar, rival), finer_bar - rival)
        margin = max(as_largest, as_strongest)
        candidates.append(Candidate(count, p.lifetime, p.valley, p.evidence, margin))
    return sorted(
        candidates, key=lambda c: (c.evidence == 0, -c.margin, -(c.evidence or 0), c.count)
    )
