"""Where a request's frames are: the body's own in the queried pose, and any other through TF."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.diagnostics import describe_choices
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import IDENTITY, Array, inverse, transform
from body_tools.kinematics import joints_above
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.tf.tf_kernel import footprint_of
from body_tools.ros.tf.tf_plan import STANDARD_POSE_PREFIX, FrameSwitches, plan_tf
from body_tools.ros.wire.conversions import RequestError
from body_tools.ros.world.robot_state import RobotState, StateSource
from body_tools.ros.world.settings import WorldSettings

_MOST_CACHED_CHOICES = 64


class _Choice(NamedTuple):
    """The frames that a request names.

    `computed` has the places of those that ride on no link, and `apart` of those beyond a floating joint.
    """

    joints: tuple[str, ...]
    links: NDArray[np.intp]
    Ts_link_frame: Array
    computed: list[tuple[int, str]]
    apart: list[tuple[int, str]]


class QueryFrames:
    """The frames of one body. Names here are without the prefix; a `frame_id` has it, as in TF."""

    def __init__(self, node: ModelNode[WorldSettings], states: StateSource, body: Body) -> None:
        self._states, self._body, self._prefix = states, body, node.frame_prefix
        self._plan = plan_tf(body, "", FrameSwitches(base_link=node.settings.publish_base_link))
        self._parts = floating_parts(body)
        self._choose = lru_cache(_MOST_CACHED_CHOICES)(self._make_choice)
        # The links whose joints place each frame.
        self._links: dict[str, Iterable[str]] = {STANDARD_POSE_PREFIX + name: () for name in body.frames}
        if node.settings.publish_base_link:
            self._links["base_link"] = ()
        if body.mass > 0:
            self._links["center_of_mass"] = [link.name for link in body.links if link.mass]
        if self._plan.base_footprint:
            self._links["base_footprint"] = [foot.link for foot in body.feet]
        self._links.update({name: [frame.link] for name, frame in body.frames.items()})

    def own_name(self, name: str) -> str:
        """A link or frame that a request names, less the prefix if it has that."""
        return name if name in self._links else name.removeprefix(self._prefix)

    def is_own(self, frame_id: str) -> bool:
        """Return whether a `frame_id` is one of the body's frames, which need no look-up in TF."""
        return frame_id.startswith(self._prefix) and frame_id[len(self._prefix) :] in self._links

    def own_poses(self, state: RobotState, names: tuple[str, ...]) -> Array:
        """Each of the body's own frames in the world."""
        chosen = self._choose(names)
        self._states.require(state, chosen.joints)
        poses: Array = self._body.fk(state.q, state.T_world_root)[chosen.links] @ chosen.Ts_link_frame
        for index, name in chosen.computed:
            poses[index] = self._computed_pose(state, name)
        for index, name in chosen.apart if state.is_placed_by_tf else ():
            world, frame_id = self._states.world_frame, self._prefix + name
            poses[index] = IDENTITY if frame_id == world else self._states.outside.look_up(world, frame_id)
        return poses

    def jacobian(self, state: RobotState, asked: str, floating: bool) -> Array:
        """Return the Jacobian of one of the model's frames, or of the centre of mass."""
        body, name = self._body, self.own_name(asked)
        if name == "center_of_mass" and name not in body.frames:
            jacobian = body.com_jacobian(state.q, state.T_world_root, floating)
        else:
            jacobian = body.jacobian(name, state.q, state.T_world_root, floating)
        self._states.require(state, self._choose((name,)).joints)
        return jacobian

    def world_pose(self, state: RobotState, frame_id: str, stamp: int = 0) -> Array:
        """`T_world_frame`. The stamp matters only for a frame that is not the body's own."""
        world, outside = self._states.world_frame, self._states.outside
        if frame_id in ("", world):
            return IDENTITY
        if self.is_own(frame_id):
            T_world_frame: Array = self.own_poses(state, (frame_id[len(self._prefix) :],))[0]
            return T_world_frame
        if stamp < 0:
            raise InputError("the stamp is negative")
        try:
            if world:
                return outside.look_up(world, frame_id, stamp)
            return self._base_pose(state) @ outside.look_up(self._prefix + self._parts.base, frame_id, stamp)
        except RequestError as error:
            if error.reason != "unknown_frame":
                raise
            choices = describe_choices(frame_id, (self._prefix + name for name in self._body.frames))
            cause = f"unknown frame '{frame_id}': {error} (this body's frames: {choices})"
            raise RequestError(error.reason, cause) from None

    def _make_choice(self, asked: tuple[str, ...]) -> _Choice:
        body, names = self._body, [self.own_name(name) for name in asked]
        for name in names:
            if name not in self._links:
                raise UnknownNameError("frame", name, body.frames)
        frames = [body.frames.get(name, body.frames[self._parts.base]) for name in names]
        return _Choice(
            joints_above(body, {link for name in names for link in self._links[name]}),
            np.array([body.link_index(frame.link) for frame in frames]),
            np.array([frame.T_link_frame for frame in frames]),
            [(index, name) for index, name in enumerate(names) if name not in body.frames],
            [(index, names[index]) for index, f in enumerate(frames) if not self._parts.is_on_base(f.link)],
        )

    def _base_pose(self, state: RobotState) -> Array:
        if self._parts.base == self._body.root.name:
            return state.T_world_root
        return self._body.frame_pose(self._parts.base, state.q, state.T_world_root)

    def _computed_pose(self, state: RobotState, name: str) -> Array:
        body, T_world_base = self._body, self._base_pose(state)
        if name == "base_link":
            return T_world_base
        if name == "center_of_mass":
            return transform(body.center_of_mass(state.q, state.T_world_root), T_world_base[:3, :3])
        if name == "base_footprint":
            up = T_world_base[2, :3].tolist() if self._states.world_frame else None
            return T_world_base @ footprint_of(self._plan, body.fk(state.q, root_in_base(body, state.q)), up)
        frame = body.frames[name.removeprefix(STANDARD_POSE_PREFIX)]
        top = self._parts.tops[frame.link]
        T_root_top, T_root_frame = (
            body.frame_pose(each, body.standard_pose, IDENTITY) for each in (top, frame.name)
        )
        T_world_frame: Array = self.own_poses(state, (top,))[0] @ inverse(T_root_top) @ T_root_frame
        return T_world_frame
