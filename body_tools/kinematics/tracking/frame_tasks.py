"""The tasks that come with the tracker: looking at a point, and holding one frame relative to another."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, inverse, pose_matrix
from body_tools.kinematics.reasons import IKError, as_ik_error
from body_tools.kinematics.tracking.tasks import Configuration, Task


class LookAtTask(Task):
    """Points an axis of a frame, such as a head's or a camera's, at a point or at another frame.

    Args:
        frame: The name of the link or frame that looks.
        target: A point in the world, (x, y, z) in metres, or the name of a link or frame. It may be assigned
            between steps.
        axis: The line of sight in `frame`. For a camera's optical frame it is (0, 0, 1).
        weight: The weight of the miss, which is about its angle in radians. At the default, looking gives
            way to the tracker's targets.

    Raises:
        IKError: `axis` is no direction.
    """

    def __init__(
        self, frame: str, target: ArrayLike | str, axis: ArrayLike = (1, 0, 0), weight: float = 0.05
    ) -> None:
        self.frames, self.target, self.weight = (frame,), target, weight
        direction = _point(axis, "axis")
        if not direction.any():
            raise IKError("axis must not be zero")
        self.axis = direction / np.linalg.norm(direction)

    def compute_error(self, configuration: Configuration) -> Array:
        """Return the line of sight less the direction to the target at `configuration`, as unit vectors."""
        sight, direction, _ = self._directions(configuration)
        return sight - direction

    def compute_jacobian(self, configuration: Configuration) -> Array:
        """Return the error's derivative at `configuration`, of shape (3, 6 + joints)."""
        sight, direction, distance = self._directions(configuration)
        eye = configuration.jacobian(self.frames[0])
        relative = (configuration.jacobian(self.target)[:3] if isinstance(self.target, str) else 0) - eye[:3]
        across = relative - np.outer(direction, direction @ relative)
        return -_skew(sight) @ eye[3:] - across / distance

    def _directions(self, configuration: Configuration) -> tuple[Array, Array, float]:
        T_world_eye = configuration.frame_pose(self.frames[0])
        if isinstance(self.target, str):
            point = configuration.frame_pose(self.target)[:3, 3]
        else:
            point = _point(self.target, "the target of LookAtTask")
        sight, way = T_world_eye[:3, :3] @ self.axis, point - T_world_eye[:3, 3]
        distance = float(np.linalg.norm(way))
        # A point in the eye itself is seen whichever way it looks.
        return (sight, way / distance, distance) if distance > 1e-6 else (sight, sight, np.inf)


class RelativeFrameTask(Task):
    """Holds one frame at a pose in another, as two hands that carry one box must be.

    Args:
        frame: The name of the link or frame to place.
        reference: The name of the link or frame in which it is placed. It moves too, if that helps.
        target: The pose of `frame` in `reference`, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). It may be
            assigned between steps.
        weight: One number, or six: for the position along the axes of `reference`, and then the rotation.
    """

    def __init__(self, frame: str, reference: str, target: ArrayLike, weight: ArrayLike = 1.0) -> None:
        self.frames, self.target, self.weight = (frame, reference), target, weight

    def compute_error(self, configuration: Configuration) -> Array:
        """Return the offset and the rotation vector from the target at `configuration`, in `reference`."""
        from scipy.spatial.transform import Rotation

        try:
            goal = pose_matrix(self.target, "the target of RelativeFrameTask")
        except InputError as error:
            raise as_ik_error(error) from None
        T_world_frame, T_world_reference = map(configuration.frame_pose, self.frames)
        pose = inverse(T_world_reference) @ T_world_frame
        rotation = Rotation.from_matrix(pose[:3, :3] @ goal[:3, :3].T).as_rotvec()
        return np.concatenate([pose[:3, 3] - goal[:3, 3], rotation])

    def compute_jacobian(self, configuration: Configuration) -> Array:
        """Return the error's derivative at `configuration`. Its last three rows are exact at the target."""
        T_world_frame, T_world_reference = map(configuration.frame_pose, self.frames)
        moved, carrier = map(configuration.jacobian, self.frames)
        lever = T_world_frame[:3, 3] - T_world_reference[:3, 3]
        twists = moved - carrier
        twists[:3] += _skew(lever) @ carrier[3:]
        return (T_world_reference[:3, :3].T @ twists.reshape(2, 3, -1)).reshape(6, -1)


def _skew(vector: Array) -> Array:
    x, y, z = vector
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def _point(values: ArrayLike, what: str) -> Array:
    try:
        point = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        point = np.empty(0)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise IKError(f"{what} must be three finite numbers, not {values!r}")
    return point
