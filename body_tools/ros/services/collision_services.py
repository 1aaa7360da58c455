"""The services that ask about collisions."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from body_tools_msgs import msg
from body_tools_msgs.msg import LinkPair, PairDistance, PairVerdict
from body_tools_msgs.srv import (
    CheckCollisions,
    CheckMotion,
    CheckPoses,
    GetCollisionPairs,
)
from sensor_msgs.msg import JointState

from body_tools.collision import CollisionChecker, Contact, Proximity
from body_tools.errors import InputError
from body_tools.geometry.transforms import IDENTITY, Array, transform_points
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.services.sweeps import check_in_batches, first_contact_in_time
from body_tools.ros.wire.conversions import given_transform, point_message
from body_tools.ros.world.robot_state import RobotState, with_given
from body_tools.ros.world.served_model import ServedModel


def get_collision_pairs(
    model: ServedModel, request: GetCollisionPairs.Request, reply: GetCollisionPairs.Response
) -> None:
    checker = model.world.unplaced_checker(request.extra_rules)
    reply.pairs = _checked_pairs(checker)
    for pair in request.explain:
        verdict = checker.explain(pair.first, pair.second)
        reply.verdicts.append(PairVerdict(pair=pair, checked=verdict.checked, reason=verdict.reason))
    if checker.rules.uses_default:
        reply.message = (
            f"the model has no rules, so the default chain level {checker.rules.default_chain_level} applies"
        )


def check_collisions(
    model: ServedModel, request: CheckCollisions.Request, reply: CheckCollisions.Response
) -> None:
    checker = model.world.checker(request.extra_rules)
    state = _state(model, checker, request, request.state)
    q, root = state.q, state.T_world_root
    if request.first_only:
        first = checker.first_collision(q, root)
        colliding = [first] if first else []
    else:
        colliding = checker.colliding(q, root)
    reply.colliding, reply.collision_free = pair_messages(colliding), not colliding
    unchecked, warning = model.world.unchecked_contacts(checker, root)
    reply.unchecked, reply.message = pair_messages(unchecked), warning
    if not colliding and not checker.pairs:
        reply.message = "; ".join(
            filter(None, ["no pair is checked: the rules or the switches leave none", warning])
        )
    if request.find_nearest and (nearest := checker.nearest(q, root)):
        reply.nearest = [distance_message(nearest)]
    if request.margin != 0:
        reply.within_margin = [distance_message(near) for near in checker.within(q, request.margin, root)]
    if request.find_contacts:
        reply.contacts = [contact_message(each) for each in checker.contacts(q, request.margin, root)]
    state.report(reply)


def check_poses(model: ServedModel, request: CheckPoses.Request, reply: CheckPoses.Response) -> None:
    if not request.states:
        raise InputError("states is empty")
    checker = model.world.checker(request.extra_rules).prepare()
    base = model.states.for_request(model.body, request, JointState())
    budget, poses = model.budget(), np.empty((len(request.states), len(base.q)))
    for row, given in enumerate(request.states):
        budget.check()
        poses[row] = with_given(model.body, base.q, given)
    always_given = set.intersection(*(set(given.name) for given in request.states))
    state = base._replace(
        assumed=[name for name in base.assumed if name not in always_given],
        stale=[name for name in base.stale if name not in always_given],
    )
    model.states.require(state, checker.needed_joints)
    reply.collision_free = (
        ~check_in_batches(checker.batch_collides, poses, state.T_world_root, budget)
    ).tolist()
    if request.find_distances:
        reply.distances = check_in_batches(checker.batch_distance, poses, state.T_world_root, budget).tolist()
    state.report(reply)


def check_motion(model: ServedModel, request: CheckMotion.Request, reply: CheckMotion.Response) -> None:
    checker = model.world.checker(request.extra_rules).prepare()
    state = _state(model, checker, request, request.start)
    q_end = with_given(model.body, state.q, request.end)
    root_end = given_transform(request.end_root_pose, request.use_end_root_pose, "end_root_pose")
    contact = first_contact_in_time(
        checker, state.q, q_end, state.T_world_root, root_end, request.tolerance, model.budget()
    )
    reply.collision_free, reply.fraction = contact is None, contact.fraction if contact else 1.0
    reply.colliding = pair_messages([contact.pair] if contact else [])
    state.report(reply)


def distance_message(near: Proximity, T_frame_world: Array = IDENTITY) -> PairDistance:
    first, second = transform_points(T_frame_world, [near.first_point, near.second_point])
    return PairDistance(
        pair=LinkPair(first=near.first, second=near.second),
        distance=near.distance,
        first_point=point_message(first),
        second_point=point_message(second),
    )


def contact_message(contact: Contact, T_frame_world: Array = IDENTITY) -> msg.Contact:
    first, second = transform_points(T_frame_world, [contact.first_point, contact.second_point])
    message = msg.Contact(
        pair=LinkPair(first=contact.first, second=contact.second),
        distance=contact.distance,
        first_point=point_message(first),
        second_point=point_message(second),
    )
    message.normal.x, message.normal.y, message.normal.z = (T_frame_world[:3, :3] @ contact.normal).tolist()
    return message


def pair_messages(pairs: Iterable[tuple[str, str]]) -> list[LinkPair]:
    return [LinkPair(first=first, second=second) for first, second in pairs]


@lru_cache(1)
def _checked_pairs(checker: CollisionChecker) -> list[LinkPair]:
    return pair_messages(checker.pairs)


def _state(
    model: ServedModel,
    checker: CollisionChecker,
    request: CheckCollisions.Request | CheckMotion.Request,
    given: JointState,
) -> RobotState:
    state = model.states.for_request(model.body, request, given)
    model.states.require(state, checker.needed_joints)
    return state


SERVICES = {
    "get_collision_pairs": Service(GetCollisionPairs, get_collision_pairs),
    "check_collisions": Service(CheckCollisions, check_collisions),
    "check_poses": Service(CheckPoses, check_poses, Lane.SWEEPING),
    "check_motion": Service(CheckMotion, check_motion, Lane.SWEEPING),
}
