"""The links, devices and extra joints that a body is made of. Units are SI, and arrays are read-only."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from body_tools.diagnostics import Location
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, ORIGIN, Z_AXIS, Array, frozen

JointType = Literal["revolute", "prismatic", "fixed", "free", "planar", "pseudo_continuous_track"]

_NO_INERTIA = frozen([[0, 0, 0]] * 3)


def freeze_arrays(record: object, *names: str) -> None:
    """Replace fields of a frozen dataclass with read-only arrays of floats.

    Args:
        record: The dataclass instance, which is changed in place.
        *names: The names of the fields. One that is None or already read-only is left as it is.
    """
    for name in names:
        value = getattr(record, name)
        if value is not None and not (hasattr(value, "flags") and not value.flags.writeable):
            object.__setattr__(record, name, frozen(value))


@dataclass(frozen=True)
class Mimic:
    """Makes a joint follow another, its leader: the joint's value is `multiplier * leader + offset`.

    Attributes:
        joint: The leader's joint name.
        multiplier: The factor on the leader's value.
        offset: The joint's value when the leader is at 0, in radians or metres.
    """

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Link(ReadOnlyRecord):
    """A link, with the joint that connects it to its parent.

    Joint values are in radians for a revolute joint, and in metres for a prismatic one. A limit that the file
    leaves open is infinite.

    Attributes:
        name: The link's name, which is unique in its body.
        parent: The parent link's name, or None for the root.
        joint_name: The joint's name. If it is given as empty, it becomes the link's name.
        joint_type: "revolute", "prismatic", "fixed", "free", "planar" or "pseudo_continuous_track". Only the
            first two have a value in `q`. URDF's floating joint is "free".
        joint_id: The joint's number in the file, which orders `q`, or -1 if it has none.
        T_parent_link: The link's 4x4 pose in its parent at joint value 0. For the root, it is the pose in the
            world.
        axis: The joint's axis, a unit vector in the link's frame, of shape (3,). For a planar joint, it is
            the plane's normal.
        initial: The joint's initial value.
        lower: The joint's least value.
        upper: The joint's greatest value.
        velocity_lower: The joint's least velocity, usually negative, in rad/s or m/s.
        velocity_upper: The joint's greatest velocity, in rad/s or m/s.
        max_effort: The joint's greatest torque in N m, or force in N.
        joint_axis_inertia: The rotor's inertia as the joint feels it through the gear, in kg m^2 (kg for a
            prismatic joint).
        mimic: How the joint follows another, or None.
        mass: The mass in kilograms.
        center_of_mass: The centre of mass in the link's frame, in metres, of shape (3,).
        inertia: The 3x3 inertia tensor about the centre of mass, along the link's axes, in kg m^2.
        visual_shapes: The shapes to draw, in the link's frame.
        collision_shapes: The shapes to check for collisions, in the link's frame.
        info: The link's other keys in the file, as plain data.
        location: Where the file defines the link, or None.
        soft_lower: The joint's least value by URDF's `safety_controller`. It may lie below `lower`.
        soft_upper: The joint's greatest value by URDF's `safety_controller`. It may lie above `upper`.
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
    soft_lower: float = -math.inf
    soft_upper: float = math.inf

    def __post_init__(self) -> None:
        if not self.joint_name:
            object.__setattr__(self, "joint_name", self.name)
        freeze_arrays(self, "T_parent_link", "axis", "center_of_mass", "inertia")

    @property
    def is_movable(self) -> bool:
        """Whether the joint has a slot in `q`. It has if it is revolute or prismatic, and not the root's."""
        return self.parent is not None and self.joint_type in ("revolute", "prismatic")

    @property
    def is_floating(self) -> bool:
        """Whether the joint is free or planar, and not the root's. FK holds such a joint at its origin."""
        return self.parent is not None and self.joint_type in ("free", "planar")

    def __repr__(self) -> str:
        return f"<Link {self.name!r}, {self.joint_type}>"


@dataclass(frozen=True, eq=False)
class Device(ReadOnlyRecord):
    """A sensor, light or other device on a link.

    Attributes:
        name: The device's name. It may be empty, and the device then has no frame.
        type: Its node type in the Body format, such as "Camera".
        link: The name of the link that carries it.
        id: Its number in the file, or -1 if it has none.
        T_link_device: Its 4x4 pose in the link's frame.
        R_device_optical: For a camera or a range sensor, the 3x3 rotation of ROS's optical frame (z forward,
            y down) in the device's frame. Otherwise it is None.
        properties: The keys that belong to its type, in snake case and SI units.
        location: Where the file defines the device, or None.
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
class ExtraJoint(ReadOnlyRecord):
    """A joint that closes a kinematic loop. IK keeps it closed; FK and collision pairs ignore it.

    Attributes:
        type: "fixed", "hinge", "ball" or "piston".
        links: The names of the two links that it joins.
        axis: The axis of a hinge or a piston in the joint's own frame, of shape (3,).
        T_first_joint: The joint's 4x4 pose in the first link's frame.
        T_second_joint: The joint's 4x4 pose in the second link's frame.
    """

    type: Literal["fixed", "hinge", "ball", "piston"]
    links: tuple[str, str]
    axis: Array
    T_first_joint: Array
    T_second_joint: Array

    def __post_init__(self) -> None:
        freeze_arrays(self, "axis", "T_first_joint", "T_second_joint")
