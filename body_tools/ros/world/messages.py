"""Between the description of the world and the message on body_world."""

from __future__ import annotations

import array
from weakref import WeakKeyDictionary

from body_tools_msgs import msg

from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.node.running_model import files_message, pinned_model
from body_tools.ros.wire.conversions import pose_message, transform_of
from body_tools.ros.world.description import Grip, OtherBody, PrimitiveModel, World
from body_tools.ros.world.shapes_model import SHAPES_ID, ShapesModel


class WorldWriter:
    """Makes the messages of one thread at a time, and makes anew only the bodies that have changed."""

    def __init__(self) -> None:
        self._made: WeakKeyDictionary[OtherBody, msg.WorldBody] = WeakKeyDictionary()

    def message(self, world: World) -> msg.World:
        """Return a message with the bodies and their models, which is valid until the next call."""
        places: dict[PinnedModel | ShapesModel, int] = {}
        message = msg.World()
        for name, other in world.bodies.items():
            if other not in self._made:
                self._made[other] = _body_message(other)
            entry = self._made[other]
            entry.name = name
            if not isinstance(other.model, PrimitiveModel):
                entry.model = places.setdefault(other.model, len(places))
            message.bodies.append(entry)
        message.models = [_model_message(model) for model in places]
        message.allowed = [msg.LinkPair(first=first, second=second) for first, second in world.allowed]
        return message


def _model_message(model: PinnedModel | ShapesModel) -> msg.ModelFiles:
    if isinstance(model, PinnedModel):
        return files_message(model)
    return msg.ModelFiles(id=SHAPES_ID, files=array.array("B", model.data))


def _model_of(files: msg.ModelFiles) -> PinnedModel | ShapesModel:
    return ShapesModel(bytes(files.files)) if files.id == SHAPES_ID else pinned_model(files)


def _body_message(other: OtherBody) -> msg.WorldBody:
    entry = msg.WorldBody(
        pose=pose_message(other.T_frame_root),
        frame_id=other.frame_id,
        joint_names=list(other.joints),
        positions=list(other.joints.values()),
        collision_detection=other.collision_detection,
        self_collision_detection=other.self_collision,
        movable=other.movable,
    )
    if isinstance(other.model, PrimitiveModel):
        entry.primitive, entry.sizes = other.model.kind, list(other.model.sizes)
    if grip := other.grip:
        entry.link, entry.touch_links = grip.link, list(grip.touch_links)
        entry.mass = [] if grip.mass is None else [grip.mass]
    return entry


def world_of(message: msg.World) -> World:
    """Return the world that a message describes. No model is loaded yet."""
    models = [_model_of(files) for files in message.models]
    return World(
        {
            entry.name: OtherBody(
                PrimitiveModel(entry.primitive, tuple(entry.sizes))
                if entry.primitive
                else models[entry.model],
                transform_of(entry.pose, f"the pose of '{entry.name}'"),
                dict(zip(entry.joint_names, entry.positions, strict=True)),
                entry.collision_detection,
                entry.self_collision_detection,
                entry.frame_id,
                entry.movable,
                Grip(entry.link, tuple(entry.touch_links), next(iter(entry.mass), None))
                if entry.link
                else None,
            )
            for entry in message.bodies
        },
        tuple((pair.first, pair.second) for pair in message.allowed),
    )
