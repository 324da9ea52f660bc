"""The best partition of one table, over many starts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hdasym.algorithms.base import CYCLE, Floats, Ints, renumbered
from hdasym.algorithms.registry import find_clustering
from hdasym.algorithms.replicates import Algorithm
from hdasym.common.compiled import compiled
from hdasym.common.errors import InputError, require_whole
from hdasym.data.kernels import KernelSpace
from hdasym.data.titles import counted

INITS = ("mixed", "k-means++", "random")
MAX_STARTS = 1_000_000
# The algorithms in _CUBIC take time N³.
MAX_SAMPLES_CUBIC = 3000
_CUBIC = ("madd", "kernel_pca")

# Starts are made this many at a time.
_ROUND = 100
_FEWEST_STARTS, _MOST_STARTS = 200, 5000
# An optimum found this often makes it unlikely that a better one was missed by every start.
_ENOUGH_HITS = 10
# The most starts times N², which takes about a second.
_WORK = 4e8


@dataclass(frozen=True)
class BestPartition:
    """The best partition found, in which `hits` of the `starts` ended.

    `objective` is its within-cluster sum of squares without the kernel's ridge, whose part is the
    same for all partitions of one size.
    """

    labels: Ints
    objective: float
    starts: int
    hits: int
    cycled: bool

    def sum_of_squares(self, space: KernelSpace) -> float:
        """The within-cluster sum of squares, the ridge's part included."""
        return self.objective + space.ridge * (len(space) - len(np.unique(self.labels)))


def best_partition(
    space: KernelSpace,
    n_clusters: int,
    *,
    algorithm: str = "hartigan",
    init: str | Ints = "mixed",
    n_starts: int | None = None,
    rng: np.random.Generator,
) -> BestPartition:
    """Run an algorithm from many starts, and keep the partition of least sum of squares.

    Without `n_starts`, it goes on until that partition has come up ten times, or up to a limit that
    falls with the number of samples.
    """
    method = check_request(len(space), n_clusters, algorithm)
    if n_starts is not None:
        require_whole("starts", n_starts, 1, MAX_STARTS)
    if (distinct := space.count_distinct(n_clusters)) < n_clusters:
        raise InputError(
            f"{n_clusters} clusters need as many distinct points, but the data have only "
            f"{counted(distinct, 'distinct point')}. Ask for at most {distinct}."
        )
    if not isinstance(init, str):
        return _best_of(space, method, init[None], renumber=False)
    if not method.uses_starts:
        return _best_of(space, method, np.arange(n_clusters)[None])
    most = n_starts or int(np.clip(_WORK / len(space) ** 2, 20, _MOST_STARTS))
    best = None
    while best is None or best.starts < most:
        count = min(_ROUND, most - (best.starts if best else 0))
        found = _best_of(space, method, draw_starts(space, n_clusters, count, init, rng))
        best = _merged(best, found) if best else found
        if not n_starts and best.starts >= _FEWEST_STARTS and best.hits >= _ENOUGH_HITS:
            break
    return best


def check_request(n_samples: int, n_clusters: int, algorithm: str) -> Algorithm:
    """The algorithm of this name, if it can make so many clusters of so many samples."""
    if not 1 <= n_clusters <= n_samples:
        raise InputError(
            f"the number of clusters must be from 1 to n_samples={n_samples}, got {n_clusters}."
        )
    if too_many_for(algorithm, n_samples):
        raise InputError(
            f"{algorithm} takes at most {MAX_SAMPLES_CUBIC:,} samples, got {n_samples:,}. "
            "Use another algorithm."
        )
    if algorithm == "kernel_pca" and n_clusters == 1:
        raise InputError(
            "kernel_pca makes two clusters, not one. Give --clusters 2, or use another algorithm."
        )
    return find_clustering(algorithm, n_clusters)


def too_many_for(algorithm: str, n_samples: int) -> bool:
    """Whether the algorithm would take too long on so many samples."""
    return algorithm in _CUBIC and n_samples > MAX_SAMPLES_CUBIC


