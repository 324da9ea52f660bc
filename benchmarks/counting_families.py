"""Synthetic data with a known number of clusters.

A family is a function of a random generator that returns one array of points per cluster. Every
size, separation and noise level is drawn afresh. These families were used to choose the
count's constants; counting_held_out.py has others.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.stats import special_ortho_group

TAU = 2 * np.pi


def sizes(rng, k, *, uneven=6.0, least=12, total=(150, 400)):
    """k cluster sizes; the smaller `uneven`, the more they differ."""
    n = max(rng.integers(total[0], total[1] + 1), min(400, 25 * k))
    return least + rng.multinomial(n - k * least, rng.dirichlet(np.full(k, uneven)))


def pack(rng, radii, d):
    """Centres of balls that do not overlap, each new one touching or near an earlier one."""
    centres = [np.zeros(d)]
    while len(centres) < len(radii):
        i, j = len(centres), rng.integers(len(centres))
        step = sphere(rng, 1, d)[0] * (radii[i] + radii[j]) * rng.uniform(1, 1.5)
        if (np.linalg.norm(centres - (centres[j] + step), axis=1) >= radii[:i] + radii[i]).all():
            centres.append(centres[j] + step)
    return np.array(centres)


def sphere(rng, n, d):
    z = rng.normal(size=(n, d))
    return z / np.linalg.norm(z, axis=1, keepdims=True)


def ball(rng, n, d=2):
    return sphere(rng, n, d) * rng.random((n, 1)) ** (1 / d)


def box(rng, n, *sides):
    return rng.uniform(-0.5, 0.5, (n, len(sides))) * sides


def polar(radius, angle):
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def arc(rng, n, radius=1.0, start=0.0, stop=TAU):
    return polar(radius, rng.uniform(start, stop, n))


def blur(rng, parts, sd):
    return [part + sd * rng.normal(size=part.shape) for part in parts]


def turn(rng, points):
    return points @ special_ortho_group.rvs(points.shape[1], random_state=rng)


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


def discs(rng):
    k = rng.integers(2, 8)
    radii = 2.5 ** rng.random(k)
    counts = 12 + rng.multinomial(400 - 12 * k, radii**2 / np.sum(radii**2))
    centres = pack(rng, radii * rng.uniform(1, 1.15), 2)
    return [c + r * ball(rng, n) for c, r, n in zip(centres, radii, counts, strict=True)]


def bridged_discs(rng):
    k, step = rng.integers(2, 5), rng.uniform(2.3, 3)
    parts = [ball(rng, n) + np.array([step * i, 0]) for i, n in enumerate(sizes(rng, k))]
    for i in range(k - 1):
        bridge = box(rng, rng.integers(2, 7), step - 2, 0.15) + np.array([step * (i + 0.5), 0])
        parts[i] = np.r_[parts[i], bridge]
    return parts


def tiles(rng):
    k, step = rng.integers(2, 5), rng.uniform(1.2, 1.5)
    corners = step * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    counts = sizes(rng, k, uneven=30, total=(300, 400))
    return [box(rng, n, 1, 1) + corner for n, corner in zip(counts, corners, strict=False)]


def bars(rng):
    k, length = rng.integers(2, 5), rng.uniform(2, 6)
    counts = sizes(rng, k, uneven=30, total=(300, 400))
    parts = [box(rng, n, length, 0) + np.array([0, i]) for i, n in enumerate(counts)]
    return blur(rng, parts, rng.uniform(0.03, 0.16))


def rings(rng):
    k = rng.integers(2, 4)
    radii = np.arange(k) + rng.choice([0, 0.5, 1])
    counts = 30 + rng.multinomial(400 - 30 * k, (radii + 1) / np.sum(radii + 1))
    parts = [arc(rng, n, radius) for n, radius in zip(counts, radii, strict=True)]
    return blur(rng, parts, rng.uniform(0.02, 0.13))


def moons(rng):
    n, m = sizes(rng, 2, total=(200, 400))
    parts = [arc(rng, n, 1, 0, np.pi), arc(rng, m, 1, np.pi, TAU) + np.array([1, 0.45])]
    return blur(rng, parts, rng.uniform(0.03, 0.11))


def spirals(rng):
    k, even = rng.integers(2, 4), rng.random() < 0.5
    n, turns = rng.integers(300, 401) // k, rng.uniform(0.7, 1.3)
    steps = [np.linspace(0, 1, n) if even else rng.random(n) for _ in range(k)]
    angles = [TAU * turns * t**0.8 for t in steps]
    parts = [polar(2 + a, a + TAU * i / k) for i, a in enumerate(angles)]
    return blur(rng, parts, rng.uniform(0.02, 0.2))


def linked_rings(rng):
    k = rng.integers(2, 4)
    flat = [np.c_[arc(rng, 400 // k), np.zeros(400 // k)] for _ in range(k)]
    step = 1 if k == 2 else 1.35
    parts = [
        p[:, [0, 1 + i % 2, 2 - i % 2]] + np.array([step * i, 0, 0]) for i, p in enumerate(flat)
    ]
    return blur(rng, parts, rng.uniform(0.02, 0.1))


def core_and_shell(rng):
    n, m = sizes(rng, 2, uneven=20, total=(300, 400))
    return [
        rng.uniform(0.05, 0.18) * rng.normal(size=(n, 3)),
        *blur(rng, [sphere(rng, m, 3)], 0.05),
    ]


def blobs_in_an_arc(rng):
    k = rng.integers(1, 4)
    centres = polar(0.35 * (k > 1), TAU * np.arange(k) / k)
    inner = [c + rng.uniform(0.05, 0.11) * rng.normal(size=(240 // k, 2)) for c in centres]
    return [*inner, *blur(rng, [arc(rng, 150, 1, 0, rng.uniform(4, TAU))], rng.uniform(0.01, 0.06))]


def dense_beside_sparse(rng):
    n, m = sizes(rng, 2, uneven=20)
    tight = rng.normal(size=(n, 2)) / rng.uniform(3, 8)
    return [tight + np.array([rng.uniform(2.8, 4), 0]), rng.normal(size=(m, 2))]


def thin(points, spacing):
    """Points no closer than `spacing`, as people place them by hand."""
    kept = points[:1]
    for point in points[1:]:
        if np.linalg.norm(kept - point, axis=1).min() > spacing:
            kept = np.r_[kept, [point]]
    return kept


def drawn_discs(rng):
    radii = 2 ** rng.random(rng.integers(2, 8))
    centres = pack(rng, radii * rng.uniform(0.88, 1), 2)
    spacing = np.sqrt(np.sum(radii**2) / rng.uniform(120, 220))
    fills = [r * ball(rng, int(6 * (r / spacing) ** 2)) for r in radii]
    return [c + thin(fill, spacing) for c, fill in zip(centres, fills, strict=True)]


def disc_in_a_bowl(rng):
    n, m = sizes(rng, 2, uneven=20, total=(250, 400))
    radius = rng.uniform(1.2, 1.5) + 0.8 * rng.random(3 * m)
    bowl = polar(radius, rng.uniform(0, rng.uniform(2, 4), 3 * m))
    return [thin(ball(rng, 3 * n), 0.09), thin(bowl, 0.09)]


def overlapping_blobs(rng):
    k = rng.integers(2, 16)
    return mixture(rng, k, 2, half_gap=rng.uniform(1.5, 2), spread=1.6, flat=1.4, uneven=40)


def rounded_blobs(rng):
    step = rng.uniform(0.3, 1)
    return [np.round(part / step) for part in blobs(rng)]


def one_shape(rng):
    """The size and the unequal axes of a single cluster."""
    d = rng.choice([1, 2, 2, 2, 3, 5, 10])
    return rng.choice([12, 20, 30, 60, 120, 250, 400, 400]), rng.choice([1, 4, 10]) ** rng.random(d)


def one_normal(rng):
    n, axes = one_shape(rng)
    return [axes * rng.normal(size=(n, len(axes)))]


def one_box(rng):
    n, axes = one_shape(rng)
    return [box(rng, n, *axes)]


def one_ball(rng):
    n, axes = one_shape(rng)
    return [axes * ball(rng, n, len(axes))]


def one_heavy_tailed(rng):
    n, axes = one_shape(rng)
    return [axes * rng.standard_t(3, (n, len(axes)))]


def one_skewed(rng):
    n, axes = one_shape(rng)
    return [axes * rng.lognormal(0, rng.uniform(0.4, 1), (n, len(axes)))]


def one_curve(rng):
    curve = arc(rng, rng.integers(100, 401), 1, 0, rng.choice([np.pi, TAU]))
    return blur(rng, [curve], rng.uniform(0.01, 0.15))


def one_rounded(rng):
    (points,) = rng.choice([one_normal, one_box])(rng)
    return [np.round(points / points.std() * rng.uniform(1, 5))]


def ar1(rng, n, d, rho):
    """Rows of unit variance whose coordinates i and j have correlation rho^|i − j|."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(n, d + 50)))[:, 50:]


