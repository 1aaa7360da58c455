"""A body as a tree of rigid parts, with the points of their shapes and the words in their names."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from body_tools.errors import ModelError
from body_tools.geometry.shapes import Shape, load_shapes
from body_tools.geometry.transforms import Array, transform_points
from body_tools.kinematics.ik.knees import find_knee
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Bend(NamedTuple):
    """A limb's knee or elbow. Its vectors are in the world, in the skeleton's pose.

    Attributes:
        link: The link that its joint moves.
        slot: Its joint's slot in `q`.
        straight: The joint's value at which the limb is straight.
        axis: The joint's axis.
        upper: The segment that leads to the joint.
        lower: The segment that leads away from it.
    """

    link: int
    slot: int
    straight: float
    axis: Array
    upper: Array
    lower: Array

    @property
    def swing(self) -> Array:
        """The way in which a positive turn moves the limb's end."""
        return np.cross(self.axis, self.lower)

    def room(self, body: Body) -> float:
        """Return how much farther the joint can bend in the positive sense than in the negative one."""
        above, below = (
            body.upper_limits[self.slot] - self.straight,
            self.straight - body.lower_limits[self.slot],
        )
        return float(min(above, math.pi) - min(below, math.pi))


class Skeleton:
    """The rigid parts of a body: the links that fixed joints join. A part goes by the index of its top link.

    Attributes:
        q: The pose in which the body is studied. At first it is the standard pose, within the limits.
        T_world_links: The links' poses there.
        base: The top part of the robot proper.
        part_of: Each link's part.
        links_of: Each part's links, the top one first.
        children: For each part, those that a movable joint joins to it from below.
    """

    def __init__(self, body: Body) -> None:
        self.body = body
        self.q = within_limits(body, body.standard_pose)
        self.T_world_links = body.fk(self.q)
        self.base = body.link_index(floating_parts(body).base)
        self.part_of: list[int] = []
        self.links_of: dict[int, list[int]] = {}
        self.children: dict[int, list[int]] = {}
        for index, (link, parent) in enumerate(zip(body.links, body.parent_indices, strict=True)):
            is_top = parent < 0 or link.is_movable or link.is_floating
            self.part_of.append(index if is_top else self.part_of[parent])
            self.links_of.setdefault(self.part_of[index], []).append(index)
            if is_top:
                self.children[index] = []
            if link.is_movable:
                self.children[self.part_of[parent]].append(index)
        self._vertices: dict[int, dict[int, Array]] = {}

    def at(self, q: Array) -> Skeleton:
        """Return the skeleton in another pose. The two share the meshes that are read."""
        other = copy.copy(self)
        other.q = within_limits(self.body, q)
        other.T_world_links = self.body.fk(other.q)
        return other

    def parent(self, part: int) -> int:
        return self.part_of[self.body.parent_indices[part]]

    def subtree(self, part: int) -> list[int]:
        """Return the part and all parts that it carries, each after its parent."""
        parts = [part]
        for each in parts:
            parts += self.children[each]
        return parts

    def links_in(self, parts: Iterable[int]) -> list[int]:
        return [link for part in parts for link in self.links_of[part]]

    def origin(self, link: int) -> Array:
        return self.T_world_links[link, :3, 3]

    def axis(self, part: int) -> Array:
        return self.T_world_links[part, :3, :3] @ self.body.links[part].axis

    def length(self, chain: Sequence[int]) -> float:
        """Return the length of the way through these links' origins."""
        return float(np.linalg.norm(np.diff(self.T_world_links[list(chain), :3, 3], axis=0), axis=1).sum())

    def vertices(self, part: int) -> dict[int, Array]:
        """Return the vertices of a part's collision shapes, or else of its visual ones, link by link."""
        if part not in self._vertices:
            links = {index: self.body.links[index] for index in self.links_of[part]}
            self._vertices[part] = _readable({i: link.collision_shapes for i, link in links.items()}) or (
                _readable({i: link.visual_shapes for i, link in links.items()})
            )
        return self._vertices[part]

    def points(self, parts: Iterable[int], T_world_links: Array | None = None) -> Array:
        """Return the parts' vertices in the world. A part without shapes gives the origins of its links."""
        T = self.T_world_links if T_world_links is None else T_world_links
        found = []
        for part in parts:
            placed = [transform_points(T[link], points) for link, points in self.vertices(part).items()]
            found += placed or [T[self.links_of[part], :3, 3]]
        return np.concatenate(found)

    def is_called(self, links: Iterable[int], *words: str) -> bool:
        """Return whether the name of one of the links has one of the words, as `LeftFoot` has "foot"."""
        names = (self.body.link_names[link] for link in links)
        found = (word.lower() for name in names for word in _WORD.findall(name))
        # Names such as LLEG_LINK join the side's letter to the word.
        return any(word in words or (word[0] in "lr" and word[1:] in words) for word in found)

    def bend(self, chain: Sequence[int], end: Array) -> Bend | None:
        """Find the knee or elbow of a chain of parts that leads to the point `end`."""
        hinges = [part for part in chain if self.body.links[part].joint_type == "revolute"]
        if len(hinges) < 2:
            return None
        axes = np.array([self.axis(part) for part in hinges])
        if (found := find_knee(np.array([*map(self.origin, hinges), end]), axes)) is None:
            return None
        index, upper, lower = found
        slot = self.body.joint_index(self.body.links[hinges[index]].joint_name)
        bent = math.atan2(np.cross(upper, lower) @ axes[index], upper @ lower)
        return Bend(hinges[index], slot, self.q[slot] - bent, axes[index], upper, lower)


def within_limits(body: Body, q: Array) -> Array:
    return body.with_mimics(np.clip(q, body.lower_limits, body.upper_limits))


def unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-300)


def _readable(shapes: dict[int, tuple[Shape, ...]]) -> dict[int, Array]:
    """Return each link's vertices. A link whose meshes cannot be read is left out."""
    found = {}
    for link, own in shapes.items():
        with suppress(ModelError):
            meshes = [(shape.transform, shape.tessellate()) for shape in load_shapes(own)]
            points = [transform_points(T, mesh.vertices[np.unique(mesh.faces)]) for T, mesh in meshes]
            if sum(map(len, points)):
                found[link] = np.concatenate(points)
    return found
