"""Notices when a model's files are saved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from body_tools.errors import ModelError
from body_tools.formats.reading.recording import Recording, recording_in
from body_tools.geometry.shapes import MeshFile
from body_tools.model.body import Body

_Loaded = TypeVar("_Loaded")
_Stamp = tuple[int, int, int] | None


class ModelWatch:
    """Watches every file that a load has read. It looks at their times, so it works on any file system."""

    def __init__(self) -> None:
        self._loaded: dict[Path, _Stamp] = {}
        self._seen: dict[Path, _Stamp] = {}

    def read(self, load: Callable[[], _Loaded]) -> _Loaded:
        """Return `load()`, and watch the files that it reads, even if it fails."""
        self._loaded = {path: _stamp(path) for path in self._loaded}
        recording: Recording = {}
        try:
            with recording_in(recording):
                return load()
        except ModelError as error:
            self.add([Path(error.file)] if error.file else [])
            raise
        finally:
            self.add(_recorded_files(recording))

    def add(self, paths: Iterable[Path]) -> None:
        self._loaded = {path: _stamp(path) for path in paths} | self._loaded

    def has_changed(self) -> bool:
        """Whether a file has changed since it was read, but not since the last call, so that it is whole."""
        before, self._seen = self._seen, {path: _stamp(path) for path in self._loaded}
        return before == self._seen != self._loaded


def asset_files(body: Body) -> Iterator[Path]:
    """Yield the mesh and texture files that the body's links name, whether or not they exist."""
    for link in body.links:
        for shape in (*link.visual_shapes, *link.collision_shapes):
            if isinstance(shape.geometry, MeshFile):
                yield shape.geometry.path
            if shape.appearance and shape.appearance.texture:
                yield shape.appearance.texture.path


def _recorded_files(recording: Recording) -> Iterator[Path]:
    for kind, key in recording:
        if key.startswith("size of "):
            yield (path := Path(key.removeprefix("size of ")))
            if path.suffix.lower() == ".xacro":
                # xacro reads its includes in another process, so watch all that are near.
                yield from (*path.parent.glob("*.xacro"), *path.parent.glob("*/*.xacro"))
        elif kind == "content":
            yield Path(key)


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
