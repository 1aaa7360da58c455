"""A link's joint keys, and extra joints."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from body_tools.formats.body.values import read_rotation
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.reading.validation import extra_joint_axis
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
from body_tools.geometry.transforms import frozen, transform
from body_tools.model.parts import ExtraJoint, JointType

_JOINT_TYPES: dict[str, JointType] = {
    "revolute": "revolute",
    "prismatic": "prismatic",
    "slide": "prismatic",
    "free": "free",
    "fixed": "fixed",
    "pseudo_continuous_track": "pseudo_continuous_track",
    "pseudoContinuousTrack": "pseudo_continuous_track",
}
_AXES = {
    f"{sign}{name}": frozen([float(f"{sign}1") if name == other else 0.0 for other in "XYZ"])
    for name in "XYZ"
    for sign in ("", "-")
}
_ACTUATION_MODES = sorted(
    key_set(
        "joint_effort* jointTorque jointForce joint_displacement* jointAngle joint_velocity* "
        "link_position* jointSurfaceVelocity"
    )
)
_EXTRA_JOINT_TYPES: tuple[Any, ...] = ("fixed", "hinge", "ball", "piston")
_EXTRA_JOINT_KEYS = key_set(
    "link1_name* link2_name* joint_type* axis|jointAxis translation_in_link1 translation_in_link2 "
    "link1_local_pos* link2_local_pos* rotation_in_link1 rotation_in_link2"
)
# Writers that know no infinity put the largest double for "unlimited".
_AS_GOOD_AS_INFINITE = 1e300


def read_joint(node: Mapping, angle_unit: float, joint_type: JointType = "fixed") -> dict[str, Any]:
    """Return the joint's fields of a Link: always the type, limits and rotor inertia, and others if given."""
    fields: dict[str, Any] = {}
    if (value := node.get("joint_id*")) is not None:
        fields["joint_id"] = max(value.as_integer("joint_id"), -1)
    if (value := node.get("joint_type*")) is not None:
        joint_type = _JOINT_TYPES[_choose(value, "joint_type", _JOINT_TYPES)]
    mode = node.get("actuation_mode*")
    if mode is not None and _choose(mode, "actuation_mode", _ACTUATION_MODES) == "jointSurfaceVelocity":
        joint_type = "pseudo_continuous_track"
    fields["joint_type"] = joint_type
    if isinstance(value := node.get("joint_axis*"), Scalar):
        if value.text.upper() not in _AXES:
            raise value.error(
                f"unknown joint_axis {value.describe()}", "write X, Y, Z, -X, -Y, -Z or a vector"
            )
        fields["axis"] = _AXES[value.text.upper()]
    elif value is not None:
        fields["axis"] = value.as_numbers("joint_axis", 3)

    unit = angle_unit if joint_type == "revolute" else 1.0
    if (value := node.get("joint_displacement*")) is not None:
        fields["initial"] = value.as_number("joint_displacement") * unit
    elif (value := node.get("joint_angle*")) is not None:
        fields["initial"] = value.as_number("joint_angle") * angle_unit
    fields["lower"], fields["upper"] = _read_range(node, "joint_range*", unit)
    velocity = _read_range(node, "max_joint_velocity*|joint_velocity_range*", unit)
    fields["velocity_lower"], fields["velocity_upper"] = velocity
    fields["max_effort"] = _read_range(node, "max_joint_effort", 1.0)[1]
    gear_ratio = node.number("gear_ratio*", 1.0)
    geared = gear_ratio * gear_ratio * node.number("rotor_inertia*", 0.0)
    fields["joint_axis_inertia"] = node.number("joint_axis_inertia", geared)
    return fields


def read_extra_joint(item: Node, link_names: Collection[str], angle_unit: float) -> ExtraJoint:
    node = item.as_mapping("an extra joint")
    node.warn_of_misspellings(_EXTRA_JOINT_KEYS)
    kind: Any = _choose(node.require("joint_type*", "the extra joint"), "joint_type", _EXTRA_JOINT_TYPES)
    names, poses = [], []
    for link in ("link1", "link2"):
        names.append(_choose(node.require(f"{link}_name*", "the extra joint"), "link", link_names))
        translation = node.numbers(f"translation_in_{link}|{link}_local_pos*", 3)
        poses.append(transform(translation, read_rotation(node, angle_unit, f"rotation_in_{link}")))
    axis = node.numbers("axis|jointAxis", 3) if kind in ("hinge", "piston") else None
    return ExtraJoint(kind, (names[0], names[1]), extra_joint_axis(axis or (1, 0, 0), node.location), *poses)


def _choose(node: Node, what: str, valid: Collection[str]) -> str:
    text = node.as_text(what)
    if text not in valid:
        fix = "did you mean 'revolute'?" if text == "rotate" else node.source.report.suggest(text, valid)
        raise node.error(f"unknown {what} {node.describe()}", fix)
    return text


def _read_range(node: Mapping, name: str, unit: float) -> tuple[float, float]:
    if (key := node.key(name)) is None:
        return -math.inf, math.inf
    value = node.entries[key]
    if not isinstance(value, Sequence):
        upper = _read_limit(value, key, math.inf) * unit
        return -upper, upper
    if len(value.items) != 2:
        raise value.error(f"{key} must have 2 values, not {len(value.items)}", "write it as [lower, upper]")
    lower, upper_node = value.items
    return _read_limit(lower, key, -math.inf) * unit, _read_limit(upper_node, key, math.inf) * unit


def _read_limit(node: Node, key: str, unlimited: float) -> float:
    text = node.as_text(f"a limit in {key}")
    if text == "unlimited":
        return unlimited
    try:
        value = math.nan if "_" in text else float(text)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise node.error(f"a limit in {key} must be a number or 'unlimited', not {node.describe()}")
    return value if abs(value) < _AS_GOOD_AS_INFINITE else math.copysign(math.inf, value)
