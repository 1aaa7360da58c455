"""The bodies that a checker knows: the robot, what it holds, and what stands around it."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from body_tools.collision.kernels.link_sets import LinkSet
from body_tools.collision.rules import PairRules, check_switch
from body_tools.errors import InputError
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Primitive
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.model.visual_collision import with_collision_from_visual

ROBOT = ""

# What can stand in the world, or be held.
Thing = Body | Primitive | TriangleMesh | MeshFile | Shape


class Attachment(NamedTuple):
    """An object that the robot holds.

    Attributes:
        body: The object. One that was given as a shape has a single link, called "Root".
        link: The name of the robot's link that carries it.
        T_link_thing: The 4x4 pose of the object's root in that link.
        q: The object's own joint values.
    """

    body: Body
    link: str
    T_link_thing: Array
    q: Array


@dataclass(frozen=True, eq=False)
class Member:
    """One body's part in the pairs. Its rules hold its self-collision switch."""

    name: str
    rules: PairRules
    collision_detection: bool = True
    movable: bool = False
    attachment: Attachment | None = None

    def __post_init__(self) -> None:
        check_switch("collision_detection", self.collision_detection)
        check_switch("movable", self.movable)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the link set, which holds pointers."""
        return {name: value for name, value in vars(self).items() if name != "link_set"}

    @property
    def is_carried(self) -> bool:
        return self.name == ROBOT or self.attachment is not None

    @cached_property
    def static_links(self) -> frozenset[str]:
        """The links that are not checked against the static links of other bodies."""
        return frozenset(() if self.movable or self.attachment else self.rules.static_links)

    @cached_property
    def link_set(self) -> LinkSet:
        links = self.rules.active_links if self.collision_detection else ()
        names = [qualified(self.name, link) for link in links]
        matrix = self.rules.matrix[: len(links), : len(links)]
        return LinkSet(self.rules.body, links, names, self.static_links, matrix, self.is_carried)


def qualified(owner: str, link: str) -> str:
    """Return what pairs call a link of the body named `owner`."""
    return link if owner == ROBOT else f"{owner}/{link}"


def as_body(name: str, thing: Thing, mass: float | None = None) -> Body:
    """Return the thing as a body. A shape becomes one fixed link with no mass, unless `mass` is given."""
    if mass is not None and not (isinstance(mass, Real) and 0 <= float(mass) < math.inf):
        raise InputError(f"the mass of '{name}' must be a number of kilograms from 0 up, not {mass!r}")
    if isinstance(thing, Body):
        if mass is None:
            return thing
        shares = [link.mass / thing.mass if thing.mass else link is thing.root for link in thing.links]
        links = [replace(link, mass=mass * share) for link, share in zip(thing.links, shares, strict=True)]
        return _with_links(thing, links)
    if isinstance(thing, Primitive | TriangleMesh | MeshFile):
        thing = Shape(thing)
    if not isinstance(thing, Shape):
        raise InputError(f"'{name}' must be a Body, a Shape, or a primitive such as Box, not {thing!r}")
    if isinstance(thing.geometry, Primitive):
        _check_sizes(name, thing.geometry)
    if thing.transform.shape != (4, 4) or not np.isfinite(thing.transform).all():
        raise InputError(f"the transform of the shape '{name}' must be a 4x4 matrix of finite numbers")
    shapes, center = (thing,), thing.transform[:3, 3]
    root = Link(
        "Root", mass=mass or 0.0, center_of_mass=center, visual_shapes=shapes, collision_shapes=shapes
    )
    return Body(name, [root])


def seen_as_solid(body: Body, names: Iterable[str] | str) -> Body:
    """Return the body in which the named links, or "all", collide with their visual shapes if need be."""
    listed = (
        None
        if names == "all"
        else [body.link(name).name for name in ([names] if isinstance(names, str) else names)]
    )
    links = with_collision_from_visual(body.links, listed)
    if all(map(operator.is_, links, body.links)):
        return body
    return _with_links(body, links)


def _with_links(body: Body, links: list[Link]) -> Body:
    return Body(body.name, links, body.devices, body.extra_joints, body.additional, path=body.path)


def _check_sizes(name: str, primitive: Primitive) -> None:
    sizes = (
        primitive.size if isinstance(primitive, Box) else [primitive.radius, getattr(primitive, "height", 0)]
    )
    try:
        numbers = np.array(sizes, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    has_shape = numbers.shape == ((3,) if isinstance(primitive, Box) else (2,))
    if not (has_shape and np.isfinite(numbers).all() and (numbers >= 0).all()):
        raise InputError(
            f"the sizes of '{name}' must be finite numbers of metres from 0 up, not {primitive!r}"
        )


def carrying(robot: Body, held: Iterable[Member]) -> Body:
    """Return the robot with the links of each held object added as fixed links. Its joints are the same."""
    links = list(robot.links)
    for member in held:
        assert member.attachment is not None
        thing, carrier, T_link_thing, q = member.attachment
        for link, T_carrier_link in zip(thing.links, thing.fk(q, T_link_thing), strict=True):
            links.append(
                Link(
                    qualified(member.name, link.name),
                    carrier,
                    T_parent_link=T_carrier_link,
                    mass=link.mass,
                    center_of_mass=link.center_of_mass,
                    inertia=link.inertia,
                    visual_shapes=link.visual_shapes,
                    collision_shapes=link.collision_shapes,
                )
            )
    return _with_links(robot, links)
