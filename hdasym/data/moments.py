"""Unbiased estimates of the theory's quantities from labelled samples.

Each is a U-statistic: no sample is ever paired with itself. The plug-in ‖x̄_1 − x̄_2‖² exceeds Δ by
tr Σ_1/n_1 + tr Σ_2/n_2, which in high dimension is often more than Δ itself.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtr, stdtrit

from hdasym.algorithms.base import Floats, Ints
from hdasym.data.records.advice import Separation


def trace(dist2: Floats) -> float:
    """tr Σ, or β in kernel space, from one class's squared distances."""
    n = len(dist2)
    return float(dist2.sum() / (2 * n * (n - 1)))


def trace_of_square(dist2: Floats) -> float:
    """tr Σ², as the mean of ((x_i − x_j)·(x_k − x_l))²/4 over distinct samples, for any law.

    That takes four samples. For three, the estimate is the one that is unbiased for a normal law.
    """
    n, rows = len(dist2), dist2.sum(axis=1)
    if n == 3:  # tr S² − (tr S)²/2, which depends only on how the three distances differ
        return float(dist2[np.triu_indices(3, 1)].var() / 4)
    total = (dist2**2).sum() - 2 * (rows @ rows) / (n - 2) + rows.sum() ** 2 / ((n - 1) * (n - 2))
    return max(0.0, float(total / (4 * n * (n - 3))))


def gap(dist2: Floats, one: Ints, other: Ints) -> float:
    """Δ = ‖μ_1 − μ_2‖², or Δ_k in kernel space. Noise can make it negative."""
    within = trace(dist2[np.ix_(one, one)]) + trace(dist2[np.ix_(other, other)])
    return float(dist2[np.ix_(one, other)].mean()) - within


def separations(
    kernel: str, matrix: Floats, dist2: Floats, classes: dict[str, Ints]
) -> list[Separation]:
    """The κs, Δ_k and ρ for each pair of classes. `dist2` is in kernel space."""
    found = []
    for (first, one), (second, other) in combinations(classes.items(), 2):
        blocks = matrix[np.ix_(one, one)], matrix[np.ix_(other, other)]
        stars = [float(block.diagonal().mean()) for block in blocks]
        betas = [trace(dist2[np.ix_(members, members)]) for members in (one, other)]
        delta = gap(dist2, one, other)
        lower, upper = rho_interval(dist2, one, other)
        found.append(
            Separation(
                kernel=kernel,
                classes=(first, second),
                kappa_1=_off_diagonal_mean(blocks[0]),
                kappa_2=_off_diagonal_mean(blocks[1]),
                kappa_3=float(matrix[np.ix_(one, other)].mean()),
                kappa_star_1=stars[0],
                kappa_star_2=stars[1],
                Delta_k=delta,
                rho=abs(betas[0] - betas[1]) / delta if delta > 0 else None,
                rho_lower=lower,
                rho_upper=upper,
            )
        )
    return found


def _off_diagonal_mean(block: Floats) -> float:
    return float(block.mean(where=~np.eye(len(block), dtype=bool)))


def rho_interval(dist2: Floats, one: Ints, other: Ints) -> tuple[float, float | None]:
    """Fieller's 95% interval for |β_1 − β_2|/Δ_k, with jackknife variances. None is ∞.

    It holds each r for which (β_1 − β_2) − r Δ_k may be 0, and has no end where Δ_k may be 0.
    """
    scaled = dist2 / (np.abs(dist2).max() or 1)
    a = trace(scaled[np.ix_(one, one)]) - trace(scaled[np.ix_(other, other)])
    b = gap(scaled, one, other)
    covariance = _jackknife(scaled, one, other, 1) + _jackknife(scaled, other, one, -1)
    (vaa, vab), (_, vbb) = covariance * stdtrit(min(len(one), len(other)) - 1, 0.975) ** 2
    # (a − rb)² ≤ vaa − 2r vab + r² vbb, written as p r² − 2q r + s ≤ 0.
    p, q, s = b * b - vbb, a * b - vab, a * a - vaa
    root = math.sqrt(max(q * q - p * s, 0.0))
    lower = float(s / (abs(q) + root)) if s > 0 and abs(q) + root > 0 else 0.0
    return lower, float((abs(q) + root) / p) if p > 0 and b > 0 else None


def _jackknife(dist2: Floats, own: Ints, other: Ints, sign: int) -> Floats:
    """One class's part of the covariance of (β_1 − β_2, Δ_k)."""
    n = len(own)
    within, across = dist2[np.ix_(own, own)].sum(axis=1), dist2[np.ix_(own, other)].mean(axis=1)
    betas = -within / ((n - 1) * (n - 2))  # With each sample left out, up to a constant.
    return np.cov(sign * betas, -across / (n - 1) - betas, ddof=0) * (n - 1)


def margin_error(dist2: Floats, classes: Sequence[Ints]) -> float:
    """Σ (n_i − 1) Φ(−z_i)/N: the share that step 2 misplaces, if the margin is normal.

    For x in class i the margin is dist²(x, a point of another class) − dist²(x, another point of
    its own), and z_i is its mean over its deviation. Several rivals count as independent.
    """
    scaled, wrong = dist2 / (np.abs(dist2).max() or 1), 0.0
    for own in classes:
        n = len(own)
        near = scaled[np.ix_(own, own)][~np.eye(n, dtype=bool)].reshape(n, n - 1)
        safe = 1.0
        for far in (scaled[np.ix_(own, other)] for other in classes if other is not own):
            means = far.mean(axis=1) - near.mean(axis=1)
            deviation = math.sqrt(means.var() + (far.var(axis=1) + near.var(axis=1)).mean())
            safe *= ndtr(means.mean() / deviation) if deviation else means.mean() > 0
        wrong += (n - 1) * (1 - safe)
    return float(wrong / len(dist2))
