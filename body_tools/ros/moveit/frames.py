"""Where the frames of a MoveIt message are: the model frame, the robot's frames, objects and TF."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from moveit_msgs.msg import MoveItErrorCodes

from body_tools.geometry.transforms import IDENTITY, Array
from body_tools.model.floating import floating_parts
from body_tools.ros.moveit.refusals import refusing
from body_tools.ros.wire.conversions import RequestError
from body_tools.ros.world.description import OtherBody
from body_tools.ros.world.robot_state import RobotState
from body_tools.ros.world.served_model import ServedModel
from body_tools.ros.world.shapes_model import ShapesModel

# The name and the parent frame of the virtual joint of a model with no SRDF, as an export writes them.
USUAL_VIRTUAL_JOINT = "virtual_joint", "world"


def object_frame(name: str, bodies: Mapping[str, OtherBody]) -> tuple[OtherBody, Array] | None:
    """Return the object that a name such as cup or cup/rim stands for, and that frame's pose in it."""
    if name in bodies:
        return bodies[name], IDENTITY
    for owner, other in bodies.items():
        if name.startswith(f"{owner}/") and isinstance(other.model, ShapesModel):
            T_object_frame = other.model.frames.get(name[len(owner) + 1 :])
            if T_object_frame is not None:
                return other, T_object_frame
    return None


class Frames:
    """The frames of one message. Like move_group, this takes them as the robot stands now, and not as asked.

    Args:
        model: The robot.
        prefix: Its frame_prefix.
        asked: The state in the request, if any. It stands in for joints, and a root, that nothing measures.
    """

    def __init__(self, model: ServedModel, prefix: str, asked: RobotState | None = None) -> None:
        self._model, self._prefix, self._asked = model, prefix, asked
        self._base = floating_parts(model.body).base
        _, self._parent_frame = model.body.additional.virtual_joint or USUAL_VIRTUAL_JOINT

    @cached_property
    def now(self) -> RobotState:
        return self._model.states.current(self._model.body)

    def pose(self, frame_id: str) -> Array:
        """Return the frame's pose in the model frame, or raise a Refusal."""
        model, frame_id = self._model, frame_id.removeprefix("/")
        with refusing(MoveItErrorCodes.FRAME_TRANSFORM_FAILURE):
            if self.is_model_frame(frame_id):
                return IDENTITY
            if link := self.own_frame(frame_id):
                return self._own_pose(link)
            if found := object_frame(frame_id, model.world.whole().bodies):
                other, T_object_frame = found
                T_holder = (
                    self._own_pose(other.grip.link) if other.grip else self._outside_pose(other.frame_id)
                )
                return T_holder @ other.T_frame_root @ T_object_frame
            return self._outside_pose(frame_id)

    def own_frame(self, name: str) -> str | None:
        """Return the robot's frame of this name. MoveIt's names have no prefix, so it may be left out."""
        own = self._model.frames.own_name(name)
        return own if own in self._model.body.frames else None

    def pose_in(self, state: RobotState, name: str) -> Array:
        """Return the pose of one of the robot's frames in a state."""
        if not floating_parts(state.body).is_on_base(state.body.frame(name).link):
            # A link such as `world`, above a floating joint, stays where it is when a request moves the base.
            is_in_tf = bool(self._model.states.world_frame)
            state = state._replace(T_world_root=state.body.T_world_root, is_placed_by_tf=is_in_tf)
        T_world_frame: Array = self._model.frames.own_poses(state, (name,))[0]
        return T_world_frame

    def is_model_frame(self, frame_id: str) -> bool:
        """With no world_frame, that is the virtual joint's parent, unless the robot or TF has that frame."""
        states = self._model.states
        if frame_id in ("", states.world_frame):
            return True
        if states.world_frame or frame_id != self._parent_frame or self.own_frame(frame_id):
            return False
        try:
            states.outside.look_up(self._prefix + self._base, frame_id, waits=False)
        except RequestError as error:
            return error.reason == "unknown_frame"
        return False

    def model_frame(self, state: RobotState) -> str:
        """Return a name for the model frame. It is empty if no frame is known to be there."""
        if world_frame := self._model.states.world_frame:
            return world_frame
        root = state.body.root.name
        if np.array_equal(self.pose_in(state, root), IDENTITY):
            return self._prefix + root
        return self._parent_frame if self.is_model_frame(self._parent_frame) else ""

    def _outside_pose(self, frame_id: str) -> Array:
        states = self._model.states
        if frame_id and states.world_frame:
            return states.outside.look_up(states.world_frame, frame_id)
        return self._model.frames.world_pose(self.now, frame_id) if frame_id else IDENTITY

    def _own_pose(self, name: str) -> Array:
        state, asked = self.now, self._asked
        if asked is not None:
            body, q = state.body, state.q.copy()
            given = [joint for joint in state.assumed if joint not in asked.assumed]
            slots = [body.joint_index(joint) for joint in given]
            q[slots] = asked.q[slots]
            state = state._replace(
                q=body.with_mimics(q),
                assumed=asked.assumed,
                T_world_root=state.T_world_root if state.is_placed_by_tf else asked.T_world_root,
            )
        return self.pose_in(state, name)
