"""The Marchenko-Pastur law fitted to the bulk of a spectrum: all but its leading eigenvalues."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdasym.hirota.records.count import Bulk, Matrix
from hdasym.spectrum import law
from hdasym.spectrum.law import Floats


@dataclass(frozen=True)
class FittedLaw:
    """The law of shift + scale · X, X being Marchenko-Pastur of the given ratio."""

    ratio: float = 1.0
    scale: float = 1.0
    shift: float = 0.0

    @classmethod
    def matching(cls, values: Floats) -> Self:
        """The law with the mean, deviation and skewness of `values`; X has 1, √λ and √λ."""
        mean = values.mean()
        deviation = max(values.std(), 1e-9 * abs(mean), 1e-30)  # or equal values split on rounding
        # The law is never skewed to the left, and is all but a semicircle at this floor.
        skewness = max(np.mean(((values - mean) / deviation) ** 3), 0.01)
        scale = deviation / skewness
        return cls(float(skewness**2), float(scale), float(mean - scale))

    def threshold(self, size: int) -> float:
        """The level above which an eigenvalue is no longer noise, in a bulk of `size` values.

        It is the upper edge, plus four times the Tracy-Widom scale of the largest value.
        """
        root = np.sqrt(self.ratio)
        fluctuation = root * (1 + root) ** (4 / 3) * size ** (-2 / 3)
        return float(self.shift + self.scale * (law.edges(self.ratio)[1] + 4 * fluctuation))

    def compare(self, eigenvalues: Floats, leading: int, matrix: Matrix) -> Bulk:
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
