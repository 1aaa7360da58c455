"""The links that take targets when the parameters name none."""

from __future__ import annotations

from collections import defaultdict

from body_tools.model.body import Body
from body_tools.model.floating import floating_parts

# A run of this many joints is an arm or a leg, and what branches from its end is a finger or a toe.
_JOINTS_OF_A_LIMB = 5


def limb_ends(body: Body) -> list[str]:
    """Return the last link of each unbranched run of joints, such as a wrist, a foot, the chest or the head.

    Fingers are left out, and a foot stands for the link that it is fixed to.
    """
    parts = floating_parts(body)
    # Links that are fixed to each other go by the top one.
    tops: dict[str, str] = {}
    children: dict[str, list[str]] = defaultdict(list)
    for link in body.links:
        if link.parent is None or link.is_floating:
            tops[link.name] = link.name
        elif link.is_movable and not link.mimic and link.joint_name not in body.passive_joint_names:
            tops[link.name] = link.name
            children[tops[link.parent]].append(link.name)
        else:
            tops[link.name] = tops[link.parent]
    feet = {tops[foot.link]: foot.link for foot in body.feet}
    ends, starts = [], list(children[parts.base])
    for end in starts:
        length = 1
        while len(children[end]) == 1 and end not in feet:
            end, length = children[end][0], length + 1
        ends.append(feet.get(end, end))
        if length < _JOINTS_OF_A_LIMB and end not in feet:
            starts += children[end]
    return sorted(ends, key=body.link_index)
