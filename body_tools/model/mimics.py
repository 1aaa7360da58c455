"""Which slot of `q` moves each joint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from body_tools.diagnostics import describe_choices
from body_tools.errors import ModelError
from body_tools.model.parts import Link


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
