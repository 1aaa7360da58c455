"""What a display needs at each corner of each triangle: a normal and texture coordinates."""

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
    """Unit normals (F, 3, 3): the mesh's own where they are usable, or else by its crease angle."""
    if mesh.normals is None:
        return creased_normals(mesh)
    lengths = np.sqrt(np.einsum("fci,fci->fc", mesh.normals, mesh.normals))[..., None]
    usable = np.isfinite(lengths) & (lengths > 0)
    if usable.all():
        return mesh.normals / lengths
    return np.where(usable, mesh.normals / np.where(usable, lengths, 1), creased_normals(mesh))


def texture_coordinates(geometry: Primitive | TriangleMesh, texture: Texture) -> Array:
    """Coordinates (F, 3, 2) into the image for `geometry.tessellate()`, with (0, 0) at its lower left.

    The texture's transform is applied. Geometry with no coordinates of its own gets those of VRML97.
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
