"""The services that ask about collisions, and those that add, move and remove other bodies."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

import numpy as np
from body_tools_msgs.msg import LinkPair, PairDistance, PairVerdict
from body_tools_msgs.srv import (
    AddBody,
    CheckCollisions,
    CheckMotion,
    CheckPoses,
    GetCollisionPairs,
    MoveBody,
    RemoveBody,
)
from sensor_msgs.msg import JointState

from body_tools.collision import CollisionChecker, Proximity
from body_tools.errors import InputError
from body_tools.formats import load
from body_tools.geometry.transforms import IDENTITY, Array, transform_points
from body_tools.model.body import Body
from body_tools.ros.wire.conversions import given_transform, nanoseconds_of, point_message
from body_tools.ros.world.collision_world import OtherBody
from body_tools.ros.world.robot_state import RobotState, given_values
from body_tools.ros.world.served_model import ServedModel


def get_collision_pairs(model: ServedModel, request: Any, reply: Any) -> None:
    checker = model.world.unplaced_checker(request.extra_rules)
    reply.pairs = _checked_pairs(checker)
    for pair in request.explain:
        verdict = checker.explain(pair.first, pair.second)
        reply.verdicts.append(PairVerdict(pair=pair, checked=verdict.checked, reason=verdict.reason))
    if checker.rules.uses_default:
        reply.message = (
            f"the model has no rules, so the default chain level {checker.rules.default_chain_level} applies"
        )


def check_collisions(model: ServedModel, request: Any, reply: Any) -> None:
    checker = model.world.checker(request.extra_rules)
    state = _state(model, checker, request, request.state)
    q, root = state.q, state.T_world_root
    if request.first_only:
        first = checker.first_collision(q, root)
        colliding = [first] if first else []
    else:
        colliding = checker.colliding(q, root)
    reply.colliding, reply.collision_free = _pair_messages(colliding), not colliding
    if not colliding and not checker.pairs:
        reply.message = "no pair is checked: the rules or the switches leave none"
    if request.find_nearest and (nearest := checker.nearest(q, root)):
        reply.nearest = [distance_message(nearest)]
    if request.margin != 0:
        reply.within_margin = [distance_message(near) for near in checker.within(q, request.margin, root)]
    state.report(reply)


def check_poses(model: ServedModel, request: Any, reply: Any) -> None:
    if not request.states:
        raise InputError("states is empty")
    checker = model.world.checker(request.extra_rules)
    base = model.states.for_request(model.body, request, JointState())
    poses = [_with_given(model.body, base.q, given) for given in request.states]
    always_given = set.intersection(*(set(given.name) for given in request.states))
    state = base._replace(
        assumed=[name for name in base.assumed if name not in always_given],
        stale=[name for name in base.stale if name not in always_given],
    )
    model.states.require(state, checker.needed_joints)
    reply.collision_free = (~checker.batch_collides(np.array(poses), state.T_world_root)).tolist()
    if request.find_distances:
        reply.distances = checker.batch_distance(np.array(poses), state.T_world_root).tolist()
    state.report(reply)


def check_motion(model: ServedModel, request: Any, reply: Any) -> None:
    checker = model.world.checker(request.extra_rules)
    state = _state(model, checker, request, request.start)
    q_end = _with_given(model.body, state.q, request.end)
    root_end = given_transform(request.end_root_pose, request.use_end_root_pose, "end_root_pose")
    contact = checker.motion_collision(state.q, q_end, state.T_world_root, root_end, request.tolerance)
    reply.collision_free, reply.fraction = contact is None, contact.fraction if contact else 1.0
    reply.colliding = _pair_messages([contact.pair] if contact else [])
    state.report(reply)


def add_body(model: ServedModel, request: Any, reply: Any) -> None:
    if not request.name or not request.model_file:
        raise InputError("a body needs a name and a model_file")
    body = load(os.path.expanduser(request.model_file))
    T_world_root = _stamped_pose(model, request)
    other = OtherBody(
        body,
        body.T_world_root if T_world_root is None else T_world_root,
        _with_given(body, body.initial_pose, request.state),
        request.collision_detection,
        request.self_collision_detection,
    )
    model.world.add(request.name, other)
    reply.bodies, reply.message = list(model.world.others), "; ".join(body.warnings)


def move_body(model: ServedModel, request: Any, _reply: Any) -> None:
    other = model.world.other(request.name)
    model.world.move(
        request.name, _stamped_pose(model, request), _with_given(other.body, other.q, request.state)
    )


def remove_body(model: ServedModel, request: Any, reply: Any) -> None:
    model.world.remove(request.name)
    reply.bodies = list(model.world.others)


def distance_message(near: Proximity, T_frame_world: Array = IDENTITY) -> PairDistance:
    first, second = transform_points(T_frame_world, [near.first_point, near.second_point])
    return PairDistance(
        pair=LinkPair(first=near.first, second=near.second),
        distance=near.distance,
        first_point=point_message(first),
        second_point=point_message(second),
    )


def _pair_messages(pairs: list[tuple[str, str]]) -> list[LinkPair]:
    return [LinkPair(first=first, second=second) for first, second in pairs]


@lru_cache(1)
def _checked_pairs(checker: CollisionChecker) -> list[LinkPair]:
    return _pair_messages(checker.pairs)


def _state(model: ServedModel, checker: CollisionChecker, request: Any, given: JointState) -> RobotState:
    state = model.states.for_request(model.body, request, given)
    model.states.require(state, checker.needed_joints)
    return state


def _with_given(body: Body, base: Array, given: JointState) -> Array:
    values, q = given_values(body, given), base.copy()
    q[list(values)] = list(values.values())
    return q


def _stamped_pose(model: ServedModel, request: Any) -> Array | None:
    frame_id, stamp = request.pose.header.frame_id, nanoseconds_of(request.pose.header.stamp)
    T_frame_root = given_transform(request.pose.pose, request.use_pose or bool(frame_id), "pose")
    world = model.states.world_frame
    if T_frame_root is None or frame_id in ("", world):
        return T_frame_root
    if world and stamp > 0:
        # What a camera saw a moment ago is where the camera was then, even if it is the robot's own.
        return model.states.outside.look_up(world, frame_id, stamp) @ T_frame_root
    return model.frames.world_pose(model.states.current(model.body), frame_id, stamp) @ T_frame_root


SERVICES = {
    "get_collision_pairs": (GetCollisionPairs, get_collision_pairs),
    "check_collisions": (CheckCollisions, check_collisions),
    "check_poses": (CheckPoses, check_poses),
    "check_motion": (CheckMotion, check_motion),
    "add_body": (AddBody, add_body),
    "move_body": (MoveBody, move_body),
    "remove_body": (RemoveBody, remove_body),
}
