"""Populations given from Python, at one finite d."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hdasym.clustering.base import Floats
from hdasym.errors import InputError
from hdasym.model.numbers import mp
from hdasym.simulation.draws import Draw, Sampler

_PILOT_ROWS = 16


@dataclass(frozen=True, eq=False)
class Source:
    """A class of `n` points. `draw(rng, n)` gives an n × d array."""

    n: int
    draw: Callable[[Generator, int], ArrayLike]

    @classmethod
    def normal(cls, n: int, mean: ArrayLike, covariance: ArrayLike) -> "Source":
        """N(mean, covariance). The covariance is a matrix, or its diagonal, or one variance."""
        centre, spread = np.asarray(mean, float), np.asarray(covariance, float)
        if centre.ndim != 1 or spread.shape != centre.shape * spread.ndim or spread.ndim > 2:
            raise InputError(
                f"covariance: shape {spread.shape} does not fit a mean of shape {centre.shape}. "
                "Give a vector of length d and a d × d matrix."
            )
        if not np.isfinite(spread).all() or not np.allclose(spread, spread.T):
            raise InputError("covariance: it must be finite and symmetric.")
        values, vectors = np.linalg.eigh(spread) if spread.ndim == 2 else (spread, None)
        if values.min() < -1e-10 * np.abs(values).max():  # beyond the rounding of a singular matrix
            raise InputError(f"covariance: it has the negative eigenvalue {values.min():.3g}.")
        return cls(n, _Normal(centre, np.sqrt(np.maximum(values, 0)), vectors))

    def rows(self, rng: Generator, count: int) -> Floats:
        rows = np.asarray(self.draw(rng, count), dtype=float)
        if rows.ndim != 2 or len(rows) != count or not np.isfinite(rows).all():
            raise InputError(
                f"draw(rng, {count}) must give {count} rows of finite numbers, but gave an array "
                f"of shape {rows.shape}" + ("." if np.isfinite(rows).all() else " with NaN or ∞.")
            )
        return rows


@dataclass(frozen=True, eq=False)
class _Normal:
    mean: Floats
    deviations: Floats
    directions: Floats | None

    def __call__(self, rng: Generator, n: int) -> Floats:
        z = rng.standard_normal((n, len(self.mean))) * self.deviations
        return self.mean + (z if self.directions is None else z @ self.directions.T)


class DataSampler(Sampler):
    """Its `means` and `traces` are rough estimates. They only centre the sums, so any would do."""

    name, discrete, unit = "direct", True, mp.one

    def __init__(self, sources: Sequence[Source]) -> None:
        rng = np.random.default_rng(0)
        pilots = [source.rows(rng, _PILOT_ROWS) for source in sources]
        widths = {pilot.shape[1] for pilot in pilots}
        if len(widths) > 1:
            raise InputError(f"the classes must share one dimension, but have {sorted(widths)}.")
        self.sources, self.sizes, self.d = sources, tuple(s.n for s in sources), widths.pop()
        centres = np.array([pilot.mean(axis=0) for pilot in pilots])
        traces = [float(pilot.var(axis=0).sum()) for pilot in pilots]
        self._basis = np.linalg.qr(centres.T)[0]
        self._centres, self._traces = (np.repeat(x, self.sizes, axis=0) for x in (centres, traces))
        # Differences first: a common mean of 1e9 would leave them few digits.
        first = [mp.mpf(x) for x in centres[0] @ self._basis]
        shifts = (centres - centres[0]) @ self._basis
        self.means = [[x + y for x, y in zip(first, row.tolist(), strict=True)] for row in shifts]
        self.traces = [mp.mpf(trace) for trace in traces]
        self.numbers = sum(self.sizes) * (self.d + sum(self.sizes))

    def draw(self, rng: Generator, batch: int) -> Draw:
        data = [np.vstack([s.rows(rng, s.n) for s in self.sources]) for _ in range(batch)]
        e = np.array(data) - self._centres
        return Draw(e @ e.transpose(0, 2, 1) - np.diag(self._traces), e @ self._basis)
