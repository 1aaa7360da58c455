"""A finished picture."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.diagnostics import Diagnostic
from body_tools.errors import InputError
from body_tools.files import write_atomically
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.pictures.camera import Camera
from body_tools.scene.drawing import Placement
from body_tools.scene.selection import Hit, RaySelector


class Picture:
    """`pixels` is RGB of shape (height, width, 3), top row first. `warnings` names what was left out."""

    def __init__(
        self,
        pixels: NDArray[np.uint8],
        camera: Camera,
        drawn: Sequence[tuple[Shape, Placement]],
        warnings: Sequence[Diagnostic],
    ) -> None:
        self.pixels, self.warnings = pixels, tuple(warnings)
        self._camera, self._drawn = camera, drawn

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG file, or leaves an earlier one as it was."""
        write_atomically(png_path(path), self._repr_png_())

    def pick(self, x: float, y: float) -> Hit | None:
        """The nearest hit at the pixel in column `x` and row `y`, or None where there is no shape."""
        height, width, _ = self.pixels.shape
        column, row = finite_array((x, y), (2,), "the pixel")
        if not (0 <= column < width and 0 <= row < height):
            raise InputError(f"pixel ({x}, {y}) is outside the picture, which is {width} by {height}")
        selector = RaySelector(self._camera.eye, self._camera.direction(column + 0.5, row + 0.5))
        for shape, placement in self._drawn:
            selector.draw_shape(shape, placement)
        return next(iter(selector.hits()), None)

    def project(self, point: ArrayLike) -> Array:
        """The column and row at which a point of the world appears."""
        return self._camera.project(finite_array(point, (3,), "the point")[None])[0, :2] - 0.5

    def _repr_png_(self) -> bytes:
        """The PNG file's bytes. Notebooks show a picture through this name."""
        from PIL import Image

        stream = io.BytesIO()
        Image.fromarray(self.pixels).save(stream, "PNG")
        return stream.getvalue()


def png_path(path: str | os.PathLike[str]) -> Path:
    """Refuses any other extension, which also keeps a slip of the hand from overwriting the model."""
    if Path(path).suffix.lower() != ".png":
        raise InputError(f"a picture is saved as PNG, so its name must end in .png, unlike '{path}'")
    return Path(path)
