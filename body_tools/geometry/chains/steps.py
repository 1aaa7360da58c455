"""The joints of a chain, with the fixed joints between them folded in and each axis turned to Z."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

from body_tools.geometry.transforms import Array, frozen

StepKind = Literal["revolute", "prismatic", "ball"]


class Step(NamedTuple):
    """One joint, whose value is `multiplier * values[slot] + offset`.

    Frame 0 is where the steps start, and step i leads from frame `parent` to frame i + 1. A ball takes
    four values, a quaternion. A `coupled` step shares its value with another, or is geared.
    """

    T_parent_step: Array
    kind: StepKind
    parent: int
    slot: int
    multiplier: float = 1.0
    offset: float = 0.0
    coupled: bool = False


def frame_along(axis: Array) -> Array:
    """Return a 4x4 rotation whose Z axis is the unit vector `axis`."""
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
