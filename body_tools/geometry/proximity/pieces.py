"""Turns shapes into the triangles and exact primitives of one OBB tree."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.proximity.obb_tree import OBBTree
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY_ROTATION, Array, transform_points

# In metres. Farther out, a double cannot tell a touch from a miss.
LARGEST_COORDINATE = 1e7

_ODD_NUMBERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


def build_obb_tree(shapes: Iterable[Shape]) -> OBBTree | None:
    """One OBB tree over shapes that have passed `load_shapes`, or None if they are all empty."""
    primitives, surfaces = [], []
    for shape in shapes:
        _check_range(shape.transform)
        if not isinstance(shape.geometry, TriangleMesh):
            primitives.append(_as_convex(shape))
        elif len(shape.geometry.faces):
            surfaces.append(_triangles(shape.geometry, shape.transform))
    if not primitives and not surfaces:
        return None
    # A file often splits one closed surface by material, so the open parts get a chance together.
    rims = [_rim_checksum(surface) for surface in surfaces]
    if sum(rims) % 2**64 == 0:
        rims = [0] * len(rims)
    closed = [surface for surface, rim in zip(surfaces, rims, strict=True) if not rim]
    opened = [surface for surface, rim in zip(surfaces, rims, strict=True) if rim]
    triangles = np.concatenate([np.empty((0, 3, 3)), *closed, *opened])
    return OBBTree(triangles, sum(map(len, closed)), primitives)


def _check_range(values: Array) -> None:
    if not np.abs(values).max() <= LARGEST_COORDINATE:
        raise InputError(f"a size or position is not finite, or is beyond {LARGEST_COORDINATE:g} m")


def _triangles(mesh: TriangleMesh, transform: Array) -> Array:
    mirrored = np.linalg.det(transform[:3, :3]) < 0
    triangles = transform_points(transform, mesh.vertices)[mesh.faces[:, ::-1] if mirrored else mesh.faces]
    _check_range(triangles)
    return triangles


def _rim_checksum(triangles: Array) -> int:
    """Zero when each edge is run through equally often in both directions, as on a closed surface.

    Each edge adds a hash that changes sign with its direction, which needs no sorting or welding.
    """
    # Corners are matched to 0.1 micrometres; the offset keeps round numbers off the rounding edge.
    cells = np.floor(triangles * 1e7 + 0.37).astype(np.int64).view(np.uint64)
    start = cells @ _ODD_NUMBERS
    start ^= start >> np.uint64(29)
    mixed = start * _ODD_NUMBERS[0]
    mixed ^= mixed >> np.uint64(32)
    return int((start * (mixed[:, [1, 2, 0]] - mixed[:, [2, 0, 1]])).sum())


def _as_convex(shape: Shape) -> tuple[str, Array, float, float]:
    geometry, linear = shape.geometry, shape.transform[:3, :3]
    radius = stretch = 0.0
    if isinstance(geometry, Box):
        kind, half = "box", [size / 2 for size in geometry.size]
    elif isinstance(geometry, Cylinder | Cone):
        kind = "cone" if isinstance(geometry, Cone) else "cylinder"
        half = [geometry.radius, geometry.height / 2, geometry.radius]
    else:
        assert isinstance(geometry, Sphere | Capsule)
        half_height = abs(geometry.height) / 2 if isinstance(geometry, Capsule) else 0.0
        metric = linear.T @ linear
        if (
            geometry.radius == 0
            or np.abs(metric - metric[0, 0] * IDENTITY_ROTATION).max() <= 1e-12 * metric[0, 0]
        ):
            kind, half = "segment", [0.0, half_height, 0.0]
            radius = abs(geometry.radius) * float(np.sqrt(metric[0, 0]))
        else:
            kind, half, stretch = "ball", [geometry.radius] * 3, half_height / abs(geometry.radius)
    _check_range(np.array([*half, radius, stretch * half[1]]))
    columns = shape.transform[:3] * [*half, 1.0]
    _check_range(columns)
    return kind, np.ascontiguousarray(columns.T), radius, stretch
