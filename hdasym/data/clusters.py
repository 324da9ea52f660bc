"""Clustering a table, with a result that names the samples and compares known classes."""

from typing import Any

import numpy as np

from hdasym.algorithms.base import Ints
from hdasym.algorithms.matching import misclustered
from hdasym.algorithms.registry import find_algorithm
from hdasym.common.errors import InputError, require_whole
from hdasym.data.agreement import adjusted_rand, cross_counts, encode
from hdasym.data.arrays import check_fits
from hdasym.data.kernels import KernelSpace
from hdasym.data.pairs import SamplePairs
from hdasym.data.prepare import handle_missing
from hdasym.data.records.clusters import Agreement, Clustering
from hdasym.data.search import best_partition, check_request
from hdasym.data.table import DataTable
lazy from hdasym.data.counting.count import count_clusters
lazy from hdasym.data.counting.samples import FEWEST_ROWS

# More labels than this are names or measurements, not classes.
_MOST_CLASSES = 100


def cluster(
    data: Any,
    clusters: int | None = None,
    *,
    kernel: str = "linear",
    algorithm: str = "hartigan",
    starts: int | None = None,
    seed: int = 0,
) -> Clustering:
    """Cluster the samples of a table, an array or a DataFrame; without `clusters`, count first.

    A table's labels play no part in the clustering. They are compared with it afterwards.
    """
    require_whole("seed", seed, 0)
    table = handle_missing(DataTable.of(data))
    check_fits(len(table.names))
    if starts is not None and not find_algorithm(algorithm, 2).uses_starts:
        raise InputError(f"{algorithm} has no starts, so --starts does not apply. Leave it out.")
    counted = clusters is None
    clusters = _count(table, seed) if clusters is None else clusters
    require_whole("clusters", clusters, 1)
    check_request(len(table.names), clusters, algorithm)
    space = KernelSpace.of(kernel, SamplePairs(table.values))
    rng = np.random.default_rng(seed)
    best = best_partition(space, clusters, algorithm=algorithm, n_starts=starts, rng=rng)
    coordinates, shares = space.coordinates()
    return Clustering(
        source=table.provenance(),
        samples=len(table.names),
        features=len(table.features),
        clusters=clusters,
        counted=counted,
        kernel=kernel,
        algorithm=algorithm,
        names=tuple(table.names),
        labels=tuple((best.labels + 1).tolist()),
        sizes=tuple(np.bincount(best.labels).tolist()),
        objective=best.sum_of_squares(space),
        starts=best.starts,
        hits=best.hits,
        cycled=best.cycled,
        coordinates=tuple(map(tuple, coordinates.tolist())),
        variance_shares=tuple(shares.tolist()),
        known=None if table.labels is None else tuple(table.labels),
        agreement=_agreement(table, best.labels),
        seed=seed,
    )


def _count(table: DataTable, seed: int) -> int:
    remedy = "Say how many clusters to make with --clusters K."
    if len(table.names) < FEWEST_ROWS:
        raise InputError(
            f"a count needs at least {FEWEST_ROWS} samples, got {len(table.names)}. {remedy}"
        )
    try:
        return count_clusters(table.values, seed=seed).clusters
    except InputError as error:
        raise InputError(f"{error} {remedy}") from error


def _agreement(table: DataTable, found: Ints) -> Agreement | None:
    labels = table.labels or []
    known = [i for i, label in enumerate(labels) if label is not None]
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
