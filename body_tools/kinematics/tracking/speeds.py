"""The limits of a step's variables: position, velocity and acceleration."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError, IKNameError
from body_tools.model.body import Body
from body_tools.model.mimics import narrow_limits

JointValues = float | Mapping[str, float] | None

# In rad/s and m/s, for a joint whose file gives no limit, and for a root that no base holds.
TURNING_SPEED = 2 * math.pi
SLIDING_SPEED = 1.0

ROOT_VARIABLES = tuple(f"root {axis}" for axis in ("x", "y", "z", "rx", "ry", "rz"))
ROOT_TABLE = np.array(
    [[-math.inf, math.inf, -speed, speed, math.inf, 0] for speed in [SLIDING_SPEED] * 3 + [TURNING_SPEED] * 3]
)


def variable_table(
    body: Body, rest_pose: Array, max_velocity: JointValues, max_acceleration: JointValues
) -> Array:
    """Return a row for each slot of `q`, as Variable in pace.pxd. A mimic joint's limits bind its leader."""
    speeds = values_by_slot(body, max_velocity, "max_velocity")
    accelerations = values_by_slot(body, max_acceleration, "max_acceleration")
    table = np.empty((len(body.joints), 6))
    table[:, :2] = np.reshape(narrow_limits(body.joints, body.drives)[0], (-1, 2))
    table[:, 2:5] = -math.inf, math.inf, math.inf
    table[:, 5] = rest_pose.clip(table[:, 0], table[:, 1])
    for slot, (joint, (leader, multiplier, _)) in enumerate(zip(body.joints, body.drives, strict=True)):
        if multiplier:
            # Many files write 0 for a limit that they do not know.
            usual = SLIDING_SPEED if joint.joint_type == "prismatic" else TURNING_SPEED
            written = (-joint.velocity_lower, joint.velocity_upper)
            back, forth = (speeds.get(slot, each if 0 < each < math.inf else usual) for each in written)
            slowest, fastest = sorted((-back / multiplier, forth / multiplier))
            row = table[leader]
            row[2], row[3] = max(row[2], slowest), min(row[3], fastest)
            row[4] = min(row[4], accelerations.get(slot, math.inf) / abs(multiplier))
    return table


def values_by_slot(body: Body, values: JointValues, what: str) -> dict[int, float]:
    """Return one positive number, or such numbers by joint name, by slot. Errors call them `what`."""
    if values is None:
        return {}
    named = values if isinstance(values, Mapping) else dict.fromkeys(body.joint_names, values)
    for name, value in named.items():
        if name not in body.joint_names:
            raise IKNameError("joint", name, body.joint_names)
        if not isinstance(value, Real) or isinstance(value, bool) or not float(value) > 0:
            raise IKError(f"{what} must be a number above 0, or such numbers by joint name, not {value!r}")
    return {body.joint_index(name): float(value) for name, value in named.items()}
