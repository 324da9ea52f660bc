"""The algorithms, by the names that scenario files use."""

from collections.abc import Mapping

from hdasym.algorithms import centroid, kmeans, linkage, neighbour, pca, svm
from hdasym.algorithms.replicates import Algorithm, Classifier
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
CLASSIFIERS = {
    "centroid": Classifier(centroid.plain),
    "centroid_corrected": Classifier(centroid.corrected, least_size=2),
    "svm": Classifier(svm.plain, most_classes=2),
    "svm_corrected": Classifier(svm.corrected, most_classes=2, least_size=2),
    "nearest_neighbour": Classifier(neighbour.nearest),
}


def find_algorithm(
    method: str | Algorithm, n_classes: int, smallest: int | None = None
) -> Algorithm:
    """The clustering algorithm or classifier of this name, if it takes this many classes.

    A user's algorithm is given in place of a name. `smallest` is the fewest points that a class
    may have, if that is to be checked too.
    """
    if isinstance(method, Algorithm):
        return method
    algorithm = _find(method, ALGORITHMS | CLASSIFIERS, n_classes)
    if smallest is not None and smallest < algorithm.least_size:
        raise InputError(
            f"algorithm: {method} estimates each class's spread, so it needs "
            f"{algorithm.least_size} points or more in each, not {smallest}. Raise n."
        )
    return algorithm


def find_clustering(name: str, n_clusters: int) -> Algorithm:
    """The clustering algorithm of this name, if it can make this many clusters."""
    return _find(name, ALGORITHMS, n_clusters)


def _find(name: str, among: Mapping[str, Algorithm], n_classes: int) -> Algorithm:
    if name.endswith(")"):
        raise InputError(
            f"algorithm: {name!r} stands for a function, and a file never runs code. Pass the "
            "function from Python, as algorithm=."
        )
    if name not in among:
        problem = "is a classifier" if name in CLASSIFIERS else "is unknown"
        raise InputError(f"algorithm: {name!r} {problem}. Use one of: {', '.join(among)}.")
    if not (algorithm := among[name]).takes(n_classes):
        most = algorithm.most_classes
        limit = (
            f"separates {most} classes" if name in CLASSIFIERS else f"makes at most {most} clusters"
        )
        raise InputError(f"algorithm: {name} {limit}, not {n_classes}. Use another one.")
    return algorithm
