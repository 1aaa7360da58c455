"""The records that a body is made of. Units are SI, and arrays are read-only."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from body_tools.diagnostics import Location
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, ORIGIN, Z_AXIS, Array, frozen

JointType = Literal["revolute", "prismatic", "fixed", "free", "pseudo_continuous_track"]

_NO_INERTIA = frozen([[0, 0, 0]] * 3)


def freeze_arrays(record: object, *names: str) -> None:
    """Swaps the named fields of a frozen dataclass for read-only arrays."""
    for name in names:
        value = getattr(record, name)
        if value is not None and not (hasattr(value, "flags") and not value.flags.writeable):
            object.__setattr__(record, name, frozen(value))


@dataclass(frozen=True)
class Mimic:
    """The joint's value is `multiplier * leader + offset`, where `joint` names the leader."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Link:
    """A link, with the joint above it.

    `T_parent_link` is its pose at joint value 0; for the root, its pose in the world. `axis` is a unit
    vector in the link's frame. A limit that the file leaves open is infinite. `inertia` is about the
    centre of mass, in the link's axes. `info` holds the link's other keys.
    """

    name: str
    parent: str | None = None
    joint_name: str = ""
    joint_type: JointType = "fixed"
    joint_id: int = -1
    T_parent_link: Array = field(default_factory=lambda: IDENTITY)
    axis: Array = field(default_factory=lambda: Z_AXIS)
    initial: float = 0.0
    lower: float = -math.inf
    upper: float = math.inf
    velocity_lower: float = -math.inf
    velocity_upper: float = math.inf
    max_effort: float = math.inf
    joint_axis_inertia: float = 0.0
    mimic: Mimic | None = None
    mass: float = 0.0
    center_of_mass: Array = field(default_factory=lambda: ORIGIN)
    inertia: Array = field(default_factory=lambda: _NO_INERTIA)
    visual_shapes: tuple[Shape, ...] = ()
    collision_shapes: tuple[Shape, ...] = ()
    info: Mapping[str, Any] = field(default_factory=dict)
    location: Location | None = None

    def __post_init__(self) -> None:
        if not self.joint_name:
            object.__setattr__(self, "joint_name", self.name)
        freeze_arrays(self, "T_parent_link", "axis", "center_of_mass", "inertia")

    @property
    def is_movable(self) -> bool:
        """Whether the joint takes a slot in `q`: revolute or prismatic, and below the root."""
        return self.parent is not None and self.joint_type in ("revolute", "prismatic")

    def __repr__(self) -> str:
        return f"<Link {self.name!r}, {self.joint_type}>"


@dataclass(frozen=True, eq=False)
class Device:
    """A sensor, light or other device on a link.

    `type` is the Body format's node type. Cameras and range sensors have `R_device_optical`, the
    rotation of ROS's optical frame (z forward, y down). `properties` holds the type's own keys, in
    snake case and SI units.
    """

    name: str
    type: str
    link: str
    id: int = -1
    T_link_device: Array = field(default_factory=lambda: IDENTITY)
    R_device_optical: Array | None = None
    properties: Mapping[str, Any] = field(default_factory=dict)
    location: Location | None = None

    def __post_init__(self) -> None:
        freeze_arrays(self, "T_link_device", "R_device_optical")


@dataclass(frozen=True, eq=False)
class ExtraJoint:
    """A joint that closes a loop for a simulator. FK, IK and collision pairs ignore it."""

    type: Literal["fixed", "hinge", "ball", "piston"]
    links: tuple[str, str]
    axis: Array
    T_first_joint: Array
    T_second_joint: Array

    def __post_init__(self) -> None:
        freeze_arrays(self, "axis", "T_first_joint", "T_second_joint")
