"""Between the description of the world and the message on body_world."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from body_tools_msgs import msg

from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.node.running_model import files_message, pinned_model
from body_tools.ros.wire.conversions import pose_message, transform_of
from body_tools.ros.world.description import OtherBody, World


class WorldWriter:
    """Makes the messages of one thread at a time, and makes anew only the bodies that have changed."""

    def __init__(self) -> None:
        self._made: WeakKeyDictionary[OtherBody, msg.WorldBody] = WeakKeyDictionary()

    def message(self, world: World) -> msg.World:
        """Return a message with the bodies and their models, which is valid until the next call."""
        places: dict[PinnedModel, int] = {}
        message = msg.World()
        for name, other in world.bodies.items():
            if other not in self._made:
                self._made[other] = msg.WorldBody(
                    pose=pose_message(other.T_frame_root),
                    frame_id=other.frame_id,
                    joint_names=list(other.joints),
                    positions=list(other.joints.values()),
                    collision_detection=other.collision_detection,
                    self_collision_detection=other.self_collision,
                )
            entry = self._made[other]
            entry.name, entry.model = name, places.setdefault(other.model, len(places))
            message.bodies.append(entry)
        message.models = [files_message(model) for model in places]
        return message


def world_of(message: msg.World) -> World:
    """Return the world that a message describes. No model is loaded yet."""
    models = [pinned_model(files) for files in message.models]
    return World(
        {
            entry.name: OtherBody(
                models[entry.model],
                transform_of(entry.pose, f"the pose of '{entry.name}'"),
                dict(zip(entry.joint_names, entry.positions, strict=True)),
                entry.collision_detection,
                entry.self_collision_detection,
                entry.frame_id,
            )
            for entry in message.bodies
        }
    )
