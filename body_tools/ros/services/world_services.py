"""The services that add, move and remove other bodies."""

from __future__ import annotations

from dataclasses import replace

from body_tools_msgs.srv import AddBody, MoveBody, RemoveBody
from sensor_msgs.msg import JointState

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.node.model_source import ModelSource
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.wire.conversions import given_transform, nanoseconds_of
from body_tools.ros.world.description import OtherBody, World
from body_tools.ros.world.robot_state import given_values
from body_tools.ros.world.served_model import ServedModel


def add_body(model: ServedModel, request: AddBody.Request, reply: AddBody.Response) -> None:
    if not request.name or not request.model_file:
        raise InputError("a body needs a name and a model_file")
    source = ModelSource(request.model_file).pin()
    body, T_world_root = source.body, _stamped_pose(model, request)
    other = OtherBody(
        source,
        body.T_world_root if T_world_root is None else T_world_root,
        _joints(body, request.state),
        request.collision_detection,
        request.self_collision_detection,
    )
    warning = model.world.change(lambda world: world.with_body(request.name, other))
    reply.bodies = list(model.world.current.bodies)
    reply.message = "; ".join(filter(None, [warning, *body.warnings]))


def move_body(model: ServedModel, request: MoveBody.Request, reply: MoveBody.Response) -> None:
    T_world_root = _stamped_pose(model, request)

    def moved(world: World) -> World:
        other = world.body(request.name)
        other = replace(other, joints={**other.joints, **_joints(other.body, request.state)})
        if T_world_root is not None:
            other = replace(other, T_frame_root=T_world_root, frame_id="")
        return world.with_body(request.name, other)

    reply.message = model.world.change(moved)


def remove_body(model: ServedModel, request: RemoveBody.Request, reply: RemoveBody.Response) -> None:
    reply.message = model.world.change(lambda world: world.without_body(request.name))
    reply.bodies = list(model.world.current.bodies)


def _joints(body: Body, given: JointState) -> dict[str, float]:
    return {body.joint_names[slot]: value for slot, value in given_values(body, given).items()}


def _stamped_pose(model: ServedModel, request: AddBody.Request | MoveBody.Request) -> Array | None:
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
    "add_body": Service(AddBody, add_body, Lane.CHANGING),
    "move_body": Service(MoveBody, move_body, Lane.CHANGING),
    "remove_body": Service(RemoveBody, remove_body, Lane.CHANGING),
}
