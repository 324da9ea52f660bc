"""The default count: the finest partition that both lives long and is divided by valleys."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from hdasym.results.spectrum_count import Candidate
from hdasym.spectrum.diffusion import Modes
from hdasym.spectrum.law import Floats
from hdasym.spectrum.samples import FEWEST_ROWS, Indices
from hdasym.spectrum.valleys import Valleys, noise_level

# This and the bars were chosen on the synthetic families in benchmarks/counting_families.py.
LIFETIME_WEIGHT = 1.8
# A row is stray if its second neighbour is this many times farther than is usual.
STRAY_SPACING = 8


@dataclass(frozen=True)
class Proposal:
    """A partition that the spectrum suggests, less its outliers, and what speaks for it."""

    pieces: list[Indices]
    lifetime: float
    valley: float
    evidence: float


def most_clusters(n_rows: int) -> int:
    """The largest count tried."""
    return min(n_rows // 3, 32 + n_rows // 50, 64)


def bars(n_rows: int) -> tuple[float, float]:
    """The evidence needed to split the data at all, and to overrule a smaller count.

    About 2% of single clusters reach the first. Few rows clump more by chance, and many offer
    more places for a chance gap, so both bars rise at either end.
    """
    rise = 35 / n_rows + 0.7 * max(0, math.log(n_rows / 400))
    return 4.9 + rise, 6.4 + rise


def propose(points: Floats, squares: Floats, sweep: list[Modes]) -> dict[int, Proposal]:
    """For each count from 2, the partition with the most evidence at any width of the kernel.

    evidence = (valley + 1.8 · √(C − 1) · lifetime) / noise, and 0 if some boundary has no valley.
    One lifetime speaks for all the boundaries at once, so it weighs more when there are many.
    """
    valleys, noise = Valleys(points, squares), noise_level(squares)
    lifetimes = np.mean([modes.lifetimes() for modes in sweep], axis=0).tolist()
    spacing = np.sqrt(np.partition(squares, 2, axis=1)[:, 2])
    stray = spacing > STRAY_SPACING * np.median(spacing)
    best: dict[int, Proposal] = {}
    for (n_pieces, lifetime), modes in product(enumerate(lifetimes[1:], start=2), sweep):
        for pieces in _without_outliers(modes.partition(n_pieces), stray):
            count, valley = len(pieces), valleys.shallowest(pieces)
            support = valley + LIFETIME_WEIGHT * (count - 1) ** 0.5 * lifetime if valley else 0.0
            if count not in best or support / noise > best[count].evidence:
                best[count] = Proposal(pieces, lifetime, valley / noise, support / noise)
    return best


def _without_outliers(pieces: list[Indices], stray: NDArray[np.bool_]) -> list[list[Indices]]:
    """The ways to read a partition as two or more clusters.

    Tiny pieces are outliers, and so are small ones made of stray rows. A larger one of those may
    be a sparse cluster or a background with no valley around it, so it is tried both ways.
    """
    sized = [piece for piece in pieces if len(piece) >= max(3, len(stray) // 200)]
    dense, sparse = [], []
    for piece in sized:
        if 2 * np.count_nonzero(stray[piece]) <= len(piece):
            dense.append(piece)
        elif len(piece) >= FEWEST_ROWS:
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
