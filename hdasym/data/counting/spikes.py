"""Telling signal from noise in many dimensions, by a Marchenko-Pastur law fitted to the noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdasym.hirota.records.count import Bulk, Matrix
from hdasym.spectrum import law
from hdasym.spectrum.law import Floats

# With fewer dimensions there are too few eigenvalues to fit a law to, and little noise to remove.
MANY_DIMENSIONS = 20
MOST_SPIKES = 64


@dataclass(frozen=True)
class FittedLaw:
    """The law of shift + scale · X, X being Marchenko-Pastur of the given ratio."""

    ratio: float = 1.0
    scale: float = 1.0
    shift: float = 0.0

    @classmethod
    def matching(cls, values: Floats) -> Self:
        """Match mean, deviation and skewness, which for X are 1, √λ and √λ."""
        mean = values.mean()
        deviation = max(values.std(), 1e-9 * abs(mean), 1e-30)  # or equal values split on rounding
        # The law is never skewed to the left, and is all but a semicircle at this floor.
        skewness = max(np.mean(((values - mean) / deviation) ** 3), 0.01)
        scale = deviation / skewness
        return cls(float(skewness**2), float(scale), float(mean - scale))

    def threshold(self, size: int) -> float:
        """The upper edge, plus four times the Tracy-Widom scale of the largest of `size` values."""
        root = np.sqrt(self.ratio)
        fluctuation = root * (1 + root) ** (4 / 3) * size ** (-2 / 3)
        return float(self.shift + self.scale * (law.edges(self.ratio)[1] + 4 * fluctuation))

    def beside(self, eigenvalues: Floats, leading: int, matrix: Matrix) -> Bulk:
        """The record of a descending spectrum, all but `leading` of it compared with this law."""
        low, high = law.edges(self.ratio)
        # Points crowd at the edges, where the density is steep.
        x = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, 160)) ** 2
        rest = (eigenvalues[leading:] - self.shift) / self.scale
        return Bulk(
            matrix=matrix,
            eigenvalues=tuple(eigenvalues.tolist()),
            leading=leading,
            ratio=self.ratio,
            scale=self.scale,
            shift=self.shift,
            distance=law.kolmogorov_distance(rest, self.ratio),
            grid=tuple((self.shift + self.scale * x).tolist()),
            density=tuple((law.density(x, self.ratio) / self.scale).tolist()),
            cdf=tuple(law.cdf(x, self.ratio).tolist()),
        )


def denoise(points: Floats) -> tuple[Floats, Bulk] | None:
    """Each row's coordinates along the spikes, then the length of what is left of it.

    That length separates classes that differ only in variance. The spikes are those of the rows
    scaled to length 1, since unequal variances would smear the bulk. None means that the points
    are best left as they are.
    """
    n_rows, rank = points.shape
    if rank < min(MANY_DIMENSIONS, n_rows - 1):
        return None
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions = points / np.maximum(lengths, 1e-9 * lengths.max())  # a row may be at the centre
    directions -= directions.mean(axis=0)
    eigenvalues, axes = np.linalg.eigh(directions.T @ directions)
    eigenvalues, axes = np.maximum(eigenvalues[::-1], 1e-12), axes[:, ::-1]
    n_spikes = count_spikes(eigenvalues, n_rows)
    if n_spikes == 0 and rank < min(MOST_SPIKES, n_rows / 3):
        return None  # as many clusters as dimensions would leave no direction standing out
    along = points @ axes[:, :n_spikes]
    left = np.linalg.norm(points - along @ axes[:, :n_spikes].T, axis=1)
    bulk = FittedLaw.matching(eigenvalues[n_spikes:]).beside(eigenvalues, n_spikes, "directions")
    return np.column_stack([along, left]).round(10), bulk  # lest rounding error show clusters


def count_spikes(eigenvalues: Floats, n_rows: int) -> int:
    """The last of the descending eigenvalues that lies beyond the law fitted to those after it.

    The law comes from the spectrum's own moments, because correlated features widen the bulk past
    the textbook edge. Working upward from the bulk keeps spikes of one size from hiding each other.
    """
    size = len(eigenvalues)
    for c in range(min(MOST_SPIKES, n_rows // 2, size - 5), 0, -1):
        if eigenvalues[c - 1] > FittedLaw.matching(eigenvalues[c:]).threshold(size - c):
            return c
    return 0
