"""A repair's constraints on the joints' values and speeds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory.check import Criteria
from body_tools.kinematics.trajectory.least_change import ROOT_COLUMNS, Rows, differences
from body_tools.kinematics.trajectory.motion import Motion
from body_tools.kinematics.trajectory.report import Finding
from body_tools.model.mimics import narrow_limits

# Speeds are brought this far below their limits, so that rounding does not break them again.
_SPEED_SHARE = 0.999


class JointBounds:
    """Bounds each leading joint by its own limits and its mimic joints'. A fault that is to stay widens them.

    Args:
        criteria: The limits.
        motion: The stretch before the change.
        mended: The findings that are to be mended.

    Attributes:
        lower: The least value of each joint in each frame.
        upper: The greatest, likewise.
        jumps: The steps in which a joint is too fast because it jumps, as `LeastChange` takes them.
    """

    def __init__(self, criteria: Criteria, motion: Motion, mended: Iterable[Finding]) -> None:
        body, poses = criteria.body, motion.poses
        durations, steps = np.diff(motion.times)[:, None], np.diff(poses, axis=0)
        outside, too_fast = np.zeros(poses.shape, dtype=np.bool_), np.zeros(steps.shape, dtype=np.bool_)
        for kind, frame, names, _, _ in mended:
            if kind in ("position_limit", "velocity_limit"):
                leader = body.drives[body.joint_index(names[0])].slot
                (outside if kind == "position_limit" else too_fast)[frame, leader] = True

        lower, upper = np.reshape(narrow_limits(body.joints, body.drives)[0], (-1, 2)).T
        self.lower: Array = np.where(outside, lower, np.minimum(lower, poses))
        self.upper: Array = np.where(outside, upper, np.maximum(upper, poses))
        back, forth = (_SPEED_SHARE * speeds * durations for speeds in _leader_speeds(criteria))
        is_slowed = too_fast.any(axis=0)
        back = np.where(is_slowed, back, np.minimum(back, steps))
        forth = np.where(is_slowed, forth, np.maximum(forth, steps))
        bends = np.pad(np.abs(np.diff(steps, axis=0)), ((1, 1), (0, 0)), constant_values=np.inf)
        is_abrupt = np.maximum(bends[1:], bends[:-1])[: len(steps)] > (forth - back) / 4
        self.jumps = _with_root(too_fast & is_abrupt, False)

        width = ROOT_COLUMNS + len(body.joints)
        values, rates = sparse.eye(len(poses) * width, format="csr"), differences(len(poses), width)
        rooms = poses - self.lower, self.upper - poses, steps - back, forth - steps
        margins = np.concatenate([_with_root(room, np.inf).ravel() for room in rooms])
        matrix, bounded = sparse.vstack([values, -values, rates, -rates], format="csr"), np.isfinite(margins)
        self._rows = Rows(matrix[bounded], margins[bounded], np.zeros(bounded.sum(), dtype=np.bool_))

    def rows(self, change: Array) -> Rows:
        return self._rows._replace(margins=self._rows.margins + self._rows.matrix @ change.ravel())


def _leader_speeds(criteria: Criteria) -> tuple[Array, Array]:
    slowest, fastest = np.full((2, len(criteria.body.joints)), [[-np.inf], [np.inf]])
    for slot, (leader, multiplier, _) in enumerate(criteria.body.drives):
        if multiplier:
            ends = criteria.velocity_lower[slot] / multiplier, criteria.velocity_upper[slot] / multiplier
            slowest[leader], fastest[leader] = (
                max(slowest[leader], min(ends)),
                min(fastest[leader], max(ends)),
            )
    return slowest, fastest


def _with_root(joints: NDArray[Any], value: float) -> NDArray[Any]:
    return np.pad(joints, ((0, 0), (ROOT_COLUMNS, 0)), constant_values=value)
