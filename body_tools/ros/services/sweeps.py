"""Collision checks of many poses or of a motion, in pieces, so that they can end when their time is up."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from body_tools.collision import CollisionChecker, MotionContact
from body_tools.geometry.transforms import (
    Array,
    axis_angle_from_rotation,
    rotation_from_axis_angle,
    transform,
)
from body_tools.ros.world.budget import Budget

_FIRST_BATCH = 64
_LARGEST_BATCH = 4096
_SECONDS_A_BATCH = 0.02
# A piece of a motion is this many tolerances long, and takes about as many steps where it grazes something.
_TOLERANCES_A_PIECE = 20_000
_MOST_PIECES = 10_000


def check_in_batches(
    check: Callable[[Array, Array], NDArray[Any]], poses: Array, T_world_root: Array, budget: Budget
) -> NDArray[Any]:
    """Return `check(poses, T_world_root)`, or raise RequestError when the budget runs out."""
    results, start, size = [], 0, _FIRST_BATCH
    while start < len(poses):
        budget.check()
        began = time.monotonic()
        results.append(check(poses[start : start + size], T_world_root))
        start += size
        if time.monotonic() - began < _SECONDS_A_BATCH:
            size = min(2 * size, _LARGEST_BATCH)
    return np.concatenate(results)


def first_contact_in_time(
    checker: CollisionChecker,
    q_start: Array,
    q_end: Array,
    T_start: Array,
    T_end: Array | None,
    tolerance: float,
    budget: Budget,
) -> MotionContact | None:
    """Return what `checker.motion_collision` does, or raise RequestError when the budget runs out."""
    axis, angle, shift = np.zeros(3), 0.0, np.zeros(3)
    with np.errstate(over="ignore"):
        if T_end is not None:
            axis, angle = axis_angle_from_rotation(T_start[:3, :3].T @ T_end[:3, :3])
            shift = T_end[:3, 3] - T_start[:3, 3]
        change = q_end - q_start
    travel = float(np.abs(change).max(initial=0.0)) + angle + math.hypot(*shift)
    pieces = travel / (_TOLERANCES_A_PIECE * tolerance) if tolerance > 0 else 0.0
    # The checker has the words for a bad tolerance, and for a motion that overflows.
    if not 1 < pieces < math.inf:
        return checker.motion_collision(q_start, q_end, T_start, T_end, tolerance)

    def root_at(fraction: float) -> Array:
        rotation = (
            T_start[:3, :3] @ rotation_from_axis_angle(axis, fraction * angle) if angle else T_start[:3, :3]
        )
        return transform(T_start[:3, 3] + fraction * shift, rotation)

    count = min(math.ceil(pieces), _MOST_PIECES)
    for piece in range(count):
        budget.check()
        a, b = piece / count, (piece + 1) / count
        found = checker.motion_collision(
            q_start + a * change, q_start + b * change, root_at(a), root_at(b), tolerance
        )
        if found is not None:
            return found._replace(fraction=a + found.fraction / count)
    return None
