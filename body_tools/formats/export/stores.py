"""Where meshes and textures go. A file's name comes from its content, so none is ever replaced."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from body_tools.errors import BodyToolsError, ModelError
from body_tools.files import mesh_cache_folder, write_atomically
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.reading.limits import MAX_MESH_BYTES
from body_tools.formats.reading.sources import read_bytes

MESH_FOLDER = "meshes"

# Raise this whenever the same key comes to give other bytes, or caches will serve the old ones.
_WRITER_VERSION = b"1"

Key = Iterable[bytes]


class Store(Protocol):
    def add(self, label: str, suffix: str, key: Key, content: Callable[[], bytes]) -> str:
        """The name of a file that holds `content()`, which `key` determines."""

    def uri(self, name: str) -> str | None:
        """How the model refers to an added file. None if it could not be stored."""

    def adopt(self, path: Path) -> str:
        """How the model refers to a file that needs no conversion."""

    def placeholder(self, path: Path) -> str | None:
        """How the model refers to a file that cannot be read, if it does at all."""


def add_bytes(store: Store, label: str, suffix: str, content: bytes) -> str:
    return store.add(label, suffix, [content], lambda: content)


class Cache:
    """A folder that several processes may fill at once. A file that it cannot take gets no URI."""

    def __init__(self, folder: str | os.PathLike[str] | None, problems: Omissions) -> None:
        self._problems = problems
        self._folder = mesh_cache_folder() if folder is None else Path(folder).absolute()

    def add(self, label: str, suffix: str, key: Key, content: Callable[[], bytes]) -> str:
        name = _digest(key)[:32] + suffix
        if not self._has(name):
            try:
                write_atomically(self._folder / name, content())
            except BodyToolsError as error:
                cause = getattr(error.__cause__, "strerror", error)
                self._problems.add(
                    f"cannot write to the mesh cache {self._folder}: {cause}; meshes are left out"
                )
        return name

    def uri(self, name: str) -> str | None:
        return self.adopt(self._folder / name) if self._has(name) else None

    def adopt(self, path: Path) -> str:
        # RViz hands the URI to libcurl, which refuses a raw space and undoes percent escapes.
        return path.absolute().as_uri()

    def placeholder(self, path: Path) -> None:
        return None

    def _has(self, name: str) -> bool:
        # A power cut or a full disk can leave an empty file where a copy of the cache was going.
        return os.path.isfile(self._folder / name) and os.path.getsize(self._folder / name) > 0


class Output:
    """A model file and the folder of meshes beside it. Nothing touches the disk before `commit`."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self._path, self._prefix = path, prefix
        self._folder = path.parent / MESH_FOLDER
        self._names: dict[tuple[str, str], str] = {}
        self._contents: dict[Path, bytes] = {}

    def add(self, label: str, suffix: str, key: Key, content: Callable[[], bytes]) -> str:
        digest = _digest(key)
        if (digest, suffix) not in self._names:
            data = content()
            stem = f"{file_stem(label)}_{digest[:12]}"
            path = self._folder / (stem + suffix)
            # Somebody may have edited the file that an earlier export wrote.
            while path in self._contents or (os.path.lexists(path) and not _holds(path, data)):
                stem += "_"
                path = self._folder / (stem + suffix)
            self._names[digest, suffix], self._contents[path] = path.name, data
        return self._names[digest, suffix]

    def uri(self, name: str) -> str:
        return f"{self._prefix}{MESH_FOLDER}/{name}"

    def adopt(self, path: Path) -> str:
        return self.uri(add_bytes(self, _label(path), path.suffix.lower(), read_bytes(path, MAX_MESH_BYTES)))

    def placeholder(self, path: Path) -> str:
        suffix = path.suffix.lower() if path.suffix[1:].isalnum() and path.suffix.isascii() else ""
        return self.uri(f"missing_{file_stem(_label(path).removeprefix('missing_'))}{suffix}")

    def commit(self, text: str) -> tuple[Path, ...]:
        """Writes the model last, so that a failure only has new files to take back. Gives every path."""
        top = self._folder if self._contents else self._path.parent
        new_folders = [folder for folder in (top, *top.parents) if not os.path.lexists(folder)]
        new_files = [path for path in self._contents if not os.path.lexists(path)]
        try:
            for path in new_files:
                write_atomically(path, self._contents[path])
            write_atomically(self._path, text)
        except BaseException:
            for remove in [path.unlink for path in new_files] + [folder.rmdir for folder in new_folders]:
                with suppress(OSError):
                    remove()
            raise
        return (self._path, *self._contents)


def file_stem(name: str) -> str:
    """A name as part of a file name that needs no escape in a URI, an OBJ file or a shell."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:48].strip("_-") or "unnamed"


def _label(path: Path) -> str:
    """The stem without the digest that an earlier export gave it."""
    return re.sub(r"_[0-9a-f]{12}_*$", "", path.stem)


def _digest(key: Key) -> str:
    digest = hashlib.sha256(_WRITER_VERSION)
    for part in key:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


def _holds(path: Path, content: bytes) -> bool:
    try:
        return read_bytes(path, len(content)) == content
    except ModelError:
        return False
