"""Clusters that touch, differ in density, or are thinly sampled: plain to the eye, or nearly."""

import numpy as np
from scipy.spatial import KDTree

from families import blobs, shapes
from families.blobs import mixture
from families.parts import TAU, arc, ball, blur, box, pack, polar, sizes, turn


def crowded_blobs(rng):
    k = rng.integers(5, 26)
    return mixture(rng, k, 2, half_gap=rng.uniform(1.3, 1.9), spread=1.4, flat=2, uneven=60)


def crowded_ellipses(rng):
    k, d = rng.integers(2, 7), rng.integers(2, 4)
    return mixture(rng, k, d, half_gap=rng.uniform(1.1, 1.7), spread=2, flat=4)


def crowded_unequal(rng):
    k = rng.integers(3, 7)
    return mixture(rng, k, 2, half_gap=rng.uniform(1.6, 2.3), spread=5, flat=1.5, uneven=3)


def small_beside_large(rng):
    k = rng.integers(3, 9)
    parts = mixture(rng, k, 2, half_gap=rng.uniform(2.5, 4), spread=2.5, flat=2)
    return [part if i < 2 else part[: rng.integers(6, 16)] for i, part in enumerate(parts)]


def measurements(rng):
    """Skewed, correlated features, with two classes close together and the rest farther off."""
    k, d = rng.integers(2, 6), rng.integers(4, 25)
    radii = np.r_[np.full(2, rng.uniform(1.2, 1.8)), rng.uniform(1.5, 4, k - 2)]
    axes = np.arange(1, d + 1) ** -rng.uniform(0.4, 1.2)
    centres = np.pad(pack(rng, radii, 3), ((0, 0), (0, d - 3)))
    shape = rng.choice([3, 10, 100])
    parts = [(rng.gamma(shape, size=(n, d)) - shape) / shape**0.5 for n in sizes(rng, k)]
    scales = rng.uniform(0.6, 1.3, k)
    return [c + s * turn(rng, axes * p) for c, s, p in zip(centres, scales, parts, strict=True)]


def dense_within_sparse(rng):
    k = rng.integers(1, 4)
    centres = polar(0.45 * (k > 1), TAU * np.arange(k) / k)
    cores = [c + rng.uniform(0.03, 0.1) * rng.normal(size=(220 // k, 2)) for c in centres]
    rim = blur(rng, [arc(rng, rng.integers(60, 180), 1)], rng.uniform(0.05, 0.15))
    return [*cores, *rim]


def dense_touching_sparse(rng):
    k = rng.integers(2, 6)
    radii = 4 ** rng.permutation(np.linspace(0, 1, k))
    centres = pack(rng, radii * rng.uniform(0.8, 1), 2)
    counts = sizes(rng, k, uneven=20)
    return [c + r * ball(rng, n) for c, r, n in zip(centres, radii, counts, strict=True)]


def some_shapes(rng):
    return rng.choice(shapes.GROUPS["shapes"])(rng)


def thinned_shapes(rng):
    share = rng.uniform(0.4, 0.7)
    return [rng.permutation(p)[: max(10, int(share * len(p)))] for p in some_shapes(rng)]


def some_blobs(rng):
    return rng.choice(blobs.GROUPS["blobs"])(rng)


def uneven_sizes(rng):
    """Any blobs or shapes, with each cluster thinned by its own share."""
    parts = rng.choice([some_blobs, some_blobs, some_shapes])(rng)
    shares = 10 ** -rng.random(len(parts))
    kept = np.maximum(8, shares / shares.max() * [len(part) for part in parts]).astype(int)
    return [rng.permutation(part)[:n] for part, n in zip(parts, kept, strict=True)]


def smeared(rng):
    """Any blobs or shapes, measured with errors about as large as the spacing of the points."""
    parts = rng.choice([some_blobs, some_shapes])(rng)
    points = np.vstack(parts)
    spacing = np.median(KDTree(points).query(points, 6)[0][:, -1]) / points.shape[1] ** 0.5
    return blur(rng, parts, spacing * rng.uniform(0.7, 1.5))


def shapes_in_clutter(rng):
    parts = some_shapes(rng)
    points = np.vstack(parts)
    size = int(len(points) * rng.uniform(0.03, 0.15)), points.shape[1]
    parts[0] = np.r_[parts[0], rng.uniform(points.min(0), points.max(0), size)]
    return parts


def strokes(rng):
    """Thick bars at any angle, among blobs."""
    k = rng.integers(3, 8)
    parts = [
        turn(rng, box(rng, n, rng.uniform(1, 2), rng.uniform(0.1, 0.6)))
        if rng.random() < 0.6
        else rng.uniform(0.15, 0.4) * rng.normal(size=(n, 2))
        for n in sizes(rng, k)
    ]
    centres = pack(rng, np.full(k, rng.uniform(0.7, 0.9)), 2)
    return [c + part for c, part in zip(centres, parts, strict=True)]


def corridors(rng):
    """Uniform bands with corners, whose chance gaps are nearly as deep as the true ones."""
    width, gap = rng.uniform(0.2, 0.45), rng.uniform(0.2, 0.45)
    points = box(rng, 4000, 4, 4)
    ring, place = np.divmod(2 - np.abs(points).max(axis=1), width + gap)
    cut = rng.random() < 0.5  # then each band is cut in two along a diagonal
    kept = (place < width) & (ring < 2) & (np.abs(points.sum(axis=1)) > cut * gap)
    points, labels = points[kept][:400], (2 * ring + cut * (points.sum(axis=1) > 0))[kept][:400]
    return [points[labels == label] for label in np.unique(labels)]


def sparse_far_from_dense(rng):
    dense = mixture(rng, rng.integers(1, 4), 2, half_gap=rng.uniform(3, 6))
    sparse = mixture(rng, rng.integers(2, 6), 2, half_gap=rng.uniform(3, 6))
    scale, away = rng.uniform(1, 3), polar(rng.uniform(80, 150), rng.uniform(0, TAU))
    return [*dense, *(away + scale * part[: rng.integers(6, 16)] for part in sparse)]


GROUPS = {
    "crowded": (
        crowded_blobs, crowded_ellipses, crowded_unequal, small_beside_large, measurements,
        dense_within_sparse, dense_touching_sparse, thinned_shapes, shapes_in_clutter, strokes,
        uneven_sizes, smeared, corridors, sparse_far_from_dense,
    ),
}  # fmt: skip
