"""All that undo restores: the robot's pose, and the objects around it and in its hands."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from body_tools.collision import CollisionChecker
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.primitives import Box
from body_tools.geometry.shapes import Shape, load_shapes
from body_tools.geometry.transforms import (
    Array,
    axis_angle_from_rotation,
    inverse,
    rotation_from_axis_angle,
    transform,
    transform_points,
)
from body_tools.kinematics import preset_bases
from body_tools.model.body import Body

# In metres: an object whose origin is this near to a hand, beyond their own sizes, is gripped where it is.
_WITHIN_GRASP = 0.05
_CARDBOARD = Appearance(diffuse=(0.8, 0.6, 0.3))


@dataclass(frozen=True, eq=False)
class Situation:
    """A pose of the checker's robot. The checker's other bodies and held objects are the objects."""

    checker: CollisionChecker
    q: Array
    T_world_root: Array

    @property
    def objects(self) -> tuple[str, ...]:
        return (*self.checker.other_bodies, *self.checker.attached)

    def link_pose(self, link: str) -> Array:
        return self.checker.body.frame_pose(link, self.q, self.T_world_root)

    def placed(self, name: str) -> tuple[Body, Array, Array]:
        """Return an object's model, its root's pose in the world and its joint values."""
        if held := self.checker.attached.get(name):
            return held.body, self.link_pose(held.link) @ held.T_link_thing, held.q
        return self.checker.placed(name)

    def posed(self, q: Array, T_world_root: Array) -> Situation:
        return Situation(self.checker, q, T_world_root)

    def with_box(self, name: str, size: tuple[float, float, float], T_world_box: Array) -> Situation:
        box = Shape(Box(size), appearance=_CARDBOARD)
        return replace(self, checker=self.checker.with_body(name, box, T_world_box, movable=True))

    def with_object_moved(self, name: str, T_world_object: Array) -> Situation:
        if held := self.checker.attached.get(name):
            return self._with_held(name, held.link, T_world_object)
        return replace(self, checker=self.checker.with_body_moved(name, T_world_object))

    def with_object_held(self, name: str, link: str) -> Situation:
        """Put an object in a hand: where it is if that is within grasp, and else at the hand's far end."""
        model, T_world_object, _ = self.placed(name)
        T_world_link = self.link_pose(link)
        hand, thing = _points(self.checker.body, link), _points(model, model.root.name)
        reach = sum(np.linalg.norm(points, axis=1).max() for points in (hand, thing)) + _WITHIN_GRASP
        if np.linalg.norm(T_world_object[:3, 3] - T_world_link[:3, 3]) > reach:
            middle = (hand.min(axis=0) + hand.max(axis=0)) / 2
            outward = middle / (np.linalg.norm(middle) or 1.0)
            along = max((hand @ outward).max(), -(thing @ outward).min())
            T_world_object = T_world_link @ transform(along * outward)
        return self._with_held(name, link, T_world_object)

    def with_object_released(self, name: str) -> Situation:
        model, T_world_object, q = self.placed(name)
        checker = self.checker.without_body(name).with_body(name, model, T_world_object, q, movable=True)
        return replace(self, checker=checker)

    def without_object(self, name: str) -> Situation:
        return replace(self, checker=self.checker.without_body(name))

    def with_object_from(self, other: Situation, name: str) -> Situation:
        """Take over an object from the situation of an earlier version of the model."""
        model, T_world_object, q = other.placed(name)
        moved = replace(self, checker=self.checker.with_body(name, model, T_world_object, q, movable=True))
        held = other.checker.attached.get(name)
        if held is None or held.link not in self.checker.body.link_names:
            return moved
        return moved._with_held(name, held.link, self.link_pose(held.link) @ held.T_link_thing)

    def _with_held(self, name: str, link: str, T_world_object: Array) -> Situation:
        model, _, q = self.placed(name)
        T_link_object = inverse(self.link_pose(link)) @ T_world_object
        body = self.checker.body
        fingers = [body.link_names[i] for i in body.topology.subtree(body.link_index(rigid_top(body, link)))]
        checker = self.checker.without_body(name).with_attached(
            name, model, link, T_link_object, fingers, q=q
        )
        return replace(self, checker=checker)


def likely_hands(body: Body) -> list[str]:
    """Return every link, with the likeliest to be a hand first: the IK presets' targets, then the deepest."""
    legs = {name for foot in body.feet for name in (foot.link, *body.ancestors(foot.link))}

    def rank(link: str) -> tuple[bool, bool, int]:
        above = body.ancestors(link)
        is_leg = link in legs or any(foot.link in above for foot in body.feet)
        return (
            is_leg,
            not preset_bases(body, link),
            -sum(body.link(name).is_movable for name in (link, *above)),
        )

    return sorted(body.link_names, key=rank)


def rigid_top(body: Body, link: str) -> str:
    """Return the highest link that only fixed joints join to this one. Links that share it move as one."""
    top = body.link(link)
    while top.parent is not None and not top.is_movable:
        top = body.link(top.parent)
    return top.name


def pose_between(T_start: Array, T_end: Array, fraction: float) -> Array:
    """Return the pose this far along the straight way, which turns about one axis."""
    axis, angle = axis_angle_from_rotation(T_end[:3, :3] @ T_start[:3, :3].T)
    position = (1 - fraction) * T_start[:3, 3] + fraction * T_end[:3, 3]
    return transform(position, rotation_from_axis_angle(axis, fraction * angle) @ T_start[:3, :3])


def _points(body: Body, link: str) -> Array:
    """Return the link's origin and the vertices of its shapes, in its own frame."""
    found = body.link(link)
    shapes = load_shapes(found.collision_shapes or found.visual_shapes)
    placed = [transform_points(shape.transform, shape.tessellate().vertices) for shape in shapes]
    return np.concatenate([np.zeros((1, 3)), *placed])
