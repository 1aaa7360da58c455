"""Collision checks of many poses or of a motion, which end when their time is up."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from body_tools.collision import CollisionChecker, MotionContact
from body_tools.errors import TimeLimitError
from body_tools.geometry.transforms import Array
from body_tools.ros.wire.conversions import RequestError
from body_tools.ros.world.budget import Budget

_FIRST_BATCH = 64
_LARGEST_BATCH = 4096
_SECONDS_A_BATCH = 0.02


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
    budget.check()
    try:
        return checker.motion_collision(q_start, q_end, T_start, T_end, tolerance, time_limit=budget.left)
    except TimeLimitError:
        raise RequestError("time_limit", budget.excuse) from None
