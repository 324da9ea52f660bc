"""How often each way of counting clusters is exactly right.

    python benchmarks/counting.py [--public DIR ...] [--wide DIR] [--methods default]

The folders hold CSV files with a column `label`, in which 0 marks noise.
"""

import argparse
import time
import warnings
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from families import GROUPS
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture

from hdasym import count_clusters
from hdasym.common.records import Table
from hdasym.data.counting.samples import FEW_ROWS


def counts_to_try(points):
    return range(1, min(20, len(points) // 3) + 1)


def k_means(points, k):
    return KMeans(k, n_init=3, random_state=0).fit(points)


def principal_axes(points):
    left, singular, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return left * singular


def silhouette(points):
    points = principal_axes(points)
    distances = pairwise_distances(points)

    def score(k):
        return silhouette_score(distances, k_means(points, k).labels_, metric="precomputed")

    return max(counts_to_try(points)[1:], key=score)


def gap(points):
    """The first k whose gap is within a standard error of the next, against a uniform box."""
    points = principal_axes(points)
    boxes = np.random.default_rng(0).uniform(points.min(0), points.max(0), (10, *points.shape))
    previous = -np.inf
    for k in counts_to_try(points):
        null = np.log([k_means(box, k).inertia_ for box in boxes])
        value = null.mean() - np.log(k_means(points, k).inertia_)
        if previous >= value - null.std() * 1.1**0.5:
            return k - 1
        previous = value
    return k


def mixture_bic(points):
    """Full covariances where the rows can support them, and one variance a component otherwise."""
    kind = "full" if len(points) > 5 * points.shape[1] else "spherical"

    def bic(k):
        return GaussianMixture(k, covariance_type=kind, random_state=0).fit(points).bic(points)

    return min(counts_to_try(points), key=bic)


def hdbscan(points):
    labels = HDBSCAN(min_cluster_size=max(5, len(points) // 40), copy=True).fit_predict(points)
    return max(1, labels.max() + 1)


METHODS = {
    "default": lambda points: count_clusters(points).clusters,
    "catalan": lambda points: count_clusters(points, method="catalan").clusters,
    "silhouette": silhouette,
    "gap": gap,
    "bic": mixture_bic,
    "hdbscan": hdbscan,
}


def synthetic(replicates, seed, groups=GROUPS):
    for group in groups:
        for family in GROUPS[group]:
            for replicate in range(replicates):
                key = [zlib.crc32(family.__name__.encode()), replicate, seed]
                parts = family(np.random.default_rng(key))
                points = np.vstack(parts)
                if len(np.unique(points, axis=0)) >= FEW_ROWS:  # hdasym refuses the others
                    yield group, family.__name__, points, len(parts)


def labelled(group, folder):
    for path in sorted(folder.glob("*.csv*")) if folder else ():
        table = pd.read_csv(path)
        classes = set(table.pop("label").astype(str)) - {"0"}
        name, values = path.name.split(".")[0], table.to_numpy(dtype=float)
        yield group, name, values, len(classes)
        if group == "microarrays" and values.max() > 100:  # raw intensities
            yield group, f"{name}, logs", np.log2(np.maximum(values, 1)), len(classes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--public", type=Path, nargs="+", default=[])
    parser.add_argument("--wide", type=Path)
    parser.add_argument("--replicates", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers complain of tied rows
    real = [table for folder in args.public for table in labelled(folder.name, folder)]
    real += labelled("microarrays", args.wide)
    hits, answers, seconds = defaultdict(list), [], defaultdict(float)
    for group, name, points, truth in (*real, *synthetic(args.replicates, args.seed)):
        found = []
        for method in args.methods:
            start = time.process_time()
            found.append(int(METHODS[method](points)))
            seconds[method] += time.process_time() - start
        for key in (("Groups", group), ("Families", name))[: 1 if len(answers) < len(real) else 2]:
            hits[key].append([count == truth for count in found])
        answers.append((name, truth, *found))
    print(Table("Answers", ("data", "classes", *args.methods), tuple(answers[: len(real)])))
    for title in ("Families", "Groups"):
        rows = [
            (k[1], len(v), *map(sum, zip(*v, strict=True)))
            for k, v in hits.items()
            if k[0] == title
        ]
        print(Table(f"\n{title}: exactly right", ("data", "sets", *args.methods), tuple(rows)))
    print(Table("\nCPU seconds", tuple(seconds), (tuple(seconds.values()),)))


if __name__ == "__main__":
    main()
