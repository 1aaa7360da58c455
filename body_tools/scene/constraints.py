"""How a scene node may move. A node without a constraint rotates freely about its origin."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from body_tools.errors import InputError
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
    """The node keeps its transform."""


@dataclass(frozen=True, eq=False)
class _OneAxis:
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
    """The node turns about `axis`, given in its own frame. At angle 0 its rotation is `rest_rotation`."""

    rest_rotation: Array = field(default_factory=lambda: IDENTITY_ROTATION)

    def __post_init__(self) -> None:
        super().__post_init__()
        rest = finite_array(self.rest_rotation, (3, 3), "rest_rotation")
        rigid_transform(transform(rotation=rest), "rest_rotation")
        object.__setattr__(self, "rest_rotation", frozen(rest))

    def place(self, T_parent_node: Array, angle: float) -> Array:
        """The node's transform, turned to `angle`."""
        turn = rotation_from_axis_angle(self.axis, angle)
        return transform(T_parent_node[:3, 3], self.rest_rotation @ turn)


@dataclass(frozen=True, eq=False)
class Slider(_OneAxis):
    """The node moves along `axis`, given in its own frame. At 0 its origin is `rest_translation`."""

    rest_translation: Array = field(default_factory=lambda: ORIGIN)

    def __post_init__(self) -> None:
        super().__post_init__()
        rest = finite_array(self.rest_translation, (3,), "rest_translation")
        object.__setattr__(self, "rest_translation", frozen(rest))

    def place(self, T_parent_node: Array, distance: float) -> Array:
        """The node's transform, moved to `distance`."""
        R = T_parent_node[:3, :3]
        return transform(self.rest_translation + R @ self.axis * distance, R)


Constraint = Fixed | Hinge | Slider
