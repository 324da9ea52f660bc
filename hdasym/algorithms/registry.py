"""The algorithms, by the names that scenario files use."""

from hdasym.algorithms import kmeans, linkage, pca
from hdasym.algorithms.replicates import Algorithm
from hdasym.common.errors import InputError

ALGORITHMS = {
    "lloyd": Algorithm(kmeans.lloyd, uses_starts=True),
    "hartigan": Algorithm(kmeans.hartigan, uses_starts=True),
    "single": Algorithm(linkage.single),
    "complete": Algorithm(linkage.complete),
    "average": Algorithm(linkage.average),
    "ward": Algorithm(linkage.ward),
    "madd": Algorithm(linkage.madd),
    "kernel_pca": Algorithm(pca.kernel_pca, most_classes=2),
}


def find_algorithm(name: str, n_clusters: int) -> Algorithm:
    """The algorithm of this name, if it can make this many clusters."""
    if name not in ALGORITHMS:
        raise InputError(f"algorithm: {name!r} is unknown. Use one of: {', '.join(ALGORITHMS)}.")
    most = ALGORITHMS[name].most_classes
    if most and n_clusters > most:
        raise InputError(
            f"algorithm: {name} makes at most {most} clusters, not {n_clusters}. Use another one."
        )
    return ALGORITHMS[name]
