"""What a replicate of an algorithm draws, and when it has gone wrong.

The simulation and the analysis both ask here, so they count the same event. With `sizes` the
scenario's sample sizes, and `kernels` a batch of matrices on the points `algorithm.drawn(sizes)`:

    starts = algorithm.starts(rng.random, sizes, len(kernels.matrices))
    failed = algorithm.outcomes(kernels, starts, sizes).failed
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np

from hdasym.algorithms.base import CYCLE, Bools, Floats, Ints, Kernels, Partitions
from hdasym.algorithms.matching import misclustered

type Sizes = tuple[int, ...]
type Uniforms = Callable[[tuple[int, int]], Floats]  # such as a generator's `random`


class Outcomes(NamedTuple):
    """What happened in each replicate of a batch."""

    valid: Bools  # whether it could be computed at all
    failed: Bools
    answers: Ints  # a row that must not depend on rounding, such as the labels
    misclustered: Ints  # how many points are labelled wrongly
    wrong_start: Bools  # whether step 2 missed the true partition
    events: Ints  # the bits TIE, EMPTY_CLUSTER and CYCLE


def classes_of(sizes: Sizes) -> Ints:
    """Each point's class. A kernel matrix has the points of class 1 first, then class 2, ..."""
    return np.repeat(np.arange(len(sizes)), sizes)


def recovered(partitions: Partitions, sizes: Sizes) -> Outcomes:
    """Compare partitions with the true one. A cycle is a failure wherever it stopped."""
    (labels, events, first), truth = partitions, classes_of(sizes)
    wrong, valid = misclustered(labels, truth), np.ones(len(labels), bool)
    wrong_start = ~valid if first is None else misclustered(first, truth) > 0
    return Outcomes(valid, (wrong > 0) | (events & CYCLE > 0), labels, wrong, wrong_start, events)


@dataclass(frozen=True)
class Algorithm:
    """A clustering algorithm. A replicate fails unless it finds the true partition.

    `run(kernels, starts)` makes K clusters, where `starts` has shape (B, K). It holds the points
    to start from, if the algorithm `uses_starts`. One that works `by_distances` does not change
    when f(x) + f(y) is added to the kernel, so its matrices need be right only up to such terms.
    """

    run: Callable[[Kernels, Ints], Partitions]
    uses_starts: bool = False
    most_classes: int | None = None
    least_size: int = 1  # of a class
    by_distances: bool = True

    @property
    def meets_harmless_ties(self) -> bool:
        """Whether the bit TIE is also set by ties that cannot change the answer, as in a tree."""
        return not self.uses_starts

    def takes(self, n_classes: int) -> bool:
        """Whether it is defined for this many classes."""
        return n_classes <= (self.most_classes or n_classes)

    def drawn(self, sizes: Sizes) -> Sizes:
        """How many points of each class a replicate draws."""
        return sizes

    def n_labelled(self, sizes: Sizes) -> int:
        """How many points a replicate labels."""
        return sum(sizes)

    def starts(self, uniform: Uniforms, sizes: Sizes, batch: int, *, random: bool = False) -> Ints:
        """The second argument of `run`: a point of each class, or K points at `random`."""
        if random:
            return np.ascontiguousarray(uniform((batch, sum(sizes))).argsort()[:, : len(sizes)])
        within = uniform((batch, len(sizes))) * sizes
        return np.asarray(np.cumsum(sizes) - sizes + within.astype(np.intp))

    def outcomes(self, kernels: Kernels, starts: Ints, sizes: Sizes) -> Outcomes:
        """Run the algorithm on each matrix, and say which replicates went wrong."""
        return recovered(self.run(kernels, starts), sizes)


class Classifier(Algorithm):
    """A classifier. A replicate draws a new point of each class, and fails if one is mislabelled.

    The new point is the last of its class. `run(kernels, new)` is given their indices, trains on
    the other points, and returns labels of shape (B, K).
    """

    meets_harmless_ties = False

    @override
    def drawn(self, sizes: Sizes) -> Sizes:
        return tuple(n + 1 for n in sizes)

    @override
    def n_labelled(self, sizes: Sizes) -> int:
        return len(sizes)

    @override
    def starts(self, uniform: Uniforms, sizes: Sizes, batch: int, *, random: bool = False) -> Ints:
        return np.tile(np.cumsum(self.drawn(sizes)) - 1, (batch, 1))

    @override
    def outcomes(self, kernels: Kernels, starts: Ints, sizes: Sizes) -> Outcomes:
        labels, events, _ = self.run(kernels, starts)
        wrong = np.count_nonzero(labels != np.arange(len(sizes)), axis=1)
        valid = np.ones(len(labels), bool)
        return Outcomes(valid, wrong > 0, labels, wrong, ~valid, events)
