"""VRML97's Extrusion and ElevationGrid, which the Body format has too. Both raise InputError."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from body_tools.errors import InputError
from body_tools.formats.meshes.polygons import triangulate
from body_tools.formats.reading.limits import MAX_TRIANGLES, enforce
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.transforms import IDENTITY_ROTATION, Array, rotation_from_axis_angle


def extrusion(
    section: Array,
    spine: Array,
    scales: Array,
    orientations: Array,
    caps: tuple[bool, bool],
    crease_angle: float,
    warn: Callable[[str, str], None],
) -> TriangleMesh:
    """`section` (x, z), swept along `spine`. The last scale and orientation serve the remaining points."""
    spine, spine_closed = _without_closing_point(spine)
    section, section_closed = _without_closing_point(section)
    if len(spine) < 2 or len(section) < 2:
        raise InputError("its spine and its cross section each need two different points")
    rings, around = len(spine), len(section)
    enforce(2 * rings * around, MAX_TRIANGLES, "triangles", None)
    frames = _spine_frames(spine, spine_closed)
    if abs(abs(np.linalg.det(frames[0])) - 1) > 1e-3:
        cause = "an Extrusion's straight spine is oblique to Y, which distorts its section, as in Choreonoid"
        warn(cause, "lay the spine along Y, and rotate the shape")
    if not np.isfinite(orientations).all():
        raise InputError("an orientation is not finite")
    if len(orientations):
        turns = np.array([rotation_or_identity(row[:3], row[3]) for row in orientations[:rings].tolist()])
        frames = frames @ _padded(turns, rings)
    flat = section * (_padded(scales, rings) if len(scales) else np.ones((rings, 2)))[:, None]
    vertices = (flat @ frames[:, :, ::2].transpose(0, 2, 1) + spine[:, None]).reshape(-1, 3)

    ring = np.arange(rings - (not spine_closed))[:, None]
    here = np.arange(around - (not section_closed))
    upper, lower, ahead = ring * around, (ring + 1) % rings * around, (here + 1) % around
    sides = (upper + here, lower + here, lower + ahead, upper + here, lower + ahead, upper + ahead)
    faces = [np.stack(sides, axis=-1).reshape(-1, 3)]
    for wanted, first, order in zip(caps, (0, (rings - 1) * around), (1, -1), strict=True):
        if wanted and not spine_closed:
            outline = np.arange(first, first + around, dtype=np.int64)
            faces.append(outline[triangulate(vertices, outline)[0]][:, ::order])
    return TriangleMesh(vertices, np.vstack(faces), crease_angle=crease_angle)


def elevation_grid(
    heights: Array,
    counts: tuple[int, int],
    spacing: tuple[float, float],
    counter_clockwise: bool,
    crease_angle: float,
    tex_coords: Array,
) -> TriangleMesh:
    """Heights along Y over a grid in X and Z, row by row along X."""
    columns, rows = counts
    if min(counts) < 1 or columns * rows != len(heights):
        raise InputError(f"it has {len(heights)} heights for a grid of {columns} by {rows}")
    enforce(2 * (columns - 1) * (rows - 1), MAX_TRIANGLES, "triangles", None)
    z, x = np.divmod(np.arange(len(heights)), columns)
    near = np.flatnonzero((x < columns - 1) & (z < rows - 1))
    far = near + columns
    faces = np.column_stack((near, far, far + 1, near, far + 1, near + 1)).reshape(-1, 3)
    faces = faces if counter_clockwise else faces[:, ::-1]
    corners = tex_coords[faces] if len(tex_coords) == len(heights) else None
    vertices = np.column_stack((x * spacing[0], heights, z * spacing[1]))
    return TriangleMesh(vertices, faces.astype(np.int32), tex_coords=corners, crease_angle=crease_angle)


def rotation_or_identity(axis: Sequence[float], angle: float) -> Array:
    """Return the rotation matrix. A zero axis, which exporters write for none, gives the identity."""
    return rotation_from_axis_angle(axis, angle) if angle and math.hypot(*axis) > 1e-12 else IDENTITY_ROTATION


def _without_closing_point(points: Array) -> tuple[Array, bool]:
    is_closed = len(points) > 1 and np.array_equal(points[0], points[-1])
    return (points[:-1] if is_closed else points), is_closed


def _padded(rows: Array, count: int) -> Array:
    return rows[np.minimum(np.arange(count), len(rows) - 1)]


def _spine_frames(spine: Array, is_closed: bool) -> Array:
    """The rotation of the cross section at each point: Y along the spine, Z normal to its bend."""
    ahead, behind = np.roll(spine, -1, axis=0) - spine, np.roll(spine, 1, axis=0) - spine
    if len(spine) == 2 or not is_closed:
        behind[0] = ahead[-1] = 0
    along, normals = ahead - behind, np.cross(ahead, behind)
    if not np.any(along):
        raise InputError("all points of its spine coincide")
    along = _unit_rows(along)
    # Rounding must not give a straight spine a bend, and so a twist.
    noise = 1e-12 * np.linalg.norm(ahead, axis=1) * np.linalg.norm(behind, axis=1)
    normals[np.linalg.norm(normals, axis=1) <= noise] = 0
    if not np.any(normals):
        return _rotations_from_y(along)
    normals = _unit_rows(normals)
    flips = np.where(np.einsum("ij,ij->i", normals[1:], normals[:-1]) < 0, -1.0, 1.0)
    normals[1:] *= np.cumprod(flips)[:, None]
    return np.stack((np.cross(along, normals), along, normals), axis=-1)


def _unit_rows(rows: Array) -> Array:
    """Unit vectors. A zero row takes the direction before it, or else the first that there is."""
    defined = np.any(rows, axis=1)
    rows = rows[np.maximum.accumulate(np.where(defined, np.arange(len(rows)), defined.argmax()))]
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _rotations_from_y(directions: Array) -> Array:
    """Return the rotations that take Y along a straight spine, as Choreonoid computes them.

    It does not normalise their axis, so an oblique spine distorts the cross section.
    """
    x, y, z = directions.T
    axes = np.column_stack((z, np.zeros_like(y), -x))
    cosines, sines = y[:, None, None], np.hypot(x, z)[:, None, None]
    cross_products = np.cross(IDENTITY_ROTATION, axes[:, None])
    return (
        cosines * IDENTITY_ROTATION + sines * cross_products + (1 - cosines) * axes[:, None] * axes[..., None]
    )
