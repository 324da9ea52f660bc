"""Agglomerative clustering in kernel space, cut at K clusters.

The merges come from the nearest-neighbour chain, in O(N²). A tie goes to the cluster that the
chain came from, and then to the first point.
"""

import numpy as np

from hdasym.clustering.base import (
    TIE,
    Floats,
    Ints,
    Kernels,
    Partitions,
    compiled,
    squared_distances,
    take_roots,
)

_SINGLE, _COMPLETE, _AVERAGE, _WARD, _MADD = range(5)


def single(kernels: Kernels, starts: Ints) -> Partitions:
    """Clusters are as far apart as their nearest points."""
    return Partitions(*_agglomerate(*kernels, starts.shape[1], _SINGLE))


def complete(kernels: Kernels, starts: Ints) -> Partitions:
    """Clusters are as far apart as their farthest points."""
    return Partitions(*_agglomerate(*kernels, starts.shape[1], _COMPLETE))


def average(kernels: Kernels, starts: Ints) -> Partitions:
    """Clusters are as far apart as the mean distance (not squared) between their points."""
    return Partitions(*_agglomerate(*kernels, starts.shape[1], _AVERAGE))


def ward(kernels: Kernels, starts: Ints) -> Partitions:
    """Merge the pair that adds least to the within-cluster sum of squares."""
    return Partitions(*_agglomerate(*kernels, starts.shape[1], _WARD))


def madd(kernels: Kernels, starts: Ints) -> Partitions:
    """Average linkage on the mean over other points z of |dist(x, z) − dist(y, z)|."""
    return Partitions(*_agglomerate(*kernels, starts.shape[1], _MADD))


@compiled
def _agglomerate(
    matrices: Floats, ridges: Floats, slack: float, k: int, rule: int
) -> tuple[Ints, Ints]:
    batch, n, _ = matrices.shape
    labels, events = np.empty((batch, n), np.intp), np.zeros(batch, np.intp)
    gaps, spare = np.empty((n, n)), np.empty((n, n if rule == _MADD else 0))
    heights, sizes = np.empty(n), np.empty(n)
    parents, chain = np.empty(n, np.intp), np.empty(n, np.intp)
    for b in range(batch):
        distances = spare if rule == _MADD else gaps
        squared_distances(matrices[b], distances)
        if rule in (_AVERAGE, _MADD):
            take_roots(distances, ridges[b])
        if rule == _MADD:
            _distance_profiles(distances, gaps)
        events[b] = _merge_all(gaps, slack, rule, heights, parents, sizes, chain)
        _cut(heights, parents, k, labels[b])
    return labels, events


@compiled
def _distance_profiles(distances: Floats, out: Floats) -> None:
    n = len(distances)
    for x in range(n):
        for y in range(x):
            total = 0.0
            for z in range(n):
                total += abs(distances[x, z] - distances[y, z]) * ((z != x) & (z != y))
            out[x, y] = out[y, x] = total / max(n - 2, 1)


@compiled
def _merge_all(
    gaps: Floats,
    slack: float,
    rule: int,
    heights: Floats,
    parents: Ints,
    sizes: Floats,
    chain: Ints,
) -> int:
    """Build the whole tree: cluster i joins `parents[i]` < i at `heights[i]`."""
    n, length, tied = len(gaps), 0, False
    sizes[:] = 1
    for i in range(n):
        gaps[i, i] = np.inf
    for _ in range(n - 1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip = chain[length - 1]
            nearest = previous = chain[length - 2] if length > 1 else tip
            best = gaps[tip, previous]
            for j in range(n):
                gap = gaps[tip, j]
                tied |= (abs(gap - best) <= slack) & (j != nearest)
                if gap < best - slack:
                    best, nearest = gap, j
            if nearest == previous or length == n:
                break
            chain[length], length = nearest, length + 1
        length = max(length - 2, 0)
        kept, gone = min(tip, previous), max(tip, previous)
        heights[gone], parents[gone] = gaps[kept, gone], kept
        _fuse(gaps, sizes, kept, gone, rule)
    return TIE * tied


@compiled
def _fuse(gaps: Floats, sizes: Floats, a: int, b: int, rule: int) -> None:
    """Lance and Williams's update of the gaps when cluster b joins cluster a."""
    p, q, height = sizes[a], sizes[b], gaps[a, b]
    for c in range(len(gaps)):
        to_a, to_b, m = gaps[a, c], gaps[b, c], sizes[c]
        if (m == 0) | (c == a) | (c == b):
            continue
        if rule == _SINGLE:
            gap = min(to_a, to_b)
        elif rule == _COMPLETE:
            gap = max(to_a, to_b)
        elif rule == _WARD:
            gap = ((p + m) * to_a + (q + m) * to_b - m * height) / (p + q + m)
        else:
            gap = (p * to_a + q * to_b) / (p + q)
        gaps[a, c] = gaps[c, a] = gap
        gaps[c, b] = np.inf
    gaps[a, b], sizes[a], sizes[b] = np.inf, p + q, 0


@compiled
def _cut(heights: Floats, parents: Ints, k: int, labels: Ints) -> None:
    """Undo the k − 1 highest merges, and number the clusters by their first points."""
    parents[0], heights[0] = -1, -np.inf
    for _ in range(k - 1):
        highest = np.argmax(heights)
        parents[highest], heights[highest] = -1, -np.inf
    count = 0
    for i in range(len(labels)):
        labels[i] = count if parents[i] < 0 else labels[parents[i]]
        count += parents[i] < 0
