"""Meshes with fewer triangles, for display.

A simplified mesh may lie inside the true surface, so it must never be used to check for collisions.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError
from body_tools.geometry.collapse_kernel import Collapser
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array

# As many as a box has. No shape is cut below this, so that none vanishes.
_FEWEST_TRIANGLES = 12
# A mesh's own normals no longer fit its triangles, so it is shaded smooth up to this angle instead.
_CREASE_ANGLE = math.radians(40)
# A round that removes a smaller share of the triangles is stuck. After a few, some may be turned over.
_LEAST_PROGRESS = 0.02
_MOST_STUCK_ROUNDS = 4


def simplify_mesh(mesh: TriangleMesh, most_triangles: int) -> TriangleMesh:
    """Reduce a mesh by collapsing the edges whose loss changes its surface least.

    Args:
        mesh: The mesh, which need not be closed or have its vertices merged.
        most_triangles: The number of triangles to keep at most. It must be 12 or more.

    Returns:
        `mesh` itself if it is small enough. Otherwise, a mesh on some of the same vertices, with their
        colours and texture coordinates. It has a crease angle in place of any normals.

    Raises:
        InputError: `most_triangles` is less than 12.
    """
    if not most_triangles >= _FEWEST_TRIANGLES:
        raise InputError(f"most_triangles must be {_FEWEST_TRIANGLES} or more, not {most_triangles}")
    if len(mesh.faces) <= most_triangles:
        return mesh
    first_vertices, point_of_vertex = _distinct_rows(mesh.vertices)
    points, faces = mesh.vertices[first_vertices], point_of_vertex[mesh.faces]
    first_corners, looks = _corner_looks(mesh, faces)
    faces, looks = _collapse(points, faces, looks, int(most_triangles))
    used, renumbered = np.unique(faces, return_inverse=True)

    def at_corners(values: Array | None) -> Array | None:
        return None if values is None else values.reshape(-1, values.shape[2])[first_corners[looks]]

    return TriangleMesh(
        points[used],
        renumbered.astype(np.int32),
        colors=at_corners(mesh.colors),
        tex_coords=at_corners(mesh.tex_coords),
        crease_angle=mesh.crease_angle if mesh.normals is None else _CREASE_ANGLE,
    )


def simplify_shapes(shapes: Sequence[Shape], most_triangles: int) -> list[Shape]:
    """Reduce the meshes among some shapes, so that together they have a given number of triangles at most.

    A larger surface gets more triangles, and what a small mesh does not need goes to the others. Each mesh
    keeps up to 12 whatever the total.

    Args:
        shapes: Shapes whose mesh files have been read, as `load_shapes` returns them.
        most_triangles: The total for all meshes. A mesh counts once for each shape that has it.

    Returns:
        The shapes in the same order. Primitives, and meshes that are small enough, are unchanged.
    """
    meshes = {index: s.geometry for index, s in enumerate(shapes) if isinstance(s.geometry, TriangleMesh)}
    counts = [len(mesh.faces) for mesh in meshes.values()]
    result = list(shapes)
    if sum(counts) <= most_triangles:
        return result
    sizes = [_size(mesh, shapes[index].transform) for index, mesh in meshes.items()]
    done: dict[tuple[TriangleMesh, int], TriangleMesh] = {}
    for (index, mesh), share in zip(meshes.items(), _share_out(most_triangles, counts, sizes), strict=True):
        if (mesh, share) not in done:
            done[mesh, share] = simplify_mesh(mesh, share)
        if done[mesh, share] is not mesh:
            result[index] = replace(shapes[index], geometry=done[mesh, share])
    return result


def _collapse(
    points: Array, faces: NDArray[np.intp], looks: NDArray[np.intp], wanted: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    scaled = points / (np.abs(points).max() or 1.0)
    scaled -= scaled.min(axis=0)
    collapser, stuck = Collapser(scaled / (scaled.max() or 1.0), faces, looks), 0
    while (count := collapser.count) > wanted:
        collapser.run_round(wanted, may_fold=stuck >= _MOST_STUCK_ROUNDS)
        stuck = stuck + 1 if collapser.count > (1 - _LEAST_PROGRESS) * count else 0
    kept_faces, kept_looks = collapser.triangles()
    return kept_faces.astype(np.intp), kept_looks.astype(np.intp)


def _corner_looks(mesh: TriangleMesh, faces: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the corners so that those alike in place, colour and texture coordinates share a number.

    Returns one corner for each number, and the number of each corner, of shape (F, 3).
    """
    given = [values for values in (mesh.colors, mesh.tex_coords) if values is not None]
    if not given:
        return np.zeros(1, np.intp), np.zeros_like(faces)
    first, numbers = _distinct_rows(
        np.concatenate([faces[..., None].astype(np.float64), *given], axis=2).reshape(faces.size, -1)
    )
    return first, numbers.reshape(-1, 3)


def _distinct_rows(rows: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the index of one row of each kind, and the kind of each row."""
    order = np.lexsort(rows.T)
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    kinds = np.empty(len(rows), np.intp)
    kinds[order] = np.cumsum(is_first) - 1
    return order[is_first], kinds


def _size(mesh: TriangleMesh, T_owner_mesh: Array) -> float:
    """Return the diagonal of the mesh's bounding box as it is shown, which is never 0 or infinite."""
    with np.errstate(all="ignore"):
        sides = T_owner_mesh[:3, :3] * (np.ptp(mesh.vertices, axis=0) if len(mesh.vertices) else 0.0)
        return float(np.clip(np.nan_to_num(np.linalg.norm(sides)), 1e-9, 1e9))


def _share_out(total: int, counts: list[int], sizes: list[float]) -> list[int]:
    """Divide `total` in proportion to `sizes`, giving no mesh more than its count needs."""
    wanted, weights = np.array(counts), np.array(sizes)

    def shares(per_metre: float) -> NDArray[np.int64]:
        return np.maximum(np.minimum(per_metre * weights, wanted), _FEWEST_TRIANGLES).astype(np.int64)

    low, high = 1e-9, 1e18
    for _ in range(40):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if np.minimum(shares(middle), wanted).sum() <= total else (low, middle)
    return [int(share) for share in shares(low)]
