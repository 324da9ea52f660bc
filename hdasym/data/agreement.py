"""How far a partition is from the known classes."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from hdasym.clustering.base import Floats, Ints


def encode(labels: Sequence[object]) -> tuple[list[str], Ints]:
    """The classes in order of appearance, and each sample's place among them."""
    places = {name: place for place, name in enumerate(dict.fromkeys(map(str, labels)))}
    return list(places), np.array([places[str(label)] for label in labels], dtype=np.intp)


def cross_counts(truth: Ints, found: Ints, k: int) -> Ints:
    """For each row of `found`, the k × k counts of class against cluster."""
    cells = (np.arange(len(found))[:, None] * k + truth) * k + found
    return np.bincount(cells.ravel(), minlength=len(found) * k * k).reshape(-1, k, k)


def misclustered(counts: Ints) -> Floats:
    """The share of samples outside their class's cluster, under the best one-to-one matching."""
    k = counts.shape[1]
    if k <= 5:
        matched = counts[:, np.arange(k), list(permutations(range(k)))].sum(axis=2).max(axis=1)
    else:
        from scipy.optimize import linear_sum_assignment

        matched = [table[linear_sum_assignment(table, maximize=True)].sum() for table in counts]
    return np.asarray(1 - np.asarray(matched) / counts[0].sum())


def adjusted_rand(counts: Ints) -> float:
    """Hubert and Arabie's index: 1 for the same partition, 0 on average for unrelated ones."""
    both, classes, clusters, pairs = (
        float(np.sum(n * (n - 1.0)))
        for n in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = classes * clusters / max(pairs, 1)
    room = (classes + clusters) / 2 - expected
    return (both - expected) / room if room else 1.0
