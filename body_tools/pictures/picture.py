"""A finished picture."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.diagnostics import Diagnostic
from body_tools.errors import InputError
from body_tools.files import write_atomically
from body_tools.geometry.display import png_bytes
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.pictures.camera import Camera
from body_tools.scene.drawing import Placement
from body_tools.scene.selection import Hit, RaySelector


class Picture:
    """An image that `render` has drawn. A notebook shows it inline.

    Only `render` needs to construct one.

    Args:
        pixels: The image.
        camera: The camera that took it, in the world.
        drawn: Each shape in it with its placement, for `pick`.
        warnings: What was left out.

    Attributes:
        pixels: RGB bytes of shape (height, width, 3), top row first.
        warnings: A `Diagnostic` for each mesh or texture that could not be read, and one if there were no
            shapes.
    """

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
        """Write the picture as a PNG file. If that fails, an earlier file is left as it was.

        Args:
            path: The file, whose name must end in `.png`. Missing folders are made.

        Raises:
            InputError: The name does not end in `.png`.
            BodyToolsError: The file cannot be written.
        """
        write_atomically(png_path(path), self._repr_png_())

    def pick(self, x: float, y: float) -> Hit | None:
        """Find the link or node that a pixel shows.

        Args:
            x: The pixel's column, from 0 at the left.
            y: The pixel's row, from 0 at the top.

        Returns:
            The nearest hit, whose point is in the world, or None if there is no shape at that pixel.

        Raises:
            InputError: The pixel is outside the picture.
        """
        height, width, _ = self.pixels.shape
        column, row = finite_array((x, y), (2,), "the pixel")
        if not (0 <= column < width and 0 <= row < height):
            raise InputError(f"pixel ({x}, {y}) is outside the picture, which is {width} by {height}")
        selector = RaySelector(self._camera.eye, self._camera.direction(column + 0.5, row + 0.5))
        for shape, placement in self._drawn:
            selector.draw_shape(shape, placement)
        return next(iter(selector.hits()), None)

    def project(self, point: ArrayLike) -> Array:
        """Find where a point appears in the picture.

        Args:
            point: The point in the world, in metres, of shape (3,).

        Returns:
            Its column and row, as `pick` takes them, of shape (2,). They may lie outside the picture.

        Raises:
            InputError: The point is not three finite numbers.
        """
        return self._camera.project(finite_array(point, (3,), "the point")[None])[0, :2] - 0.5

    def _repr_png_(self) -> bytes:
        """Return the picture as the bytes of a PNG file. Notebooks call this to show it."""
        return png_bytes(self.pixels)


def png_path(path: str | os.PathLike[str]) -> Path:
    """Return `path` if it ends in `.png`, and else raise InputError, so a typo cannot overwrite a model."""
    if Path(path).suffix.lower() != ".png":
        raise InputError(f"a picture is saved as PNG, so its name must end in .png, unlike '{path}'")
    return Path(path)
