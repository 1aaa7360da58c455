"""Mends the faults of a trajectory with the smallest smooth change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory.check import SLIP_TOLERANCE, Criteria, Progress, positive
from body_tools.kinematics.trajectory.motion import checked_motion
from body_tools.kinematics.trajectory.report import TrajectoryReport
from body_tools.model.body import Body

BLEND_TIME, CLEARANCE = 0.25, 0.003

# A fault that cannot be mended within the blend time is tried again with these multiples of it.
_WIDENINGS = (1, 3, 9)


@dataclass(frozen=True, eq=False, repr=False)
class TrajectoryRepair:
    """The result of `repair_trajectory`. It is true if no fault is left.

    Attributes:
        poses: The N poses, of shape (N, joints), at the same times as before.
        T_world_root: The root poses that go with them, of shape (N, 4, 4).
        report: The check of these poses. Its findings are what could not be mended.
        before: The check of the poses that were given.
        changed_frames: The indices of the poses that differ from those, or whose root poses do.
    """

    poses: Array
    T_world_root: Array
    report: TrajectoryReport
    before: TrajectoryReport
    changed_frames: NDArray[np.intp]

    def __bool__(self) -> bool:
        return self.report.ok

    def __repr__(self) -> str:
        return (
            f"<TrajectoryRepair: {len(self.changed_frames)} poses changed, {len(self.report.findings)} left>"
        )


def repair_trajectory(
    body: Body,
    poses: ArrayLike,
    dt: ArrayLike,
    T_world_root: ArrayLike | None = None,
    checker: CollisionChecker | None = None,
    *,
    max_velocity: float | Mapping[str, float] | None = None,
    check_feet: bool = True,
    balance_margin: float = 0.0,
    slip_tolerance: float = SLIP_TOLERANCE,
    blend_time: float = BLEND_TIME,
    clearance: float = CLEARANCE,
    progress: Progress | None = None,
) -> TrajectoryRepair:
    """Make the smallest smooth change that mends what `check_trajectory` finds.

    The times stay, standing feet stay where they were put down, and poses away from a fault keep every bit. A
    fault that cannot be mended is left as it was, and is in the result's report. The root of a body with feet
    may move, so use the poses together with the result's root poses.

    Args:
        body: The robot.
        poses: N poses, of shape (N, joints).
        dt: The seconds from each pose to the next, or the N times of the poses.
        T_world_root: One root pose or N, each a 4x4 matrix or (x, y, z, qx, qy, qz, qw).
        checker: As for `check_trajectory`.
        max_velocity: As for `check_trajectory`.
        check_feet: As for `check_trajectory`. If it is False, the feet are not held, and the root stays.
        balance_margin: As for `check_trajectory`.
        slip_tolerance: As for `check_trajectory`.
        blend_time: The seconds before and after a fault in which the change fades in and out. Where that is
            too short to mend it, up to nine times as long is taken.
        clearance: The metres by which links that touch are parted, and by which a centre of mass that is
            outside `balance_margin` is brought inside it.
        progress: Is called now and then with the number of findings that it has dealt with,
            which is often 0. An exception that it raises ends the repair.

    Returns:
        The poses and root poses, and their check.

    Raises:
        InputError: An argument is invalid.
        ModelError: A mesh that is needed cannot be read.
    """
    # This imports SciPy, which is slow to load.
    from body_tools.kinematics.trajectory.mender import Mender

    criteria = Criteria(body, checker, max_velocity, check_feet, balance_margin, slip_tolerance)
    given = checked_motion(body, poses, dt, T_world_root)
    blend_time, report_progress = positive(blend_time, "blend_time"), progress or (lambda count: None)
    mender = Mender(criteria, given, blend_time, positive(clearance, "clearance"), report_progress)
    before = report = criteria.check(given, progress=lambda count: report_progress(0))
    for widening in _WIDENINGS:
        if report.findings and mender.mend(report.stretches, widening):
            report = criteria.check(mender.motion, progress=lambda count: report_progress(0))
    new = mender.motion
    differs = (new.poses != given.poses).any(axis=1) | (new.roots != given.roots).any(axis=(1, 2))
    return TrajectoryRepair(new.poses, new.roots, report, before, np.flatnonzero(differs))
