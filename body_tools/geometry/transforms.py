"""Rotations and 4x4 transforms as numpy arrays.

`T_a_b` is the pose of frame b in frame a, so that `T_a_c = T_a_b @ T_b_c`; likewise `R_a_b`.
`p_a` is a point given in a. Units are metres and radians, and quaternions are (x, y, z, w).
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools._native import arguments
from body_tools.errors import InputError, NonFiniteError

# The type of every array of numbers that body_tools returns.
Array = NDArray[np.float64]


def frozen(values: ArrayLike) -> Array:
    """Return a read-only, C-ordered copy of `values`, as float64."""
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array


# The read-only 4x4 identity.
IDENTITY = frozen(np.eye(4))
# The read-only 3x3 identity.
IDENTITY_ROTATION = frozen(np.eye(3))
# The read-only point (0, 0, 0).
ORIGIN = frozen([0, 0, 0])
# The read-only vector (0, 0, 1).
Z_AXIS = frozen([0, 0, 1])


def finite_array(values: ArrayLike, shape: tuple[int, ...], what: str) -> Array:
    """Check that a caller's argument is an array of finite numbers.

    Args:
        values: The argument.
        shape: The shape that it must have.
        what: What an error's message calls it.

    Returns:
        A C-ordered array of float64, which may be `values` itself.

    Raises:
        InputError: It is not numbers, has another shape, or holds a NaN or an infinity.
    """
    try:
        array = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numbers of shape {shape}: {error}") from None
    if array.shape != shape:
        raise InputError(f"{what} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise NonFiniteError(f"{what} holds a non-finite number")
    return array


def is_rigid(T: Array) -> bool:
    """Return whether the 4x4 matrix `T` only rotates and translates, to within 1e-6.

    A matrix that scales, shears or mirrors is not rigid.
    """
    return arguments.is_rigid(T)


def rigid_transform(values: ArrayLike, what: str) -> Array:
    """Check that a caller's argument is a rigid 4x4 matrix. `pose_matrix` also takes seven numbers.

    Args:
        values: The argument.
        what: What an error's message calls it.

    Returns:
        A C-ordered array of float64, which may be `values` itself.

    Raises:
        InputError: It is not a 4x4 matrix of finite numbers, or is not rigid.
    """
    T = finite_array(values, (4, 4), what)
    pose_matrix(T, what)
    return T


def pose_matrix(pose: ArrayLike, what: str = "the pose") -> Array:
    """Check a pose in either form that body_tools takes, and return it as a new 4x4 matrix.

    Args:
        pose: A rigid 4x4 matrix, or (x, y, z, qx, qy, qz, qw). The quaternion is normalised.
        what: What an error's message calls it.

    Raises:
        InputError: It has another shape, is not finite or not rigid, or its quaternion is zero.
    """
    return arguments.pose_matrices(pose, what)


def transform(translation: ArrayLike | None = None, rotation: ArrayLike | None = None) -> Array:
    """Build a new 4x4 transform.

    Args:
        translation: (x, y, z) in metres. By default it is zero.
        rotation: A 3x3 matrix, which is not checked. By default it is the identity.
    """
    T = IDENTITY.copy()
    if translation is not None:
        T[:3, 3] = translation
    if rotation is not None:
        T[:3, :3] = rotation
    return T


def inverse(T_a_b: Array) -> Array:
    """Return `T_b_a`, the inverse of the rigid 4x4 transform `T_a_b`."""
    R_b_a = T_a_b[:3, :3].T
    return transform(-R_b_a @ T_a_b[:3, 3], R_b_a)


def transform_points(T_a_b: Array, points_b: ArrayLike) -> Array:
    """Express points in another frame.

    Args:
        T_a_b: The 4x4 pose of frame b in frame a.
        points_b: Points in frame b, of shape (..., 3).

    Returns:
        The same points in frame a, with the same shape.
    """
    return np.asarray(points_b) @ T_a_b[:3, :3].T + T_a_b[:3, 3]


def rotation_from_axis_angle(axis: ArrayLike, angle: float) -> Array:
    """Return the 3x3 rotation by `angle` radians about `axis`, which need not have unit length.

    Raises:
        InputError: The axis is zero, or a number is not finite.
    """
    x, y, z = np.asarray(axis, dtype=np.float64).tolist()
    length = math.hypot(x, y, z)
    if length == 0:
        raise InputError("the rotation axis is zero")
    scale = math.sin(angle / 2) / length
    return rotation_from_quaternion((x * scale, y * scale, z * scale, math.cos(angle / 2)))


def axis_angle_from_rotation(R: Array) -> tuple[Array, float]:
    """Return the unit axis of the 3x3 rotation `R`, of shape (3,), and its angle from 0 to pi radians."""
    xyzw = quaternion_from_rotation(R)
    sine = math.hypot(*xyzw[:3])
    if sine == 0:
        return Z_AXIS, 0.0
    return xyzw[:3] / sine, 2 * math.atan2(sine, xyzw[3])


def rotation_from_quaternion(xyzw: ArrayLike) -> Array:
    """Return the 3x3 rotation of the quaternion `xyzw`, which is normalised first.

    Raises:
        InputError: The quaternion is zero, or is not four finite numbers.
    """
    return arguments.rotation_from_quaternion(xyzw)


def quaternion_from_rotation(R: Array) -> Array:
    """Return the unit quaternion (x, y, z, w) of the 3x3 rotation `R`, with w >= 0."""
    return arguments.quaternion_from_rotation(R)


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """Return the 3x3 rotation by `roll`, `pitch` and then `yaw` about the fixed X, Y and Z axes.

    The angles are in radians. This is the convention of URDF.
    """
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rpy_from_rotation(R: Array) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw of the 3x3 rotation `R`, in radians.

    `rotation_from_rpy` gives `R` back from them to full precision, at a pitch of 90 degrees too.
    """
    level = math.hypot(R[0, 0], R[1, 0])
    yaw = math.atan2(R[1, 0], R[0, 0]) if level > 1e-14 else 0.0
    sy, cy = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sy * R[0, 2] - cy * R[1, 2], cy * R[1, 1] - sy * R[0, 1])
    return roll, math.atan2(-R[2, 0], level), yaw


def nearest_axis(direction: Array) -> Array:
    """Return whichever of the six unit vectors along X, Y and Z is nearest to `direction`, of shape (3,)."""
    index = int(np.argmax(np.abs(direction)))
    axis: Array = np.eye(3)[index] * np.sign(direction[index])
    return axis
