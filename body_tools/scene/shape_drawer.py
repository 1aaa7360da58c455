"""The drawer of primitives and meshes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.primitives import Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import finite_array, transform_points
from body_tools.scene.drawing import Placement, Renderer
from body_tools.scene.resources import ResourceManager

_RIM_CORNERS = 64


class ShapeDrawer:
    """Draws a fixed list of shapes. A mesh file is read when it is first drawn or measured."""

    def __init__(self, shapes: Iterable[Shape], resources: ResourceManager | None = None) -> None:
        self._shapes = tuple(shapes)
        for shape in self._shapes:
            if not isinstance(shape, Shape):
                raise InputError(f"a ShapeDrawer takes Shape objects, not a {type(shape).__name__}")
            finite_array(shape.transform, (4, 4), "a shape's transform")
        self._resources = resources or ResourceManager()

    def __repr__(self) -> str:
        return f"<ShapeDrawer of {len(self._shapes)} shapes>"

    def __deepcopy__(self, memo: dict[int, Any]) -> ShapeDrawer:
        # Shapes cannot change, so copies share them.
        return ShapeDrawer(self._shapes, self._resources)

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes as given, mesh files unread."""
        return self._shapes

    def draw(self, renderer: Renderer, placement: Placement) -> None:
        for shape in self._resources.shapes(self._shapes):
            renderer.draw_shape(shape, placement)

    def bounding_radius(self) -> float:
        return max(map(_reach, self._resources.shapes(self._shapes)), default=0.0)

    def set_resource_manager(self, resources: ResourceManager) -> None:
        self._resources = resources


def _reach(shape: Shape) -> float:
    """A bound on the distance from the owner's origin to the exact solid, not just to its triangles."""
    geometry, margin = shape.geometry, 0.0
    if isinstance(geometry, Sphere | Capsule):
        half = geometry.height / 2 if isinstance(geometry, Capsule) else 0.0
        points = np.array([[0, half, 0], [0, -half, 0]])
        margin = geometry.radius * float(np.linalg.norm(shape.transform[:3, :3], 2))
    elif isinstance(geometry, Cylinder | Cone):
        around = geometry.radius / math.cos(math.pi / _RIM_CORNERS)
        points = replace(geometry, radius=around, divisions=_RIM_CORNERS).tessellate().vertices
    else:
        points = shape.tessellate().vertices
    distances = np.linalg.norm(transform_points(shape.transform, points), axis=1)
    return float(distances.max(initial=0.0)) + margin
