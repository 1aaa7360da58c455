"""The pose that a query is about: what the request gives, then what is measured, then the standard pose."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

from sensor_msgs.msg import JointState

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.node.model_node import ModelNode, joint_state_qos
from body_tools.ros.wire.conversions import RequestError, given_transform
from body_tools.ros.wire.joint_state_kernel import MeasuredJoints
from body_tools.ros.world.outside_frames import OutsideFrames
from body_tools.ros.world.settings import WorldSettings


class RobotState(NamedTuple):
    """`stamp` is that of the oldest fresh joint state, or 0. The lists are of joints that were not given.

    `is_placed_by_tf` says that `T_world_root` puts the base where TF has it. Links beyond a floating joint
    are then not where forward kinematics has them.
    """

    body: Body
    q: Array
    T_world_root: Array
    assumed: list[str]
    stale: list[str]
    stamp: int
    is_placed_by_tf: bool = False

    def report(self, reply: Any) -> None:
        reply.assumed_joints, reply.stale_joints = self.assumed, self.stale


class StateSource:
    """Joint states wait in their queue until `poll`, so a stream of them costs little."""

    def __init__(self, node: ModelNode[WorldSettings]) -> None:
        self._node = node
        self.world_frame: str = node.settings.world_frame
        self._max_age: float = node.settings.max_state_age
        self._required: bool = node.settings.require_measured_state
        self.outside = OutsideFrames(node, node.settings.tf_timeout, self._max_age)
        self._measured = MeasuredJoints(())
        self._clock_lock = threading.Lock()
        self._feed = node.dispatcher.polled(
            node, JointState, "joint_states", self._update, qos_profile=joint_state_qos(node)
        )

    def set_body(self, body: Body) -> None:
        measured = MeasuredJoints(body.joint_names, [link.joint_name for link in body.links], wary=True)
        measured.adopt(self._measured)
        self._measured = measured
        self.outside.set_body(body)

    def poll(self) -> None:
        self._read_clock()
        self._feed.poll()
        self.outside.poll()

    def for_request(self, body: Body, request: Any, given: JointState) -> RobotState:
        """For a request with the fields `root_pose` and `use_root_pose`. Follow it with `require`."""
        T_world_root = given_transform(request.root_pose, request.use_root_pose, "root_pose")
        return self.current(body, given, T_world_root)

    def current(
        self, body: Body, given: JointState | None = None, T_world_root: Array | None = None
    ) -> RobotState:
        T_world_base = None
        if T_world_root is None and self.world_frame:
            base = self._node.frame_prefix + floating_parts(body).base
            T_world_base = self.outside.look_up(self.world_frame, base)
        q = body.standard_pose
        values = given_values(body, given) if given is not None and (given.name or given.position) else {}
        for slot, value in values.items():
            q[slot] = value
        if len(values) < len(q):
            self._feed.poll()
        measured = self._measured
        if measured.joint_names != body.joint_names:
            raise InputError("the model was swapped during this query; ask again")
        skipped = {*values, *body.mimic_slots}
        assumed, stale, stamp = measured.fill(q, skipped, self._read_clock(), round(self._max_age * 1e9))
        q = body.with_mimics(q)
        if T_world_base is not None:
            T_world_root = T_world_base @ root_in_base(body, q)
        elif T_world_root is None:
            T_world_root = body.T_world_root
        return RobotState(body, q, T_world_root, assumed, stale, stamp, T_world_base is not None)

    def require(self, state: RobotState, joints: Iterable[str], always: bool = False) -> None:
        """Under require_measured_state, raises unless each driven one of `joints` is given or fresh."""
        if (self._required or always) and (faults := self._unmeasured(state, joints)):
            cause = f"joints are needed that are neither given nor measured ({'; '.join(faults)})"
            raise RequestError("unmeasured_joint", cause)

    def is_measured(self, state: RobotState, joints: Iterable[str]) -> bool:
        return not self._unmeasured(state, joints)

    def _unmeasured(self, state: RobotState, joints: Iterable[str]) -> list[str]:
        if not (state.assumed or state.stale):
            return []
        body = state.body
        leaders = {body.joint_names[body.drives[body.joint_index(name)].slot] for name in joints}
        needed = leaders.difference(body.passive_joint_names)
        return [
            f"{how}: {', '.join(names)}"
            for how, unusable in (
                ("never measured", state.assumed),
                (f"stale, not measured within {self._max_age} s", state.stale),
            )
            if (names := [name for name in unusable if name in needed])
        ]

    def _update(self, message: bytes, system_arrival: int) -> None:
        arrival = self._node.time_of_arrival(system_arrival, self._read_clock())
        self._measured.update(message, arrival, arrival)

    def _read_clock(self) -> int:
        # Without the lock, a time that a slower thread read earlier would pass for a jump of the clock.
        with self._clock_lock:
            self._measured.set_clock(now := self._node.now())
        return now


def given_values(body: Body, state: JointState) -> dict[int, float]:
    """The positions in a request, by slot. Raises InputError."""
    names, positions = state.name, state.position
    if len(names) != len(positions):
        raise InputError(f"the joint state has {len(names)} names and {len(positions)} positions")
    values = {}
    for name, position in zip(names, positions, strict=True):
        try:
            slot = body.joint_index(name)
        except UnknownNameError:
            # A driver's message may name fixed joints, and a request may be a copy of one.
            if any(link.joint_name == name for link in body.links):
                continue
            if name in body.link_names:
                raise InputError(f"'{name}' is a link; its joint is '{body.link(name).joint_name}'") from None
            raise
        if not math.isfinite(position):
            raise RequestError("non_finite", f"joint '{name}' has the non-finite position {position}")
        if slot in values:
            raise InputError(f"joint '{name}' is given twice")
        values[slot] = position
    for slot in values:
        if (leader := body.drives[slot].slot) not in values:
            raise InputError(
                f"joint '{body.joint_names[slot]}' mimics '{body.joint_names[leader]}': give that one"
            )
    return values


def with_given(body: Body, base: Array, given: JointState) -> Array:
    """Return a copy of the pose `base` with the positions that a request gives."""
    values, q = given_values(body, given), base.copy()
    q[list(values)] = list(values.values())
    return q
