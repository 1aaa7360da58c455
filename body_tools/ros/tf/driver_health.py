"""Tells the user what is wrong with the joint states: throttled warnings, and /diagnostics."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from body_tools.diagnostics import nearest_name
from body_tools.model.body import Body
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.wire.joint_state_kernel import MeasuredJoints, Problem

_PATIENCE = 2.0
_MOST_NAMES = 40
# Encoder noise at a stop is not worth a report.
_LIMIT_SLACK = 1e-6

_ADVICE = {
    Problem.MALFORMED: "dropped a joint state that is malformed or has a negative stamp; check the driver",
    Problem.NO_POSITIONS: "ignored a joint state with no positions; have the driver fill in `position`",
    Problem.UNEQUAL_LENGTHS: (
        "dropped a joint state whose `name` and `position` differ in length; have the driver give one "
        "position for each name"
    ),
    Problem.ZERO_STAMP: (
        "joint states have a zero stamp, so TF gets this node's time instead (none before /clock under "
        "use_sim_time); have the driver set `header.stamp`"
    ),
    Problem.FROM_BEFORE_JUMP: "dropped a joint state from before time jumped back",
    Problem.OUT_OF_ORDER: (
        "dropped a joint's position that is stamped earlier than the last; if two publishers report one "
        "joint, remove one or give them the same clock"
    ),
    Problem.FROZEN_STAMP: (
        "joint states repeat one stamp, so they count as stale; check that the driver is alive and sets "
        "`header.stamp` for each message"
    ),
}


class DriverHealth:
    def __init__(self, node: ModelNode, max_age: float) -> None:
        self._node, self._max_age = node, max_age
        self._topic = node.resolve_topic_name("joint_states")
        self._started = self._last_report = self._last_heard = time.monotonic()
        self._first_heard = math.inf
        self._last_count = 0
        self._faulty: dict[Problem, bytes] = {}
        self._flags = [(int(problem), problem) for problem in Problem]

    def note(self, problems: int, message: bytes) -> None:
        """Called on the TF thread, so it leaves the words to `warn`."""
        for flag, problem in self._flags:
            if problems & flag:
                self._faulty[problem] = message

    def warn(self, body: Body) -> None:
        for problem in list(self._faulty):
            message = self._faulty.pop(problem)
            if self._node.may_warn(str(problem.name)):
                self._node.get_logger().warning(_ADVICE.get(problem) or _name_joints(problem, message, body))

    def report(self, body: Body, measured: MeasuredJoints) -> None:
        """Arrival times in `measured` are by the steady clock."""
        now = time.monotonic()
        rate = (measured.message_count - self._last_count) / (now - self._last_report)
        self._last_count, self._last_report = measured.message_count, now
        if rate:
            self._last_heard, self._first_heard = now, min(self._first_heard, now)
        seen = measured.serials > 0
        ages = np.where(seen, time.monotonic() - measured.arrivals * 1e-9, math.inf)
        age = float(ages.min(initial=math.inf))
        passive = set(body.passive_joint_names)
        missing = [
            joint.joint_name
            for joint, is_stale in zip(body.joints, ages > self._max_age, strict=True)
            if is_stale and not joint.mimic and joint.joint_name not in passive
        ]
        excess = np.maximum(body.lower_limits - measured.positions, measured.positions - body.upper_limits)
        past_limits = [body.joint_names[slot] for slot in np.flatnonzero(seen & (excess > _LIMIT_SLACK))]

        if missing and now - self._last_heard >= _PATIENCE:
            if self._node.may_warn("silence"):
                self._node.get_logger().warning(
                    f"no joint states on {self._topic} for {now - self._last_heard:.0f} s; start the driver, "
                    "or remap joint_states to its topic, and check the namespace and ROS_DOMAIN_ID"
                )
        elif missing and rate and now - self._first_heard >= 0.9 and self._node.may_warn("missing"):
            self._node.get_logger().warning(
                f"missing joints: {_listed(missing)}; their frames are not published. Have a driver publish "
                f"them on {self._topic} under these names"
            )

        level, summary = DiagnosticStatus.OK, "ok"
        if missing and age > self._max_age:
            level, summary = DiagnosticStatus.ERROR, "stale joint states" if seen.any() else "no joint states"
        elif missing or past_limits:
            counts = (len(missing), "missing"), (len(past_limits), "past their limits")
            level = DiagnosticStatus.WARN
            summary = ", ".join(f"{count} joints {what}" for count, what in counts if count)
        values = {
            "rate": f"{rate:.1f}",
            "age": f"{age:.3f}",
            "missing_joints": ", ".join(missing),
            "joints_past_limits": ", ".join(past_limits),
        }
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: joint states",
            message=summary,
            hardware_id=self._node.frame_prefix + body.name,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._node.publish_diagnostics(status)


def _name_joints(problem: Problem, message: bytes, body: Body) -> str:
    try:
        state = deserialize_message(message, JointState)
    except (RuntimeError, ValueError):
        return _ADVICE[Problem.MALFORMED]
    if problem == Problem.NON_FINITE:
        names = [
            name for name, value in zip(state.name, state.position, strict=False) if not math.isfinite(value)
        ]
        return f"dropped a NaN or infinite position of {_listed(names)}; check those encoders"
    known = {link.joint_name for link in body.links}
    unknown = [name for name in state.name if name not in known]
    text = f"unknown joints in joint states: {_listed(unknown)}"
    if links := [body.link(name) for name in unknown if name in body.link_names]:
        return (
            f"{text}. These are link names, and joint states use joint names: "
            f"publish {_listed(f'{link.joint_name} for {link.name}' for link in links)}"
        )
    nearest = nearest_name(unknown[0], body.joint_names) if unknown else None
    hint = f" (is {unknown[0]} meant to be {nearest}?)" if nearest else ""
    return f"{text}{hint}. They are ignored; `body-tools info` lists the names that the driver should use"


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    rest = f" and {len(every) - _MOST_NAMES} more" if len(every) > _MOST_NAMES else ""
    return ", ".join(every[:_MOST_NAMES]) + rest