def draw_starts(
    space: KernelSpace, k: int, count: int, init: str, rng: np.random.Generator
) -> Ints:
    """`count` starts, each a row of k distinct sample numbers.

    Uniform starts suit clusters of like size. Greedy k-means++ finds small and distant ones.
    """
    spread = {"mixed": (count + 1) // 2, "k-means++": count, "random": 0}[init]
    kinds = ((spread, True), (count - spread, False))
    return np.vstack(
        [seed_starts(space.dist2, len(space), (rows, k), greedy, rng) for rows, greedy in kinds]
    )


def seed_starts(
    dist2: Callable[[Ints], Floats],
    n: int,
    shape: tuple[int, int],
    greedy: bool,
    rng: np.random.Generator,
) -> Ints:
    """Starts drawn uniformly or, if `greedy`, by greedy k-means++. `shape` is (starts, k).

    k-means++ draws a few candidates for each next point, with probability proportional to the
    squared distance from the points chosen, and keeps the best. `dist2` takes a row of points for
    each start, and gives their squared distances to all n points.
    """
    count, k = shape
    trials = 2 + int(math.log(k)) if greedy else 1
    starts, runs = np.empty(shape, dtype=np.intp), np.arange(count)
    starts[:, 0] = rng.integers(n, size=count)
    nearest = np.abs(dist2(starts[:, :1]))[:, 0]
    for c in range(1, k):
        cumulative = np.cumsum(nearest if greedy else nearest > 0, axis=1)
        uniforms = rng.random((count, trials)) * cumulative[:, -1:]
        candidates = (cumulative[:, None, :-1] <= uniforms[:, :, None]).sum(axis=2)
        estimates = np.minimum(nearest[:, None], np.abs(dist2(candidates)))
        choice = estimates.sum(axis=2).argmin(axis=1)
        starts[:, c], nearest = candidates[runs, choice], estimates[runs, choice]
    return starts


@compiled
def objectives(matrices: Floats, labels: Ints, k: int) -> Floats:
    """Within-cluster sums of squares without the ridge; infinite where a cluster is empty."""
    out = np.zeros(len(labels))
    for b in range(len(labels)):
        kernel, own = matrices[b % len(matrices)], labels[b]
        for c in range(k):
            members = np.flatnonzero(own == c)
            spread = 0.0
            for i in members:
                for j in members:
                    spread += kernel[i, i] - kernel[i, j]
            out[b] += spread / len(members) if len(members) else np.inf
    return out


def _best_of(
    space: KernelSpace, method: Algorithm, starts: Ints, renumber: bool = True
) -> BestPartition:
    kernels = space.kernels()
    labels, events, _ = method.run(kernels, starts)
    values = objectives(kernels.matrices, labels, starts.shape[1])
    winner = int(values.argmin())
    tidy = renumbered(labels[winner][None])[0]
    k = int(tidy.max()) + 1
    value = objectives(kernels.matrices, tidy[None], k)[0]
    # Two partitions are the same if the pairs of their labels number no more than the clusters.
    pairs = np.sort(labels * k + tidy, axis=1)
    same = (np.diff(pairs, axis=1) != 0).sum(axis=1) == k - 1
    hits = int((same & (np.isinf(values) == np.isinf(values[winner]))).sum())
    cycled = bool(events[winner] & CYCLE)
    return BestPartition(
        tidy if renumber else labels[winner], float(value), len(starts), hits, cycled
    )


def _merged(old: BestPartition, new: BestPartition) -> BestPartition:
    """The outcome of two rounds of starts. A partition with fewer empty clusters is better."""
    better = min(old, new, key=lambda best: (-best.labels.max(), best.objective))
    hits = old.hits + new.hits if np.array_equal(old.labels, new.labels) else better.hits
    return BestPartition(
        better.labels, better.objective, old.starts + new.starts, hits, better.cycled
    )
