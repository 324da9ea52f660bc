"""Inner products and distances of samples, to full precision wherever the origin lies."""

import os
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError

Floats = NDArray[np.float64]

MAX_SAMPLES = 20_000
# The distances, the inner products, the kernel, and one temporary.
_MATRICES = 4
# Below this share of the squared norms, a distance from inner products has lost six digits.
_CANCELLED = 1e-6
_LARGEST_VALUE = 1e60


def check_fits(n_samples: int) -> None:
    """Refuse at once a table whose kernel matrix would not fit in memory."""
    needed = 8 * _MATRICES * n_samples**2
    if n_samples > MAX_SAMPLES or not _can_hold(needed):
        raise InputError(
            f"{n_samples:,} samples need {needed / 1e9:,.1f} GB of memory for their kernel matrix; "
            f"the limit is the machine's memory, and {MAX_SAMPLES:,} samples. If the rows are "
            "features, turn the table (--samples columns); otherwise take a subset."
        )


def _can_hold(n_bytes: int) -> bool:
    try:
        np.empty(n_bytes, dtype=np.uint8)  # Never touched, so it only asks the system.
    except MemoryError:
        return False
    return os.name != "posix" or n_bytes <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


class SamplePairs:
    """All that a kernel sees of the pairs (x, y), for x in `values` and y in `others`."""

    def __init__(self, values: Floats, others: Floats | None = None) -> None:
        self.values, self.others = values, values if others is None else others
        self.d = values.shape[1]
        if max(values.max(), -values.min()) > _LARGEST_VALUE:
            raise InputError(f"values past {_LARGEST_VALUE:g} overflow. Take logs, or rescale.")

    @cached_property
    def xy(self) -> Floats:
        return self.values @ self.others.T

    @property
    def xx(self) -> Floats:
        return _norms(self.values)[:, None]

    @property
    def yy(self) -> Floats:
        return _norms(self.others)[None, :]

    @cached_property
    def dist2(self) -> Floats:
        """Taken about the centre, and again by subtraction for pairs that nearly coincide."""
        centre = self.others.mean(axis=0)
        x = self.values - centre
        y = x if self.others is self.values else self.others - centre
        xx, yy, squares = _norms(x), _norms(y), x @ y.T
        for i, row in enumerate(squares):
            norms = xx[i] + yy
            row[:] = norms - 2 * row
            close = np.flatnonzero(row <= _CANCELLED * norms)
            row[close] = _norms(self.others[close] - self.values[i])
        return np.asarray(squares)

    @cached_property
    def median(self) -> float:
        """The median squared distance between distinct samples, to four digits."""
        step = len(self.dist2) // 1000 + 1
        some = self.dist2[::step]
        return float(f"{np.median(some[some > 0]):.4g}") if some.any() else 1.0


def _norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
