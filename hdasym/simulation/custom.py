"""Populations given from Python, at one finite d."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hdasym.algorithms.base import Floats
from hdasym.common.errors import InputError
from hdasym.model.latent import Randomness
from hdasym.model.numbers import mp
from hdasym.simulation.draws import Draw, Sampler

_PILOT_ROWS = 16


@dataclass(frozen=True, eq=False)
class Source:
    """A class of `n` points. `draw(rng, n)` gives an n × d array."""

    n: int
    draw: Callable[[Generator, int], ArrayLike]

    def __post_init__(self) -> None:
        if not (isinstance(self.n, Integral) and self.n >= 1 and callable(self.draw)):
            raise InputError(
                "Source(n, draw) takes a sample size, 1 or more, and a function draw(rng, n), but "
                f"got {self.n!r} and a {type(self.draw).__name__}."
            )

    @classmethod
    def normal(cls, n: int, mean: ArrayLike, covariance: ArrayLike) -> Source:
        """N(mean, covariance). The covariance is a matrix, or its diagonal, or one variance."""
        centre, spread = _numbers(mean, "mean"), _numbers(covariance, "covariance")
        if centre.ndim != 1 or spread.shape != centre.shape * spread.ndim or spread.ndim > 2:
            raise InputError(
                f"covariance: shape {spread.shape} does not fit a mean of shape {centre.shape}. "
                "Give a vector of length d and a d × d matrix."
            )
        if np.abs(spread - spread.T).max() > 1e-6 * np.abs(spread).max():  # past single precision
            raise InputError("covariance: it must be symmetric.")
        values, vectors = np.linalg.eigh(spread) if spread.ndim == 2 else (spread, None)
        if values.min() < -1e-10 * np.abs(values).max():  # beyond the rounding of a singular matrix
            raise InputError(f"covariance: it has the negative eigenvalue {values.min():.3g}.")
        return cls(n, _Normal(centre, np.sqrt(np.maximum(values, 0)), vectors))

    def rows(self, rng: Generator, d: int | None = None) -> Floats:
        """One sample. `d` is the number of columns, once that is known."""
        rows = _numbers(self.draw(rng, self.n), f"draw(rng, {self.n})")
        if rows.ndim != 2 or rows.shape != (self.n, d or rows.shape[1]):
            raise InputError(
                f"draw(rng, {self.n}): it must give {self.n} rows of {d or 'd'} numbers, the same "
                f"for every class and every call, but gave an array of shape {rows.shape}."
            )
        return rows


def _numbers(given: ArrayLike, name: str) -> Floats:
    try:
        array = np.array(given, float)  # a copy, as a function may fill the same buffer again
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected an array of numbers ({error}).") from None
    if not (array.size and np.isfinite(array).all()):
        raise InputError(f"{name}: expected finite numbers, but got none, NaN or ∞.")
    return array


@dataclass(frozen=True, eq=False)
class _Normal:
    mean: Floats
    deviations: Floats
    directions: Floats | None

    def __call__(self, rng: Generator, n: int) -> Floats:
        z = rng.standard_normal((n, len(self.mean))) * self.deviations
        return self.mean + (z if self.directions is None else z @ self.directions.T)


class DataSampler(Sampler):
    """Draws from a user's sources.

    Its `means` and `traces` are rough estimates. They only centre the sums, so any would do.
    """

    name = "direct"

    def __init__(self, sources: Sequence[Source]) -> None:
        rng = np.random.default_rng(0)
        self.sources, self.sizes = sources, tuple(int(source.n) for source in sources)
        self.d = sources[0].rows(rng).shape[1]
        pilots = [
            np.vstack([source.rows(rng, self.d) for _ in range(-(-_PILOT_ROWS // source.n))])
            for source in sources
        ]
        self.discrete = any(len(np.unique(pilot)) < pilot.size for pilot in pilots)
        self.unit = mp.one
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

    def vectors(self, rng: Randomness, batch: int) -> Floats:
        """The samples of `batch` replicates."""
        assert isinstance(rng, Generator)  # a user's function cannot be fed latent normals
        return np.array(
            [np.vstack([s.rows(rng, self.d) for s in self.sources]) for _ in range(batch)]
        )

    def draw(self, rng: Randomness, batch: int) -> Draw:
        e = self.vectors(rng, batch) - self._centres
        return Draw(e @ e.transpose(0, 2, 1) - np.diag(self._traces), e @ self._basis)
