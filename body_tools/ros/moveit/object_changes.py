"""What a message on collision_object or attached_collision_object does to the world.

Each function returns a warning about a part that it left out, or empty text, and raises InputError if it
changes nothing.
"""

from __future__ import annotations

from dataclasses import replace

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject

from body_tools.errors import InputError
from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.ros.moveit.frames import Frames
from body_tools.ros.moveit.objects import has_shapes, pose_of, read_object, shape_poses
from body_tools.ros.moveit.scene import read_grip
from body_tools.ros.world.description import OtherBody, World
from body_tools.ros.world.served_model import ServedModel
from body_tools.ros.world.shapes_model import ShapesModel


def change_world_object(model: ServedModel, frames: Frames, message: CollisionObject) -> str:
    name, operation = message.id, message.operation
    if operation == CollisionObject.REMOVE:
        return _remove(model, name)
    if operation == CollisionObject.MOVE:
        return _move(model, frames, message)
    _require_addition(message)
    shapes, T_header_object = read_object(message)
    new = OtherBody(shapes, frames.pose(message.header.frame_id) @ T_header_object)

    def added(world: World) -> World:
        old = world.standing_body(name) if name in world.bodies else None
        if old is None:
            return world.with_body(name, new)
        if operation == CollisionObject.APPEND:
            return world.with_body(name, _appended(old, shapes, new.T_frame_root))
        # Perception sends the same shapes again and again. Keeping the model spares the checker its work.
        return world.with_body(name, replace(new, model=old.model) if old.model == shapes else new)

    return model.world.change(added)


def change_attached_object(model: ServedModel, frames: Frames, attached: AttachedCollisionObject) -> str:
    message, name = attached.object, attached.object.id
    if message.operation == CollisionObject.REMOVE:
        return _detach(model, frames, name, attached.link_name)
    _require_addition(message)
    # It is safer to hold the object with fewer touch links than not at all.
    unknown = [link for link in attached.touch_links if not frames.own_frame(link)]
    attached.touch_links = [link for link in attached.touch_links if link not in unknown]
    grip = read_grip(model, attached)
    new, T_link_world = None, IDENTITY
    if has_shapes(message) or message.operation == CollisionObject.APPEND:
        shapes, T = read_object(message)
        if frames.own_frame(message.header.frame_id) != grip.link:
            T = inverse(frames.pose(grip.link)) @ frames.pose(message.header.frame_id) @ T
        new = OtherBody(shapes, T, grip=grip)
    else:
        model.world.placed()
        T_link_world = inverse(frames.pose(grip.link))

    def held(world: World) -> World:
        if new is None:
            old = world.standing_body(name)
            return world.with_body(
                name, replace(old, T_frame_root=T_link_world @ old.T_frame_root, grip=grip)
            )
        old_grip = world.bodies[name].grip if name in world.bodies else None
        if message.operation == CollisionObject.ADD or old_grip is None:
            return world.with_body(name, new)
        if old_grip.link != grip.link:
            raise InputError(f"it is attached to '{old_grip.link}', not to '{grip.link}'")
        touch_links = tuple(dict.fromkeys(old_grip.touch_links + grip.touch_links))
        both = _appended(world.bodies[name], shapes, new.T_frame_root)
        mass = old_grip.mass if grip.mass is None else grip.mass
        return world.with_body(name, replace(both, grip=grip._replace(touch_links=touch_links, mass=mass)))

    warning = model.world.change(held)
    return f"the touch_links {', '.join(unknown)} are not known, and are left out" if unknown else warning


def _require_addition(message: CollisionObject) -> None:
    if message.operation not in (CollisionObject.ADD, CollisionObject.APPEND):
        raise InputError(f"the operation {ord(message.operation)} is not valid on this topic")
    if not message.id:
        raise InputError("it has no id")


def _remove(model: ServedModel, name: str) -> str:
    """With no name, remove what came as MoveIt's objects. A floor from the parameters must not go too."""
    if name and name not in model.world.whole().bodies:
        return "there is no such object to remove"

    def removed(world: World) -> World:
        if name:
            world.standing_body(name)
        own = [each for each in world.standing_names if isinstance(world.bodies[each].model, ShapesModel)]
        for each in [name] if name else own:
            world = world.without_body(each)
        return world

    return model.world.change(removed)


def _move(model: ServedModel, frames: Frames, message: CollisionObject) -> str:
    T_world_object = frames.pose(message.header.frame_id) @ pose_of(message.pose, "its pose")
    poses = shape_poses(message)

    def moved(world: World) -> World:
        other = replace(world.standing_body(message.id), T_frame_root=T_world_object, frame_id="")
        if poses:
            shapes = _shapes_of(other)
            if len(poses) != len(shapes.pieces):
                raise InputError(f"it has {len(shapes.pieces)} shapes, and the message {len(poses)} poses")
            pieces = [piece._replace(T_object_piece=T) for piece, T in zip(shapes.pieces, poses, strict=True)]
            other = replace(other, model=ShapesModel.of(pieces, shapes.frames))
        return world.with_body(message.id, other)

    warning = model.world.change(moved)
    return "MOVE takes no shapes, so it keeps those that it has" if has_shapes(message) else warning


def _detach(model: ServedModel, frames: Frames, name: str, link_name: str) -> str:
    """Leave objects in the world where they are now: the named one, those on the link, or else all."""
    link = model.body.frame(model.frames.own_name(link_name)).name if link_name else ""
    grips = {each: other.grip for each, other in model.world.whole().held.items() if other.grip}
    if name and name not in grips:
        return "there is no such attached object to detach"
    if name and link not in ("", grips[name].link):
        raise InputError(f"it is attached to '{grips[name].link}', not to '{link}'")
    chosen = [name] if name else [each for each, grip in grips.items() if link in ("", grip.link)]
    T_world_links = {each: frames.pose(grips[each].link) for each in chosen}

    def detached(world: World) -> World:
        for each, T_world_link in T_world_links.items():
            if (other := world.body(each)).grip != grips[each]:
                raise InputError(f"a request changed '{each}' meanwhile")
            world = world.with_body(
                each, replace(other, T_frame_root=T_world_link @ other.T_frame_root, grip=None)
            )
        return world

    return model.world.change(detached)


def _appended(old: OtherBody, new: ShapesModel, T_frame_new: Array) -> OtherBody:
    """Return the old object with the new shapes where their message puts them, in the old one's frame."""
    shapes, T_old_new = _shapes_of(old), inverse(old.T_frame_root) @ T_frame_new
    pieces = [piece._replace(T_object_piece=T_old_new @ piece.T_object_piece) for piece in new.pieces]
    frames = shapes.frames | {name: T_old_new @ T for name, T in new.frames.items()}
    return replace(old, model=ShapesModel.of(shapes.pieces + pieces, frames))


def _shapes_of(other: OtherBody) -> ShapesModel:
    if not isinstance(other.model, ShapesModel):
        raise InputError("it did not come as a CollisionObject, so its shapes cannot be changed one by one")
    return other.model
