"""The links that take targets when the parameters name none."""

from __future__ import annotations

from collections import defaultdict

from body_tools.model.body import Body
from body_tools.model.floating import floating_parts

# A run of this many joints is an arm or a leg. A shorter one that branches from its end is a finger.
_JOINTS_OF_A_LIMB = 5


def limb_ends(body: Body) -> list[str]:
    """Return the feet, and the last link of each other unbranched run of joints, such as a wrist or the head.

    Fingers are left out.
    """
    # Links with no driven joint between them go by the top one.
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
    depths: dict[str, int] = {}
    for name in reversed(body.link_names):
        depths[name] = 1 + max((depths[child] for child in children[name]), default=0)
    # A gripper often has one driven finger, which the others mimic.
    mimicked = {body.joints[body.drives[slot].slot].name for slot in body.mimic_slots}
    on_feet = {tops[foot.link] for foot in body.feet}
    ends, starts = {foot.link for foot in body.feet}, list(children[floating_parts(body).base])
    for end in starts:
        length = 1
        while len(children[end]) == 1 and end not in on_feet:
            if length >= _JOINTS_OF_A_LIMB and children[end][0] in mimicked:
                break
            end, length = children[end][0], length + 1
        if end not in on_feet:
            ends.add(end)
            is_limb = length >= _JOINTS_OF_A_LIMB
            starts += [child for child in children[end] if not is_limb or depths[child] >= _JOINTS_OF_A_LIMB]
    return sorted(ends, key=body.link_index)
