"""MoveIt's meaning of a group: the link that IK moves by default, and the pairs that are checked."""

from __future__ import annotations

import itertools

from moveit_msgs.msg import MoveItErrorCodes

from body_tools.collision import CollisionChecker
from body_tools.model.additional import LinkGroup
from body_tools.model.body import Body
from body_tools.ros.moveit.refusals import Refusal, refusing
from body_tools.ros.world.robot_state import RobotState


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


def as_in_moveit(checker: CollisionChecker) -> CollisionChecker:
    """Return a checker in which fixed links meet the world too, and objects on one link may touch."""
    held = checker.attached
    if checker.rules.static_links:
        checker = checker.with_switches(movable=True)
    for first, second in itertools.combinations(held, 2):
        if held[first].link == held[second].link:
            checker = checker.with_allowed(first, second)
    return checker


def for_group(checker: CollisionChecker, group: LinkGroup, state: RobotState) -> CollisionChecker:
    """Return a checker that allows the state's contacts in which the group carries neither side.

    The group's joints cannot change those pairs, so this holds for every pose that IK tries too.
    """
    carried = set(group.link_names)
    for link in checker.body.links:
        if link.parent in carried:
            carried.add(link.name)
    holding = {name for name, attachment in checker.attached.items() if attachment.link in carried}
    for pair in checker.colliding(state.q, state.T_world_root):
        sides = map(checker.owner, pair)
        if not any(owner in holding if owner else link in carried for owner, link in sides):
            checker = checker.with_allowed(*pair)
    return checker
