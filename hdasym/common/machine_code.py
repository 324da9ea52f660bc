"""Numba's cache of machine code, made so that it never runs old code and never stops a run."""

from contextlib import AbstractContextManager, suppress
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


def jit(function: Any, fingerprint: bytes) -> Any:
    """Numba's version of the function. Stored code is used only if it has this `fingerprint`."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError, OSError):  # there is nowhere to store it, as in a read-only image
        dispatcher._cache = _Cache(function, fingerprint)
    return dispatcher


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any, fingerprint: bytes) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, fingerprint)

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:
        """A full disk or a damaged file only means that the function is compiled again."""
        return suppress(OSError, EOFError, UnpicklingError)


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """Files of code that carry their own label.

    Numba writes its index before the code, and reuses file names. So after a failed write, or
    while another process writes, a new index can point at old code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return stored[2] if stored and stored[:2] == (self._source_stamp, key) else None
