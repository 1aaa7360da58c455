"""The parameters of body_tracker."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import NAMES, NOT_NEGATIVE, NUMBERS, POSITIVE, Check, one_of, setting
from body_tools.ros.world.settings import WorldSettings

# The parameters give limits in radians. A sliding joint gets this many metres for each.
METRES_FOR_A_RADIAN = 0.2

_CONTROL_RATE = Check("from 10 to 2000", lambda value: 10 <= value <= 2000)


@dataclass(frozen=True)
class TrackerSettings(WorldSettings):
    tracked_links: list[str] = setting(
        [], "The links or frames that take targets; by default the root and the end of each limb.", NAMES
    )
    position_only_links: list[str] = setting([], "The tracked links whose orientation is free.", NAMES)
    target_weights: list[float] = setting(
        [], "A weight for the position and one for the orientation of each tracked link.", NUMBERS
    )
    base_links: list[str] = setting([], "The links that stay put; by default the feet, or the root.", NAMES)
    control_rate: float = setting(200.0, "Commands a second.", _CONTROL_RATE)
    command_topic: str = setting("joint_commands", "The topic of the commands.")
    command_type: str = setting(
        "JointState",
        "JointState, or JointTrajectory or Float64MultiArray for ros2_control's controllers.",
        one_of("JointState", "JointTrajectory", "Float64MultiArray"),
    )
    command_joints: list[str] = setting(
        [], "The joints that it may move, in the commands' order; by default all that lead to a link.", NAMES
    )
    max_joint_velocity: float = setting(
        2.0, "Radians a second, for each joint that the model allows more.", POSITIVE
    )
    max_joint_acceleration: float = setting(20.0, "Radians a second squared, for each joint.", POSITIVE)
    clearance: float = setting(0.01, "Metres that are kept between the checked pairs.", NOT_NEGATIVE)
    keep_balance: bool = setting(True, "Keep the centre of mass over the feet, where they are the bases.")
    balance_margin: float = setting(
        0.02, "Metres from the centre of mass to the edge of the support polygon.", NOT_NEGATIVE
    )
    rest_pose: str = setting(
        "standard",
        "Where spare joints go: the standard pose, or the one that is measured on enabling.",
        one_of("standard", "measured"),
    )
    target_timeout: float = setting(0.25, "Seconds after which a target is stale.", POSITIVE)
    max_following_error: float = setting(
        0.35, "Radians by which a measured joint may differ from its command.", POSITIVE
    )
    max_base_drift: float = setting(
        0.05, "Metres by which a base may move in world_frame, if that is set.", POSITIVE
    )
