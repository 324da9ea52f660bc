"""Finished pieces of a long run, kept so that the run can resume."""

import hashlib
import json
import os
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hdasym.common.errors import InputError
from hdasym.common.records import LIBRARIES

_SECONDS_BETWEEN_WRITES = 1.0  # a shorter run leaves no trace


@cache
def _fingerprint() -> bytes:
    """A digest that changes with anything that could change a result: our code or a library."""
    package = Path(__file__).parents[1]
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    libraries = [version(name) for name in LIBRARIES]
    return hashlib.sha256(sources + " ".join(libraries).encode()).digest()


class SavedProgress:
    """One line of JSON for each finished task, in a file named after the run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / ".progress"
        self._missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
        self.path: Path | None = None
        self._saved: dict[str, Any] = {}
        self._pending: list[str] = []
        self._written = time.monotonic()

    def open(self, run: str) -> None:
        """Read what was kept for this run, unless one is open already."""
        if self.path is None:
            self.path = self.folder / f"{_key(run)}.jsonl"
            with suppress(OSError):
                for line in self.path.read_bytes().splitlines():
                    with suppress(ValueError, TypeError):  # a kill can cut the last line short
                        self._saved.update(json.loads(line))

    def recall(self, identity: str) -> Any:
        """What was kept for this task, or None. A run with no name takes its first task's."""
        self.open(identity)
        return self._saved.pop(_key(identity), None)

    def keep(self, identity: str, result: Any) -> None:
        """Save a task's result, at the latest on the next `flush`."""
        self._pending.append(json.dumps({_key(identity): result}))
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self.flush()

    def flush(self) -> None:
        """Write the results that are still waiting."""
        if self.path is None or not self._pending:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as stream:
                stream.write("".join(f"\n{line}" for line in self._pending))
        except OSError as error:
            raise InputError(
                f"cannot keep progress in {self.folder}: {error.strerror}. "
                "Choose another folder with --out."
            ) from error
        self._pending, self._written = [], time.monotonic()

    def discard(self) -> None:
        """Remove the file, and the folders made for it if that leaves them empty."""
        with suppress(OSError):
            if self.path:
                self.path.unlink()
                self.folder.rmdir()
                for folder in self._missing:
                    folder.rmdir()


def _key(identity: str) -> str:
    return hashlib.sha256(_fingerprint() + identity.encode()).hexdigest()[:32]
