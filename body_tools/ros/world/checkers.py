"""Makes a collision checker of the world's description, and redoes only what has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.collision.members import qualified
from body_tools.errors import BodyToolsError, InputError
from body_tools.ros.world.description import EMPTY_WORLD, OtherBody, World


class WorldChecker(NamedTuple):
    """A checker, and what the next one can be made from.

    Attributes:
        world: The world that it was made for.
        bare: The robot with the bodies. It has no allowed contacts, since a checker cannot take one back.
        checker: The same with the rules that name other bodies, and with the allowed contacts.
    """

    world: World
    bare: CollisionChecker
    checker: CollisionChecker

    @classmethod
    def of_robot(cls, robot: CollisionChecker) -> WorldChecker:
        return cls(EMPTY_WORLD, robot, robot)


def checker_for(world: World, last: WorldChecker, rules: Sequence[CollisionRule] = ()) -> WorldChecker:
    """Return a checker for the robot in `world`.

    Args:
        world: The world to check. A body's pose is taken as it stands, so look up each `frame_id` first.
        last: That of the robot alone, or an earlier result for the same rules.
        rules: Rules to apply once the bodies are there. The links of a body that is absent are left out.

    Raises:
        InputError: A body cannot be loaded or added, or a link is unknown. The message names it.
    """
    before, bare, checker = last.world.bodies, last.bare, last.checker
    # A checker whose bodies have only moved keeps its table of pairs, and a stream keeps what it has learnt.
    same_pairs = (
        last.world is not EMPTY_WORLD
        and before.keys() == world.bodies.keys()
        and last.world.allowed == world.allowed
    )
    for name in before.keys() - world.bodies.keys():
        bare = bare.without_body(name)
    for name, other in world.bodies.items():
        if (old := before.get(name)) is other:
            continue
        try:
            if old and _has_only_moved(old, other):
                is_shared, bare = checker is bare, bare.with_body_moved(name, other.T_frame_root, other.q)
                if same_pairs:
                    checker = (
                        bare if is_shared else checker.with_body_moved(name, other.T_frame_root, other.q)
                    )
            else:
                same_pairs = False
                bare = with_other_body(bare.without_body(name) if old else bare, name, other)
        except BodyToolsError as error:
            raise InputError(f"{'held object' if other.grip else 'body'} '{name}': {error}") from None
    if not same_pairs:
        checker = _with_allowed(_with_rules(bare, world, rules), world)
    return WorldChecker(world, bare, checker)


def _has_only_moved(old: OtherBody, new: OtherBody) -> bool:
    return old.model is new.model and old.switches == new.switches and not (old.grip or new.grip)


def with_other_body(checker: CollisionChecker, name: str, other: OtherBody) -> CollisionChecker:
    """Return a checker that also has this body, standing or held."""
    if (grip := other.grip) is None:
        return checker.with_body(name, other.body, other.T_frame_root, other.q, **other.switches)
    return checker.with_attached(
        name, other.body, grip.link, other.T_frame_root, grip.touch_links, q=other.q, mass=grip.mass
    ).with_switches(name, **other.switches)


def _with_rules(checker: CollisionChecker, world: World, rules: Sequence[CollisionRule]) -> CollisionChecker:
    if not rules:
        return checker
    own = set(checker.body.link_names)
    try:
        for rule in rules:
            links = tuple(name for name in rule.links or () if name in own or world.owner(name))
            if links or not rule.links:
                checker = checker.with_rules([replace(rule, links=links) if links else rule])
    except BodyToolsError as error:
        raise InputError(f"parameter collision_rules: {error}") from None
    # A rule that enables a hand must not set it against what it holds.
    for name, other in world.bodies.items():
        if other.grip:
            for link in (checker.body.frame(other.grip.link).link, *other.grip.touch_links):
                for part in other.body.link_names:
                    checker = checker.with_allowed(qualified(name, part), link)
    return checker


def _with_allowed(checker: CollisionChecker, world: World) -> CollisionChecker:
    for first, second in world.allowed:
        try:
            checker = checker.with_allowed(first, second)
        except BodyToolsError as error:
            raise InputError(f"the allowed contact of '{first}' and '{second}': {error}") from None
    return checker
