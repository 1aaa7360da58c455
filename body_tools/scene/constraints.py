"""How a scene node may move. A node without a constraint rotates freely about its origin."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.transforms import (
    IDENTITY_ROTATION,
    ORIGIN,
    Array,
    finite_array,
    frozen,
    rigid_transform,
    rotation_from_axis_angle,
    transform,
)


@dataclass(frozen=True)
class Fixed:
    """The constraint of a node that IK must not move."""


@dataclass(frozen=True, eq=False)
class _OneAxis(ReadOnlyRecord):
    axis: Array
    lower: float = -math.inf
    upper: float = math.inf

    def __post_init__(self) -> None:
        axis = finite_array(self.axis, (3,), "the constraint's axis")
        length = np.linalg.norm(axis)
        if length == 0:
            raise InputError("the constraint's axis is zero")
        if not self.lower <= self.upper:
            raise InputError(f"the constraint's lower limit {self.lower} is above its upper {self.upper}")
        object.__setattr__(self, "axis", frozen(axis / length))


@dataclass(frozen=True, eq=False)
class Hinge(_OneAxis):
    """The constraint of a node that rotates about one axis through its origin.

    Attributes:
        axis: The axis in the node's own frame, of shape (3,). It is normalised.
        lower: The least angle, in radians.
        upper: The greatest angle, in radians.
        rest_rotation: The node's 3x3 rotation in its parent at angle 0.

    Raises:
        InputError: The axis is zero or not finite, `lower` is above `upper`, or `rest_rotation` is not a
            rotation matrix.
    """

    rest_rotation: Array = field(default_factory=lambda: IDENTITY_ROTATION)

    def __post_init__(self) -> None:
        super().__post_init__()
        rest = finite_array(self.rest_rotation, (3, 3), "rest_rotation")
        rigid_transform(transform(rotation=rest), "rest_rotation")
        object.__setattr__(self, "rest_rotation", frozen(rest))

    def place(self, T_parent_node: Array, angle: float) -> Array:
        """Compute the node's transform at an angle. The limits are not applied.

        Args:
            T_parent_node: The node's present 4x4 transform, whose translation is kept.
            angle: The angle from `rest_rotation`, in radians.

        Returns:
            A new 4x4 transform, to assign to the node's `transform`.
        """
        turn = rotation_from_axis_angle(self.axis, angle)
        return transform(T_parent_node[:3, 3], self.rest_rotation @ turn)


@dataclass(frozen=True, eq=False)
class Slider(_OneAxis):
    """The constraint of a node that moves along one axis without rotating.

    Attributes:
        axis: The axis in the node's own frame, of shape (3,). It is normalised.
        lower: The least distance, in metres.
        upper: The greatest distance, in metres.
        rest_translation: The node's origin in its parent at distance 0, of shape (3,).

    Raises:
        InputError: The axis is zero, a vector is not three finite numbers, or `lower` is above `upper`.
    """

    rest_translation: Array = field(default_factory=lambda: ORIGIN)

    def __post_init__(self) -> None:
        super().__post_init__()
        rest = finite_array(self.rest_translation, (3,), "rest_translation")
        object.__setattr__(self, "rest_translation", frozen(rest))

    def place(self, T_parent_node: Array, distance: float) -> Array:
        """Compute the node's transform at a distance along the axis. The limits are not applied.

        Args:
            T_parent_node: The node's present 4x4 transform, whose rotation is kept.
            distance: The distance from `rest_translation`, in metres.

        Returns:
            A new 4x4 transform, to assign to the node's `transform`.
        """
        R = T_parent_node[:3, :3]
        return transform(self.rest_translation + R @ self.axis * distance, R)


Constraint = Fixed | Hinge | Slider
