"""The forms that targets and weights may take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from body_tools._native.arguments import pose_matrices
from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError, Reason

_FORMS = "a 4x4 matrix, (x, y, z, qx, qy, qz, qw), or (x, y, z) if only the position counts"


def as_matrices(targets: Any, position_only: Sequence[bool], many: bool) -> Array:
    """Return matrices of shape (links, 4, 4), or (N, links, 4, 4) with `many`.

    Raises InputError. The caller checks that the matrices which were given as such are rigid.
    """
    count = len(position_only)
    values = as_floats(targets)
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
            return _matrices(values.reshape(*leading, count, *form), form)
    wanted = "a list of targets" if many else "a target"
    each = f", one for each of the {count} links" if count > 1 else ""
    raise IKError(f"expected {wanted}{each}, not an array of shape {values.shape}: a target is {_FORMS}")


def as_weights(weights: Any, position_only: Any, count: int) -> Array:
    """Return weights of shape (links, 6), scaled so that the largest is 1."""
    only = as_floats(position_only)
    if only is None or only.shape not in ((), (count,)) or not np.isin(only, (0, 1)).all():
        raise IKError(f"position_only must be True or False, or that for each of the {count} links")
    values = as_floats((1, 1) if weights is None else weights)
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


def as_floats(values: Any) -> Array | None:
    """Return a new array, or None if `values` is not one block of numbers."""
    try:
        return None if values is None else np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        return None


def _matrices(values: Array, form: tuple[int, ...]) -> Array:
    if form == (4, 4):
        return values
    rows = values.reshape(-1, *form)
    if form == (3,):
        rows = np.hstack([rows, np.broadcast_to((0.0, 0.0, 0.0, 1.0), (len(rows), 4))])
    return pose_matrices(rows, "the target", len(rows)).reshape(*values.shape[:-1], 4, 4)
