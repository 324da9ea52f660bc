"""Counting the groups among a few rows, where there is no density to speak of, by an exact test.

Write the centred rows as U Λ^(1/2) Vᵀ. If they come from one normal law, whatever its covariance,
U is uniformly distributed and independent of the eigenvalues Λ. So tables with the same Λ and a
random U show how tight a partition can be by chance.
"""

from dataclasses import dataclass

import numpy as np

from hdasym.data.counting.samples import Indices
from hdasym.spectrum.law import Floats

ROTATIONS = 499
# A group is split again only at this level, as there are many groups to try.
FINER_LEVEL = 0.002


@dataclass(frozen=True)
class Groups:
    """The groups found, without outliers, and the p-value of the first split that was tried."""

    pieces: list[Indices]
    p_value: float


def find_groups(points: Floats, smallest: int, level: float, rng: np.random.Generator) -> Groups:
    """Split the rows while the test rejects one normal law. Groups under `smallest` are dropped."""
    rows = np.arange(len(points))
    while len(rows) >= 2 * smallest:
        p_value, labels = rotation_test(points[rows], rng)
        if p_value > level:
            return Groups([rows], p_value)
        outlying = np.bincount(labels)[labels] < smallest
        if not outlying.any():
            pieces = [
                part[piece]
                for part in (rows[labels == label] for label in np.unique(labels))
                for piece in find_groups(points[part], smallest, FINER_LEVEL, rng).pieces
            ]
            return Groups(pieces, p_value)
        rows = rows[~outlying]  # They alone may have caused the rejection, so test again.
    return Groups([np.arange(len(points))], 1.0)


def rotation_test(points: Floats, rng: np.random.Generator) -> tuple[float, Indices]:
    """The p-value of one normal law against Ward's partitions, and the best of those.

    The sum of squares between k groups is at most that of the first k − 1 eigenvalues. The
    statistic is the log of the shortfall, standardised, for the k at which it is least.
    """
    n, most = len(points), max(2, len(points) // 2)
    left, singular, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    singular = singular[: n - 1]
    draws = rng.standard_normal((ROTATIONS, n, len(singular)))
    frames = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True))[0]
    costs, labels = _ward(np.concatenate([left[None, :, : n - 1], frames]) * singular)
    bounds = np.cumsum(np.pad(singular**2, (0, n)))[: most - 1]
    # The floor keeps rounding error from passing for evidence.
    shortfalls = np.log(np.maximum(1 - costs[:, : most - 1].cumsum(axis=1) / bounds, 1e-9))
    scores = ((shortfalls - shortfalls.mean(axis=0)) / (shortfalls.std(axis=0) + 1e-6)).min(axis=1)
    # The best partition is the one before the largest jump in the cost of a merge.
    jumps = costs[0, : most - 1] / (costs[0, 1:most] + 1e-12 * costs[0, 0])
    return float(np.mean(scores <= scores[0] + 1e-9)), labels[jumps.argmax()]


def _ward(tables: Floats) -> tuple[Floats, Indices]:
    """Ward's linkage on all tables at once, from the last merge to the first.

    Returns each merge's rise in the sum of squares, and the first table's labels before it.
    """
    n_tables, n, _ = tables.shape
    products, each = tables @ tables.mT, np.arange(n_tables)
    norms = np.einsum("tii->ti", products)
    rises = (norms[:, None] + norms[..., None]) / 2 - products + np.diag(np.full(n, np.inf))
    sizes, costs, labels = np.ones((n_tables, n)), [], [np.arange(n)]
    for _ in range(n - 1):
        a, b = np.divmod(rises.reshape(n_tables, -1).argmin(axis=1), n)
        costs.append(rises[each, a, b])
        n_a, n_b = sizes[each, a, None], sizes[each, b, None]
        # Lance and Williams's update
        merged = (n_a + sizes) * rises[each, a] + (n_b + sizes) * rises[each, b]
        merged = (merged - sizes * costs[-1][:, None]) / (n_a + n_b + sizes)
        rises[each, a] = rises[each, :, a] = merged
        rises[each, b] = rises[each, :, b] = np.inf
        sizes[each, a] += sizes[each, b]
        labels.append(np.where(labels[-1] == b[0], a[0], labels[-1]))
    return np.array(costs[::-1]).T, np.array(labels[-2::-1])
