"""The service check_trajectory, which also repairs."""

from __future__ import annotations

import array

import numpy as np
from body_tools_msgs.msg import TrajectoryFinding
from body_tools_msgs.srv import CheckTrajectory
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory import TrajectoryReport, check_trajectory, repair_trajectory
from body_tools.model.body import Body
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.wire.conversions import nanoseconds_of, pose_message, transform_of
from body_tools.ros.world.served_model import ServedModel


def answer(model: ServedModel, request: CheckTrajectory.Request, reply: CheckTrajectory.Response) -> None:
    body, given = model.body, request.trajectory
    positions = _positions(given)
    if len(request.root_poses) not in (0, 1, len(positions)):
        raise InputError(f"there are {len(request.root_poses)} root_poses for {len(positions)} points")
    if request.extra_rules and not request.check_collisions:
        raise InputError("extra_rules needs check_collisions")
    doubt = model.doubt_about_mass()
    checker = model.holding()
    if request.check_collisions:
        checker = model.world.robot_checker(request.extra_rules)

    roots = [transform_of(pose, f"root pose {index}") for index, pose in enumerate(request.root_poses)]
    first = JointState(name=given.joint_names, position=given.points[0].positions)
    state = model.states.current(body, first, roots[0] if roots else None)
    # Balance depends on every joint that carries mass.
    model.states.require(state, model.balance().required_joints if body.feet else ())
    model.states.require(state, checker.needed_joints)
    # A driver's list may name fixed joints.
    columns = [column for column, name in enumerate(given.joint_names) if name in body.joint_names]
    poses = np.tile(state.q, (len(positions), 1))
    poses[:, [body.joint_index(given.joint_names[column]) for column in columns]] = positions[:, columns]
    times = [nanoseconds_of(point.time_from_start) * 1e-9 for point in given.points]

    budget = model.budget()
    arguments = body, poses, times, roots if len(roots) > 1 else state.T_world_root, checker
    if request.repair:
        repair = repair_trajectory(*arguments, progress=lambda _: budget.check())
        report = repair.before
        _fill_trajectory(reply.repaired, given, body, poses, repair.poses)
        reply.repaired_root_poses = [pose_message(T) for T in repair.T_world_root]
        reply.repaired_ok, reply.remaining = repair.report.ok, _findings(repair.report)
    else:
        report = check_trajectory(*arguments, progress=lambda _: budget.check())
    reply.ok, reply.findings = report.ok, _findings(report)
    reply.message = "; ".join(filter(None, [*report.warnings, doubt]))
    state.report(reply)


def _positions(trajectory: JointTrajectory) -> Array:
    count = len(trajectory.joint_names)
    if not trajectory.points:
        raise InputError("the trajectory has no points")
    for index, point in enumerate(trajectory.points):
        if len(point.positions) != count:
            raise InputError(f"point {index} has {len(point.positions)} positions for {count} joint names")
    positions = np.array([point.positions for point in trajectory.points], float)
    for index, column in np.argwhere(~np.isfinite(positions))[:1].tolist():
        raise InputError(f"joint '{trajectory.joint_names[column]}' is not finite in point {index}")
    return positions


def _findings(report: TrajectoryReport) -> list[TrajectoryFinding]:
    return [
        TrajectoryFinding(
            kind=each.kind, frame=each.first, last_frame=each.last, names=each.names, message=str(each)
        )
        for each in report.stretches
    ]


def _fill_trajectory(
    trajectory: JointTrajectory, given: JointTrajectory, body: Body, before: Array, after: Array
) -> None:
    """It has the joints that were given, and after them any other that the repair has moved."""
    moved = set(np.flatnonzero((after != before).any(axis=0)).tolist()).difference(body.mimic_slots)
    names = [name for name in given.joint_names if name in body.joint_names]
    names += [name for slot in sorted(moved) if (name := body.joint_names[slot]) not in names]
    trajectory.header, trajectory.joint_names = given.header, names
    trajectory.points = [
        JointTrajectoryPoint(positions=array.array("d", row.tobytes()), time_from_start=point.time_from_start)
        for row, point in zip(after[:, [body.joint_index(name) for name in names]], given.points, strict=True)
    ]


SERVICES = {"check_trajectory": Service(CheckTrajectory, answer, Lane.SWEEPING)}
