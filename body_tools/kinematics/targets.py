"""The forms that targets and weights may take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError, Reason

_FORMS = "a 4x4 matrix, (x, y, z, qx, qy, qz, qw), or (x, y, z) if only the position counts"


def as_matrices(targets: Any, position_only: Sequence[bool], many: bool) -> Array:
    """Shape (links, 4, 4), or (N, links, 4, 4) with `many`. The caller checks that each is rigid."""
    count = len(position_only)
    values = _floats(targets)
    if values is None:
        # Not one block of numbers, but perhaps a list that mixes the forms.
        if isinstance(targets, list | tuple) and many:
            return np.array([as_matrices(each, position_only, False) for each in targets])
        if isinstance(targets, list | tuple) and len(targets) == count > 1:
            return np.array(
                [as_matrices(t, [only], False)[0] for t, only in zip(targets, position_only, strict=True)]
            )
        raise IKError(f"a target is {_FORMS}")
    if many and values.shape == (0,):
        return np.empty((0, count, 4, 4))
    leading, shape = values.shape[:1] if many else (), values.shape[many:]
    for form in ((4, 4), (7,), (3,)):
        if shape == (count, *form) or (count == 1 and shape == form):
            if form == (3,) and not all(position_only):
                raise IKError("a target without an orientation needs a solver made with position_only=True")
            return _matrices(values.reshape(*leading, count, *form), form, "the target")
    wanted = "a list of targets" if many else "a target"
    each = f", one for each of the {count} links" if count > 1 else ""
    raise IKError(f"expected {wanted}{each}, not an array of shape {values.shape}: a target is {_FORMS}")


def as_pose(pose: Any, what: str) -> Array:
    values = _floats(pose)
    if values is None or values.shape not in ((4, 4), (7,)):
        raise IKError(f"{what} must be a 4x4 matrix or (x, y, z, qx, qy, qz, qw)")
    return _matrices(values, values.shape, what)


def as_weights(weights: Any, position_only: Any, count: int) -> Array:
    """Shape (links, 6), scaled so that the largest is 1."""
    only = _floats(position_only)
    if only is None or only.shape not in ((), (count,)) or not np.isin(only, (0, 1)).all():
        raise IKError(f"position_only must be True or False, or that for each of the {count} links")
    values = _floats((1, 1) if weights is None else weights)
    if values is None or values.shape not in ((2,), (6,), (count, 2), (count, 6)):
        forms = "(position, orientation) or (x, y, z, rx, ry, rz)"
        raise IKError(f"weights must be {forms}, or one of these for each of the {count} links")
    if not np.isfinite(values).all():
        raise IKError("weights holds a non-finite number", Reason.NON_FINITE)
    table = np.ones((count, 6)) * np.repeat(values, 6 // values.shape[-1], axis=-1)
    table[:, 3:] *= 1 - only.reshape(-1, 1)
    if (values < 0).any() or not table.any(axis=1).all():
        raise IKError("weights must not be negative, and each target needs one above 0")
    return np.where(table > 0, np.maximum(table / table.max(), 1e-100), 0.0)


def _floats(values: Any) -> Array | None:
    try:
        return None if values is None else np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        return None


def _matrices(values: Array, form: tuple[int, ...], what: str) -> Array:
    if form == (4, 4):
        return values
    if not np.isfinite(values).all():
        raise IKError(f"{what} holds a non-finite number", Reason.NON_FINITE)
    T = np.empty((*values.shape[:-1], 4, 4))
    T[...] = np.eye(4)
    T[..., :3, 3] = values[..., :3]
    if form == (7,):
        largest = np.abs(values[..., 3:]).max(axis=-1, keepdims=True)
        if (largest < 1e-9).any():
            raise IKError(f"{what}'s quaternion is zero; no rotation is (0, 0, 0, 1)", Reason.ZERO_QUATERNION)
        xyzw = values[..., 3:] / largest
        xyzw /= np.linalg.norm(xyzw, axis=-1, keepdims=True)
        # R = I + 2 w K + 2 K K, where K is the matrix of the cross product with (x, y, z).
        K = np.cross(np.eye(3), xyzw[..., None, :3])
        T[..., :3, :3] += 2 * (xyzw[..., 3, None, None] * K + K @ K)
    return T
