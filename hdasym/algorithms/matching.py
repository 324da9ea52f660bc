"""How many points a partition misplaces."""

import numpy as np

from hdasym.algorithms.base import Ints
from hdasym.common.compiled import compiled

_INFINITE_COST = 2**62


def misclustered(labels: Ints, truth: Ints) -> Ints:
    """For each row of `labels`, the points wrong under the best matching of clusters to classes.

    `truth` is one row of classes for all, or one for each.
    """
    return _misclustered(np.ascontiguousarray(labels), np.atleast_2d(truth))


@compiled
def _misclustered(labels: Ints, truths: Ints) -> Ints:
    (batch, n), k = labels.shape, truths.max() + 1
    width = max(labels.max() + 1, k)
    table, work = np.empty((k, width), np.intp), np.empty((6, width + 1), np.intp)
    wrong = np.zeros(batch, np.intp)
    for b in range(batch):
        row, differ = b % len(truths), False
        for i in range(n):
            differ |= labels[b, i] != truths[row, i]
        if differ:
            table[:] = 0
            for i in range(n):
                table[truths[row, i], labels[b, i]] += 1
            wrong[b] = n - _most_matched(table, work)
    return wrong


@compiled
def _most_matched(table: Ints, work: Ints) -> int:
    """The most points that a matching of classes (rows) to clusters (columns) gets right.

    This is the Hungarian method, as a call to SciPy's would cost as much as a replicate. Each class
    in turn starts in a spare last column and follows the cheapest augmenting path to a free one.
    """
    k, spare = table.shape
    owner, came_from, cost, seen = work[0], work[1], work[2], work[3]
    class_price, cluster_price = work[4], work[5]
    owner[:], class_price[:], cluster_price[:] = -1, 0, 0
    for added in range(k):
        owner[spare], cost[:], seen[:], here = added, _INFINITE_COST, 0, spare
        while owner[here] >= 0:
            seen[here], c, step, nearest = 1, owner[here], _INFINITE_COST, spare
            for j in range(spare):
                if not seen[j]:
                    loss = class_price[c] + cluster_price[j] - table[c, j]
                    if loss < cost[j]:
                        cost[j], came_from[j] = loss, here
                    if cost[j] < step:
                        step, nearest = cost[j], j
            here = nearest
            for j in range(spare + 1):
                if seen[j]:
                    class_price[owner[j]] -= step
                    cluster_price[j] += step
                else:
                    cost[j] -= step
        while here != spare:
            owner[here] = owner[came_from[here]]
            here = came_from[here]
    matched = 0
    for j in range(spare):
        matched += table[owner[j], j] if owner[j] >= 0 else 0
    return matched
