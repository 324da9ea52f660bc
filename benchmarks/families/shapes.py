"""Clusters that are curved, nested, flat-topped or placed by hand."""

import numpy as np
from sklearn.datasets import make_circles

from families.parts import TAU, arc, ball, blur, box, pack, polar, polyline, sizes, sphere, turn


def thin(points, spacing):
    """Points no closer than `spacing`, as people place them by hand."""
    kept = points[:1]
    for point in points[1:]:
        if np.linalg.norm(kept - point, axis=1).min() > spacing:
            kept = np.r_[kept, [point]]
    return kept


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


def long_spirals(rng):
    k = rng.integers(2, 4)
    sweep = TAU * rng.uniform(2.4, 4.4) / k
    angles = [sweep * rng.random(400 // k) ** rng.uniform(0.7, 1) for _ in range(k)]
    parts = [polar(3 + a, a + TAU * i / k) for i, a in enumerate(angles)]
    return blur(rng, parts, rng.uniform(0, 0.1))


def waves(rng):
    k, pitch, height = rng.integers(2, 6), rng.uniform(3, 12), rng.uniform(0, 1.2)
    steps, length = rng.random((k, 400 // k)), rng.uniform(4, 16)
    parts = [np.c_[length * t, height * np.sin(pitch * t) + i] for i, t in enumerate(steps)]
    return blur(rng, parts, rng.uniform(0.01, 0.1))


def sheets(rng):
    k, side = rng.integers(2, 4), rng.uniform(3, 8)
    counts = sizes(rng, k, uneven=30, total=(300, 400))
    parts = [box(rng, n, side, side, 0) + np.array([0, 0, i]) for i, n in enumerate(counts)]
    return blur(rng, parts, rng.uniform(0.01, 0.12))


def medley(rng):
    k = rng.integers(3, 8)
    radii = 2.2 ** rng.random(k)
    centres = pack(rng, radii * rng.uniform(1, 1.1), 2)
    counts = 20 + rng.multinomial(400 - 20 * k, radii / radii.sum())
    kinds = (
        lambda n: ball(rng, n),
        lambda n: 0.38 * rng.normal(size=(n, 2)),
        lambda n: box(rng, n, 1.4, 1.4),
        lambda n: box(rng, n, 1.9, 0.4),
        lambda n: arc(rng, n, 0.9, 0, rng.uniform(2, 5)) + 0.05 * rng.normal(size=(n, 2)),
    )
    parts = [turn(rng, rng.choice(kinds)(n)) for n in counts]
    return [c + r * part for c, r, part in zip(centres, radii, parts, strict=True)]


def blobs_in_a_frame(rng):
    k = rng.integers(2, 6)
    sd = min(0.84 * np.sin(np.pi / k) / rng.uniform(5, 8), 0.12)
    inner = [c + sd * rng.normal(size=(200 // k, 2)) for c in polar(0.42, TAU * np.arange(k) / k)]
    frame = polyline(rng, 200, [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    return [*inner, *blur(rng, [frame], rng.uniform(0.01, 0.06))]


def slits(rng):
    k, step, height = rng.integers(2, 4), rng.uniform(1.1, 1.25), rng.uniform(1, 2)
    return [box(rng, 400 // k, 1, height) + np.array([i * step, 0]) for i in range(k)]


GROUPS = {
    "shapes": (
        discs, bridged_discs, tiles, bars, rings, moons, spirals, linked_rings, core_and_shell,
        blobs_in_an_arc, drawn_discs, disc_in_a_bowl, face, letters, diamonds, parabolas, circles,
        long_spirals, waves, sheets, medley, blobs_in_a_frame, slits,
    ),
}  # fmt: skip
