"""Shapes turned into the arrays that the kernels draw."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS, Box, Primitive
from body_tools.geometry.shading import corner_normals, texture_coordinates
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.pictures.projection_kernel import moved
from body_tools.scene.resources import ResourceManager

_PLAIN = Appearance(diffuse=(0.8, 0.8, 0.8))
_SMOOTH_DIVISIONS = 64
# How far a facet may lie inside its curve, in samples.
_FACET_DEPTH = 0.25
# Among more shapes than this, each is too small for its facets to show.
_MOST_SMOOTHED = 300
# A mesh cannot change, so its normals serve every picture of it.
_NORMALS: WeakKeyDictionary[TriangleMesh, Array] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Part:
    """One shape, ready to draw. Its transform is `T_world_shape`. An `overlay` shows through other parts."""

    shape: Shape
    mesh: TriangleMesh
    normals: Array
    appearance: Appearance
    image: NDArray[np.uint8] | None
    tex_coords: Array | None
    translucent: bool
    overlay: bool


class Stage:
    """The triangles of all shapes in one list, moved and scaled so that they fill the unit sphere.

    `samples_across` is about how many samples the model will span. It decides how finely curved primitives
    are tessellated.
    """

    def __init__(
        self,
        shapes: Sequence[Shape],
        overlays: Sequence[Shape],
        resources: ResourceManager,
        samples_across: float,
    ) -> None:
        self._resources = resources
        origins = [shape.transform[:3, 3] for shape in shapes] or [np.zeros(3)]
        self._sample_size = float(np.ptp(origins, axis=0).max()) / samples_across
        self._divisions = _SMOOTH_DIVISIONS if len(shapes) <= _MOST_SMOOTHED else DEFAULT_DIVISIONS
        parts = [self._part(shape, False) for shape in shapes] + [self._part(one, True) for one in overlays]
        self.parts = [part for part in parts if len(part.mesh.faces)]

        points, faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
        for part in self.parts:
            vertices, indices = _used_vertices(part.mesh)
            points.append(moved(vertices, part.shape.transform))
            faces.append(indices + np.int32(count))
            count += len(vertices)
        self.faces: NDArray[np.int32] = np.concatenate(faces)
        self.part_of_face = np.repeat(np.arange(len(self.parts), dtype=np.int32), [len(f) for f in faces[1:]])
        world = np.concatenate(points)
        if not (np.abs(world) < 1e100).all():
            raise InputError("a shape's size or place is not finite, so it cannot be drawn")
        self.center = np.array([(axis.min() + axis.max()) / 2 if count else 0.0 for axis in world.T])
        world -= self.center
        self.radius = float(np.sqrt(np.einsum("vi,vi->v", world, world).max(initial=0.0))) or 1.0
        self.vertices: Array = world / self.radius
        self.overlaid = np.repeat([part.overlay for part in self.parts], [len(p) for p in points[1:]]) > 0

    def from_world(self, points: Array) -> Array:
        return (points - self.center) / self.radius

    def shadow_casters(self) -> NDArray[np.int32]:
        casts = np.array([not part.overlay and part.appearance.transparency < 0.6 for part in self.parts])
        return self.faces if casts.all() else self.faces[casts[self.part_of_face]]

    def _divisions_for(self, radius: float) -> int:
        for divisions in range(DEFAULT_DIVISIONS, self._divisions, 4):
            if radius * (1 - math.cos(math.pi / divisions)) < _FACET_DEPTH * self._sample_size:
                return divisions
        return self._divisions

    def _part(self, shape: Shape, overlay: bool) -> Part:
        geometry, appearance = shape.geometry, shape.appearance or _PLAIN
        assert not isinstance(geometry, MeshFile)
        finite_array(shape.transform, (4, 4), "a shape's transform")
        # Fewer divisions than the default are deliberate, as on a hexagonal nut, so they are kept.
        if not isinstance(geometry, Box | TriangleMesh) and geometry.divisions >= DEFAULT_DIVISIONS:
            needed = self._divisions_for(geometry.radius * float(np.abs(shape.transform[:3, :3]).max()))
            geometry = replace(geometry, divisions=max(geometry.divisions, needed))
        # A Box's size may be a list, which cannot be a key.
        mesh = geometry.tessellate() if isinstance(geometry, Box | TriangleMesh) else _tessellated(geometry)
        if (normals := _NORMALS.get(mesh)) is None:
            normals = _NORMALS[mesh] = np.ascontiguousarray(corner_normals(mesh))
        image = tex_coords = None
        if appearance.texture and (image := self._resources.image(appearance.texture.path)) is not None:
            tex_coords = np.ascontiguousarray(texture_coordinates(geometry, appearance.texture))
        translucent = appearance.transparency > 0 or (image is not None and image[..., 3].min() < 255)
        return Part(shape, mesh, normals, appearance, image, tex_coords, bool(translucent), overlay)


@functools.lru_cache(maxsize=128)
def _tessellated(solid: Primitive) -> TriangleMesh:
    return solid.tessellate()


def _used_vertices(mesh: TriangleMesh) -> tuple[Array, NDArray[np.int32]]:
    """Return the vertices and faces without unused vertices, which would shift the view and the floor."""
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.faces] = True
    if used.all():
        return mesh.vertices, mesh.faces
    return mesh.vertices[used], (np.cumsum(used, dtype=np.int32) - np.int32(1))[mesh.faces]
