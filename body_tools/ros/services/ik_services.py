"""The services solve_ik and solve_ik_path."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from body_tools_msgs.msg import IKTarget, LinkPair
from body_tools_msgs.srv import MoveCenterOfMass, SetStanceWidth, SolveIK, SolveIKPath
from geometry_msgs.msg import Pose
from std_msgs.msg import Header

from body_tools.errors import InputError
from body_tools.geometry.transforms import IDENTITY, Array, inverse, transform
from body_tools.kinematics import BalanceResult, IKResult, IKSolver, Reason
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.wire.conversions import (
    fill_joint_state,
    fill_pose,
    joint_state_message,
    nanoseconds_of,
    pose_message,
    position_of,
    transform_of,
)
from body_tools.ros.world.budget import Budget
from body_tools.ros.world.robot_state import RobotState, with_given
from body_tools.ros.world.served_model import ServedModel

IKRequest: TypeAlias = "SolveIK.Request | SolveIKPath.Request"
MoveRequest: TypeAlias = "IKRequest | MoveCenterOfMass.Request | SetStanceWidth.Request"
MoveReply: TypeAlias = "SolveIK.Response | MoveCenterOfMass.Response | SetStanceWidth.Response"
# An IK request has the fields of an IKTarget itself.
Goal: TypeAlias = "IKRequest | IKTarget"


def solve_ik(model: ServedModel, request: SolveIK.Request, reply: SolveIK.Response) -> None:
    # The request has an IKTarget's fields. It may leave them empty and list every target in more_targets.
    goals = (
        [request, *request.more_targets] if request.link or not request.more_targets else request.more_targets
    )
    solver, doubt = _solver(model, request, goals)
    Ts_frame_target = [_target(goal.target.pose, goal, solver, "the target") for goal in goals]
    state, options = _seed_and_ik_options(model, request, solver)
    Ts_world_frame = [_frame(model, state, goal.target.header) for goal in goals]
    targets = [
        T if T_world_frame is IDENTITY else T_world_frame @ T
        for T_world_frame, T in zip(Ts_world_frame, Ts_frame_target, strict=True)
    ]
    if request.max_restarts >= 0:
        options["max_restarts"] = request.max_restarts
    target = targets[0] if len(targets) == 1 else targets
    budget, limits = model.budget(), _limits(request)
    limits["time_limit"] = min(request.time_limit or math.inf, budget.left)
    result = solver.solve(target, state.q, state.T_world_root, **limits, **options)
    fill_answer(reply, state, result, Ts_world_frame[0])
    _blame_the_budget(reply, budget)
    reply.message = "; ".join(filter(None, [reply.message, doubt]))


def solve_ik_path(model: ServedModel, request: SolveIKPath.Request, reply: SolveIKPath.Response) -> None:
    solver, doubt = _solver(model, request, [request])
    poses = request.targets.poses
    if not poses:
        raise InputError("targets.poses is empty")
    Ts_frame_target = [_target(pose, request, solver, f"target {index}") for index, pose in enumerate(poses)]
    state, options = _seed_and_ik_options(model, request, solver)
    T_world_frame = _frame(model, state, request.targets.header)
    targets = T_world_frame @ Ts_frame_target
    budget = model.budget()
    path = solver.solve_path(
        targets, state.q, state.T_world_root, total_time_limit=budget.left, **_limits(request), **options
    )
    reply.success, reply.message, reply.reason = path.success, path.message, str(path.reason)
    _blame_the_budget(reply, budget)
    reply.message = "; ".join(filter(None, [reply.message, doubt]))
    reply.solutions = [joint_state_message(model.body, q, 0) for q in path.q]
    reply.root_poses = [pose_message(T) for T in inverse(T_world_frame) @ path.T_world_root]
    reply.position_error = max(result.position_error for result in path.results)
    reply.orientation_error = max(result.orientation_error for result in path.results)
    reply.largest_joint_step = path.largest_joint_step
    _fill_colliding(reply, path.results[-1])
    state.report(reply)


def seed_and_options(
    model: ServedModel, request: MoveRequest, joints: Iterable[str]
) -> tuple[RobotState, dict[str, Any]]:
    """For any request that moves joints. `joints` are those whose values in the seed its answer rests on."""
    options = {"max_joint_step": request.max_joint_step or None}
    if request.avoid_collisions:
        checker = options["avoid_collisions"] = model.world.checker_to_avoid(request.extra_rules)
        joints = [*joints, *checker.needed_joints]
    elif request.extra_rules:
        raise InputError("extra_rules needs avoid_collisions")
    state = model.states.for_request(model.body, request, request.seed)
    model.states.require(state, joints)
    return state, options


def fill_answer(
    reply: MoveReply, state: RobotState, result: IKResult | BalanceResult, T_world_frame: Array = IDENTITY
) -> None:
    reply.success, reply.message, reply.reason = result.success, result.message, str(result.reason)
    fill_joint_state(reply.solution, state.body, result.q, 0)
    in_world = T_world_frame is IDENTITY
    fill_pose(
        reply.root_pose, result.T_world_root if in_world else inverse(T_world_frame) @ result.T_world_root
    )
    reply.position_error, reply.orientation_error = result.position_error, result.orientation_error
    reply.moved_joints, reply.restarted = result.moved_joints, result.restarted
    reply.largest_joint_step, reply.iterations = result.largest_joint_step, result.iterations
    _fill_colliding(reply, result)
    state.report(reply)


def _seed_and_ik_options(
    model: ServedModel, request: IKRequest, solver: IKSolver
) -> tuple[RobotState, dict[str, Any]]:
    center = list(request.center_of_mass)
    joints = solver.required_joints_with_mass if center else solver.required_joints
    state, options = seed_and_options(model, request, joints)
    if center:
        options["center_of_mass"] = center
    if request.use_rest_pose or request.rest_pose.name or request.rest_pose.position:
        options["rest_pose"] = with_given(model.body, state.q, request.rest_pose)
    return state, options


def _blame_the_budget(reply: SolveIK.Response | SolveIKPath.Response, budget: Budget) -> None:
    """A search that was cut short has not shown that there is no answer, whatever its last reason was."""
    if not reply.success and not budget.left:
        reply.reason, reply.message = str(Reason.TIME_LIMIT), f"{budget.excuse}; {reply.message}"


def _fill_colliding(reply: MoveReply | SolveIKPath.Response, result: IKResult | BalanceResult) -> None:
    if pair := result.colliding_pair:
        reply.colliding = [LinkPair(first=pair[0], second=pair[1])]


def _solver(model: ServedModel, request: IKRequest, goals: Sequence[Goal]) -> tuple[IKSolver, str]:
    """Return the solver and a warning."""
    doubt = model.doubt_about_mass() if request.center_of_mass else ""
    own_name = model.frames.own_name
    weighted = any(goal.weights for goal in goals)
    solver = model.solver(
        tuple(own_name(goal.link) for goal in goals),
        tuple(map(own_name, request.bases)) or None,
        joints=tuple(request.joints) or None,
        link_group=request.link_group or None,
        position_only=tuple(goal.position_only for goal in goals),
        weights=tuple(_six_weights(goal.weights) for goal in goals) if weighted else None,
        method=request.method or "lm",
        soft_limits=request.soft_limits,
        checker=model.holding() if request.center_of_mass else None,
    )
    return solver, doubt


def _six_weights(weights: Sequence[float]) -> tuple[float, ...]:
    if len(weights) not in (0, 2, 6):
        raise InputError(f"weights takes 2 or 6 numbers, not {len(weights)}")
    return tuple(weight for weight in weights for _ in range(6 // len(weights))) or (1.0,) * 6


def _target(pose: Pose, goal: Goal, solver: IKSolver, what: str) -> Array:
    if goal.position_only or solver.method != "lm":
        return transform(position_of(pose.position, what))
    return transform_of(pose, what)


def _frame(model: ServedModel, state: RobotState, header: Header) -> Array:
    return model.frames.world_pose(state, header.frame_id, nanoseconds_of(header.stamp))


def _limits(request: IKRequest) -> dict[str, Any]:
    return {
        "position_tolerance": request.position_tolerance,
        "orientation_tolerance": request.orientation_tolerance,
        "max_iterations": request.max_iterations or None,
        "time_limit": request.time_limit or None,
    }


SERVICES = {
    "solve_ik": Service(SolveIK, solve_ik, Lane.SOLVING),
    "solve_ik_path": Service(SolveIKPath, solve_ik_path, Lane.SOLVING),
}
