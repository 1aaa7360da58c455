"""Selection of nodes with a ray."""

from __future__ import annotations

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from body_tools.errors import InputError
from body_tools.geometry.rays import ray_distance
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.scene.drawing import Placement


@dataclass(frozen=True, eq=False)
class Hit:
    """The place where a ray first meets the shapes of one node.

    Attributes:
        path: The names of the nodes from the top of the tree down to that node.
        point: The point on the surface, in the frame in which the ray was given, of shape (3,).
        distance: The distance from the ray's origin to the point, in metres.
    """

    path: tuple[str, ...]
    point: Array
    distance: float

    @property
    def name(self) -> str:
        """The name of the node that was hit."""
        return self.path[-1]


class RaySelector:
    """A renderer that intersects each shape with a ray, and keeps the nearest hit of each node."""

    def __init__(self, origin: ArrayLike, direction: ArrayLike) -> None:
        self._origin = finite_array(origin, (3,), "the ray's origin")
        along = finite_array(direction, (3,), "the ray's direction")
        if not along.any():
            raise InputError("the ray's direction is zero")
        self._direction = along / math.hypot(*along)
        self._nearest: dict[Placement, float] = {}

    def draw_shape(self, shape: Shape, placement: Placement) -> None:
        distance = ray_distance(shape.moved(placement.T_world_node), self._origin, self._direction)
        if distance < self._nearest.get(placement, math.inf):
            self._nearest[placement] = distance

    def hits(self) -> list[Hit]:
        """Return one hit for each node that the ray met, nearest first."""
        return [
            Hit(placement.path, self._origin + distance * self._direction, distance)
            for placement, distance in sorted(self._nearest.items(), key=lambda item: item[1])
        ]
