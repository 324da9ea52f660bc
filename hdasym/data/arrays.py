"""The arrays that users pass in Python: dense or sparse, masked, or from pandas."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from hdasym.common.errors import InputError

MAX_SAMPLES = 20_000
# Matrices held at once: the distances, the inner products, the kernel, and one temporary.
_MATRICES = 4


def as_floats(data: Any) -> NDArray[np.float64]:
    """`data` as a dense array of real numbers, with NaN for each missing one."""
    if isinstance(data, str | os.PathLike):
        raise InputError("the data must be numbers, not a path. Pass hdasym.read_table(path).")
    try:
        cells = np.asarray(dense_with_nan(data))
        if kind := {"c": "complex", "M": "dates", "m": "durations"}.get(cells.dtype.kind):
            raise TypeError(f"some are {kind}")
        return np.asarray(cells, dtype=np.float64, order="C")  # The order affects rounding.
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"the data must be a table of real numbers ({error}). Leave out names and labels."
        ) from error


def dense_with_nan(data: Any) -> Any:
    """`data` made dense, with NaN for masked cells and pandas's NA. Anything else is unchanged."""
    if hasattr(data, "toarray"):
        if not _can_hold(needed := 8 * data.shape[0] * data.shape[-1]):
            raise InputError(
                f"the sparse matrix needs {needed / 1e9:,.1f} GB of memory as a dense one. "
                "Keep fewer features."
            )
        return data.toarray()
    cells = np.ma.asarray(data)
    missing = np.ma.getmask(cells) | (cells.dtype == object and pd.isna(cells.data))
    return np.where(missing, np.nan, cells.data) if missing.any() else data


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
        np.empty(n_bytes, dtype=np.uint8)  # Never written to, so it takes no real memory.
    except MemoryError:
        return False
    return os.name != "posix" or n_bytes <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
