"""The default count: the finest partition that both lives long and is divided by valleys."""

from dataclasses import dataclass

import numpy as np

from hdasym.results.spectrum_count import Candidate
from hdasym.spectrum.diffusion import Modes
from hdasym.spectrum.law import Floats
from hdasym.spectrum.samples import Indices
from hdasym.spectrum.valleys import Valleys, noise_level

# These and `split_bar` were chosen on the synthetic families in benchmarks/counting_families.py.
LIFETIME_WEIGHT = 1.8
FINER_BAR = 6.5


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


def split_bar(n_rows: int) -> float:
    """The evidence that about 2% of single clusters reach. Small samples clump more by chance."""
    return 4.7 + 15 / n_rows


def propose(points: Floats, squares: Floats, sweep: list[Modes]) -> dict[int, Proposal]:
    """For each count from 2, the partition with the most evidence at any width of the kernel.

    evidence = (valley + 1.8 · √(C − 1) · lifetime) / noise, and 0 if some boundary has no valley.
    One lifetime speaks for all the boundaries at once, so it weighs more when there are many.
    """
    valleys, noise = Valleys(points, squares), noise_level(squares)
    lifetimes = np.mean([modes.lifetimes() for modes in sweep], axis=0).tolist()
    smallest = max(3, len(points) // 200)  # anything less is a few outliers, not a cluster
    best: dict[int, Proposal] = {}
    for n_pieces, lifetime in enumerate(lifetimes[1:], start=2):
        for modes in sweep:
            pieces = [piece for piece in modes.partition(n_pieces) if len(piece) >= smallest]
            if (count := len(pieces)) < 2:
                continue
            valley = valleys.shallowest(pieces)
            support = valley + LIFETIME_WEIGHT * (count - 1) ** 0.5 * lifetime if valley else 0.0
            if count not in best or support / noise > best[count].evidence:
                best[count] = Proposal(pieces, lifetime, valley, support / noise)
    return best


def rank(proposals: dict[int, Proposal], bar: float) -> list[Candidate]:
    """Every count with its margin, the answer first. Only the answer's margin is positive.

    A count wins as the largest above FINER_BAR or, if no other is above that, as the strongest
    above `bar`. If none does, 1 wins.
    """
    evidence = {count: proposal.evidence for count, proposal in proposals.items()}
    candidates = [Candidate(1, None, None, None, bar - max(evidence.values(), default=0.0))]
    for count, p in proposals.items():
        finer = max((e for c, e in evidence.items() if c > count), default=0.0)
        rival = max((e for c, e in evidence.items() if c != count), default=0.0)
        as_largest = min(p.evidence - FINER_BAR, FINER_BAR - finer)
        as_strongest = min(p.evidence - max(bar, rival), FINER_BAR - rival)
        margin = max(as_largest, as_strongest)
        candidates.append(Candidate(count, p.lifetime, p.valley, p.evidence, margin))
    return sorted(candidates, key=lambda c: (-c.margin, -(c.evidence or 0), c.count))
