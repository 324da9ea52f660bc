"""What the families are made of."""

import numpy as np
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


def polyline(rng, n, corners):
    corners = np.array(corners, dtype=float)
    lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    at = rng.uniform(0, lengths[-1], n)
    return np.column_stack([np.interp(at, lengths, column) for column in corners.T])


def blur(rng, parts, sd):
    return [part + sd * rng.normal(size=part.shape) for part in parts]


def turn(rng, points):
    return points @ special_ortho_group.rvs(points.shape[1], random_state=rng)
