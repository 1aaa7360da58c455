"""Which slot of `q` moves each joint, and the limits that mimic joints put on their leaders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from body_tools.diagnostics import describe_choices
from body_tools.errors import ModelError
from body_tools.model.parts import Link

# A mimic joint that is this near its limits, in radians or metres, is off only by rounding.
_ROUNDING = 5e-10


class Drive(NamedTuple):
    """A joint's value is `multiplier * q[slot] + offset`."""

    slot: int
    multiplier: float = 1.0
    offset: float = 0.0


def resolve_drives(joints: Sequence[Link]) -> tuple[Drive, ...]:
    """Each joint's drive, with a mimic of a mimic traced back to the joint that follows none."""
    slots = {joint.joint_name: slot for slot, joint in enumerate(joints)}
    drives = {slot: Drive(slot) for slot, joint in enumerate(joints) if joint.mimic is None}
    for start in range(len(joints)):
        followers = {}
        slot = start
        while slot not in drives:
            joint = joints[slot]
            assert joint.mimic is not None
            if slot in followers:
                raise ModelError(joint.location, f"joint '{joint.joint_name}' mimics itself through a cycle")
            if joint.mimic.joint not in slots:
                cause = f"joint '{joint.joint_name}' mimics '{joint.mimic.joint}', which is no movable joint"
                raise ModelError(joint.location, cause, describe_choices(joint.mimic.joint, slots))
            followers[slot] = joint.mimic
            slot = slots[joint.mimic.joint]
        for follower, mimic in reversed(followers.items()):
            leader = drives[slots[mimic.joint]]
            drives[follower] = Drive(
                leader.slot,
                mimic.multiplier * leader.multiplier,
                mimic.multiplier * leader.offset + mimic.offset,
            )
    return tuple(drives[slot] for slot in range(len(joints)))


def narrow_limits(
    joints: Sequence[Link], drives: Sequence[Drive]
) -> tuple[list[tuple[float, float]], list[int]]:
    """Narrow each leader's limits to the values that keep its mimic joints within theirs.

    Returns:
        The lower and upper limit of each slot, in order even if the file reverses them, and the slots of
        the mimic joints that no remaining value of the leader suits. Those narrow nothing.
    """
    limits = [(min(joint.lower, joint.upper), max(joint.lower, joint.upper)) for joint in joints]
    conflicts = []
    for slot, (leader, multiplier, offset) in enumerate(drives):
        if leader == slot:
            continue
        (lower, upper), (least, most) = limits[slot], limits[leader]
        reach = [multiplier * end + offset for end in (least, most)] if multiplier else [offset]
        if min(reach) > upper + _ROUNDING or max(reach) < lower - _ROUNDING:
            conflicts.append(slot)
        elif multiplier:
            lower, upper = sorted((end - offset) / multiplier for end in (lower, upper))
            limits[leader] = min(max(lower, least), most), max(min(upper, most), least)
    return limits, conflicts
