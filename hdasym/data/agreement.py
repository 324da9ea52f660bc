"""The agreement between a partition and the known classes."""

from collections.abc import Sequence

import numpy as np

from hdasym.algorithms.base import Ints


def encode(labels: Sequence[object]) -> tuple[list[str], Ints]:
    """The classes in order of appearance, and each sample's place among them."""
    places = {name: place for place, name in enumerate(dict.fromkeys(map(str, labels)))}
    return list(places), np.array([places[str(label)] for label in labels], dtype=np.intp)


def cross_counts(truth: Ints, found: Ints, shape: tuple[int, int]) -> Ints:
    """The counts of class against cluster."""
    counts = np.zeros(shape, np.intp)
    np.add.at(counts, (truth, found), 1)
    return counts


def adjusted_rand(counts: Ints) -> float:
    """Hubert and Arabie's index: 1 for the same partition, 0 on average for unrelated ones."""
    both, classes, clusters, pairs = (
        float(np.sum(n * (n - 1.0)))
        for n in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = classes * clusters / max(pairs, 1)
    room = (classes + clusters) / 2 - expected
    return (both - expected) / room if room else 1.0
