"""The algorithms, by the names that scenario files use."""

from collections.abc import Callable
from dataclasses import dataclass

from hdasym.algorithms import kmeans, linkage, pca
from hdasym.algorithms.base import Ints, Kernels, Partitions
from hdasym.common.errors import InputError


@dataclass(frozen=True)
class Algorithm:
    """A clustering algorithm on batches of kernel matrices.

    `run(kernels, starts)` makes K clusters, where `starts` has shape (B, K). It holds the points
    to start from, if the algorithm `uses_starts`.
    """

    run: Callable[[Kernels, Ints], Partitions]
    uses_starts: bool = False
    most_clusters: int | None = None


ALGORITHMS = {
    "lloyd": Algorithm(kmeans.lloyd, uses_starts=True),
    "hartigan": Algorithm(kmeans.hartigan, uses_starts=True),
    "single": Algorithm(linkage.single),
    "complete": Algorithm(linkage.complete),
    "average": Algorithm(linkage.average),
    "ward": Algorithm(linkage.ward),
    "madd": Algorithm(linkage.madd),
    "kernel_pca": Algorithm(pca.kernel_pca, most_clusters=2),
}


def find_algorithm(name: str, n_clusters: int) -> Algorithm:
    """The algorithm of this name, if it can make this many clusters."""
    if name not in ALGORITHMS:
        raise InputError(f"algorithm: {name!r} is unknown. Use one of: {', '.join(ALGORITHMS)}.")
    most = ALGORITHMS[name].most_clusters
    if most and n_clusters > most:
        raise InputError(
            f"algorithm: {name} makes at most {most} clusters, not {n_clusters}. Use another one."
        )
    return ALGORITHMS[name]
