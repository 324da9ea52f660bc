"""Families written after the count was designed, to show how far it carries.

They have informed one constant: the bar for any split, which `one_ellipse` showed to be too low.
"""

import numpy as np
from counting_families import TAU, arc, ball, blur, box, pack, sizes, turn
from sklearn.datasets import make_circles, make_swiss_roll


def polyline(rng, n, corners):
    corners = np.array(corners, dtype=float)
    lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    at = rng.uniform(0, lengths[-1], n)
    return np.column_stack([np.interp(at, lengths, column) for column in corners.T])


def face(rng):
    eyes = [0.07 * rng.normal(size=(45, 2)) + [x, 0.35] for x in (-0.35, 0.35)]
    lines = [arc(rng, 80, 0.55, 0.6 * TAU, 0.9 * TAU), arc(rng, 230)]
    return [*eyes, *blur(rng, lines, rng.uniform(0.01, 0.04))]


def letters(rng):
    shapes = (
        [(0, 0), (0, 2), (1, 0), (1, 2)],
        [(0, 2), (0, 0), (1, 0)],
        [(0, 2), (1, 2), (0, 0), (1, 0)],
        [(0, 2), (0.5, 0), (1, 2)],
    )
    k, step = rng.integers(2, 5), np.array([rng.uniform(1.6, 2.2), 0])
    parts = [polyline(rng, 400 // k, shapes[i]) + i * step for i in range(k)]
    return blur(rng, parts, rng.uniform(0.03, 0.1))


def diamonds(rng):
    k, step = rng.integers(2, 4), rng.uniform(1.4, 1.55)
    return [box(rng, 400 // k, 1, 1) + i * step / 2**0.5 for i in range(k)]


def parabolas(rng):
    x = rng.uniform(-1, 1, (2, rng.integers(100, 201)))
    parts = [np.c_[x[0], x[0] ** 2], np.c_[x[1] + 1, rng.uniform(1.2, 1.5) - x[1] ** 2]]
    return blur(rng, parts, rng.uniform(0.03, 0.09))


def circles(rng):
    factor, noise, state = rng.uniform(0.3, 0.6), rng.uniform(0.03, 0.08), rng.integers(2**31)
    points, labels = make_circles(300, factor=factor, noise=noise, random_state=state)
    return [points[labels == 0], points[labels == 1]]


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


def wide_blocks(rng):
    """Features correlated in blocks of ten, with t noise; each class shifts a fifth of them."""
    d, shared = 10 * rng.integers(50, 200), rng.uniform(0.1, 0.4)
    parts = []
    for n in rng.integers(10, 31, rng.integers(2, 6)):
        common = rng.normal(size=(n, d // 10)).repeat(10, axis=1)
        noise = shared**0.5 * common + (0.75 * (1 - shared)) ** 0.5 * rng.standard_t(8, (n, d))
        mean = rng.choice([-1.2, 0, 1.2], d, p=[0.1, 0.8, 0.1])
        parts.append(mean + rng.uniform(1, 3) ** 0.5 * noise)
    return parts


def wide_log_counts(rng):
    """Logarithms of overdispersed counts, with gene modules and a dispersion for each class."""
    base, parts = rng.normal(4, 1.5, 1500), []
    for n in rng.integers(8, 26, rng.integers(2, 6)):
        modules = 0.2 * rng.normal(size=(n, 100)).repeat(15, axis=1)
        level = base + rng.normal(size=1500) * (rng.random(1500) < 0.1) + modules
        noisy = level + rng.uniform(0.3, 0.55) * rng.normal(size=level.shape)
        parts.append(np.log1p(rng.poisson(np.exp(noisy))))
    return parts


def one_simplex(rng):
    return [rng.dirichlet(np.ones(rng.integers(3, 8)), rng.integers(50, 401))]


def one_exponential(rng):
    return [rng.exponential(size=(rng.integers(50, 401), rng.integers(1, 6)))]


def one_ellipse(rng):
    return [turn(rng, ball(rng, rng.integers(50, 401)) * [rng.uniform(1, 8), 1])]


def one_sheet(rng):
    points, _ = make_swiss_roll(rng.integers(300, 401), noise=0.3, random_state=rng.integers(2**31))
    return [points]


def one_wide_blocks(rng):
    return wide_blocks(rng)[:1]


def one_wide_log_counts(rng):
    return wide_log_counts(rng)[:1]


GROUPS = {
    "held out: clusters": (
        face, letters, diamonds, parabolas, circles, skewed_blobs, grid_of_blobs,
        blobs_among_noise_features,
    ),
    "held out: wide mixtures": (wide_blocks, wide_log_counts),
    "held out: one cluster": (
        one_simplex, one_exponential, one_ellipse, one_sheet, one_wide_blocks, one_wide_log_counts,
    ),
}  # fmt: skip
