"""The collision checkers of one robot model in the shared world."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError, InputError
from body_tools.formats import parse_collision_rules
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.world.description import EMPTY_WORLD, OtherBody, World, checker_for
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource
from body_tools.ros.world.settings import WorldSettings
from body_tools.ros.world.shared_world import SharedWorld

_MOST_CACHED_RULE_TEXTS = 16


class CollisionWorld:
    """Each query gets a checker for the world as it is then, and keeps that one to its end.

    Raises:
        BodyToolsError: The rules or the other bodies do not suit the robot's model.
    """

    def __init__(
        self,
        settings: WorldSettings,
        states: StateSource,
        frames: QueryFrames,
        body: Body,
        shared: SharedWorld,
    ) -> None:
        self._states, self._frames, self._body, self._shared = states, frames, body, shared
        self._is_on = settings.collision_detection
        text = settings.collision_rules
        robot = CollisionChecker(
            body,
            parse_collision_rules(text, body, "parameter collision_rules") if text.strip() else (),
            settings.default_chain_level,
            collision_detection=settings.collision_detection,
            self_collision=settings.self_collision_detection,
        )
        self._last = robot, EMPTY_WORLD
        self._with_rules = lru_cache(_MOST_CACHED_RULE_TEXTS)(self._add_rules)
        self._checker_of(shared.current)

    @property
    def current(self) -> World:
        return self._shared.current

    def read_meshes(self) -> None:
        """Read the meshes of the robot and of the bodies known so far, or raise ModelError."""
        self._checker_of(self._shared.current).prepare()

    def unplaced_checker(self, extra_rules: str = "") -> CollisionChecker:
        """Return a checker for asking about pairs. A body's frame may not have been looked up yet."""
        self._shared.require_whole()
        return self._checker_of(self._shared.current, extra_rules)

    def checker(self, extra_rules: str = "") -> CollisionChecker:
        """Return the checker for a query. It raises BodyToolsError while a body cannot be placed."""
        self._shared.require_whole()
        world = self._shared.current
        while unplaced := [name for name, other in world.bodies.items() if other.frame_id]:
            name, other = unplaced[0], world.bodies[unplaced[0]]
            try:
                T_world_frame = self._frames.world_pose(self._states.current(self._body), other.frame_id)
            except BodyToolsError as error:
                raise InputError(f"cannot place the body '{name}': {error}") from None
            self._shared.change(partial(_placed, name, other, T_world_frame))
            world = self._shared.current
        return self._checker_of(world, extra_rules)

    def checker_to_avoid(self, extra_rules: str) -> CollisionChecker:
        """Return the checker for IK, which cannot help two other bodies that touch each other."""
        if not self._is_on:
            raise InputError(
                "avoid_collisions cannot be honoured: the parameter collision_detection is false"
            )
        return self.checker(extra_rules).with_robot_pairs_only().prepare()

    def change(self, edit: Callable[[World], World]) -> str:
        """Change the world, unless `edit` raises or no checker can be made of its result.

        Returns:
            A warning if another node has not confirmed its copy, or else empty text.
        """

        def checked(old: World) -> World:
            new = edit(old)
            # Taking bodies away must work even while one of the rest is unusable.
            if not new.bodies.items() <= old.bodies.items():
                self._checker_of(new)
            return new

        return self._shared.wait_for_copies(self._shared.change(checked))

    def _checker_of(self, world: World, extra_rules: str = "") -> CollisionChecker:
        checker, held = self._last
        if held is not world:
            checker = checker_for(world, checker, held)
            self._last = checker, world
        return self._with_rules(checker, extra_rules) if extra_rules.strip() else checker

    def _add_rules(self, checker: CollisionChecker, text: str) -> CollisionChecker:
        return checker.with_rules(parse_collision_rules(text, self._body, "extra_rules"))


def _placed(name: str, other: OtherBody, T_world_frame: Array, world: World) -> World:
    if world.bodies.get(name) is not other:
        return world
    return world.with_body(name, replace(other, T_frame_root=T_world_frame @ other.T_frame_root, frame_id=""))
