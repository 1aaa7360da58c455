"""MoveIt's meaning of a group: the link that IK moves by default, and the pairs that are checked."""

from __future__ import annotations

import itertools
from functools import lru_cache

from moveit_msgs.msg import MoveItErrorCodes

from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.model.additional import LinkGroup
from body_tools.model.body import Body
from body_tools.ros.moveit.refusals import Refusal, refusing

_MOST_CACHED_CHECKERS = 8


def find_group(body: Body, name: str) -> LinkGroup:
    with refusing(MoveItErrorCodes.INVALID_GROUP_NAME):
        return body.link_group.find(name)


def tip_of(body: Body, group: LinkGroup) -> str:
    """Return the one link of the group that carries no other, or raise a Refusal."""
    inner = {above for link in group.link_names for above in body.ancestors(link)}
    tips = [link for link in group.link_names if link not in inner]
    if len(tips) != 1:
        cause = (
            f"group '{group.name}' has {len(tips)} tips ({', '.join(tips)}), so ik_link_name must name a link"
        )
        raise Refusal(MoveItErrorCodes.INVALID_LINK_NAME, cause)
    return tips[0]


@lru_cache(_MOST_CACHED_CHECKERS)
def with_moveit_pairs(checker: CollisionChecker, group: LinkGroup | None) -> CollisionChecker:
    """Return a checker with the pairs that move_group would check for a group, or for the whole robot.

    A fixed link of the robot is checked against the world too, and objects on one link may touch. With a
    group, a pair counts only if the group carries one of the two.
    """
    body, held = checker.body, checker.attached
    if checker.rules.static_links:
        checker = checker.with_switches(movable=True)
    for first, second in itertools.combinations(held, 2):
        if held[first].link == held[second].link:
            checker = checker.with_allowed(first, second)
    if group is None:
        return checker
    carried = set(group.link_names)
    for link in body.links:
        if link.parent in carried:
            carried.add(link.name)
    others = []
    for name in checker.link_names:
        owner, link_name = checker.owner(name)
        carrier = held[owner].link if owner in held else None if owner else link_name
        if carrier not in carried:
            others.append(name)
    return checker.with_rules([CollisionRule("disabled_link_group", tuple(others))])
