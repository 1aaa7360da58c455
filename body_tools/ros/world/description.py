"""The world as a plain description. `checkers.py` makes a collision checker of it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from body_tools.collision.members import as_body
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array
from body_tools.geometry.upright import upright_primitive
from body_tools.model.body import Body
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.world.shapes_model import ShapesModel


@dataclass(frozen=True)
class PrimitiveModel:
    """A primitive in place of a model's files, as `upright_primitive` takes it."""

    kind: str
    sizes: tuple[float, ...]

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.sizes}"

    @cached_property
    def body(self) -> Body:
        return as_body(self.kind, upright_primitive(self.kind, self.sizes))


def given_model(
    model_file: str, primitive: str, sizes: Sequence[float], xacro_args: str = ""
) -> PinnedModel | PrimitiveModel:
    """Return the model that a request or the parameters give in one of two ways, or raise BodyToolsError."""
    if bool(model_file) == bool(primitive):
        raise InputError(f"a body needs a model_file or a primitive{', not both' if primitive else ''}")
    if primitive:
        if xacro_args:
            raise InputError("xacro_args is for a model_file, not for a primitive")
        upright_primitive(primitive, sizes)
        return PrimitiveModel(primitive, tuple(map(float, sizes)))
    if len(sizes):
        raise InputError("sizes are for a primitive, and cannot scale a model_file")
    return ModelSource(model_file, xacro_args=xacro_args).pin()


class Grip(NamedTuple):
    """How the robot holds an object. `link` may be any of its frames, and `mass` replaces the object's."""

    link: str
    touch_links: tuple[str, ...] = ()
    mass: float | None = None


@dataclass(frozen=True, eq=False)
class OtherBody:
    """A body beside the robot, or one that it holds.

    Attributes:
        model: Its model, which is loaded on first need.
        T_frame_root: Its root link's pose in `frame_id`, or in the grip's link.
        joints: Joint values by name. A joint that is left out is at its initial value.
        collision_detection: Whether it is checked at all.
        self_collision: Whether its links are checked against each other.
        frame_id: Empty for the world. Any other frame has yet to be looked up, which is done once.
        movable: Whether its fixed links are checked against those of other bodies.
        grip: How it is held, or None if it stands in the world.
    """

    model: PinnedModel | PrimitiveModel | ShapesModel
    T_frame_root: Array
    joints: Mapping[str, float] = field(default_factory=dict)
    collision_detection: bool = True
    self_collision: bool = False
    frame_id: str = ""
    movable: bool = False
    grip: Grip | None = None

    @property
    def switches(self) -> dict[str, bool]:
        return {key: getattr(self, key) for key in ("collision_detection", "self_collision", "movable")}

    @property
    def body(self) -> Body:
        return self.model.body

    @property
    def q(self) -> Array:
        return self.body.configuration(self.joints)


@dataclass(frozen=True, eq=False)
class World:
    """What is around the robot, and what it holds. It never changes, and needs no model of the robot.

    `allowed` has the links or whole bodies that may touch, two by two. The robot's name is empty.
    """

    bodies: Mapping[str, OtherBody] = field(default_factory=dict)
    allowed: tuple[tuple[str, str], ...] = ()

    @cached_property
    def held(self) -> dict[str, OtherBody]:
        return {name: other for name, other in self.bodies.items() if other.grip}

    @property
    def standing_names(self) -> list[str]:
        return [name for name, other in self.bodies.items() if not other.grip]

    def body(self, name: str) -> OtherBody:
        if name not in self.bodies:
            raise UnknownNameError("body", name, self.bodies)
        return self.bodies[name]

    def standing_body(self, name: str) -> OtherBody:
        if grip := self.body(name).grip:
            raise InputError(f"'{name}' is held by the robot's '{grip.link}'; call detach_body first")
        return self.bodies[name]

    def owner(self, name: str) -> str:
        """Return the body that a name such as table or table/TOP belongs to, or empty text for none."""
        while name and name not in self.bodies:
            name = name.rpartition("/")[0]
        return name

    def with_body(self, name: str, other: OtherBody) -> World:
        """Add or change a body. Its allowed contacts stay."""
        return replace(self, bodies={**self.bodies, name: other})

    def without_body(self, name: str) -> World:
        self.body(name)
        bodies = {key: other for key, other in self.bodies.items() if key != name}
        return World(bodies, self.allowed_without({name}))

    def allowed_without(self, names: Collection[str]) -> tuple[tuple[str, str], ...]:
        """Return the allowed contacts in which none of the named bodies takes part."""
        return tuple(pair for pair in self.allowed if not any(self.owner(end) in names for end in pair))

    def with_allowed(self, first: str, second: str) -> World:
        if (first, second) in self.allowed or (second, first) in self.allowed:
            return self
        return replace(self, allowed=(*self.allowed, (first, second)))

    def without_allowed(self, first: str, second: str) -> World:
        rest = tuple(pair for pair in self.allowed if {*pair} != {first, second})
        if rest == self.allowed:
            listed = ", ".join(f"'{one}' with '{other}'" for one, other in rest) or "none"
            raise InputError(
                f"no contact of '{first}' and '{second}' was allowed by those names (allowed: {listed})"
            )
        return replace(self, allowed=rest)


EMPTY_WORLD = World()
