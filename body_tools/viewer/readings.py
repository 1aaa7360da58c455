"""What is measured in each pose: collisions, the nearest pair, and the support."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from body_tools.collision import CollisionChecker, Contact, Proximity
from body_tools.collision.rules import Pair
from body_tools.collision.stream import ContactStream
from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import Z_AXIS, Array
from body_tools.kinematics import Balance, Support
from body_tools.kinematics.trajectory.polygon_kernel import polygon_margins
from body_tools.viewer.situation import Situation

# In metres and radians: feet that have moved less than this still span the same polygon.
_SAME_STANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Readings:
    """Each `_problem` says why that measurement could not be made, and is otherwise empty."""

    colliding: tuple[Pair, ...] = ()
    nearest: Contact | Proximity | None = None
    collision_problem: str = ""
    support: Support | None = None
    support_problem: str = ""


class Gauges:
    """Measures pose after pose of one robot, and reuses what a small move leaves unchanged."""

    def __init__(self, checker: CollisionChecker) -> None:
        body = checker.body
        self._stream: ContactStream | None = None
        self._failed: tuple[CollisionChecker, str] | None = None
        self._balance = Balance(body) if body.feet and body.mass else None
        self._foot_links = [
            link for foot in body.feet for link in body.topology.subtree(body.link_index(foot.link))
        ]
        self._stance: tuple[Array, Support, Array] | None = None

    def read(self, situation: Situation, is_moving: bool = False) -> Readings:
        """Measure a situation. While it `is_moving`, the distance to a mesh may be up to 1.5 mm short."""
        readings = self._collisions(situation, is_moving)
        if self._balance is None:
            return readings
        try:
            return replace(readings, support=self._support(self._balance, situation))
        except BodyToolsError as error:
            return replace(readings, support_problem=str(error))

    def _collisions(self, situation: Situation, is_moving: bool) -> Readings:
        checker, pose = situation.checker, (situation.q, situation.T_world_root)
        if self._failed and self._failed[0] is checker:
            return Readings(collision_problem=self._failed[1])
        try:
            if colliding := checker.colliding(*pose):
                return Readings(tuple(colliding))
            if not is_moving:
                return Readings(nearest=checker.nearest(*pose))
            self._stream = self._stream or checker.stream(0.0)
            self._stream.follow(checker)
            return Readings(nearest=self._stream.nearest(*pose))
        except BodyToolsError as error:
            self._failed = checker, str(error)
            return Readings(collision_problem=str(error))

    def _support(self, balance: Balance, situation: Situation) -> Support:
        checker, pose = situation.checker, (situation.q, situation.T_world_root)
        T_world_feet = checker.body.fk(*pose)[self._foot_links]
        if self._stance is None or np.abs(T_world_feet - self._stance[0]).max() > _SAME_STANCE:
            support = balance.support(*pose)
            self._stance = T_world_feet, support, _floor_axes(support.normal)
        _, support, onto_floor = self._stance
        center = checker.body_with_attached.center_of_mass(*pose)
        below = center + Z_AXIS * ((support.polygon[0] - center) @ support.normal / support.normal[2])
        corners = onto_floor @ (support.polygon - below).T
        margins, _ = polygon_margins(corners[None], np.ones((1, len(support.polygon)), bool))
        return Support(support.feet, support.polygon, support.normal, center, below, float(margins[0]))


def _floor_axes(normal: Array) -> Array:
    """Return two unit vectors at right angles in a floor that faces up, as rows of shape (2, 3)."""
    forward = np.array([normal[2], 0.0, -normal[0]]) / np.hypot(normal[0], normal[2])
    return np.array([forward, np.cross(normal, forward)])
