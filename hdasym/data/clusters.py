"""Clustering a table, with a result that names the samples and compares known classes."""

from typing import Any

import numpy as np

from hdasym.algorithms.base import Ints
from hdasym.algorithms.matching import misclustered
from hdasym.algorithms.registry import find_clustering
from hdasym.common.errors import InputError, require_whole
from hdasym.data.agreement import adjusted_rand, cross_counts, encode
from hdasym.data.arrays import check_fits
from hdasym.data.kernels import KernelSpace
from hdasym.data.pairs import SamplePairs
from hdasym.data.prepare import as_table
from hdasym.data.records.clusters import Agreement, Clustering
from hdasym.data.search import best_partition, check_request
from hdasym.data.table import DataTable
lazy from hdasym.data.counting.count import count_clusters
lazy from hdasym.data.counting.samples import smallest_cluster

# More labels than this are names or measurements, not classes.
_MOST_CLASSES = 100


def cluster(
    data: Any,
    clusters: int | None = None,
    *,
    kernel: str = "linear",
    algorithm: str = "hartigan",
    starts: int | None = None,
    raw: bool = False,
    seed: int = 0,
) -> Clustering:
    """Cluster the samples of a table, an array or a DataFrame; without `clusters`, count first.

    A table's labels play no part in the clustering. They are compared with it afterwards.
    Sequencing counts are prepared, unless `raw`. After a count, outliers get the label 0.
    """
    require_whole("seed", seed, 0)
    table = as_table(data, raw)
    check_fits(len(table.names))
    if starts is not None and not find_clustering(algorithm, 2).uses_starts:
        raise InputError(f"{algorithm} has no starts, so --starts does not apply. Leave it out.")
    counted = clusters is None
    clusters = _count(table, seed) if clusters is None else clusters
    require_whole("clusters", clusters, 1)
    check_request(len(table.names), clusters, algorithm)
    space = KernelSpace.of(kernel, SamplePairs(table.values))
    coordinates, shares = space.coordinates()
    rng, kept = np.random.default_rng(seed), np.arange(len(table.names))
    while True:
        best = best_partition(space, clusters, algorithm=algorithm, n_starts=starts, rng=rng)
        # The count takes no group this small for a cluster, so none may use one up.
        smallest = smallest_cluster(len(table.names)) if counted else 0
        rest = kept[np.bincount(best.labels)[best.labels] >= smallest]
        if len(rest) == len(kept) or len(rest) < max(clusters * smallest, 0.8 * len(table.names)):
            break
        kept, space = rest, KernelSpace.of(kernel, SamplePairs(table.values[rest]))
    labels = np.zeros(len(table.names), dtype=int)
    labels[kept] = best.labels + 1
    return Clustering(
        source=table.provenance(),
        samples=len(table.names),
        features=len(table.features),
        clusters=clusters,
        counted=counted,
        kernel=kernel,
        algorithm=algorithm,
        names=tuple(table.names),
        labels=tuple(labels.tolist()),
        sizes=tuple(np.bincount(best.labels).tolist()),
        objective=best.sum_of_squares(space),
        starts=best.starts,
        hits=best.hits,
        cycled=best.cycled,
        coordinates=tuple(map(tuple, coordinates.tolist())),
        variance_shares=tuple(shares.tolist()),
        known=None if table.labels is None else tuple(table.labels),
        agreement=_agreement(table, labels - 1),
        seed=seed,
    )


def _count(table: DataTable, seed: int) -> int:
    try:
        return count_clusters(table, seed=seed).clusters
    except InputError as error:
        raise InputError(f"{error} Say how many clusters to make with --clusters K.") from error


def _agreement(table: DataTable, found: Ints) -> Agreement | None:
    """The clusters against the known classes, without the outliers, whose `found` is −1."""
    labels = table.labels or []
    known = [i for i, label in enumerate(labels) if label is not None and found[i] >= 0]
    classes, truth = encode([labels[i] for i in known])
    n_found = int(found.max()) + 1
    if not known or max(len(classes), n_found) > _MOST_CLASSES:
        return None
    counts = cross_counts(truth, found[known], (len(classes), n_found))
    return Agreement(
        classes=tuple(classes),
        counts=tuple(map(tuple, counts.tolist())),
        misclustered=int(misclustered(found[None, known], truth)[0]) / len(known),
        adjusted_rand=adjusted_rand(counts),
    )
