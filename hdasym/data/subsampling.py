"""Predicting the error on a new sample by clustering the pilot and subsamples of it.

The pilot's own error is an unbiased prediction, and a noisy one. Subsamples are steadier, but a
method may do worse on fewer samples. Neither assumes a law: in expression data a few outlying
samples decide more than Σ does.
"""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from hdasym.algorithms.base import Floats, Ints, Kernels
from hdasym.algorithms.matching import misclustered
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.data.kernels import KernelSpace
from hdasym.data.search import best_partition, objectives, seed_starts

# The share of each class in a small subsample. A full one is the whole pilot in a new order.
SHARE = 0.7
# Caps on the two sizes, which bound the time taken.
MOST_IN_SMALL, MOST_IN_FULL = 120, 400
# The number of subsamples times the square of their size.
_WORK = 2e6
# Uniform and k-means++ starts in a subsample. Only the second kind finds a lone outlier, which
# `cluster` would split off.
_RESTARTS, _GREEDY_RESTARTS = 20, 10


@dataclass(frozen=True)
class ErrorEstimate:
    """One method's predicted misclustered share, `error`, and its chance of `exact` recovery.

    `errors` holds the share in each subsample, and `shift` is the prediction less their mean.
    """

    error: float
    exact: float
    errors: Floats
    shift: float


class Subsamples:
    """`count` subsamples of `m` from the pilot's `n` samples, each with starts for k-means.

    Each takes `share` of each of the `k` classes. `counts` bounds their number.
    """

    def __init__(
        self,
        classes: Sequence[Ints],
        share: float,
        counts: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:
        self.sizes = np.array([max(round(share * len(members)), 2) for members in classes])
        self.k, self.n, self.m = len(classes), sum(map(len, classes)), int(self.sizes.sum())
        self.count = int(np.clip(_WORK / self.m**2, *counts))
        drawn = [
            rng.permuted(np.tile(members, (self.count, 1)), axis=1)[:, :size]
            for members, size in zip(classes, self.sizes, strict=True)
        ]
        # Shuffled, as ties and Hartigan's moves go by the order of the samples.
        orders = rng.permuted(np.tile(np.arange(self.m), (_RESTARTS + 1, self.count, 1)), axis=2)
        self.subsets = np.take_along_axis(np.hstack(drawn), orders[0], axis=1)
        self.truth = np.repeat(np.arange(self.k), self.sizes)[orders[0]]
        self.starts = np.ascontiguousarray(np.argsort(orders[0])[:, self.sizes.cumsum() - 1])
        self.uniform_starts = np.ascontiguousarray(orders[1:, :, : self.k])
        self._rng = rng.spawn(1)[0]

    def run(self, space: KernelSpace, algorithms: Sequence[str]) -> list[ErrorEstimate]:
        """Each algorithm from one start per class, then Hartigan's moves as `cluster` runs them."""
        kernels = space.kernels(self.subsets)
        found = [ALGORITHMS[name].run(kernels, self.starts).labels for name in algorithms]
        return [self._estimate(labels) for labels in (*found, self._restarted(space, kernels))]

    def _restarted(self, space: KernelSpace, kernels: Kernels) -> Ints:
        """The best labels of Hartigan's moves on each subsample, from random starts."""
        rng = deepcopy(self._rng)  # The draws must not depend on the order of the threads.
        if self.m == self.n and space.count_distinct(self.k) == self.k:
            return best_partition(space, self.k, rng=rng).labels.take(self.subsets)

        def dist2(places: Ints) -> Floats:
            rows = space.dist2(np.take_along_axis(self.subsets, places, axis=1))
            return np.take_along_axis(rows, self.subsets[:, None], axis=2)

        shape, run = (self.count, self.k), ALGORITHMS["hartigan"].run
        greedy = [seed_starts(dist2, self.m, shape, True, rng) for _ in range(_GREEDY_RESTARTS)]
        tries = np.array(
            [run(kernels, starts).labels for starts in (*self.uniform_starts, *greedy)]
        )
        values = np.array([objectives(kernels.matrices, labels, self.k) for labels in tries])
        return np.asarray(tries[values.argmin(axis=0), np.arange(self.count)])

    def _estimate(self, found: Ints) -> ErrorEstimate:
        """The error of these clusterings, scaled up to the size of the pilot.

        K samples are always right, since clusters are matched to classes. So only m − K of a
        subsample are at risk, against n − K of the pilot.
        """
        errors = misclustered(found, self.truth) / self.m
        at_risk = (self.n - self.k) / (self.m - self.k)
        scaled = errors * at_risk * self.m / self.n
        return ErrorEstimate(
            float(scaled.mean()), float(np.mean(errors == 0) ** at_risk), scaled, 0.0
        )


class ErrorEstimator:
    """Predicts the errors of methods, all from the same subsamples and starts."""

    def __init__(self, classes: Sequence[Ints], rng: np.random.Generator) -> None:
        sizes = [len(members) for members in classes]
        self.classes, self.k, self.n = classes, len(classes), sum(sizes)
        self.small = Subsamples(classes, min(SHARE, MOST_IN_SMALL / self.n), (200, 2000), rng)
        self.full = Subsamples(classes, min(1, MOST_IN_FULL / self.n), (20, 100), rng)
        truth, guesses = np.repeat(range(self.k), sizes), rng.integers(self.k, size=(500, self.n))
        guessed = misclustered(guesses, truth).mean() / self.n
        # The least error without looking at the data: labels at random, or a single cluster.
        self.chance = float(min(guessed, 1 - max(sizes) / self.n))
        self._absent = np.ones((self.small.count, self.n), dtype=bool)
        np.put_along_axis(self._absent, self.small.subsets, False, axis=1)

    def run(self, space: KernelSpace, algorithms: Sequence[str]) -> list[ErrorEstimate]:
        """The predictions: for each method of `Subsamples.run`, the mean of the two sizes."""
        smalls, fulls = self.small.run(space, algorithms), self.full.run(space, algorithms)
        estimates = []
        for name, small, full in zip((*algorithms, "restarted"), smalls, fulls, strict=True):
            # Lloyd's error depends on its starts more than on N, so the full size only adds noise.
            weight = 0 if name == "lloyd" and self.n * SHARE <= MOST_IN_SMALL else 0.5
            shift = weight * (full.error - small.error)
            exact = small.exact + weight * (full.exact - small.exact)
            estimates.append(ErrorEstimate(small.error + shift, exact, small.errors, shift))
        return estimates

    def standard_error(
        self, estimate: ErrorEstimate, baseline: ErrorEstimate | None = None
    ) -> float:
        """The standard error of a prediction, or of its excess over `baseline`, across pilots.

        The subsamples without sample i are subsamples of the pilot without it, which gives the
        jackknife at no cost. Any disagreement between the two sizes is added.
        """
        errors = estimate.errors - (baseline.errors if baseline else 0)
        centred, noise = errors - errors.mean(), errors.var() / len(errors)
        variance = noise + (estimate.shift - (baseline.shift if baseline else 0)) ** 2
        for members, size in zip(self.classes, self.small.sizes, strict=True):
            n, absent = len(members), self._absent[:, members]
            changes = centred @ absent / np.maximum(absent.sum(axis=0), 1)
            variance += (n - 1) * max(changes.var() - noise * size / (n - size), 0)
        return math.sqrt(variance)
