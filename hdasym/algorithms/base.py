"""What an algorithm takes and gives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdasym.common.compiled import compiled

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]

# Bits of `Partitions.events`.
TIE, EMPTY_CLUSTER, CYCLE = 1, 2, 4


class Kernels(NamedTuple):
    """The kernel matrices `matrices[b] + ridge[b] * I`, of shape (B, N, N).

    A narrow kernel's diagonal is far larger than its other entries, so the part that all points
    share is kept in `ridge`, and is added only where it does not cancel. Two costs that differ by
    no more than `slack` are tied. Lloyd and Hartigan also take one matrix for a batch of starts.
    """

    matrices: Floats
    ridge: Floats
    slack: float


class Partitions(NamedTuple):
    """An algorithm's result for a batch of B matrices."""

    labels: Ints  # of shape (B, N); a classifier labels only its K new points
    events: Ints  # for each matrix, the bits TIE, EMPTY_CLUSTER and CYCLE
    first: Ints | None = None  # the labels after step 2, for an algorithm that has starts


def training_points(new: Ints) -> list[slice]:
    """For a classifier, the rows of each class's labelled points. Its new point follows them."""
    ends = new[0].tolist()
    return [slice(before + 1, end) for before, end in zip([-1, *ends], ends, strict=False)]


def cheapest(costs: Floats, slack: float) -> Partitions:
    """For costs of shape (B, points, classes), each point's cheapest class. A tie goes first."""
    least = costs <= costs.min(axis=2, keepdims=True) + slack
    return Partitions(least.argmax(axis=2), TIE * (least.sum(axis=2) > 1).any(axis=1))


@compiled
def renumbered(labels: Ints) -> Ints:
    """Each row's clusters, numbered in order of first appearance."""
    out, names = np.empty(labels.shape, np.intp), np.empty(labels.max() + 1, np.intp)
    for b in range(len(labels)):
        names[:], count = -1, 0
        for i in range(labels.shape[1]):
            if names[labels[b, i]] < 0:
                names[labels[b, i]], count = count, count + 1
            out[b, i] = names[labels[b, i]]
    return out
