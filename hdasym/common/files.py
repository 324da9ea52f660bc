"""Writing reports without replacing or deleting any file of the user's.

The hidden folder `.hdasym` lists each report's files with their SHA-256 digests. A file belongs to
hdasym only if it is listed there, still has that digest, and is no input of the running command.
Any other stays as it is, and the new version goes beside it: `index.html` as `index.new.html`.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path, PurePosixPath
lazy import json

from hdasym.common.errors import InputError

type Content = str | bytes

_LISTS = ".hdasym"
_inputs: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())
_kept: ContextVar[set[Path]] = ContextVar("kept")


@contextmanager
def writing_to(folder: Path | None, inputs: Iterable[Path]) -> Iterator[set[Path]]:
    """Wrap a command's work: refuse an unwritable folder at once, and protect the `inputs`.

    The set that it gives collects the user's files that had the name of a report's file.
    """
    for target in (folder, folder / _LISTS) if folder else ():
        nearest = next(path for path in (target, *target.parents) if os.path.lexists(path))
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise _unwritable(target, error) from error
    kept: set[Path] = set()
    with _inputs.set(tuple(inputs)), _kept.set(kept):
        yield kept


def kept_files() -> set[Path]:
    """The set that `writing_to` gives."""
    return _kept.get(set())


class ReportFiles:
    """The files of the report `name` in `folder`. File names are relative to that folder.

    `add` each file and then `save`, which also removes what an earlier run left and this one lacks.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self._list = folder / _LISTS / f"{name}.json"
        self._names: dict[str, str] = {}  # the name asked for → the name given
        self._contents: dict[str, bytes] = {}
        try:
            stored = json.loads(self._list.read_bytes())
            self._earlier_names, self._digests = dict(stored["names"]), dict(stored["sha256"])
        except OSError, ValueError, KeyError, TypeError:  # then every file counts as the user's
            self._earlier_names, self._digests = {}, {}

    def saved_as(self, name: str) -> str:
        """The name that this file got when the report was last saved."""
        return str(self._earlier_names.get(name, name))

    def free_name(self, name: str) -> str:
        """The name under which a new version of this file can be written."""
        path = PurePosixPath(name)
        marks = ("" if n == 0 else ".new" if n == 1 else f".new{n}" for n in count())
        if path.parent.name and not self._can_hold_files(str(path.parent)):
            folders = filter(self._can_hold_files, (f"{path.parent}{mark}" for mark in marks))
            return self.free_name(f"{next(folders)}/{path.name}")
        names = (str(path.with_stem(path.stem + mark)) for mark in marks)
        return next(name for name in names if not self._is_users(name))

    def add(self, name: str, content: Content) -> str:
        """Include a file, and return the name that it gets."""
        data = content.encode() if isinstance(content, str) else content
        if self._is_users(name) and _digest_of(self.folder / name) == _digest(data):
            self._names[name] = name  # it says the same already, and stays the user's
        else:
            self._names[name] = self.free_name(name)
            self._contents[self._names[name]] = data
            self.note_if_users(name)
        return self._names[name]

    def note_if_users(self, name: str) -> bool:
        """Whether a file of the user's has this name. If so, the command will say that it stays."""
        if found := self._is_users(name):
            kept_files().add(self.folder / name)
        return found

    def save(self) -> None:
        """Write the files that were added, and remove the report's other ones."""
        stale = [name for name in self._digests.keys() - self._contents.keys() if self._owns(name)]
        digests = {name: _digest(data) for name, data in self._contents.items()}
        listing = json.dumps({"names": self._names, "sha256": digests}, indent=1).encode()
        files = {self.folder / name: data for name, data in self._contents.items()}
        _write_all(files | {self._list: listing})
        for name in stale:
            with suppress(OSError):
                (self.folder / name).unlink()

    def _owns(self, name: str) -> bool:
        path = self.folder / name
        return (
            name in self._digests
            and not (path.is_symlink() or Path(name).is_absolute() or ".." in Path(name).parts)
            and _digest_of(path) == self._digests[name]
            and not any(map(path.samefile, filter(os.path.exists, _inputs.get())))
        )

    def _is_users(self, name: str) -> bool:
        return os.path.lexists(self.folder / name) and not self._owns(name)

    def _can_hold_files(self, subfolder: str) -> bool:
        path = self.folder / subfolder
        return not os.path.lexists(path) or (path.is_dir() and os.access(path, os.W_OK))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_of(path: Path) -> str | None:
    """None for a folder, a pipe, or a file that cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def _write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file under a temporary name first, so that a full disk spoils no earlier one."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in files}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror}. Choose another folder with --out.")
