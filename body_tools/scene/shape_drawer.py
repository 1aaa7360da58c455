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
    """A `Drawer` for a fixed list of shapes. A mesh file is read when it is first drawn or measured.

    Args:
        shapes: The shapes, in the frame of the node that will show them.
        resources: The manager through which to read mesh files. With None, the drawer makes its own. A tree's
            manager replaces either.

    Raises:
        InputError: An item is not a `Shape`, or its transform is not a finite 4x4 matrix.
    """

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
        """The shapes as they were given, with their mesh files unread."""
        return self._shapes

    def draw(self, renderer: Renderer, placement: Placement) -> None:
        """Send each shape to a renderer, with mesh files replaced by what they hold.

        Args:
            renderer: The receiver of the shapes.
            placement: The node's name and pose, which are passed on.

        Raises:
            ModelError: A mesh file cannot be read, and the resource manager does not skip such files.
        """
        for shape in self._resources.shapes(self._shapes):
            renderer.draw_shape(shape, placement)

    def bounding_radius(self) -> float:
        """Return the radius, in metres, of a sphere about the node's origin that holds all the shapes.

        Raises:
            ModelError: A mesh file cannot be read, and the resource manager does not skip such files.
        """
        return max(map(_reach, self._resources.shapes(self._shapes)), default=0.0)

    def set_resource_manager(self, resources: ResourceManager) -> None:
        """Read mesh files through another manager from now on.

        Args:
            resources: The new manager.
        """
        self._resources = resources


def _reach(shape: Shape) -> float:
    """Return an upper bound on the distance from the owner's origin to any point of the exact shape."""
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
