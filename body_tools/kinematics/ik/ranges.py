"""What the solver must know of each slot of `q`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from body_tools.kinematics.ik.presets import name_list
from body_tools.kinematics.reasons import IKError, IKNameError
from body_tools.model.body import Body
from body_tools.model.mimics import narrow_limits
from body_tools.model.parts import Link


@dataclass
class JointRange:
    """The fields of JointRange in problem.pxd, which describes them."""

    lower: float
    upper: float
    hint: float
    leader: int
    multiplier: float
    offset: float
    slides: bool
    periodic: bool
    gain: float = 1.0
    scale: float = 1.0
    variable: int = -1
    in_loop: bool = False
    straight: float = 0.0
    bend: int = 0
    overstretch: float = 0.0


def joint_ranges(body: Body, soft_limits: bool = False) -> list[JointRange]:
    """Return the range of each slot of `q`.

    A reversed range is read in order, and a mimic joint's limits narrow its leader's where they overlap.
    """
    ranges = []
    limits, _ = narrow_limits(list(map(_softened, body.joints)) if soft_limits else body.joints, body.drives)
    hints = body.standard_pose.tolist()
    for joint, (lower, upper), hint, drive in zip(body.joints, limits, hints, body.drives, strict=True):
        slides = joint.joint_type == "prismatic"
        ranges.append(JointRange(lower, upper, hint, *drive, slides, periodic=not slides))
    for slot, follower in enumerate(ranges):
        if follower.leader == slot or follower.multiplier == 0:
            continue
        leader = ranges[follower.leader]
        leader.gain = max(leader.gain, abs(follower.multiplier))
        leader.periodic = leader.periodic and follower.periodic and follower.multiplier % 1 == 0
    return ranges


def _softened(joint: Link) -> Link:
    lower, upper = sorted((joint.lower, joint.upper))
    return replace(joint, lower=max(lower, joint.soft_lower), upper=min(upper, joint.soft_upper))


def passive_slots(body: Body) -> set[int]:
    return {body.joint_index(name) for name in body.passive_joint_names}


def allowed_slots(body: Body, joints: str | Iterable[str] | None, link_group: str | None) -> set[int]:
    """Return the slots that a request lets move. Naming a mimic joint names its leader."""
    passive = passive_slots(body)
    if joints is None and link_group is None:
        return set(range(len(body.joints))) - passive
    allowed = set()
    if link_group is not None:
        groups = [group.name for group in body.link_group.groups]
        if not isinstance(link_group, str):
            raise IKError(f"link_group must be one group's name, not {link_group!r}")
        if link_group not in groups:
            raise IKNameError("link group", link_group, groups)
        members = set(body.link_group.find(link_group).link_names)
        allowed = {
            drive.slot for joint, drive in zip(body.joints, body.drives, strict=True) if joint.name in members
        }
        allowed -= passive
    known = set(body.joint_names)
    for name in () if joints is None else name_list(joints, "joints"):
        if name not in known:
            raise IKNameError("joint", name, body.joint_names)
        allowed.add(body.drives[body.joint_index(name)].slot)
    return allowed


def travel(limits: JointRange, multiplier: float, offset: float) -> float:
    """Return the largest size of `multiplier * value + offset` within the limits."""
    if multiplier == 0:
        return abs(offset)
    return max(math.fabs(multiplier * end + offset) for end in (limits.lower, limits.upper))
