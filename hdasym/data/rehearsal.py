"""Predicting the error on a new sample by clustering subsamples of the pilot.

The pilot's own error is an unbiased prediction, and a noisy one. Subsamples are steadier, and
assume nothing of the law: in expression data a few outlying samples decide more than Σ does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdasym.clustering.algorithms import ALGORITHMS
from hdasym.clustering.base import Floats, Ints, Kernels
from hdasym.data.agreement import cross_counts, misclustered
from hdasym.data.kernels import Space
from hdasym.data.search import objectives

# Smaller subsamples are steadier, but less like a sample of the full size.
SHARE = 0.7
# Bounds the time: past this, a larger sample changes the misclustered share little.
MOST_SAMPLES = 120
_RESTARTS = 20


@dataclass(frozen=True)
class Outcome:
    """A prediction, and the misclustered share in each subsample."""

    error: float
    exact: float
    errors: Floats


class Rehearsal:
    """One set of subsamples and starts, which every kernel and algorithm faces."""

    def __init__(self, classes: Sequence[Ints], rng: np.random.Generator) -> None:
        self.classes = classes
        full = np.array([len(members) for members in classes])
        share = min(SHARE, MOST_SAMPLES / full.sum())
        self.sizes = np.maximum(np.rint(share * full), 2).astype(np.intp)
        self.k, self.n, self.m = len(classes), int(full.sum()), int(self.sizes.sum())
        self.count = int(np.clip(2e6 / self.m**2, 200, 2000))
        drawn = [
            rng.permuted(np.tile(members, (self.count, 1)), axis=1)[:, :size]
            for members, size in zip(classes, self.sizes, strict=True)
        ]
        # Shuffled, as ties and Hartigan's moves go by the order of the samples.
        order = rng.permuted(np.tile(np.arange(self.m), (self.count, 1)), axis=1)
        self.subsets = np.take_along_axis(np.hstack(drawn), order, axis=1)
        self.truth = np.repeat(np.arange(self.k), self.sizes)[order]
        self.starts = np.ascontiguousarray(np.argsort(order)[:, self.sizes.cumsum() - 1])
        self.blind_starts = rng.random((_RESTARTS, self.count, self.m)).argsort()[:, :, : self.k]
        guesses = rng.integers(self.k, size=(500, self.n))
        blind = misclustered(cross_counts(np.repeat(np.arange(self.k), full), guesses, self.k))
        # Without looking at the data: labels at random, or everything in one cluster.
        self.chance = float(min(blind.mean(), 1 - full.max() / self.n))

    def run(self, space: Space, algorithms: Sequence[str]) -> tuple[list[Outcome], Outcome]:
        """Each algorithm from one start per class, and Hartigan's best of many random starts."""
        kernels = space.kernels(self.subsets)
        found = (ALGORITHMS[name].run(kernels, self.starts).labels for name in algorithms)
        return list(map(self._outcome, found)), self._outcome(self._restarted(kernels))

    def _restarted(self, kernels: Kernels) -> Ints:
        run = ALGORITHMS["hartigan"].run
        tries = np.array([run(kernels, starts.copy()).labels for starts in self.blind_starts])
        values = np.array([objectives(kernels.matrices, labels, self.k) for labels in tries])
        return np.asarray(tries[values.argmin(axis=0), np.arange(self.count)])

    def _outcome(self, found: Ints) -> Outcome:
        """Scaled up to the full size: K samples cannot be misplaced, as they name the clusters."""
        errors = misclustered(cross_counts(self.truth, found, self.k))
        at_risk = (self.n - self.k) / (self.m - self.k)
        scaled = errors * at_risk * self.m / self.n
        return Outcome(float(scaled.mean()), float(np.mean(errors == 0) ** at_risk), scaled)

    def standard_error(self, errors: Floats) -> float:
        """Of the mean of `errors` over new pilots, by the jackknife after subsampling.

        The subsamples without sample i are subsamples of the pilot without it.
        """
        absent = np.ones((self.count, self.n), dtype=bool)
        np.put_along_axis(absent, self.subsets, False, axis=1)
        centred, variance = errors - errors.mean(), errors.var() / self.count
        for members, size in zip(self.classes, self.sizes, strict=True):
            n, out = len(members), absent[:, members]
            shifts = centred @ out / np.maximum(out.sum(axis=0), 1)
            noise = errors.var() / self.count * size / (n - size)  # from the finite `count`
            variance += (n - 1) * max(shifts.var() - noise, 0)
        return float(np.sqrt(variance))
