"""One cluster in few dimensions, where any split is false."""

import numpy as np
from sklearn.datasets import make_s_curve, make_swiss_roll

from families.parts import TAU, arc, ball, blur, box, polar, polyline, turn


def one_shape(rng):
    """The size and the unequal axes of a single cluster."""
    d = rng.choice([1, 2, 2, 2, 3, 5, 10])
    return rng.choice([12, 20, 30, 60, 120, 250, 400, 400]), rng.choice([1, 4, 10]) ** rng.random(d)


def one_normal(rng):
    n, axes = one_shape(rng)
    return [axes * rng.normal(size=(n, len(axes)))]


def one_heavy_tailed(rng):
    n, axes = one_shape(rng)
    return [axes * rng.standard_t(3, (n, len(axes)))]


def one_skewed(rng):
    n, axes = one_shape(rng)
    return [axes * rng.lognormal(0, rng.uniform(0.4, 1), (n, len(axes)))]


def one_rounded(rng):
    (points,) = rng.choice([one_normal, one_box])(rng)
    return [np.round(points / points.std() * rng.uniform(1, 5))]


def one_exponential(rng):
    return [rng.exponential(size=(rng.integers(50, 401), rng.integers(1, 6)))]


def one_of_few_rows(rng):
    n, d = rng.integers(10, 40), rng.integers(1, 4)
    return [rng.choice([rng.normal, rng.uniform])(size=(n, d)) * 4 ** rng.random(d)]


def one_in_middling_dimension(rng):
    n, d = int(15 * 26 ** rng.random()), rng.integers(4, 19)
    laws = rng.normal(size=(n, d)), rng.random((n, d)), rng.gamma(2, 1, (n, d))
    return [laws[rng.integers(3)] * np.arange(1, d + 1) ** -rng.uniform(0, 1.2)]


def one_box(rng):
    n, axes = one_shape(rng)
    return [box(rng, n, *axes)]


def one_ball(rng):
    n, axes = one_shape(rng)
    return [axes * ball(rng, n, len(axes))]


def one_simplex(rng):
    return [rng.dirichlet(np.ones(rng.integers(3, 8)), rng.integers(50, 401))]


def one_ellipse(rng):
    return [turn(rng, ball(rng, rng.integers(50, 401)) * [rng.uniform(1, 8), 1])]


def one_rectangle(rng):
    return [box(rng, rng.integers(60, 401), rng.uniform(1, 10), 1)]


def one_cube(rng):
    return [rng.random((rng.integers(100, 401), rng.integers(1, 4)))]


def one_curve(rng):
    curve = arc(rng, rng.integers(100, 401), 1, 0, rng.choice([np.pi, TAU]))
    return blur(rng, [curve], rng.uniform(0.01, 0.15))


def one_sheet(rng):
    points, _ = make_swiss_roll(rng.integers(300, 401), noise=0.3, random_state=rng.integers(2**31))
    return [points]


def one_letter(rng):
    shapes = (
        [(0, 0), (0, 2), (1, 0), (1, 2)],
        [(0, 2), (0, 0), (1, 0), (1, 2)],
        [(0, 0), (0, 2), (1, 1), (2, 2), (2, 0)],
        [(1, 2), (0, 2), (0, 1), (1, 1), (1, 0), (0, 0)],
    )
    line = polyline(rng, rng.integers(150, 401), shapes[rng.integers(len(shapes))])
    return blur(rng, [line], rng.uniform(0.02, 0.1))


def one_coil(rng):
    a = TAU * rng.uniform(1, 2.2) * rng.random(rng.integers(200, 401))
    spiral, helix = polar(3 + a, a), np.c_[polar(5, a), a]
    return blur(rng, [spiral if rng.random() < 0.5 else helix], rng.uniform(0.05, 0.5))


def one_s_sheet(rng):
    points, _ = make_s_curve(rng.integers(200, 401), noise=0.04, random_state=rng.integers(2**31))
    return [points]


GROUPS = {
    "one cluster": (
        one_normal, one_heavy_tailed, one_skewed, one_rounded, one_exponential, one_of_few_rows,
        one_in_middling_dimension,
    ),
    "one uniform cluster": (
        one_box, one_ball, one_simplex, one_ellipse, one_rectangle, one_cube,
    ),
    "one curve or sheet": (
        one_curve, one_sheet, one_letter, one_coil, one_s_sheet,
    ),
}  # fmt: skip
