"""The nodes' parameters, with descriptions and checks. config/body_tools.yaml repeats the defaults."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from body_tools.diagnostics import nearest_name
from body_tools.errors import InputError
from body_tools.ros.node.rclpy_private import given_parameter_names


class Check(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


class Setting(NamedTuple):
    default: Any
    description: str
    check: Check | None = None


_POSITIVE = Check("above 0 and at most 1e6", lambda value: 0 < value <= 1e6)
_NOT_NEGATIVE = Check("from 0 to 1e6", lambda value: 0 <= value <= 1e6)
_RATE = Check("from 0.001 to 1e6", lambda value: 1e-3 <= value <= 1e6)
_RATE_OR_OFF = Check("0, or from 0.001 to 1e6", lambda value: value == 0 or _RATE.holds(value))
_FRAME = Check("free of a leading '/', which tf2 refuses", lambda value: not value.startswith("/"))
_POSE = Check(
    "[x, y, z] or [x, y, z, qx, qy, qz, qw]",
    lambda value: (
        len(value) in (0, 3, 7) and all(isinstance(n, int | float) and math.isfinite(n) for n in value)
    ),
)
_NAMES = Check("a list of names", lambda value: all(isinstance(name, str) for name in value))

SHARED = {
    "model_file": Setting("", "The model: a Body, VRML, URDF, xacro or sidecar file. Setting it reloads."),
    "robot_description": Setting("", "URDF text, read where model_file is empty. Setting it reloads."),
    "frame_prefix": Setting("", "Text put before every frame's name, such as 'r1/'.", _FRAME),
}
_MAX_STATE_AGE = Setting(0.5, "Seconds after which a joint state or a transform is stale.", _POSITIVE)
_PUBLISH_BASE_LINK = Setting(False, "base_link is published above the root link, for a state estimator.")

STATE_PUBLISHER = {
    "publish_frequency": Setting(0.0, "Most /tf messages a second, by stamp; 0 for no limit.", _RATE_OR_OFF),
    "ignore_timestamp": Setting(False, "Publish every joint state, whatever publish_frequency says."),
    "max_state_age": _MAX_STATE_AGE,
    "rest_passive_joints": Setting(
        True, "Publish joints without an id at their initial value until measured."
    ),
    "publish_link_frames": Setting(True, "Publish a frame for each link."),
    "publish_device_frames": Setting(True, "Publish a frame for each named device."),
    "publish_optical_frames": Setting(True, "Publish <camera>_optical."),
    "publish_sole_frames": Setting(True, "Publish <foot link>_sole."),
    "publish_rep120_soles": Setting(True, "Publish l_sole and r_sole."),
    "publish_base_link": _PUBLISH_BASE_LINK,
    "publish_base_footprint": Setting(True, "Publish base_footprint."),
    "publish_center_of_mass": Setting(True, "Publish center_of_mass."),
    "publish_standard_pose": Setting(True, "Publish the standard pose under standard_pose/."),
    "publish_robot_description": Setting(True, "Publish the model as URDF on robot_description."),
    "imu_topic": Setting("", "A sensor_msgs/Imu topic that levels base_footprint."),
    "odometry_topic": Setting("", "A nav_msgs/Odometry topic that levels base_footprint."),
}

QUERY_SERVER = {
    "require_measured_state": Setting(False, "Fail a query that needs a driven joint not given or measured."),
    "max_state_age": _MAX_STATE_AGE,
    "publish_base_link": _PUBLISH_BASE_LINK,
    "world_frame": Setting(
        "", "The TF frame of the world; empty for the model's own. Takes no prefix.", _FRAME
    ),
    "tf_timeout": Setting(0.2, "Seconds that a query waits for a transform.", _NOT_NEGATIVE),
    "collision_rules": Setting("", "YAML list of collision rules, applied after the file's."),
    "default_chain_level": Setting(1, "The chain level for a file without collision rules.", _NOT_NEGATIVE),
    "collision_detection": Setting(True, "Check the robot at all, against itself or other bodies."),
    "self_collision_detection": Setting(True, "Check the robot against itself."),
    "other_bodies": Setting([], "Names of further bodies, each set up under other_body.<name>.", _NAMES),
    "monitor_rate": Setting(
        0.0, "Messages a second on collision_status; 0 turns the monitor off.", _RATE_OR_OFF
    ),
    "monitor_margin": Setting(0.02, "The monitor lists pairs nearer than this, in metres.", _NOT_NEGATIVE),
    "marker_rate": Setting(10.0, "Updates a second of the RViz markers; 0 turns them off.", _RATE_OR_OFF),
}

OTHER_BODY = {
    "model_file": Setting("", "The other body's model."),
    "pose": Setting([], "Its root link's pose in frame_id; by default as in its file.", _POSE),
    "frame_id": Setting("", "The frame of pose; empty for the world.", _FRAME),
    "collision_detection": Setting(True, "Check this body against the others."),
    "self_collision_detection": Setting(False, "Check this body against itself."),
}

POSE_PUBLISHER = {"rate": Setting(30.0, "Joint states a second.", _RATE)}

_RELOADABLE = ("model_file", "robot_description")
_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}


def declare(node: Node, settings: Mapping[str, Setting], prefix: str = "") -> dict[str, Any]:
    """Declares the parameters and returns their values. Raises InputError for a bad one."""
    values = {}
    for key, setting in settings.items():
        name = prefix + key
        # Dynamic typing lets `50` stand for `50.0`, and leaves the complaint about other types to us.
        descriptor = ParameterDescriptor(
            description=setting.description, read_only=name not in _RELOADABLE, dynamic_typing=True
        )
        value = node.declare_parameter(name, setting.default, descriptor).value
        values[key] = _checked(name, setting, setting.default if value is None else value)
    return values


def misspelt_parameters(node: Node) -> list[str]:
    """Warnings for names that were given and nearly match ours, which ROS would ignore in silence."""
    ours = {*SHARED, *STATE_PUBLISHER, *QUERY_SERVER, *POSE_PUBLISHER}
    declared = node.get_parameters_by_prefix("")
    warnings = []
    for name in given_parameter_names(node):
        if name not in ours and name not in declared and (nearest := nearest_name(name, declared, 0.8)):
            warnings.append(f"parameter '{name}' is unknown and has no effect; did you mean '{nearest}'?")
    return warnings


def _checked(name: str, setting: Setting, value: Any) -> Any:
    kind = type(setting.default)
    if (kind is float and type(value) is int) or (kind is list and hasattr(value, "typecode")):
        value = kind(value)
    if type(value) is not kind:
        raise InputError(f"parameter '{name}' must be {_TYPE_NAMES[kind]}, not {value!r}")
    if setting.check and not setting.check.holds(value):
        raise InputError(f"parameter '{name}' must be {setting.check.wanted}, not {value!r}")
    return value
