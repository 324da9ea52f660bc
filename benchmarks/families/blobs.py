"""Mixtures of convex clusters in few dimensions."""

import numpy as np

from families.parts import pack, sizes, turn


def mixture(rng, k, d, *, half_gap, spread=1.0, flat=1.0, uneven=6.0, draw=None):
    """k blobs whose centres lie at least 2·half_gap deviations apart."""
    draw = draw or (lambda n: rng.normal(size=(n, d)))
    scales = spread ** rng.random(k)
    parts = [draw(n) * flat ** -rng.random(d) for n in sizes(rng, k, uneven=uneven)]
    centres = pack(rng, half_gap * scales, d)
    return [c + s * turn(rng, p) for c, s, p in zip(centres, scales, parts, strict=True)]


def blobs(rng):
    return mixture(rng, rng.integers(2, 9), rng.integers(2, 4), half_gap=rng.uniform(2.8, 5))


def touching_blobs(rng):
    return mixture(rng, rng.integers(2, 6), rng.integers(2, 4), half_gap=rng.uniform(1.8, 2.4))


def many_blobs(rng):
    return mixture(rng, rng.integers(9, 21), 2, half_gap=rng.uniform(2.3, 3.5), uneven=50)


def unequal_blobs(rng):
    return mixture(rng, rng.integers(2, 7), 2, half_gap=rng.uniform(2.4, 3.5), spread=5, uneven=1.5)


def ellipses(rng):
    k, d = rng.integers(2, 7), rng.integers(2, 4)
    return mixture(rng, k, d, half_gap=rng.uniform(1.8, 3), flat=6)


def heavy_tails(rng):
    def draw(n):
        return rng.normal(size=(n, 2)) / np.sqrt(rng.chisquare(4, (n, 1)) / 4)

    return mixture(rng, rng.integers(2, 7), 2, half_gap=rng.uniform(3, 5), draw=draw)


def middling_dimension(rng):
    k, d = rng.integers(2, 7), rng.integers(4, 16)
    return mixture(rng, k, d, half_gap=rng.uniform(2, 4), spread=1.5, flat=2)


def few_rows(rng):
    parts = mixture(rng, rng.integers(2, 5), rng.integers(2, 5), half_gap=rng.uniform(3.5, 6))
    return [part[: rng.integers(7, 20)] for part in parts]


def groups_of_groups(rng):
    k = rng.integers(4, 10)
    parts = mixture(rng, k, 2, half_gap=rng.uniform(2.6, 4))
    far = 60 * rng.normal(size=(3, 2))
    return [part + far[rng.integers(3)] for part in parts]


def blobs_in_clutter(rng):
    parts = mixture(rng, rng.integers(2, 7), 2, half_gap=rng.uniform(3, 5))
    points = np.vstack(parts)
    n = int(len(points) * rng.uniform(0.02, 0.15))
    parts[0] = np.r_[parts[0], rng.uniform(points.min(0) - 4, points.max(0) + 4, (n, 2))]
    return parts


def dense_beside_sparse(rng):
    n, m = sizes(rng, 2, uneven=20)
    tight = rng.normal(size=(n, 2)) / rng.uniform(3, 8)
    return [tight + np.array([rng.uniform(2.8, 4), 0]), rng.normal(size=(m, 2))]


def overlapping_blobs(rng):
    k = rng.integers(2, 16)
    return mixture(rng, k, 2, half_gap=rng.uniform(1.5, 2), spread=1.6, flat=1.4, uneven=40)


def rounded_blobs(rng):
    step = rng.uniform(0.3, 1)
    return [np.round(part / step) for part in blobs(rng)]


def skewed_blobs(rng):
    k, d = rng.integers(2, 7), rng.integers(2, 5)
    centres = pack(rng, np.full(k, rng.uniform(2.3, 3.5)), d)
    parts = [turn(rng, rng.gamma(3, 3**-0.5, (n, d)) - 3**0.5) for n in sizes(rng, k)]
    return [centre + part for centre, part in zip(centres, parts, strict=True)]


def grid_of_blobs(rng):
    rows, columns, step = rng.integers(2, 5), rng.integers(2, 6), rng.uniform(5, 8)
    n = min(60, 400 // (rows * columns))
    return [rng.normal(size=(n, 2)) + step * np.array(cell) for cell in np.ndindex(rows, columns)]


def blobs_among_noise_features(rng):
    k, d = rng.integers(2, 7), rng.integers(10, 60)
    centres = np.pad(pack(rng, np.full(k, rng.uniform(3, 4.5)), 3), ((0, 0), (0, d - 3)))
    return [c + rng.normal(size=(n, d)) for c, n in zip(centres, sizes(rng, k), strict=True)]


def touching_in_middling_dimension(rng):
    k, d = rng.integers(2, 5), rng.integers(4, 19)
    return mixture(rng, k, d, half_gap=rng.uniform(1.5, 2.2), spread=1.5, flat=3)


def close_pair(rng):
    d = rng.integers(2, 4)
    return mixture(rng, 2, d, half_gap=rng.uniform(1.3, 1.8), spread=1.5, flat=1.5)


GROUPS = {
    "blobs": (
        blobs, touching_blobs, many_blobs, unequal_blobs, ellipses, heavy_tails,
        middling_dimension, few_rows, groups_of_groups, blobs_in_clutter, dense_beside_sparse,
        overlapping_blobs, rounded_blobs, skewed_blobs, grid_of_blobs, blobs_among_noise_features,
        touching_in_middling_dimension, close_pair,
    ),
}  # fmt: skip
