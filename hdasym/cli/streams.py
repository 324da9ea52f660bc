"""Standard output and error that a closed pipe cannot break."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from hdasym.common.errors import InputError


@contextmanager
def safe_streams() -> Iterator[None]:
    """Within the block, a reader that leaves, as `head` does, changes neither files nor status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show ρ
        sys.stdout.reconfigure(errors="backslashreplace")
    out, err = _Stream(sys.stdout, holds_result=True), _Stream(sys.stderr, holds_result=False)
    with redirect_stdout(out), redirect_stderr(err):
        yield


class _Stream:
    def __init__(self, stream: Any, *, holds_result: bool) -> None:
        self._stream = stream or io.StringIO()  # None if the shell closed it
        self._holds_result = holds_result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            # Python flushes the stream again on exit, and a failure then gives status 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._holds_result and not isinstance(error, BrokenPipeError):
                raise InputError(f"cannot print the result: {error.strerror}.") from None
        return len(text)
