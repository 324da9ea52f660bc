"""The exact error of Lloyd's algorithm on two points x1, x2 of one class and a point y of another.

It starts from x1 and y, and fails if ‖x2 − x1‖² > ‖x2 − y‖². Step 3 changes that outcome only if
one squared distance is four times another, which is far rarer in the cases used here.
"""

from itertools import pairwise

import numpy as np
from scipy.integrate import quad
from scipy.optimize import minimize_scalar


def three_points(mean, variance=1, spike=None):
    """N(mean, variance) against N(0, 1). The first class's first coordinate may have a `spike`."""
    if spike is None:
        return {"population": [{"n": 2, "mean": mean, "variance": variance}, {"n": 1}]}
    first = {"n": 2, "mean": mean, "variance": [spike, variance]}
    return {"blocks": [1], "population": [first, {"n": 1}]}


def log10_error(d, mean, variance=1, spike=None):
    """The tail of the quadratic form, by inverting its moment generating function."""
    blocks = [(d, variance)] if spike is None else [(1, spike), (d - 1, variance)]
    terms = []
    for size, s in blocks:
        # A coordinate of (x2 − x1, x2 − y) is root · (z + shift), for standard normals z.
        root = np.linalg.cholesky([[2 * s, s], [s, s + 1]])
        values, vectors = np.linalg.eigh(root.T @ np.diag([1, -1]) @ root)
        terms.append((size, values, vectors.T @ np.linalg.solve(root, [0, mean])))

    def exponent(t):
        return -np.log(t) + sum(
            size
            * (t * values * shift**2 / (1 - 2 * t * values) - np.log(1 - 2 * t * values) / 2).sum()
            for size, values, shift in terms
        )

    pole = 1 / (2 * max(values.max() for _, values, _ in terms))
    saddle = minimize_scalar(exponent, bounds=(0, pole), options={"xatol": 1e-9 * pole}).x
    top = exponent(saddle)
    edges = np.append(0, saddle * np.geomspace(1e-3, 1e3, 40))
    area = sum(
        quad(lambda y: np.exp(exponent(saddle + 1j * y) - top).real, low, high, limit=200)[0]
        for low, high in pairwise(edges)
    )
    return float((top + np.log(area / np.pi)) / np.log(10))
