"""Shapes turned into the arrays that the kernels draw."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError
from body_tools.geometry.display import DisplayMesh, display_mesh
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.pictures.projection_kernel import moved
from body_tools.scene.resources import ResourceManager

_SMOOTH_DIVISIONS = 64
# How far a facet may lie inside its curve, in samples.
_FACET_DEPTH = 0.25
# Among more shapes than this, each is too small for its facets to show.
_MOST_SMOOTHED = 300


class Stage:
    """The triangles of all shapes in one list, moved and scaled so that they fill the unit sphere.

    `samples_across` is about how many samples the model will span. It decides how finely curved primitives
    are tessellated. The shapes are placed in the world, and the `overlays` show through the others.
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
        solids, marks = self._parts(shapes), self._parts(overlays)
        self.parts = solids + marks
        self._is_overlay = np.arange(len(self.parts)) >= len(solids)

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
        self.overlaid = np.repeat(self._is_overlay, np.array([len(p) for p in points[1:]], int))

    def from_world(self, points: Array) -> Array:
        return (points - self.center) / self.radius

    def shadow_casters(self) -> NDArray[np.int32]:
        casts = ~self._is_overlay & (np.array([part.appearance.transparency for part in self.parts]) < 0.6)
        return self.faces if casts.all() else self.faces[casts[self.part_of_face]]

    def _divisions_for(self, radius: float) -> int:
        for divisions in range(DEFAULT_DIVISIONS, self._divisions, 4):
            if radius * (1 - math.cos(math.pi / divisions)) < _FACET_DEPTH * self._sample_size:
                return divisions
        return self._divisions

    def _parts(self, shapes: Sequence[Shape]) -> list[DisplayMesh]:
        parts = []
        for shape in shapes:
            scale = float(np.abs(finite_array(shape.transform, (4, 4), "a shape's transform")[:3, :3]).max())
            divisions = self._divisions_for(scale * getattr(shape.geometry, "radius", 0.0))
            parts.append(display_mesh(shape, self._resources.image, divisions))
        return [part for part in parts if len(part.mesh.faces)]


def _used_vertices(mesh: TriangleMesh) -> tuple[Array, NDArray[np.int32]]:
    """Return the vertices and faces without unused vertices, which would shift the view and the floor."""
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.faces] = True
    if used.all():
        return mesh.vertices, mesh.faces
    return mesh.vertices[used], (np.cumsum(used, dtype=np.int32) - np.int32(1))[mesh.faces]
