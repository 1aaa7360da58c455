"""Checked primitives and meshes from the numbers in a file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.diagnostics import Location
from body_tools.errors import InputError, ModelError
from body_tools.formats.meshes.polygons import triangulate
from body_tools.formats.reading.limits import MAX_DIVISIONS, MAX_TRIANGLES, LimitError, enforce
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Primitive, Sphere
from body_tools.geometry.transforms import Array

Indices = NDArray[np.int64]

ONLY_FACES = "lines and curves are left out, and only faces are read", "delete them from the mesh"
_FEWEST_DIVISIONS = 4


class Attribute(NamedTuple):
    """Normals, colours or texture coordinates. With no `indices`, they go by vertex or by polygon."""

    values: Array
    indices: NDArray[Any] | None = None
    per_vertex: bool = True


@contextmanager
def reported_at(location: Location, what: str) -> Iterator[None]:
    """Gives a file and a line to the errors of building a mesh."""
    try:
        yield
    except InputError as error:
        raise ModelError(location, f"invalid {what}: {error}") from None
    except LimitError as error:
        raise LimitError(error.diagnostic.location or location, error.cause) from None


def checked_divisions(number: float, default: int, location: Location) -> int:
    enforce(int(number), MAX_DIVISIONS, "divisions of a primitive", location)
    return int(number) if number >= _FEWEST_DIVISIONS else default


def checked_primitive(primitive: Primitive, location: Location) -> Primitive:
    if isinstance(primitive, Box):
        fault = "a negative size" if min(primitive.size) < 0 else ""
    elif primitive.radius <= 0:
        fault = f"a radius of {primitive.radius:g}"
    elif isinstance(primitive, Sphere) or (isinstance(primitive, Capsule) and primitive.height == 0):
        fault = ""
    else:
        fault = f"a height of {primitive.height:g}" if primitive.height <= 0 else ""
    if fault:
        raise ModelError(location, f"the {type(primitive).__name__} has {fault}", "make it positive")
    return primitive


def as_indices(numbers: NDArray[Any]) -> Indices:
    if numbers.dtype == np.int64:
        return np.ascontiguousarray(numbers)
    indices = np.clip(numbers, -(2**40), 2**40).astype(np.int64)
    if not np.array_equal(indices, numbers):
        raise InputError("an index is not a whole number of a sensible size")
    return indices


def equal_polygons(faces: NDArray[Any]) -> Indices:
    """Return a table with a row of corners for each face as `polygon_mesh` takes it. Raises InputError."""
    if faces.ndim != 2 or faces.shape[1] < 3 or faces.min(initial=0) < 0:
        raise InputError("a face needs three corners or more, and none may be negative")
    return np.pad(as_indices(faces), ((0, 0), (0, 1)), constant_values=-1).ravel()


def polygon_mesh(
    vertices: Array,
    polygons: NDArray[Any],
    *,
    normals: Attribute | None = None,
    colors: Attribute | None = None,
    tex_coords: Attribute | None = None,
    counter_clockwise: bool = True,
    crease_angle: float = 0.0,
    solid: bool = False,
) -> TriangleMesh:
    """The mesh of polygons, given as vertex indices with -1 after each. Raises InputError."""
    ends = int(np.count_nonzero(polygons < 0))
    enforce(len(polygons) - 3 * ends - 2, MAX_TRIANGLES, "triangles", None)
    indices = as_indices(polygons)
    corners, polygon_numbers = triangulate(np.ascontiguousarray(vertices, dtype=np.float64), indices)
    if not counter_clockwise:
        corners = corners[:, ::-1]
    faces = indices[corners]
    normal, color, tex_coord = (
        _at_corners(attribute, faces, corners, polygon_numbers) for attribute in (normals, colors, tex_coords)
    )
    return TriangleMesh(*without_unused(vertices, faces), normal, color, tex_coord, crease_angle, solid)


def without_unused(vertices: Array, faces: NDArray[Any]) -> tuple[Array, NDArray[Any]]:
    """Drops the vertices that no face has, since many meshes may index one list."""
    if len(vertices) > 4 * faces.size:
        kept, renumbered = np.unique(faces, return_inverse=True)
        return vertices[kept], renumbered.reshape(-1, 3)
    used = np.zeros(len(vertices), dtype=bool)
    used[faces] = True
    return (vertices, faces) if used.all() else (vertices[used], (np.cumsum(used) - 1)[faces])


def _at_corners(
    attribute: Attribute | None, faces: Indices, corners: Indices, polygons: Indices
) -> Array | None:
    """Return the attribute at each triangle's corners, or None if its indices or values are invalid."""
    if attribute is None or not len(attribute.values) or not len(faces):
        return None
    values, indices, per_vertex = attribute
    chosen = faces if per_vertex else np.repeat(polygons, 3).reshape(-1, 3)
    if indices is not None and len(indices):
        places = corners if per_vertex else chosen
        if places.max() >= len(indices):
            return None
        chosen = as_indices(indices)[places]
    if chosen.min() < 0 or chosen.max() >= len(values):
        return None
    found = values.take(chosen, axis=0)
    return found if np.isfinite(found).all() else None
