"""Triangle meshes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, frozen


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """Vertices (V, 3) and counter-clockwise triangles (F, 3) that index them.

    The rest is for display, and is given for each corner of each triangle: `normals` and `colors`
    are (F, 3, 3), `tex_coords` is (F, 3, 2). Without normals, edges flatter than `crease_angle`
    are shaded smooth. The back of a `solid` mesh's triangles need not be drawn.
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
        """The mesh itself, so that it can stand wherever a primitive does."""
        return self
