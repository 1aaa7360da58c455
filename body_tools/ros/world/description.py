"""The world as a plain description, and the one function that makes a collision checker of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError, InputError, UnknownNameError
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.node.model_source import PinnedModel


@dataclass(frozen=True, eq=False)
class OtherBody:
    """A body beside the robot.

    Attributes:
        model: Its model, which is loaded on first need.
        T_frame_root: Its root link's pose in `frame_id`.
        joints: Joint values by name. A joint that is left out is at its initial value.
        collision_detection: Whether it is checked at all.
        self_collision: Whether its links are checked against each other.
        frame_id: Empty for the world. Any other frame has yet to be looked up, which is done once.
    """

    model: PinnedModel
    T_frame_root: Array
    joints: Mapping[str, float] = field(default_factory=dict)
    collision_detection: bool = True
    self_collision: bool = False
    frame_id: str = ""

    @property
    def body(self) -> Body:
        return self.model.body

    @property
    def q(self) -> Array:
        return self.body.configuration(self.joints)


@dataclass(frozen=True, eq=False)
class World:
    """What is around the robot. It never changes, and does not depend on the robot's model."""

    bodies: Mapping[str, OtherBody] = field(default_factory=dict)

    def body(self, name: str) -> OtherBody:
        if name not in self.bodies:
            raise UnknownNameError("body", name, self.bodies)
        return self.bodies[name]

    def with_body(self, name: str, other: OtherBody) -> World:
        return replace(self, bodies={**self.bodies, name: other})

    def without_body(self, name: str) -> World:
        self.body(name)
        return replace(self, bodies={key: other for key, other in self.bodies.items() if key != name})


EMPTY_WORLD = World()


def checker_for(world: World, checker: CollisionChecker, held: World = EMPTY_WORLD) -> CollisionChecker:
    """Return a checker for the robot in `world`.

    Args:
        world: The world to check. A body's pose is taken as it stands, so look up each `frame_id` first.
        checker: The robot's own checker, or an earlier result, of which only the differences are redone.
        held: The world that `checker` was made for.

    Raises:
        InputError: A body cannot be loaded or added. The message names it.
    """
    for name in held.bodies.keys() - world.bodies.keys():
        checker = checker.without_body(name)
    for name, other in world.bodies.items():
        if (old := held.bodies.get(name)) is other:
            continue
        switches = {"collision_detection": other.collision_detection, "self_collision": other.self_collision}
        try:
            if old and old.model is other.model and all(getattr(old, k) == v for k, v in switches.items()):
                checker = checker.with_body_moved(name, other.T_frame_root, other.q)
            else:
                checker = checker.with_body(name, other.body, other.T_frame_root, other.q, **switches)
        except BodyToolsError as error:
            raise InputError(f"body '{name}': {error}") from None
    return checker
