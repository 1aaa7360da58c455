"""Normals and texture coordinates at each corner of each triangle, for a renderer that shades."""

from __future__ import annotations

import math

import numpy as np

from body_tools.geometry.appearance import Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Cone, Cylinder, Primitive
from body_tools.geometry.surface_kernel import creased_normals
from body_tools.geometry.transforms import Array

# The directions of s and t on a box's -X, +X, -Y, +Y, -Z and +Z sides.
_BOX_AXES = np.array(
    [
        [[0, 0, 1], [0, 1, 0]],
        [[0, 0, -1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 0, -1]],
        [[-1, 0, 0], [0, 1, 0]],
        [[1, 0, 0], [0, 1, 0]],
    ]
)


def corner_normals(mesh: TriangleMesh) -> Array:
    """Compute the normal at each corner of each triangle.

    The mesh's own normals are used where they are finite and not zero. The others are computed from the
    triangles, smoothing across edges that are flatter than `mesh.crease_angle`.

    Args:
        mesh: A mesh of F triangles.

    Returns:
        Unit vectors in the mesh's frame, of shape (F, 3, 3): triangle, corner, axis.
    """
    if mesh.normals is None:
        return creased_normals(mesh)
    lengths = np.sqrt(np.einsum("fci,fci->fc", mesh.normals, mesh.normals))[..., None]
    usable = np.isfinite(lengths) & (lengths > 0)
    if usable.all():
        return mesh.normals / lengths
    return np.where(usable, mesh.normals / np.where(usable, lengths, 1), creased_normals(mesh))


def texture_coordinates(geometry: Primitive | TriangleMesh, texture: Texture) -> Array:
    """Compute where each corner of each triangle lies in a texture's image.

    Args:
        geometry: A primitive or a mesh. If it has no texture coordinates, it gets VRML97's default ones.
        texture: The texture, whose transform is applied to the coordinates.

    Returns:
        The coordinates (s, t) for the F triangles of `geometry.tessellate()`, of shape (F, 3, 2). The image's
        lower left corner is (0, 0), and its upper right is (1, 1).
    """
    mesh = geometry.tessellate()
    if mesh.tex_coords is not None:
        coordinates = np.nan_to_num(mesh.tex_coords, posinf=0, neginf=0)
    elif isinstance(geometry, TriangleMesh):
        coordinates = _along_longest_sides(mesh.vertices[mesh.faces])
    else:
        coordinates = _on_primitive(geometry, mesh)
    sine, cosine = math.sin(texture.rotation), math.cos(texture.rotation)
    turned = (coordinates + texture.translation + texture.center) @ [[cosine, sine], [-sine, cosine]]
    return turned * texture.scale - texture.center


def _along_longest_sides(corners: Array) -> Array:
    """Map a mesh as VRML97 does: s runs along its bounding box's longest side, and t along the next."""
    if not len(corners):
        return corners[..., :2]
    low, extent = corners.min(axis=(0, 1)), np.ptp(corners, axis=(0, 1))
    axes = np.argsort(-extent, kind="stable")[:2]
    return (corners - low)[..., axes] / (extent.max() or 1.0)


def _on_primitive(solid: Primitive, mesh: TriangleMesh) -> Array:
    if isinstance(solid, Box):
        cube = Box().tessellate()
        corners = cube.vertices[cube.faces]
        middles = corners.mean(axis=1)
        axes = np.abs(middles).argmax(axis=1)
        sides = 2 * axes + (middles[np.arange(len(axes)), axes] > 0)
        return np.einsum("fci,fsi->fcs", corners, _BOX_AXES[sides]) + 0.5

    x, y, z = np.moveaxis(mesh.vertices[mesh.faces], 2, 0)
    # The image wraps counter-clockwise from the back. Each triangle stays on one side of the seam.
    middle = np.arctan2(x.mean(axis=1), z.mean(axis=1))[:, None]
    aside = (np.arctan2(x, z) - middle + math.pi) % math.tau - math.pi
    s = (middle + np.where((x == 0) & (z == 0), 0, aside)) / math.tau + 0.5
    height = y / (y.max() or 1.0)
    if not isinstance(solid, Cylinder | Cone):
        return np.stack((s, np.arcsin(np.clip(height, -1, 1)) / math.pi + 0.5), axis=2)
    on_cap = (np.ptp(y, axis=1) == 0)[:, None, None]
    cap = np.stack((x, -z * np.sign(y)), axis=2) / (2 * solid.radius or 1.0) + 0.5
    return np.where(on_cap, cap, np.stack((s, height / 2 + 0.5), axis=2))
