"""The one conversion of a shape for display, which the pictures, the markers and the viewer share."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS, Box, Primitive
from body_tools.geometry.shading import corner_normals, texture_coordinates
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array, transform_points

# The appearance of a shape that has none.
PLAIN = Appearance(diffuse=(0.8, 0.8, 0.8))

# A mesh cannot change, so its normals serve every picture of it.
_NORMALS: WeakKeyDictionary[TriangleMesh, Array] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class DisplayMesh:
    """A shape as F triangles, with all that is needed to shade them.

    An image replaces the mesh's own colours, and either replaces the diffuse colour.

    Attributes:
        shape: The shape, whose `transform` places the mesh in its owner's frame.
        mesh: The triangles.
        appearance: The material.
        image: The texture as RGBA bytes of shape (height, width, 4), or None if there is none to be read.
        tex_coords: Where each corner lies in the image, of shape (F, 3, 2), or None without an image.
    """

    shape: Shape
    mesh: TriangleMesh
    appearance: Appearance
    image: NDArray[np.uint8] | None
    tex_coords: Array | None

    @property
    def normals(self) -> Array:
        """The unit normal at each corner in the mesh's frame, of shape (F, 3, 3)."""
        if (normals := _NORMALS.get(self.mesh)) is None:
            normals = _NORMALS[self.mesh] = np.ascontiguousarray(corner_normals(self.mesh))
        return normals

    @property
    def colors(self) -> Array | None:
        """The colour at each corner, of shape (F, 3, 3), or None if the mesh has none or has an image."""
        return self.mesh.colors if self.image is None else None

    @functools.cached_property
    def translucent(self) -> bool:
        """Whether anything shows through the shape."""
        has_holes = self.image is not None and self.image[..., 3].min() < 255
        return bool(self.appearance.transparency > 0 or has_holes)

    @property
    def corner_order(self) -> list[int]:
        """The order of a triangle's corners that is counter-clockwise once placed, which may mirror it."""
        return [0, 2, 1] if np.linalg.det(self.shape.transform[:3, :3]) < 0 else [0, 1, 2]

    def placed_vertices(self) -> Array:
        """Return the mesh's vertices in the owner's frame, of shape (V, 3)."""
        return transform_points(self.shape.transform, self.mesh.vertices)

    def png(self) -> bytes:
        """Return the image, which must exist, as the bytes of a PNG file."""
        assert self.image is not None
        return png_bytes(self.image)


def display_mesh(
    shape: Shape, read_image: Callable[[Path], NDArray[np.uint8] | None], divisions: int = DEFAULT_DIVISIONS
) -> DisplayMesh:
    """Convert a shape for display.

    Args:
        shape: A shape whose mesh file, if it had one, has been read.
        read_image: The function that reads a texture, such as `ResourceManager.image`. It may return None.
        divisions: The fewest facets around a round primitive. One that has fewer than the default keeps
            them, since they are deliberate, as on a hexagonal nut.
    """
    geometry, appearance = shape.geometry, shape.appearance or PLAIN
    assert not isinstance(geometry, MeshFile)
    # A Box's size may be a list, which cannot be a key of the cache.
    if isinstance(geometry, Box | TriangleMesh):
        mesh = geometry.tessellate()
    else:
        if DEFAULT_DIVISIONS <= geometry.divisions < divisions:
            geometry = replace(geometry, divisions=divisions)
        mesh = _tessellated(geometry)
    image = tex_coords = None
    if appearance.texture and (image := read_image(appearance.texture.path)) is not None:
        tex_coords = np.ascontiguousarray(texture_coordinates(geometry, appearance.texture))
    return DisplayMesh(shape, mesh, appearance, image, tex_coords)


def painted(shape: Shape, appearance: Appearance) -> Shape:
    """Return the shape with this appearance in place of its own, and without its mesh's colours."""
    geometry = shape.geometry
    if isinstance(geometry, TriangleMesh) and geometry.colors is not None:
        geometry = replace(geometry, colors=None)
    return Shape(geometry, shape.transform, appearance)


def png_bytes(pixels: NDArray[np.uint8]) -> bytes:
    """Return RGB or RGBA pixels, top row first, as the bytes of a PNG file."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    return stream.getvalue()


@functools.lru_cache(maxsize=128)
def _tessellated(solid: Primitive) -> TriangleMesh:
    return solid.tessellate()
