"""Reads the mesh files and images that a model names, and adds them to a store."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import ModelError
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.stores import Store, add_bytes
from body_tools.formats.reading.limits import MAX_MESH_BYTES
from body_tools.formats.reading.sources import read_bytes
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.scene.resources import ResourceManager

# RViz and Choreonoid read most of these, so one that cannot be read here passes unread.
_FOREIGN_SUFFIXES = (".3ds", ".blend", ".dxf", ".fbx", ".glb", ".ply", ".x")
_IMAGE_SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}


class Assets:
    """Reads each file once, and notes in `problems` those that cannot be read."""

    def __init__(self, store: Store, problems: Omissions) -> None:
        self.store, self.problems = store, problems
        self._resources = ResourceManager()
        self._faults: dict[MeshFile, str] = {}
        self._adopted: dict[MeshFile, str | None] = {}
        self._images: dict[Path, str | None] = {}

    def load(self, shape: Shape, link: str) -> list[Shape] | None:
        """The primitives and meshes of `shape`, or None if its file cannot be read."""
        file = shape.geometry
        if not isinstance(file, MeshFile):
            return [shape]
        if file not in self._faults:
            try:
                return self._resources.shapes([shape])
            except ModelError as error:
                self._faults[file] = f"{error.diagnostic.location or file.path}: {error.cause}"
        self.problems.add(f"{self._faults[file]}; the mesh is left out of", link)
        return None

    def parts(self, file: MeshFile) -> list[Shape]:
        """Return the shapes in a file that `load` has read, in its own frame and with its own appearances."""
        return self._resources.shapes([Shape(file)])

    def unconverted_uri(self, file: MeshFile) -> str | None:
        """Return a URI if the file is used without conversion, and otherwise None.

        That applies to binary STL, which every program reads alike, and to files that only others can read.
        """
        if file not in self._adopted:
            self._adopted[file] = self._adopt(file) if file.fragment is None and not file.without else None
        return self._adopted[file]

    def _adopt(self, file: MeshFile) -> str | None:
        suffix = file.path.suffix.lower()
        try:
            if (
                suffix in _FOREIGN_SUFFIXES
                and not self._can_read(file)
                and read_bytes(file.path, MAX_MESH_BYTES)
            ):
                self.problems.add(
                    "meshes are passed on unread, without any file that they name", file.path.name
                )
                return self.store.adopt(file.path)
            if suffix == ".stl" and _is_binary_stl(file.path) and self.parts(file):
                return self.store.adopt(file.path)
        except ModelError:
            pass  # `load` meets the same fault, and reports it.
        return None

    def _can_read(self, file: MeshFile) -> bool:
        try:
            self.parts(file)
        except ModelError:
            return False
        return True

    def image(self, path: Path) -> str | None:
        """The name of the texture in the store, as PNG or JPEG. None if it cannot be read."""
        if path not in self._images:
            try:
                self._images[path] = self._add_image(path)
            except ModelError as error:
                self._images[path] = None
                self.problems.add(f"{path}: {error.cause}; its shapes keep their plain colour")
        return self._images[path]

    def _add_image(self, path: Path) -> str:
        pixels = self._resources.image(path)
        assert pixels is not None
        content = read_bytes(path, MAX_MESH_BYTES)
        for signature, suffix in _IMAGE_SIGNATURES.items():
            if content.startswith(signature):
                return add_bytes(self.store, "texture", suffix, content)
        return add_pixels(self.store, pixels)


def add_pixels(store: Store, pixels: NDArray[np.uint8]) -> str:
    def png() -> bytes:
        from PIL import Image

        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "PNG")
        return stream.getvalue()

    return store.add("texture", ".png", [repr(pixels.shape).encode(), pixels.tobytes()], png)


def _is_binary_stl(path: Path) -> bool:
    content = read_bytes(path, MAX_MESH_BYTES)
    count = int.from_bytes(content[80:84], "little")
    return count > 0 and len(content) == 84 + 50 * count
