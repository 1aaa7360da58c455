"""A trajectory's arrays, once they have been checked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from body_tools._native.arguments import pose_matrices
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body

# Poses are taken this many at a time, so that the time and the memory for each stay the same.
CHUNK = 500


class Motion(NamedTuple):
    """N poses, of shape (N, joints), with N times and N root poses as 4x4 matrices."""

    poses: Array
    times: Array
    roots: Array

    def part(self, frames: slice) -> Motion:
        """Return a view of some of the frames."""
        return Motion(self.poses[frames], self.times[frames], self.roots[frames])


def checked_motion(body: Body, poses: ArrayLike, dt: ArrayLike, T_world_root: ArrayLike | None) -> Motion:
    """Return copies of a caller's arguments, or raise InputError."""
    q = body.kinematic_tree.check(poses).copy()
    if q.ndim != 2 or not len(q):
        raise InputError(f"poses must be at least one pose, of shape (N, {len(body.joints)}), not {q.shape}")
    roots = pose_matrices(body.T_world_root if T_world_root is None else T_world_root, "T_world_root", len(q))
    return Motion(q, _times(dt, len(q)), np.broadcast_to(roots, (len(q), 4, 4)).copy())


def _times(dt: ArrayLike, count: int) -> Array:
    try:
        times = np.array(dt, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"dt must be a number of seconds, or {count} times, not {dt!r}") from None
    if times.ndim == 0:
        if not 0 < float(times) * count < np.inf:
            raise InputError(f"dt must be a number of seconds above 0, not {dt!r}")
        return np.arange(count) * times
    if times.shape != (count,):
        raise InputError(f"dt must be one number, or a time for each of the {count} poses, not {times.shape}")
    if not np.isfinite(times).all():
        raise InputError(f"the time of pose {np.argmin(np.isfinite(times))} is not a finite number")
    if len(early := np.flatnonzero(times[1:] <= times[:-1]) + 1):
        late, before = times[early[0]], times[early[0] - 1]
        raise InputError(f"the times must increase, but pose {early[0]} is at {late:g} s after {before:g} s")
    return times
