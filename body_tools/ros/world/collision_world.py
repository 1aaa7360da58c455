"""The robot and the other bodies around it, as one collision checker that requests can change."""

from __future__ import annotations

import os
import threading
from typing import NamedTuple

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError, InputError, UnknownNameError
from body_tools.formats import load, parse_collision_rules
from body_tools.geometry.transforms import Array, rotation_from_quaternion, transform
from body_tools.model.body import Body
from body_tools.ros.node import parameters
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource
from body_tools.ros.world.settings import OtherBodySettings, WorldSettings

_MOST_CACHED_RULE_TEXTS = 16


class OtherBody(NamedTuple):
    """`T_frame_root` is in the world, once `frame_id` has been looked up and is empty."""

    body: Body
    T_frame_root: Array
    q: Array
    collision_detection: bool
    self_collision: bool
    frame_id: str = ""


def other_bodies_from_parameters(node: ModelNode) -> dict[str, OtherBody]:
    others = {}
    for name in filter(None, dict.fromkeys(node.settings.other_bodies)):
        values = parameters.declare(node, OtherBodySettings, f"other_body.{name}.")
        if not values.model_file:
            raise InputError(f"other_bodies lists '{name}', so other_body.{name}.model_file must be set")
        body, pose = load(os.path.expanduser(values.model_file)), values.pose
        T = (
            transform(pose[:3], rotation_from_quaternion(pose[3:] or (0, 0, 0, 1)))
            if pose
            else body.T_world_root
        )
        switches = values.collision_detection, values.self_collision_detection
        others[name] = OtherBody(body, T, body.initial_pose, *switches, values.frame_id)
    return others


class CollisionWorld:
    """A checker never changes, so a query keeps the one that it started with."""

    def __init__(
        self,
        settings: WorldSettings,
        states: StateSource,
        frames: QueryFrames,
        body: Body,
        others: dict[str, OtherBody],
    ) -> None:
        self._states, self._frames, self._body = states, frames, body
        self._is_on = settings.collision_detection
        text = settings.collision_rules
        self._checker = CollisionChecker(
            body,
            parse_collision_rules(text, body, "parameter collision_rules") if text.strip() else (),
            settings.default_chain_level,
            collision_detection=settings.collision_detection,
            self_collision=settings.self_collision_detection,
        )
        self._lock = threading.RLock()
        self._with_rules: dict[str, CollisionChecker] = {}
        self.others: dict[str, OtherBody] = {}
        for name, other in others.items():
            self.add(name, other)

    def unplaced_checker(self, extra_rules: str = "") -> CollisionChecker:
        """For asking about pairs. A body's pose may still be in a frame that TF has not given yet."""
        if not extra_rules.strip():
            return self._checker
        with self._lock:
            if extra_rules not in self._with_rules:
                rules = parse_collision_rules(extra_rules, self._body, "extra_rules")
                if len(self._with_rules) >= _MOST_CACHED_RULE_TEXTS:
                    self._with_rules.clear()
                self._with_rules[extra_rules] = self._checker.with_rules(rules)
            return self._with_rules[extra_rules]

    def checker(self, extra_rules: str = "") -> CollisionChecker:
        """Raises BodyToolsError while a body from the parameters cannot be placed."""
        for name, other in self.others.items():
            if other.frame_id:
                try:
                    T_world_frame = self._frames.world_pose(self._states.current(self._body), other.frame_id)
                except BodyToolsError as error:
                    raise InputError(f"cannot place the body '{name}': {error}") from None
                with self._lock:
                    if self.others.get(name) is other:
                        self.move(name, T_world_frame @ other.T_frame_root, other.q)
        return self.unplaced_checker(extra_rules)

    def checker_to_avoid(self, extra_rules: str) -> CollisionChecker:
        """For IK, which cannot help two other bodies that touch each other."""
        if not self._is_on:
            raise InputError(
                "avoid_collisions cannot be honoured: the parameter collision_detection is false"
            )
        return self.checker(extra_rules).with_robot_pairs_only().prepare()

    def other(self, name: str) -> OtherBody:
        if name not in self.others:
            raise UnknownNameError("body", name, self.others)
        return self.others[name]

    def add(self, name: str, other: OtherBody) -> None:
        switches = {"collision_detection": other.collision_detection, "self_collision": other.self_collision}
        with self._lock:
            checker = self._checker.with_body(name, other.body, other.T_frame_root, other.q, **switches)
            self._commit(checker, {**self.others, name: other})

    def move(self, name: str, T_world_root: Array | None, q: Array) -> None:
        with self._lock:
            other = self.other(name)._replace(q=q)
            if T_world_root is not None:
                other = other._replace(T_frame_root=T_world_root, frame_id="")
            self._commit(self._checker.with_body_moved(name, T_world_root, q), {**self.others, name: other})

    def remove(self, name: str) -> None:
        with self._lock:
            rest = {key: other for key, other in self.others.items() if key != name}
            self._commit(self._checker.without_body(name), rest)

    def _commit(self, checker: CollisionChecker, others: dict[str, OtherBody]) -> None:
        self._checker, self.others, self._with_rules = checker, others, {}
