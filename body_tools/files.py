"""Files on disk: reading text, writing so that a failure loses nothing, the cache, and Git LFS pointers."""

from __future__ import annotations

import os
import shutil
import uuid
from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.errors import BodyToolsError, InputError, ModelError

_MOST_TEXT_BYTES = 200_000_000


def read_text(name: str | os.PathLike[str]) -> str:
    """Return a UTF-8 file's text. Raises InputError if it cannot be read, or is larger than 200 MB."""
    try:
        with Path(name).open("rb") as file:
            data = file.read(_MOST_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read '{name}': {error.strerror}") from None
    if len(data) > _MOST_TEXT_BYTES:
        raise InputError(f"'{name}' is larger than the limit of {_MOST_TEXT_BYTES} bytes")
    return data.decode("utf-8-sig", errors="replace")


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replaces the file at `path` whole, or leaves it as it was. Text is written as UTF-8."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("xb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise BodyToolsError(f"cannot write {path}: {error.strerror or error}") from error


def refuse_lfs_pointer(path: Path, start: bytes) -> None:
    """Raise ModelError if the file, whose first bytes are `start`, only stands in for one in Git LFS."""
    if start.startswith(b"version https://git-lfs.github.com/spec/"):
        cause = "this is a Git LFS pointer, and not the file itself"
        raise ModelError(Location(str(path), 1), cause, "run `git lfs pull` in its repository")


def mesh_cache_folder() -> Path:
    """Return the user's folder for converted meshes and for textures that were embedded in one."""
    base = os.environ.get("XDG_CACHE_HOME", "")
    home = Path(base) if os.path.isabs(base) else Path(os.path.expanduser("~"), ".cache")
    return home.absolute() / "body_tools" / "meshes"
