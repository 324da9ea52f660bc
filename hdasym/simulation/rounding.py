"""Which replicates are scored: those whose answer does not depend on rounding.

A few replicates are first run again with errors far larger than rounding. If an answer changes, or
the scorer is sensitive, every replicate is run again with errors that just cover rounding.
"""

import numpy as np
from numpy.random import SFC64, Generator

from hdasym.algorithms.base import TIE, Bools, Ints
from hdasym.algorithms.replicates import Outcomes
from hdasym.simulation.draws import Draw
from hdasym.simulation.events import Scorer
from hdasym.simulation.jitter import Jitter

_SAMPLED = 32
_COARSE, _FINE = 2.0**-38, 2.0**-47  # a float's own rounding is 2^-53
# If rounding chose between two answers, one random error reverses that only half of the time, so
# errors come in opposite pairs. A choice among many answers can survive a pair by chance, so more
# pairs follow once any replicate has changed.
_PAIRS, _PAIRS_AFTER_A_CHANGE = 2, 6


class RoundingCheck:
    """The check of one chunk, batch after batch. It first tries up to `size` replicates.

    With `in_full`, every replicate is run again.
    """

    def __init__(self, scorer: Scorer, size: int, rng: Generator, *, in_full: bool = False) -> None:
        self._scorer, self._rng, self._in_full = scorer, rng, in_full or scorer.sensitive
        self._to_sample = self._ties_to_sample = min(_SAMPLED, size)

    def passed(self, draw: Draw, starts: Ints, outcomes: Outcomes) -> Bools:
        """For each replicate of a batch, whether it may be scored."""
        if not self._in_full and len(sample := self._sample(outcomes)):
            trial = draw.take(sample), starts[sample], outcomes.answers[sample]
            unchanged = self._unchanged(*trial, Jitter(_COARSE, self._rng))
            self._in_full = bool((outcomes.valid[sample] & ~unchanged).any())
        kept = outcomes.valid.copy()
        for pair in range(_PAIRS_AFTER_A_CHANGE * self._in_full):
            left, seed = np.flatnonzero(kept), int(self._rng.integers(2**63))
            if not len(left) or (pair >= _PAIRS and np.array_equal(kept, outcomes.valid)):
                break
            trial = draw.take(left), starts[left], outcomes.answers[left]
            for size in (_FINE, -_FINE):
                kept[left] &= self._unchanged(*trial, Jitter(size, Generator(SFC64(seed))))
        return kept

    def _sample(self, outcomes: Outcomes) -> Ints:
        """The chunk's first valid replicates, and its first that met a tie."""
        valid = np.flatnonzero(outcomes.valid)
        first, rest = valid[: self._to_sample], valid[self._to_sample :]
        tied = outcomes.events & TIE > 0
        self._ties_to_sample -= int(np.count_nonzero(tied[first]))
        suspects = rest[tied[rest]][: max(self._ties_to_sample, 0)]
        self._to_sample -= len(first)
        self._ties_to_sample -= len(suspects)
        return np.concatenate([first, suspects])

    def _unchanged(self, draw: Draw, starts: Ints, answers: Ints, jitter: Jitter) -> Bools:
        again = self._scorer(draw, starts, jitter)
        return np.asarray(again.valid & (again.answers == answers).all(axis=1))
