"""Triangle meshes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.transforms import Array, frozen


@dataclass(frozen=True, eq=False)
class TriangleMesh(ReadOnlyRecord):
    """A mesh of V vertices and F triangles. It keeps read-only copies of its arrays.

    Only `vertices` and `faces` matter for collisions. The other fields are for display.

    Attributes:
        vertices: The positions in metres, of shape (V, 3).
        faces: The vertex indices of each triangle, of shape (F, 3), counter-clockwise seen from outside.
        normals: The normal at each corner of each triangle, of shape (F, 3, 3), or None.
        colors: Red, green and blue from 0 to 1 at each corner, of shape (F, 3, 3), or None.
        tex_coords: The texture coordinates at each corner, of shape (F, 3, 2), or None.
        crease_angle: Without `normals`, an edge is shaded smooth if the normals of its triangles differ by
            less than this, in radians.
        solid: Whether the mesh is closed, so that the backs of its triangles need not be drawn.

    Raises:
        InputError: A vertex is not finite, an index is out of range, or an array for display has the wrong
            shape.
    """

    vertices: Array
    faces: NDArray[np.int32]
    normals: Array | None = None
    colors: Array | None = None
    tex_coords: Array | None = None
    crease_angle: float = 0.0
    solid: bool = False

    def __post_init__(self) -> None:
        vertices = frozen(self.vertices).reshape(-1, 3)
        indices = np.asarray(self.faces).reshape(-1, 3)
        if not np.isfinite(vertices).all():
            raise InputError("a vertex of the mesh is not finite")
        if indices.size and not 0 <= indices.min() <= indices.max() < len(vertices):
            raise InputError(f"a triangle's vertex index is outside 0 to {len(vertices) - 1}")
        faces = np.array(indices, dtype=np.int32, order="C")
        faces.flags.writeable = False
        object.__setattr__(self, "vertices", vertices)
        object.__setattr__(self, "faces", faces)
        for name, width in (("normals", 3), ("colors", 3), ("tex_coords", 2)):
            if (values := getattr(self, name)) is not None:
                if np.shape(values) != (len(faces), 3, width):
                    raise InputError(f"the mesh's {name} must have shape {(len(faces), 3, width)}")
                object.__setattr__(self, name, frozen(values))

    def tessellate(self) -> TriangleMesh:
        """Return the mesh itself, so that it can be used wherever a primitive can."""
        return self
