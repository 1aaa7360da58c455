"""The other bodies that the parameters set up."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from rclpy.node import Node

from body_tools.errors import BodyToolsError, InputError
from body_tools.geometry.transforms import rotation_from_quaternion, transform
from body_tools.ros.node import parameters
from body_tools.ros.world.description import OtherBody, given_model
from body_tools.ros.world.settings import OtherBodySettings


class ConfiguredBody(NamedTuple):
    """`digest` tells a restarted server whether the running world has seen this entry as it is now."""

    other: OtherBody
    digest: str


def configured_bodies(node: Node, names: Iterable[str], world_frame: str) -> dict[str, ConfiguredBody]:
    """Declare the parameters of each named body, and load it. A bad one raises BodyToolsError."""
    bodies = {}
    for name in filter(None, dict.fromkeys(names)):
        given = parameters.declare(node, OtherBodySettings, f"other_body.{name}.")
        if not (given.model_file or given.primitive):
            raise InputError(
                f"other_bodies lists '{name}', so other_body.{name}.model_file must be set, or its primitive"
            )
        try:
            model = given_model(given.model_file, given.primitive, given.sizes, given.xacro_args)
        except BodyToolsError as error:
            raise InputError(f"other_body.{name}: {error}") from None
        T_frame_root = model.body.T_world_root
        if pose := given.pose:
            T_frame_root = transform(pose[:3], rotation_from_quaternion(pose[3:] or (0, 0, 0, 1)))
        switches = given.collision_detection, given.self_collision_detection
        digest = hashlib.sha256(repr((name, given, model.id, world_frame)).encode()).hexdigest()[:16]
        other = OtherBody(model, T_frame_root, {}, *switches, given.frame_id, given.movable)
        bodies[name] = ConfiguredBody(other, digest)
    return bodies
