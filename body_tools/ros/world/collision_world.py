"""The collision checkers of one robot model in the shared world."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from body_tools.collision import CollisionChecker
from body_tools.collision.checker import describe_unchecked
from body_tools.errors import BodyToolsError, InputError, ModelError, UnknownNameError
from body_tools.formats import parse_collision_rules
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.world.checkers import WorldChecker, checker_for
from body_tools.ros.world.configured_rules import configured_rules
from body_tools.ros.world.description import OtherBody, World
from body_tools.ros.world.floating_pairs import require_no_floating_pairs
from body_tools.ros.world.followed_world import FollowedWorld
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource
from body_tools.ros.world.settings import WorldSettings
from body_tools.ros.world.shared_world import SharedWorld

_MOST_CACHED_RULE_TEXTS = 16


class CollisionWorld:
    """Each query gets a checker for the world as it is then, and keeps that one to its end.

    Raises:
        BodyToolsError: The rules, the other bodies, the held objects or the allowed contacts do not
            suit the robot's model.
    """

    def __init__(
        self,
        settings: WorldSettings,
        states: StateSource,
        frames: QueryFrames,
        body: Body,
        shared: SharedWorld | FollowedWorld,
        warn: Callable[[str], object],
    ) -> None:
        self._states, self._frames, self._body, self._shared = states, frames, body, shared
        self._is_on = settings.collision_detection
        self._warn = warn
        self._warned: dict[str, str] = {}
        self._rules = configured_rules(settings.collision_rules, body)
        from_visual = list(filter(None, settings.collision_from_visual))
        if from_visual != ["all"] and (
            unknown := [name for name in from_visual if name not in body.link_names]
        ):
            raise InputError(
                f"parameter collision_from_visual: {UnknownNameError('link', unknown[0], body.link_names)}"
            )
        robot = CollisionChecker(
            body,
            self._rules.early,
            settings.default_chain_level,
            collision_detection=settings.collision_detection,
            self_collision=settings.self_collision_detection,
            collision_from_visual="all" if from_visual == ["all"] else from_visual,
        )
        self._last = WorldChecker.of_robot(robot)
        self._unchecked: tuple[object, list[tuple[str, str]], str] = None, [], ""
        self._with_rules = lru_cache(_MOST_CACHED_RULE_TEXTS)(self._add_rules)
        self._checker_of(shared.current)

    @property
    def current(self) -> World:
        return self._shared.current

    def is_whole_soon(self) -> bool:
        """Return whether `current` has all from before a restart. It waits for that only briefly."""
        return isinstance(self._shared, SharedWorld) and self._shared.is_whole_soon()

    def prepare(self) -> None:
        """Read the meshes of all that is known so far, and raise BodyToolsError if queries would fail."""
        self.log_what_is_missed()
        require_no_floating_pairs(self._checker_of(self._shared.current).prepare())

    def log_what_is_missed(self) -> None:
        """Name the links with nothing to check, and those that the rules name in vain."""
        world = self._shared.current
        self._warn_once("links", "; ".join(self._checker_of(world).warnings))
        self._warn_once("srdf", "; ".join(self._rules.warnings))
        absent = ", ".join(f"'{name}'" for name in self._rules.other_links if not world.owner(name))
        text = f"parameter collision_rules names {absent}, which has no effect until such a body is added"
        self._warn_once("rules", text if absent else "")

    def unchecked_contacts(
        self, checker: CollisionChecker, T_world_root: Array
    ) -> tuple[list[tuple[str, str]], str]:
        """Return the static links that touch, and a warning about them, which is also logged if it is new."""
        key, pairs, text = self._unchecked
        # The robot's pose matters only if some of its own links are static.
        if key != (asked := (checker, T_world_root.tobytes() if checker.rules.static_links else b"")):
            try:
                pairs = checker.unchecked_contacts(T_world_root)
                text = describe_unchecked(pairs) if pairs else ""
            except ModelError as error:
                # A mesh that only such pairs need must not fail the query.
                cause = str(error).encode(errors="backslashreplace").decode()
                pairs, text = [], f"it is not known whether bodies that are fixed to the world touch: {cause}"
            self._unchecked = asked, pairs, text
            self._warn_once("unchecked", text)
        return pairs, text

    def unplaced_checker(self, extra_rules: str = "") -> CollisionChecker:
        """Return a checker for asking about pairs. A body's frame may not have been looked up yet."""
        return self._checker_of(self.whole(), extra_rules)

    def checker(self, extra_rules: str = "") -> CollisionChecker:
        """Return the checker for a query, or raise BodyToolsError if a checked link cannot be placed."""
        checker = self._checker_of(self.placed(), extra_rules)
        require_no_floating_pairs(checker)
        return checker

    def whole(self) -> World:
        """Return the world, once it has all from before a restart."""
        self._shared.require_whole()
        return self._shared.current

    def placed(self) -> World:
        """Return the world with each `frame_id` looked up. It raises BodyToolsError while one cannot be."""
        world = self.whole()
        while unplaced := [name for name, other in world.bodies.items() if other.frame_id]:
            name, other = unplaced[0], world.bodies[unplaced[0]]
            try:
                T_world_frame = self._frames.world_pose(self._states.current(self._body), other.frame_id)
            except BodyToolsError as error:
                raise InputError(f"cannot place the body '{name}': {error}") from None
            self._shared.change(partial(_placed, name, other, T_world_frame))
            world = self._shared.current
        return world

    def checker_to_avoid(self, extra_rules: str) -> CollisionChecker:
        """Return the checker for a request with avoid_collisions."""
        if not self._is_on:
            raise InputError(
                "avoid_collisions cannot be honoured: the parameter collision_detection is false"
            )
        return self.robot_checker(extra_rules)

    def robot_checker(self, extra_rules: str = "") -> CollisionChecker:
        """Return a checker for a motion, which cannot help two other bodies that touch each other."""
        return self.checker(extra_rules).with_robot_pairs_only().prepare()

    def change(self, edit: Callable[[World], World]) -> str:
        """Change the world, unless `edit` raises or no checker can be made of its result.

        Returns:
            A warning if another node has not confirmed its copy, or else empty text.
        """

        def checked(old: World) -> World:
            new = edit(old)
            # Taking bodies away must work even while one of the rest is unusable.
            if not (new.bodies.items() <= old.bodies.items() and {*new.allowed} <= {*old.allowed}):
                self._checker_of(new)
            return new

        assert isinstance(self._shared, SharedWorld)
        return self._shared.wait_for_copies(self._shared.change(checked))

    def _checker_of(self, world: World, extra_rules: str = "") -> CollisionChecker:
        last = self._last
        if last.world is not world:
            last = self._last = checker_for(world, last, self._rules.late)
        return self._with_rules(last.checker, extra_rules) if extra_rules.strip() else last.checker

    def _add_rules(self, checker: CollisionChecker, text: str) -> CollisionChecker:
        return checker.with_rules(parse_collision_rules(text, self._body, "extra_rules", checker.link_names))

    def _warn_once(self, subject: str, text: str) -> None:
        before, self._warned[subject] = self._warned.get(subject), text
        if text and text != before:
            self._warn(text)


def _placed(name: str, other: OtherBody, T_world_frame: Array, world: World) -> World:
    if world.bodies.get(name) is not other:
        return world
    return world.with_body(name, replace(other, T_frame_root=T_world_frame @ other.T_frame_root, frame_id=""))
