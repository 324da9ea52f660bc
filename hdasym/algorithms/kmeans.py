"""Kernel k-means: the paper's steps 1 to 4, and Hartigan's single-point moves.

A tie goes to the cluster listed first; under Hartigan's moves the point stays. A cluster that
empties stays empty under Lloyd's steps. A run that returns to an earlier partition, as an
indefinite kernel can make it, stops there and is marked as a cycle.
"""

import numpy as np

from hdasym.algorithms.base import CYCLE, EMPTY_CLUSTER, TIE, Floats, Ints, Kernels, Partitions
from hdasym.common.compiled import compiled

_FEW_DIGITS_LEFT = 1e-6  # a sum that shrinks to this share of itself has lost six digits


def lloyd(kernels: Kernels, starts: Ints) -> Partitions:
    """Step 2 from the points `starts`, then step 3 until nothing changes."""
    return Partitions(*_iterate(*kernels, starts, False))


def hartigan(kernels: Kernels, starts: Ints) -> Partitions:
    """Step 2, then move one point at a time while that lowers the within-cluster sum of squares."""
    return Partitions(*_iterate(*kernels, starts, True))


@compiled
def _iterate(
    matrices: Floats, ridges: Floats, slack: float, starts: Ints, one_at_a_time: bool
) -> tuple[Ints, Ints, Ints]:
    """The fields of `Partitions`, by Hartigan's moves if `one_at_a_time` and else by Lloyd's."""
    (batch, k), n = starts.shape, matrices.shape[1]
    first, final = np.empty((batch, n), np.intp), np.empty((batch, n), np.intp)
    events = np.zeros(batch, np.intp)
    sums, totals, sizes = np.empty((k, n)), np.empty(k), np.empty(k)
    saved = np.empty(n, np.intp)
    for b in range(batch):
        kernel, ridge, labels = matrices[b % len(matrices)], ridges[b % len(ridges)], final[b]
        events[b] = _assign_to_starts(kernel, ridge, slack, starts[b], labels)
        for i in range(n):
            first[b, i] = saved[i] = labels[i]
        sweeps = 0
        while True:
            events[b] |= _cluster_sums(kernel, labels, sums, totals, sizes)
            if one_at_a_time:
                moved, tied = _move_singly(kernel, ridge, slack, labels, sums, totals, sizes)
            else:
                moved, tied = _move_together(ridge, slack, labels, sums, totals, sizes)
            events[b] |= TIE * tied
            if not moved:
                break
            sweeps += 1
            if _has_returned(labels, saved, sweeps):
                events[b] |= CYCLE
                break
    return final, events, first


@compiled
def _has_returned(labels: Ints, saved: Ints, sweeps: int) -> bool:
    """Brent's cycle test: compare with labels that are saved again at each power of two."""
    same = True
    for i in range(len(labels)):
        same &= labels[i] == saved[i]
        if sweeps & (sweeps - 1) == 0:
            saved[i] = labels[i]
    return same


@compiled
def _assign_to_starts(kernel: Floats, ridge: float, slack: float, starts: Ints, out: Ints) -> int:
    """Step 2. k(x, x) is the same for every start, so it is left out."""
    tied = False
    for i in range(len(kernel)):
        best, runner_up = np.inf, np.inf
        out[i] = 0
        for c in range(len(starts)):
            start = starts[c]
            cost = kernel[start, start] - 2 * kernel[start, i] - 2 * ridge * (i == start)
            out[i] = c if cost < best - slack else out[i]
            best, runner_up = min(best, cost), min(runner_up, max(best, cost))
        tied |= runner_up <= best + slack
    return TIE * tied


@compiled
def _cluster_sums(kernel: Floats, labels: Ints, sums: Floats, totals: Floats, sizes: Floats) -> int:
    """For each cluster C: Σ_{j∈C} k(x_j, x_i) for every i, Σ_{i,j∈C} k(x_i, x_j), and #C."""
    sums[:], totals[:], sizes[:] = 0, 0, 0
    for j in range(len(kernel)):
        c = labels[j]
        sizes[c] += 1
        for i in range(len(kernel)):
            sums[c, i] += kernel[j, i]
    for i in range(len(kernel)):
        totals[labels[i]] += sums[labels[i], i]
    return EMPTY_CLUSTER * int(sizes.min() == 0)


@compiled
def _move_together(
    ridge: float, slack: float, labels: Ints, sums: Floats, totals: Floats, sizes: Floats
) -> tuple[bool, bool]:
    """Step 3, once. k(x, x) is left out again."""
    moved = tied = False
    for i in range(len(labels)):
        best, runner_up, current = np.inf, np.inf, labels[i]
        for c in range(len(sizes)):
            if sizes[c] == 0:
                continue
            own = -ridge if c == current else ridge
            cost = (totals[c] / sizes[c] - 2 * sums[c, i] + own) / sizes[c]
            labels[i] = c if cost < best - slack else labels[i]
            best, runner_up = min(best, cost), min(runner_up, max(best, cost))
        tied |= runner_up <= best + slack
        moved |= labels[i] != current
    return moved, tied


@compiled
def _move_singly(
    kernel: Floats,
    ridge: float,
    slack: float,
    labels: Ints,
    sums: Floats,
    totals: Floats,
    sizes: Floats,
) -> tuple[bool, bool]:
    """One pass of Hartigan's moves, in the order of the points.

    Leaving a cluster of size m saves m/(m − 1) times the squared distance to its centre, and
    joining one costs m/(m + 1) times it. The ridge adds the same to both, unless m is 0.
    """
    moved = tied = False
    for i in range(len(labels)):
        current = target = labels[i]
        if sizes[current] == 1:
            continue
        m, own = sizes[current], kernel[i, i]
        best = (m * own - 2 * sums[current, i] + totals[current] / m) / (m - 1)
        for c in range(len(sizes)):
            if c == current:
                continue
            m = sizes[c]
            cost = (m * own - 2 * sums[c, i] + totals[c] / m) / (m + 1) if m else -ridge
            tied |= abs(cost - best) <= slack
            if cost < best - slack:
                best, target = cost, c
        if target != current:
            _transfer(kernel, i, target, labels, sums, totals, sizes)
            moved = True
    return moved, tied


@compiled
def _transfer(
    kernel: Floats, i: int, target: int, labels: Ints, sums: Floats, totals: Floats, sizes: Floats
) -> None:
    """Move point i and update the sums, or redo them if that cancelled their digits."""
    current, labels[i] = labels[i], target
    before = totals[current]
    totals[current] += kernel[i, i] - 2 * sums[current, i]
    totals[target] += kernel[i, i] + 2 * sums[target, i]
    sizes[current] -= 1
    sizes[target] += 1
    cancelled = abs(totals[current]) < _FEW_DIGITS_LEFT * abs(before)
    for j in range(len(labels)):
        sums[current, j] -= kernel[i, j]
        sums[target, j] += kernel[i, j]
        cancelled |= abs(sums[current, j]) < _FEW_DIGITS_LEFT * abs(kernel[i, j])
    if cancelled:
        _cluster_sums(kernel, labels, sums, totals, sizes)
