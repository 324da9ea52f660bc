"""Writing files so that a failure spoils nothing that was there."""

import os
from collections.abc import Mapping
from pathlib import Path

from hdasym.common.errors import InputError


def write_files(files: Mapping[Path, str | bytes]) -> None:
    """Write every file in full under a temporary name, and only then move them all into place."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in files}
    written = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as stream:
                written.append(drafts[path])
                stream.write(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Choose another folder with --out."
        ) from error
    finally:
        for draft in written:
            draft.unlink(missing_ok=True)
