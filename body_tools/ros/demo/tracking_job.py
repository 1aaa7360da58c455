"""Tracking from a client's side: it streams targets to body_tracker, and plays a robot that obeys."""

from __future__ import annotations

import json
import math
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
from body_tools_msgs.msg import TrackerStatus
from body_tools_msgs.srv import CheckPoses
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import Array
from body_tools.kinematics import joints_above
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.demo.client import LONGEST_WAIT, DemoClient
from body_tools.ros.node.processes import parameter_arguments
from body_tools.ros.node_table import TRACKER
from body_tools.ros.tracking.limbs import limb_ends
from body_tools.ros.tracking.targets import target_topics
from body_tools.ros.wire.conversions import joint_state_message, pose_message
from body_tools.ros.world.robot_state import with_given

_SECONDS = 2.0
_PERIOD = 0.02
_CANDIDATES = 16
_STATUSES_TO_SETTLE = 5
# Radians, by which each joint is from the standard pose at the far end of the targets' path.
_SWING = 0.3
_JOINTS_OF_AN_ARM = 3


class TrackingJob:
    """Moves the hands of a robot that stands, or the tip of an arm. With no arms, it moves the feet."""

    def __init__(self, body: Body) -> None:
        self._body, feet = body, [foot.link for foot in body.feet]
        lengths = {end: len(joints_above(body, end)) for end in limb_ends(body) if end not in feet}
        longest = max(lengths.values(), default=0)
        if feet and longest < _JOINTS_OF_AN_ARM:
            self._links, self._bases = feet, [floating_parts(body).base]
        else:
            self._links = [end for end, length in lengths.items() if length == longest]
            self._bases = feet or [floating_parts(body).base]
        # The tracker refuses a rest pose in which links touch. It reports an unreadable mesh itself.
        self._touching: list[tuple[str, str]] = []
        with suppress(BodyToolsError):
            self._touching = CollisionChecker(body).colliding(body.standard_pose)

    @property
    def ros_arguments(self) -> list[str]:
        # A busy machine may stall this process, which is both the robot and its operator.
        values: dict[str, object] = {
            "max_state_age": LONGEST_WAIT,
            "target_timeout": LONGEST_WAIT,
            "max_following_error": 3.0,
        }
        values |= {"tracked_links": self._links, "base_links": self._bases}
        if self._touching:
            rules = [{"disabled_link_group": pair} for pair in self._touching]
            values[f"{TRACKER.name}:collision_rules"] = json.dumps(rules, ensure_ascii=False)
        return [word for name, value in values.items() for word in parameter_arguments(name, value)]

    def run(self, client: DemoClient) -> dict[str, Any]:
        """Return what happened, as plain data."""
        body, name = self._body, TRACKER.name
        start, swing = body.standard_pose, self._swing(client)
        commands: list[JointState] = []
        statuses: list[TrackerStatus] = []
        client.create_subscription(JointState, "joint_commands", commands.append, 1)
        client.create_subscription(TrackerStatus, f"{name}/status", statuses.append, 10)
        publishers = {
            link: client.create_publisher(PoseStamped, name + topic.removeprefix("~"), 1)
            for link, topic in target_topics(self._links).items()
        }

        began = math.inf

        def progress() -> float:
            return min(max((time.monotonic() - began) / _SECONDS, 0.0), 1.0)

        def drive_and_aim() -> None:
            q = with_given(body, start, commands[-1]) if commands else start
            client.drive(joint_state_message(body, q, 0))
            aimed = start + math.sin(math.pi * progress()) ** 2 * swing
            for link, publisher in publishers.items():
                publisher.publish(PoseStamped(pose=pose_message(body.frame_pose(link, aimed))))

        client.create_timer(_PERIOD, drive_and_aim)
        # The tracker must have heard the standard pose, in place of the one from before.
        client.wait(lambda: len(statuses) > _STATUSES_TO_SETTLE, f"the node {name}")
        reply = client.call(f"{name}/enable", SetBool, data=True)
        report: dict[str, Any] = {"links": self._links, "bases": self._bases, "ignored_pairs": self._touching}
        report |= {"seconds": _SECONDS, "enabled": reply.success}
        if not reply.success:
            return {**report, "success": False, "message": reply.message}
        client.wait(lambda: commands and _is_under_way(statuses[-1]), "tracking to begin")
        statuses[:-1], began = [], time.monotonic()
        client.wait(lambda: progress() == 1, "the end of the targets' path")
        last = statuses[-1]
        client.call(f"{name}/enable", SetBool, data=False)
        travel = np.ptp([command.position for command in commands], axis=0)
        limits = Counter(limit for status in statuses for limit in status.limited_by)
        return {
            **report,
            "success": last.state == TrackerStatus.TRACKING,
            "message": last.message,
            "moved_joints": [
                joint for joint, far in zip(commands[0].name, travel, strict=True) if far > 1e-3
            ],
            "position_error": float(np.median([status.position_error for status in statuses])),
            "limited_by": [limit for limit, count in limits.most_common() if count > len(statuses) / 2],
        }

    def _swing(self, client: DemoClient) -> Array:
        """Return a change of the joints that leads away from collisions. The targets follow it by FK."""
        body, start = self._body, self._body.standard_pose
        own = set(joints_above(body, self._links)).difference(body.passive_joint_names)
        sizes = [
            _SWING * (joint.joint_name in own and joint.joint_type == "revolute") for joint in body.joints
        ]
        signs = np.random.default_rng(0).choice((-1, 1), (_CANDIDATES, len(start)))
        ends = np.clip(start + signs * sizes, body.lower_limits, body.upper_limits)
        states = [joint_state_message(body, q, 0) for q in ends]
        distances = client.call("check_poses", CheckPoses, states=states, find_distances=True).distances
        swing: Array = ends[int(np.argmax(distances)) if distances else 0] - start
        return swing


def _is_under_way(status: TrackerStatus) -> bool:
    return status.state in (TrackerStatus.TRACKING, TrackerStatus.STOPPED)