def wide(rng, counts, *, variance_ratio, shift, draw=None):
    """Classes with AR(1) features; each mean has mean square shift² a coordinate."""
    d, rho = rng.choice([500, 1000, 2000]), rng.uniform(0, 0.7)
    draw = draw or (lambda n, d: ar1(rng, n, d, rho))
    variances = rng.permutation(np.geomspace(1, variance_ratio, len(counts)))
    return [
        shift * rng.normal(size=d) + np.sqrt(variance) * draw(n, d)
        for n, variance in zip(counts, variances, strict=True)
    ]


def wide_equal_sizes(rng):
    counts = [rng.integers(8, 31)] * rng.integers(2, 7)
    return wide(rng, counts, variance_ratio=rng.uniform(1, 3), shift=rng.uniform(0.3, 0.7))


def wide_unequal_sizes(rng):
    counts = rng.integers(5, 41, rng.integers(2, 7))
    return wide(rng, counts, variance_ratio=rng.uniform(1, 4), shift=rng.uniform(0.35, 0.7))


def wide_replicates(rng):
    counts = [rng.integers(4, 7)] * rng.integers(3, 5)
    return wide(rng, counts, variance_ratio=rng.uniform(1, 2), shift=rng.uniform(0.5, 1))


def wide_variance_only(rng):
    return wide(rng, rng.integers(10, 41, 2), variance_ratio=rng.uniform(1.6, 3), shift=0)


