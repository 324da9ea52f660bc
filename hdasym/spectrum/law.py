"""The Marchenko-Pastur law in closed form, for a ratio λ > 0 and mean 1.

These need NumPy alone. `marchenko_pastur` wraps them as a SciPy distribution.
"""

from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]


def edges(ratio: ArrayLike) -> tuple[Floats, Floats]:
    """λ± = (1 ± √λ)², the ends of the continuous part."""
    root = np.sqrt(ratio)
    return (1 - root) ** 2, (1 + root) ** 2


def atom(ratio: ArrayLike) -> Floats:
    """The mass at 0, max(0, 1 − 1/λ)."""
    return np.asarray(1 - 1 / np.maximum(ratio, 1.0))


def density(x: ArrayLike, ratio: ArrayLike) -> Floats:
    """√((λ₊ − x)(x − λ₋)) / (2πλx) between the edges, and 0 elsewhere. The atom is not in it."""
    x = np.asarray(x, dtype=float)
    height = _half_chord(x, ratio)
    return np.asarray(height / (2 * np.pi * np.asarray(ratio) * np.where(height > 0, x, 1)))


def cdf(x: ArrayLike, ratio: ArrayLike) -> Floats:
    """P(X ≤ x), the atom included."""
    ratio = np.asarray(ratio, dtype=float)
    low, high = edges(ratio)
    y = np.clip(x, low, high)
    chord = _half_chord(y, ratio)
    # Both angles run from 0 to π between the edges. Unlike arcsin, arctan2 is accurate at the ends.
    outer = np.arctan2(chord, 1 + ratio - y)
    inner = np.arctan2(np.abs(1 - ratio) * chord, (1 - ratio) ** 2 - (1 + ratio) * y)
    mass = (chord + (1 + ratio) * outer - np.abs(1 - ratio) * inner) / (2 * np.pi * ratio)
    inside = np.clip(atom(ratio) + mass, atom(ratio), 1)
    return np.where(np.less(x, 0), 0.0, np.where(y >= high, 1.0, inside))


def moment(order: int, ratio: ArrayLike) -> Floats:
    """E Xᵏ = Σⱼ N(k, j + 1) λʲ with N the Narayana numbers, for k ≥ 1."""
    narayana = [comb(order, j) * comb(order, j + 1) / order for j in range(order)]
    return np.asarray(np.polyval(narayana, np.asarray(ratio, dtype=float)))


def catalan(order: int) -> int:
    """1, 2, 5, 14, … from order 1: the moments at λ = 1."""
    return comb(2 * order, order) // (order + 1)


def kolmogorov_distance(values: Floats, ratio: float) -> float:
    """The largest gap between the law's cdf and that of `values`, on both sides of every jump."""
    ordered = np.sort(values)
    steps = np.arange(len(ordered) + 1) / len(ordered)
    at = cdf(ordered, ratio)
    before = np.where(ordered > 0, at, 0.0)
    return float(max(np.max(steps[1:] - at), np.max(before - steps[:-1])))


def _half_chord(x: Floats, ratio: ArrayLike) -> Floats:
    """√((λ₊ − x)(x − λ₋)) between the edges, and 0 elsewhere."""
    low, high = edges(ratio)
    inside = np.clip(x, low, high)
    return np.asarray(np.sqrt((high - inside) * (inside - low)))
