"""The main job from a client's side: soles in TF, IK, the new pose in TF, collisions and tracking."""

from __future__ import annotations

import tempfile
from typing import Any

import numpy as np
import rclpy
from body_tools_msgs.msg import IKTarget
from body_tools_msgs.srv import CheckCollisions, ComputeFK, GetCollisionPairs, GetStandardPose, SolveIK
from geometry_msgs.msg import PoseStamped
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from body_tools.errors import BodyToolsError, InputError
from body_tools.kinematics import joints_above
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.demo.client import DemoClient
from body_tools.ros.demo.tracking_job import TrackingJob
from body_tools.ros.node.processes import running_nodes
from body_tools.ros.node_table import TRACKER, USUAL_NODES
from body_tools.ros.wire.conversions import joint_state_message, transform_of

_PROGRAMS = [kind.name for kind in (*USUAL_NODES, TRACKER)]
# Of the root's height above the soles.
_CROUCH = 0.1
_MOST_JOINTS_WITHOUT_ANKLE = 4
# Radians, for each joint of a body with no feet.
_BEND = 0.3


def run_demo(body: Body, model_arguments: list[str]) -> dict[str, Any]:
    """Start the nodes with the ROS arguments that give the model, and return their answers as plain data."""
    if not body.joints:
        raise InputError(f"'{body.name}' has no joint for the demo to move")
    tracking = TrackingJob(body)
    with (
        tempfile.TemporaryFile() as log,
        running_nodes(_PROGRAMS, [*model_arguments, *tracking.ros_arguments], log) as children,
    ):

        def check_nodes() -> None:
            if any(child.poll() is not None for child in children):
                log.seek(0)
                raise BodyToolsError(f"a node has ended:\n{log.read().decode(errors='replace')}")

        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        client = DemoClient(check_nodes)
        try:
            return {**_main_job(client, body), "tracking": tracking.run(client)}
        finally:
            client.destroy_node()
            rclpy.shutdown()


def _main_job(client: DemoClient, body: Body) -> dict[str, Any]:
    waist = _waist(body)
    root = waist or floating_parts(body).base
    standard = client.call("get_standard_pose", GetStandardPose).pose
    watched = [sole.name for sole in body.sole_frames] or [_farthest_link(body)]
    before = client.drive_and_look_up(standard, root, watched)

    lowered_by = None
    if waist:
        depth = max(round(_CROUCH * max(float(np.linalg.norm(T[:3, 3])) for T in before), 2), 0.01)
        link, bases = root, [foot.link for foot in body.feet]
        lowered_by, ik = _best_crouch(client, body, root, standard, depth)
    else:
        link, bases = watched[0], [root]
        ik = client.call(
            "solve_ik", SolveIK, link=link, target=_pose_of(client, link, _bent(body)), bases=bases
        )
    solution = ik.solution if ik.solution.name else standard
    after = client.drive_and_look_up(solution, root, watched)

    pairs = client.call("get_collision_pairs", GetCollisionPairs).pairs
    check = client.call("check_collisions", CheckCollisions, state=solution, find_nearest=True)
    return {
        "frames_from": root,
        "frames": {
            name: {"before": T_before[:3, 3], "after": T_after[:3, 3]}
            for name, T_before, T_after in zip(watched, before, after, strict=True)
        },
        "ik": {
            "link": link,
            "bases": bases,
            "lowered_by": lowered_by,
            "success": ik.success,
            "message": ik.message,
            "position_error": ik.position_error,
            "moved_joints": list(ik.moved_joints),
            "q": dict(zip(solution.name, solution.position, strict=True)),
            "T_world_root": transform_of(ik.root_pose, "root_pose"),
        },
        "collisions": {
            "success": check.success,
            "message": check.message,
            "pair_count": len(pairs),
            "colliding": [(pair.first, pair.second) for pair in check.colliding],
            "nearest": [(near.pair.first, near.pair.second, near.distance) for near in check.nearest],
        },
    }


def _waist(body: Body) -> str | None:
    """Return the link to lower over the feet, or None if there are no feet or it is fixed to the world."""
    if not body.feet:
        return None
    base = floating_parts(body).base
    if body.link(base).joint_type != "fixed":
        return base
    # Some MJCF files hang the pelvis from the world by three slides and a ball.
    above_feet = (body.topology.links_above([body.link_index(foot.link)]) for foot in body.feet)
    pelvis = body.link_names[max(set.intersection(*above_feet))]
    return pelvis if len(body.feet) > 1 and joints_above(body, pelvis) else None


def _best_crouch(
    client: DemoClient, body: Body, root: str, standard: JointState, deepest: float
) -> tuple[float, Any]:
    """Return a depth and its answer. An ankle's limit or a collision may allow only a shallow crouch."""

    def touching(state: JointState) -> int:
        return len(client.call("check_collisions", CheckCollisions, state=state).colliding)

    at_rest, solved = touching(standard), []
    for depth in (deepest, deepest / 2, deepest / 4):
        if (ik := _crouch(client, body, root, standard, depth)).success:
            if touching(ik.solution) <= at_rest:
                return depth, ik
            solved.append((depth, ik))
    return solved[0] if solved else (depth, ik)


def _crouch(client: DemoClient, body: Body, root: str, standard: JointState, depth: float) -> Any:
    """Ask for the root to be lowered over the feet. Those without an ankle keep only their soles' places."""
    feet, target = [foot.link for foot in body.feet], _pose_of(client, root, standard)
    target.pose.position.z -= depth
    reply = client.call("solve_ik", SolveIK, link=root, target=target, bases=feet)
    own_joints = set(joints_above(body, feet[0])).difference(joints_above(body, feet[1:]))
    if reply.success or len(own_joints) > _MOST_JOINTS_WITHOUT_ANKLE:
        return reply
    soles = [
        IKTarget(link=sole.name, target=_pose_of(client, sole.name, standard), position_only=True)
        for sole in body.sole_frames
    ]
    return client.call("solve_ik", SolveIK, link=root, target=target, more_targets=soles)


def _pose_of(client: DemoClient, link: str, state: JointState) -> PoseStamped:
    reply = client.call("compute_fk", ComputeFK, frames=[link], state=state)
    if not reply.success:
        raise InputError(reply.message)
    return PoseStamped(pose=reply.poses[0])


def _farthest_link(body: Body) -> str:
    return max(
        filter(floating_parts(body).is_on_base, body.link_names),
        key=lambda name: len(joints_above(body, name)),
    )


def _bent(body: Body) -> JointState:
    """A pose near the standard one, whose end point is therefore in reach."""
    bends = [
        _BEND * (joint.joint_type == "revolute" and joint.joint_name not in body.passive_joint_names)
        for joint in body.joints
    ]
    return joint_state_message(
        body, np.clip(body.standard_pose + bends, body.lower_limits, body.upper_limits), 0
    )