def one_wide(rng):
    return wide(rng, [int(10 * 20 ** rng.random())], variance_ratio=1, shift=1)


def one_wide_with_factors(rng):
    (noise,) = one_wide(rng)
    factors = rng.choice([rng.normal, rng.uniform])(size=(len(noise), rng.integers(1, 4)))
    return [noise + factors @ rng.normal(size=(factors.shape[1], noise.shape[1]))]


def one_wide_not_normal(rng):
    n, d = rng.integers(15, 150), rng.choice([200, 1000])
    elliptical = rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(6, (n, 1)))
    return [(rng.random((n, d)), rng.standard_t(4, (n, d)), elliptical)[rng.integers(3)]]


GROUPS = {
    "blobs": (
        blobs, touching_blobs, many_blobs, unequal_blobs, ellipses, heavy_tails,
        middling_dimension, few_rows, groups_of_groups, blobs_in_clutter, dense_beside_sparse,
        overlapping_blobs, rounded_blobs,
    ),
    "shapes": (
        discs, bridged_discs, tiles, bars, rings, moons, spirals, linked_rings, core_and_shell,
        blobs_in_an_arc, drawn_discs, disc_in_a_bowl,
    ),
    "wide mixtures": (wide_equal_sizes, wide_unequal_sizes, wide_replicates, wide_variance_only),
    "one cluster": (
        one_normal, one_box, one_ball, one_heavy_tailed, one_skewed, one_curve, one_rounded,
    ),
    "one wide cluster": (one_wide, one_wide_with_factors, one_wide_not_normal),
}  # fmt: skip
