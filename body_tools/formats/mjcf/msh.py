"""MuJoCo's own binary mesh format, MSH."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import reported_at
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import Group
from body_tools.formats.reading.sources import read_bytes
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape

_HEADER_BYTES = 16
# The 4-byte numbers in each vertex, normal, texture coordinate and face. The header counts these four.
_WIDTHS = (3, 3, 2, 3)


def read_scene(path: Path, context: Context) -> Group:
    location, data = Location(str(path)), read_bytes(path, MAX_MESH_BYTES)
    counts = [int.from_bytes(data[start : start + 4], "little") for start in range(0, _HEADER_BYTES, 4)]
    ends = np.cumsum(np.multiply(counts, _WIDTHS))
    if len(data) != _HEADER_BYTES + 4 * ends[-1] or not counts[-1]:
        raise ModelError(location, "this is no MuJoCo mesh with faces", "convert it to STL or OBJ")
    enforce(counts[-1], MAX_TRIANGLES, "triangles", location)
    vertices, _, coordinates, indices = np.split(np.frombuffer(data, "<f4", offset=_HEADER_BYTES), ends[:-1])
    with reported_at(location, "MSH"):
        mesh = TriangleMesh(vertices, indices.view("<i4"))
        if counts[2] == counts[0]:
            # MuJoCo counts an image's rows from the top.
            corners = coordinates.reshape(-1, 2)[mesh.faces] * (1, -1) + (0, 1)
            mesh = TriangleMesh(mesh.vertices, mesh.faces, tex_coords=corners)
    return Group([Shape(mesh)], location)
