"""The services that change the world: its bodies, what the robot holds, and what may touch."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import replace

from body_tools_msgs.srv import AddBody, AllowContact, AttachBody, DetachBody, MoveBody, RemoveBody
from sensor_msgs.msg import JointState

from body_tools.errors import BodyToolsError, InputError, UnknownNameError
from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.model.body import Body
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.services.collision_services import pair_messages
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.wire.conversions import given_transform, nanoseconds_of
from body_tools.ros.world.description import Grip, OtherBody, PrimitiveModel, World, given_model
from body_tools.ros.world.robot_state import given_values
from body_tools.ros.world.served_model import ServedModel


def add_body(model: ServedModel, request: AddBody.Request, reply: AddBody.Response) -> None:
    if not request.name:
        raise InputError("a body needs a name and a model_file or a primitive")
    source = _given_model(request)
    body, T_world_root = source.body, _stamped_pose(model, request)
    other = OtherBody(
        source,
        body.T_world_root if T_world_root is None else T_world_root,
        _joints(body, request.state),
        request.collision_detection,
        request.self_collision_detection,
        movable=request.movable,
    )

    def added(world: World) -> World:
        if request.name in world.held:
            raise InputError(f"the name '{request.name}' is taken by an object that the robot holds")
        return replace(world.with_body(request.name, other), allowed=world.allowed_without({request.name}))

    warning = model.world.change(added)
    _log_what_is_missed(model)
    reply.bodies = model.world.current.standing_names
    reply.message = "; ".join(filter(None, [warning, *body.warnings]))


def move_body(model: ServedModel, request: MoveBody.Request, reply: MoveBody.Response) -> None:
    T_world_root = _stamped_pose(model, request)

    def moved(world: World) -> World:
        other = world.standing_body(request.name)
        other = replace(other, joints={**other.joints, **_joints(other.body, request.state)})
        if T_world_root is not None:
            other = replace(other, T_frame_root=T_world_root, frame_id="")
        return world.with_body(request.name, other)

    reply.message = model.world.change(moved)


def remove_body(model: ServedModel, request: RemoveBody.Request, reply: RemoveBody.Response) -> None:
    reply.message = model.world.change(lambda world: world.without_body(request.name))
    reply.bodies = model.world.current.standing_names


def attach_body(model: ServedModel, request: AttachBody.Request, reply: AttachBody.Response) -> None:
    name, own_name = request.name, model.frames.own_name
    if not name or not request.link:
        raise InputError("attach_body needs the object's name, and the link that holds it")
    grip = Grip(
        model.body.frame(own_name(request.link)).name,
        tuple(model.body.link(own_name(link)).name for link in request.touch_links),
        request.mass if request.mass or request.use_mass else None,
    )
    T_link_root = given_transform(request.pose, request.use_pose, "pose")
    new, T_link_world = None, IDENTITY
    if request.model_file or request.primitive or request.sizes or request.xacro_args:
        new = OtherBody(_given_model(request), IDENTITY)
    elif T_link_root is None:
        if model.world.whole().standing_body(name).frame_id:
            model.world.placed()
        T_link_world = inverse(_link_pose(model, grip.link, request, reply))

    def attached(world: World) -> World:
        if new and name in world.bodies:
            raise InputError(
                f"the name '{name}' is taken; remove that body first, or give no model to take hold of it"
            )
        other = new or world.standing_body(name)
        joints = {**other.joints, **_joints(other.body, request.body_state)}
        T = T_link_world @ other.T_frame_root if T_link_root is None else T_link_root
        return world.with_body(name, replace(other, T_frame_root=T, joints=joints, frame_id="", grip=grip))

    warning = model.world.change(attached)
    _log_what_is_missed(model)
    world = model.world.current
    reply.bodies, reply.held = world.standing_names, list(world.held)
    reply.message = "; ".join(filter(None, [warning, *(new.body.warnings if new else ())]))


def detach_body(model: ServedModel, request: DetachBody.Request, reply: DetachBody.Response) -> None:
    name, held = request.name, model.world.whole().held
    if name not in held or (grip := held[name].grip) is None:
        raise UnknownNameError("held object", name, held)
    other = held[name]
    T_world_link = None if request.remove else _link_pose(model, grip.link, request, reply)

    def detached(world: World) -> World:
        if world.bodies.get(name) is not other:
            raise InputError(f"another request changed '{name}' during this one; ask again")
        if T_world_link is None:
            return world.without_body(name)
        return world.with_body(
            name, replace(other, T_frame_root=T_world_link @ other.T_frame_root, grip=None)
        )

    reply.message = model.world.change(detached)
    world = model.world.current
    reply.bodies, reply.held = world.standing_names, list(world.held)


def allow_contact(model: ServedModel, request: AllowContact.Request, reply: AllowContact.Response) -> None:
    if not (request.first or request.second):
        raise InputError("allow_contact needs first or second: both are empty, which means the whole robot")

    def changed(world: World) -> World:
        ends = [
            name if world.owner(name) else _own_link(model, name) for name in (request.first, request.second)
        ]
        return world.with_allowed(*ends) if request.allowed else world.without_allowed(*ends)

    reply.message = model.world.change(changed)
    reply.allowed = pair_messages(model.world.current.allowed)


def _own_link(model: ServedModel, name: str) -> str:
    """Take the prefix off a link's name. The prefix alone must not come to mean the whole robot."""
    return model.frames.own_name(name) or name


def _link_pose(
    model: ServedModel,
    link: str,
    request: AttachBody.Request | DetachBody.Request,
    reply: AttachBody.Response | DetachBody.Response,
) -> Array:
    state = model.states.for_request(model.body, request, request.state)
    state.report(reply)
    T_world_link: Array = model.frames.own_poses(state, (link,))[0]
    return T_world_link


def _log_what_is_missed(model: ServedModel) -> None:
    # The change stands by now, so a fault of a later one must not fail it.
    with suppress(BodyToolsError):
        model.world.log_what_is_missed()


def _joints(body: Body, given: JointState) -> dict[str, float]:
    return {body.joint_names[slot]: value for slot, value in given_values(body, given).items()}


def _given_model(request: AddBody.Request | AttachBody.Request) -> PinnedModel | PrimitiveModel:
    return given_model(request.model_file, request.primitive, request.sizes, shlex.join(request.xacro_args))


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
    "attach_body": Service(AttachBody, attach_body, Lane.CHANGING),
    "detach_body": Service(DetachBody, detach_body, Lane.CHANGING),
    "allow_contact": Service(AllowContact, allow_contact, Lane.CHANGING),
}
