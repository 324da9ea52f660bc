"""Artificial rounding errors, to see whether an answer depends on the real ones."""

from dataclasses import dataclass

import numpy as np

from hdasym.algorithms.base import Floats

UNDERFLOW = 1e-300  # an absolute error that covers what floats lose near 0


@dataclass(frozen=True)
class Jitter:
    """Random errors of relative size `size`; none without an `rng`.

    From the same generator state, the opposite `size` gives the opposite errors.
    """

    size: float = 0.0
    rng: np.random.Generator | None = None

    def __call__(self, values: Floats, error: float = 0.0) -> Floats:
        """The values with a relative error, and an absolute one of up to `error`."""
        if self.rng is None:
            return values
        reach = self.size * np.abs(values) + np.copysign(error, self.size)
        return np.asarray(values + reach * self.rng.uniform(-1, 1, values.shape))
