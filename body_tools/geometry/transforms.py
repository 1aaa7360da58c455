"""Rotations and 4x4 transforms as numpy arrays.

`T_a_b` is the pose of frame b in frame a, so that `T_a_c = T_a_b @ T_b_c`; likewise `R_a_b`.
`p_a` is a point given in a. Units are metres and radians, and quaternions are (x, y, z, w).
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.errors import InputError

Array = NDArray[np.float64]

_RIGID_TOLERANCE = 1e-6


def frozen(values: ArrayLike) -> Array:
    """A read-only copy, as floats."""
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array


IDENTITY = frozen(np.eye(4))
IDENTITY_ROTATION = frozen(np.eye(3))
ORIGIN = frozen([0, 0, 0])
Z_AXIS = frozen([0, 0, 1])


def finite_array(values: ArrayLike, shape: tuple[int, ...], what: str) -> Array:
    """A caller's `values` as floats of the given shape. Raises InputError, naming `what`."""
    try:
        array = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers of shape {shape}: {error}") from None
    if array.shape != shape:
        raise InputError(f"{what} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{what} holds a non-finite number")
    return array


def is_rigid(T: Array) -> bool:
    """Whether a 4x4 transform only turns and moves: no scale, shear or mirror."""
    R = T[:3, :3]
    return bool(
        np.abs(R @ R.T - IDENTITY_ROTATION).max() < _RIGID_TOLERANCE
        and np.abs(T[3] - IDENTITY[3]).max() < _RIGID_TOLERANCE
        and np.linalg.det(R) > 0
    )


def rigid_transform(values: ArrayLike, what: str) -> Array:
    """A caller's `values` as a 4x4 pose. Raises InputError, naming `what`."""
    T = finite_array(values, (4, 4), what)
    if not is_rigid(T):
        raise InputError(f"{what} is not a rigid transform (a rotation and a translation)")
    return T


def transform(translation: ArrayLike | None = None, rotation: ArrayLike | None = None) -> Array:
    """The 4x4 transform with this translation and this 3x3 rotation."""
    T = IDENTITY.copy()
    if translation is not None:
        T[:3, 3] = translation
    if rotation is not None:
        T[:3, :3] = rotation
    return T


def inverse(T_a_b: Array) -> Array:
    """`T_b_a`, for a rigid transform."""
    R_b_a = T_a_b[:3, :3].T
    return transform(-R_b_a @ T_a_b[:3, 3], R_b_a)


def transform_points(T_a_b: Array, points_b: ArrayLike) -> Array:
    """Points of shape (..., 3), given in b, in a."""
    return np.asarray(points_b) @ T_a_b[:3, :3].T + T_a_b[:3, 3]


def rotation_from_axis_angle(axis: ArrayLike, angle: float) -> Array:
    """The rotation about `axis`, which need not have unit length but must not be zero."""
    x, y, z = np.asarray(axis, dtype=np.float64).tolist()
    length = math.hypot(x, y, z)
    if length == 0:
        raise InputError("the rotation axis is zero")
    scale = math.sin(angle / 2) / length
    return rotation_from_quaternion((x * scale, y * scale, z * scale, math.cos(angle / 2)))


def axis_angle_from_rotation(R: Array) -> tuple[Array, float]:
    """A unit axis, and an angle from 0 to pi."""
    xyzw = quaternion_from_rotation(R)
    sine = math.hypot(*xyzw[:3])
    if sine == 0:
        return Z_AXIS, 0.0
    return xyzw[:3] / sine, 2 * math.atan2(sine, xyzw[3])


def rotation_from_quaternion(xyzw: ArrayLike) -> Array:
    """The rotation of a quaternion, which is normalised first."""
    x, y, z, w = np.asarray(xyzw, dtype=np.float64).tolist()
    length = math.hypot(x, y, z, w)
    if not math.isfinite(length):
        raise InputError("the quaternion holds a non-finite number")
    if length < 1e-9:
        raise InputError("the quaternion is zero")
    x, y, z, w = x / length, y / length, z / length, w / length
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_from_rotation(R: Array) -> Array:
    """The unit quaternion (x, y, z, w) with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = R.tolist()
    # Each row is a multiple of the quaternion; the one with the largest diagonal loses no digits.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    row = rows[max(range(4), key=lambda index: rows[index][index])]
    return np.array(row) / math.copysign(math.hypot(*row), row[3])


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """Roll, pitch and yaw about the fixed X, Y and Z axes, as in URDF."""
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
    """Roll, pitch and yaw that give `R` back to full precision, at a pitch of 90 degrees too."""
    level = math.hypot(R[0, 0], R[1, 0])
    yaw = math.atan2(R[1, 0], R[0, 0]) if level > 1e-14 else 0.0
    sy, cy = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sy * R[0, 2] - cy * R[1, 2], cy * R[1, 1] - sy * R[0, 1])
    return roll, math.atan2(-R[2, 0], level), yaw


def nearest_axis(direction: Array) -> Array:
    """Whichever of the six unit vectors along X, Y and Z is nearest."""
    index = int(np.argmax(np.abs(direction)))
    axis: Array = np.eye(3)[index] * np.sign(direction[index])
    return axis
