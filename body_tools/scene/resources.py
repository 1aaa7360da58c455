"""A cache of mesh files and textures."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from body_tools.diagnostics import Diagnostic, Location
from body_tools.errors import ModelError
from body_tools.files import refuse_lfs_pointer
from body_tools.geometry.shapes import MeshFile, Shape, load_shapes

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class ResourceManager:
    """Reads each mesh file and texture when it is first needed, and keeps the result for later calls.

    Args:
        skip_unreadable: If True, a file that cannot be read is left out, noted in `warnings`, and not tried
            again. If False, it raises ModelError.

    Attributes:
        warnings: A `Diagnostic` for each file that was skipped.
    """

    def __init__(self, skip_unreadable: bool = False) -> None:
        self._skip_unreadable = skip_unreadable
        self._loaded: dict[Any, Any] = {}
        self.warnings: tuple[Diagnostic, ...] = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> ResourceManager:
        # Copies of a drawer go on sharing what has been read.
        return self

    def shapes(self, shapes: Iterable[Shape]) -> list[Shape]:
        """Replace each shape that refers to a mesh file with the shapes in that file.

        Args:
            shapes: Shapes of any kind.

        Returns:
            Shapes in the same frame, none of which has a `MeshFile`.

        Raises:
            ModelError: A file cannot be read, and `skip_unreadable` is False.
        """
        return load_shapes(shapes, lambda file: self._once(file, MeshFile.load) or ())

    def image(self, path: str | os.PathLike[str]) -> NDArray[np.uint8] | None:
        """Read a texture's image.

        Args:
            path: A PNG, JPEG, BMP, GIF, TIFF, PPM, WebP or TGA file.

        Returns:
            Read-only RGBA bytes of shape (height, width, 4), top row first, or None if the file was skipped.

        Raises:
            ModelError: The file cannot be read, and `skip_unreadable` is False.
        """
        return self._once(Path(path), _read_image)

    def _once(self, key: _Key, read: Callable[[_Key], _Value]) -> _Value | None:
        if key not in self._loaded:
            try:
                self._loaded[key] = read(key)
            except ModelError as error:
                if not self._skip_unreadable:
                    raise
                self._loaded[key] = None
                self.warnings += (Diagnostic(error.diagnostic.location, error.cause, "it is not drawn"),)
        value: _Value | None = self._loaded[key]
        return value


def _read_image(path: Path) -> NDArray[np.uint8]:
    from PIL import Image

    try:
        if not path.is_file():
            raise ModelError(Location(str(path)), "the texture is missing")
        with path.open("rb") as stream:
            refuse_lfs_pointer(path, stream.readline(100))
        # Pillow hands some other formats to outside programs, and a model must never run one.
        with Image.open(path, formats=("PNG", "JPEG", "BMP", "GIF", "TIFF", "PPM", "WEBP", "TGA")) as image:
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ModelError(Location(str(path)), f"the texture cannot be read: {error}") from None
    pixels.flags.writeable = False
    return pixels
