"""Plays a trajectory, and knows where its faults are."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory import Stretch, check_trajectory
from body_tools.kinematics.trajectory.motion import checked_motion
from body_tools.viewer.situation import pose_between


class Playback:
    """A trajectory, as `check_trajectory` takes it, and the frame that is shown. It plays in a loop.

    Attributes:
        motion: The poses, times and root poses.
        report: What the check found.
        frame: The index of the pose that is shown.
        is_playing: Whether `advance` moves on.
        speed: The seconds of the trajectory that are played in one second.
    """

    def __init__(
        self,
        checker: CollisionChecker,
        poses: ArrayLike,
        dt: ArrayLike,
        T_world_root: ArrayLike | None = None,
    ) -> None:
        self.motion = motion = checked_motion(checker.body, poses, dt, T_world_root)
        self.report = check_trajectory(checker.body, motion.poses, motion.times, motion.roots, checker)
        self.is_playing, self.speed, self._joint_names = False, 1.0, checker.body.joint_names
        self.seek(0)

    def pose(self) -> tuple[Array, Array]:
        """Return the joint values and the root pose to show."""
        poses, _, roots = self.motion
        if not self._fraction:
            return poses[self.frame], roots[self.frame]
        frames = slice(self.frame, self.frame + 2)
        q = np.array([1 - self._fraction, self._fraction]) @ poses[frames]
        return q, pose_between(roots[self.frame], roots[self.frame + 1], self._fraction)

    def reloaded(self, checker: CollisionChecker) -> Playback:
        """Return the trajectory on a new version of the model, checked again. Joints go by their names."""
        body, (poses, times, roots) = checker.body, self.motion
        new_poses = np.tile(body.standard_pose, (len(times), 1))
        for name, values in zip(self._joint_names, poses.T, strict=True):
            if name in body.joint_names:
                new_poses[:, body.joint_index(name)] = values
        playback = Playback(checker, new_poses, times, roots)
        playback.is_playing, playback.speed = self.is_playing, self.speed
        playback.seek(self.frame)
        return playback

    def seek(self, frame: int) -> None:
        self.frame, self._fraction = min(max(frame, 0), len(self.motion.times) - 1), 0.0
        self._time = float(self.motion.times[self.frame])

    def go_to(self, stretch: Stretch) -> None:
        """Pause where a fault begins. For a collision that may be between two frames."""
        self.is_playing = False
        self.seek(stretch.first)
        beginning = stretch.kind, stretch.first, stretch.names
        self._fraction = next(each.fraction for each in self.report.findings if each[:3] == beginning)

    def advance(self, seconds: float) -> None:
        times = self.motion.times
        is_over = self.frame == len(times) - 1
        time = float(times[0]) if is_over else self._time + self.speed * seconds
        self.seek(int(np.searchsorted(times, time, "right")) - 1)
        self._time = time
