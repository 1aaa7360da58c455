"""Joints in the form that the IK kernels take: a fixed transform, then a motion about or along Z."""

from __future__ import annotations

import math
from typing import NamedTuple

from body_tools.geometry.transforms import Array, frozen

# StepKind in chain.pxd.
TURN, SLIDE, BALL = range(3)

# Why a chain has no two-link solution, by Fitness in two_link.pxd.
REFUSALS = {
    1: "it has a sliding or mimic joint",
    2: "the last joint that moves the end is not a hinge some way from the root",
    3: "it has no joint before its hinge",
    4: "the joints before its hinge are not one free joint, or up to three whose axes meet in a point",
    5: "its two offsets are not perpendicular to the hinge's axis",
    6: "its two offsets are not parallel when the hinge is at zero",
}


class Step(NamedTuple):
    """One joint, whose value is `multiplier * values[slot] + offset`.

    Frame 0 is where the steps start, and step i leads from frame `parent` to frame i + 1. A ball takes
    four values, a quaternion. A `coupled` step shares its value with another, or is geared.
    """

    T_parent_step: Array
    kind: int
    parent: int
    slot: int
    multiplier: float = 1.0
    offset: float = 0.0
    coupled: bool = False


def frame_along(axis: Array) -> Array:
    """A 4x4 rotation whose Z is the unit vector `axis`."""
    x, y, z = axis.tolist()
    sign = math.copysign(1.0, z)
    k = -1 / (sign + z)
    return frozen(
        [
            [1 + sign * k * x * x, k * x * y, x, 0],
            [sign * k * x * y, sign + k * y * y, y, 0],
            [-sign * x, -y, z, 0],
            [0, 0, 0, 1],
        ]
    )
