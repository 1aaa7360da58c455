"""Trees of shapes, masses and devices, which every reader builds.

A subtree that a file uses many times is stored once, with the size that it would expand to. A file that
would expand past a limit is therefore refused before anything is copied.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import MAX_PARTS, MAX_TRIANGLES, enforce
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, ORIGIN, Array, is_rigid, transform
from body_tools.model.parts import Device

Role = Literal["visual", "collision"]

PARTS = "shapes, groups and devices, with every reuse counted"
TRIANGLES = "triangles, with every reuse counted"


class Mass(NamedTuple):
    """The mass of a rigid body, its centre of mass, and its inertia about that centre."""

    mass: float
    center: Array
    inertia: Array

    def moved(self, T: Array) -> Mass:
        R = T[:3, :3]
        return Mass(self.mass, R @ self.center + T[:3, 3], R @ self.inertia @ R.T)


class Group:
    """Parts under one transform. With a `role`, their shapes are only visual or only for collision."""

    __slots__ = ("children", "name", "role", "roles", "size", "transform", "triangles")

    def __init__(
        self,
        children: Sequence[Part],
        location: Location,
        transform: Array = IDENTITY,
        name: str = "",
        role: Role | None = None,
    ) -> None:
        self.children, self.transform, self.name, self.role = children, transform, name, role
        self.size, self.triangles = 1, 0
        self.roles: frozenset[Role] = frozenset([role] if role else [])
        for child in children:
            if isinstance(child, Group):
                self.size += child.size
                self.triangles += child.triangles
                self.roles |= child.roles
            else:
                self.size += 1
                self.triangles += count_triangles(child) if isinstance(child, Shape) else 0
        enforce(self.size, MAX_PARTS, PARTS, location)
        enforce(self.triangles, MAX_TRIANGLES, TRIANGLES, location)
        if role and len(self.roles) > 1:
            raise ModelError(location, "Visual and Collision nodes are nested", "put them side by side")


Leaf = Shape | Mass | Device
Part = Group | Leaf


class Contents(NamedTuple):
    """A tree's leaves, in the tree's frame."""

    visual: list[Shape]
    collision: list[Shape]
    masses: list[Mass]
    devices: list[Device]


def count_triangles(shape: Shape) -> int:
    """A mesh's triangles, or about as many as a primitive is drawn with."""
    geometry = shape.geometry
    if isinstance(geometry, TriangleMesh):
        return len(geometry.faces)
    if isinstance(geometry, Sphere | Capsule):
        return geometry.divisions**2 if geometry.divisions > 20 else 0
    return 4 * geometry.divisions if isinstance(geometry, Cylinder | Cone) and geometry.divisions > 20 else 0


def walk(root: Part, without: Collection[int] = ()) -> Iterator[tuple[Part, Array, Role | None]]:
    """Yield each part depth first, with the transform above it and its role. Skip the ids in `without`."""
    pending: list[tuple[Part, Array, Role | None]] = [(root, IDENTITY, None)]
    while pending:
        yield (entry := pending.pop())
        part, T, role = entry
        if isinstance(part, Group):
            T = compose(T, part.transform)
            role = part.role or role
            pending += [(child, T, role) for child in reversed(part.children) if id(child) not in without]


def flatten(root: Part, without: Collection[int] = ()) -> Contents:
    contents = Contents([], [], [], [])
    for part, T, role in walk(root, without):
        if isinstance(part, Shape):
            shape = part if T is IDENTITY else part.moved(T)
            if role != "collision":
                contents.visual.append(shape)
            if role != "visual":
                contents.collision.append(shape)
        elif isinstance(part, Mass):
            contents.masses.append(part if T is IDENTITY else part.moved(T))
        elif isinstance(part, Device):
            contents.devices.append(replace(part, T_link_device=without_scale(T @ part.T_link_device)))
    return contents


def compose(T_a_b: Array, T_b_c: Array) -> Array:
    return T_b_c if T_a_b is IDENTITY else T_a_b if T_b_c is IDENTITY else T_a_b @ T_b_c


def scaling(factors: Iterable[float]) -> Array:
    return np.diag([*factors, 1.0])


def without_scale(T: Array) -> Array:
    """Return the nearest rigid transform, since a frame cannot be scaled."""
    if not np.isfinite(T).all() or is_rigid(T):
        return T
    left, _, right = np.linalg.svd(T[:3, :3])
    left[:, 2] *= math.copysign(1, np.linalg.det(left @ right))
    return transform(T[:3, 3], left @ right)


def combine(masses: Sequence[Mass]) -> Mass:
    """Return the rigid bodies combined into one, by the parallel-axis theorem."""
    total = sum((body.mass for body in masses), 0.0)
    if not total > 0:
        return Mass(total, ORIGIN, np.zeros((3, 3)))
    if len(masses) == 1:
        return masses[0]
    center = sum((body.mass * body.center for body in masses), ORIGIN) / total
    inertia = np.zeros((3, 3))
    for body in masses:
        offset = body.center - center
        inertia += body.inertia + body.mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    return Mass(total, center, inertia)
