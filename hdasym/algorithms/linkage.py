"""Agglomerative clustering in kernel space, cut at K clusters.

The merges come from the nearest-neighbour chain, in O(N²). A tie goes to the cluster that the
chain came from, and then to the first point. Of two equally high merges, the later is undone.
"""

import numpy as np

from hdasym.algorithms.base import TIE, Floats, Ints, Kernels, Partitions
from hdasym.common.compiled import compiled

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
    matrices: Floats, ridges: Floats, slack: float, k: int, method: int
) -> tuple[Ints, Ints]:
    batch, n, _ = matrices.shape
    labels, events = np.empty((batch, n), np.intp), np.zeros(batch, np.intp)
    linkages, spare = np.empty((n, n)), np.empty((n, n if method == _MADD else 0))
    heights, sizes = np.empty(n - 1), np.empty(n)
    pairs, chain = np.empty((n - 1, 2), np.intp), np.empty(n, np.intp)
    for b in range(batch):
        distances = spare if method == _MADD else linkages
        _squared_distances(matrices[b], distances)
        if method in (_AVERAGE, _MADD):
            _take_roots(distances, ridges[b], slack)
        if method == _MADD:
            _distance_profiles(distances, linkages)
        tied = _merge_all(linkages, slack, method, heights, pairs, sizes, chain)
        tied |= _cut(heights, pairs, k, slack, labels[b])
        events[b] = TIE * tied
    return labels, events


@compiled
def _squared_distances(kernel: Floats, out: Floats) -> None:
    """Squared distances in kernel space, without the 2 · ridge that each of them has."""
    for i in range(len(kernel)):
        for j in range(len(kernel)):
            out[i, j] = (kernel[i, i] + kernel[j, j]) - 2 * kernel[i, j]


@compiled
def _take_roots(squares: Floats, ridge: float, slack: float) -> None:
    """Turn `_squared_distances` into distances, up to a shift and a scale, without cancellation.

    An indefinite kernel's negative squares keep their sign.
    """
    shift = np.sign(ridge) * np.sqrt(abs(2 * ridge))
    largest = 0.0
    for square in squares.flat:
        largest = max(largest, abs(2 * ridge + square))
    scale = abs(shift) + np.sqrt(largest)  # keeps the units, so that `slack` still applies
    for i in range(len(squares)):
        for j in range(i):
            whole = 2 * ridge + squares[i, j]
            root = np.sqrt(abs(whole))
            if abs(whole) <= slack:  # the root would turn a rounded zero into 1e-8
                squares[i, j] = -scale * shift
            elif np.sign(ridge) == np.sign(whole):
                squares[i, j] *= scale / (root + abs(shift))
            else:
                squares[i, j] = scale * (np.sign(whole) * root - shift)
            squares[j, i] = squares[i, j]


@compiled
def _distance_profiles(distances: Floats, out: Floats) -> None:
    """MADD: for each x and y, the mean over other points z of |dist(x, z) − dist(y, z)|."""
    n = len(distances)
    for x in range(n):
        for y in range(x):
            total = 0.0
            for z in range(n):
                total += abs(distances[x, z] - distances[y, z]) * ((z != x) & (z != y))
            out[x, y] = out[y, x] = total / max(n - 2, 1)


@compiled
def _merge_all(
    linkages: Floats,
    slack: float,
    method: int,
    heights: Floats,
    pairs: Ints,
    sizes: Floats,
    chain: Ints,
) -> bool:
    """Build the whole tree, and say whether it met a tie. A cluster is named by its first point."""
    n, length, tied = len(linkages), 0, False
    sizes[:] = 1
    for i in range(n):
        linkages[i, i] = np.inf
    for merge in range(n - 1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip = chain[length - 1]
            nearest = previous = chain[length - 2] if length > 1 else tip
            best = runner_up = np.inf
            for j in range(n):
                best, runner_up = (
                    min(best, linkages[tip, j]),
                    min(runner_up, max(best, linkages[tip, j])),
                )
            tied |= runner_up <= best + slack
            if linkages[tip, previous] > best + slack:
                nearest = 0
                while linkages[tip, nearest] > best + slack:
                    nearest += 1
            if nearest == previous or length == n:
                break
            chain[length], length = nearest, length + 1
        length = max(length - 2, 0)
        kept, absorbed = min(tip, previous), max(tip, previous)
        heights[merge], pairs[merge, 0], pairs[merge, 1] = linkages[kept, absorbed], kept, absorbed
        _merge(linkages, sizes, kept, absorbed, method)
    return tied


@compiled
def _merge(linkages: Floats, sizes: Floats, a: int, b: int, method: int) -> None:
    """Lance and Williams's update of the linkages when cluster b joins cluster a."""
    p, q, height = sizes[a], sizes[b], linkages[a, b]
    for c in range(len(linkages)):
        to_a, to_b, m = linkages[a, c], linkages[b, c], sizes[c]
        if (m == 0) | (c == a) | (c == b):
            continue
        if method == _SINGLE:
            linkage = min(to_a, to_b)
        elif method == _COMPLETE:
            linkage = max(to_a, to_b)
        elif method == _WARD:
            linkage = ((p + m) * to_a + (q + m) * to_b - m * height) / (p + q + m)
        else:
            linkage = (p * to_a + q * to_b) / (p + q)
        linkages[a, c] = linkages[c, a] = linkage
        linkages[c, b] = np.inf
    linkages[a, b], sizes[a], sizes[b] = np.inf, p + q, 0


@compiled
def _cut(heights: Floats, pairs: Ints, k: int, slack: float, labels: Ints) -> bool:
    """Split the highest cluster k − 1 times, and number the clusters by their first points.

    Only a cluster's last merge may be undone: heights alone do not order tied merges.
    """
    n, tied = len(labels), False
    parents, seen = np.full(n, -1), np.empty(n, np.bool_)
    for merge in range(n - 1):
        parents[pairs[merge, 1]] = pairs[merge, 0]
    for _ in range(k - 1):
        seen[:], highest, tied = False, -1, False
        for merge in range(n - 2, -1, -1):
            kept, absorbed = pairs[merge, 0], pairs[merge, 1]
            if parents[absorbed] < 0 or parents[kept] >= 0 or seen[kept]:
                continue
            seen[kept] = True
            if highest < 0 or heights[merge] > heights[highest] + slack:
                highest, tied = merge, False
            elif heights[merge] >= heights[highest] - slack:
                tied = True
        parents[pairs[highest, 1]] = -1
    count = 0
    for i in range(n):
        labels[i] = count if parents[i] < 0 else labels[parents[i]]
        count += parents[i] < 0
    return tied
