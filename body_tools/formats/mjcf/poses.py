"""The ways in which MJCF writes a position and an orientation."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from body_tools.formats.mjcf.settings import Compiler
from body_tools.formats.mjcf.values import ORIENTATIONS, Values
from body_tools.geometry.transforms import (
    IDENTITY,
    IDENTITY_ROTATION,
    Array,
    rotation_from_axis_angle,
    rotation_from_quaternion,
    transform,
)

ZERO = (0.0, 0.0, 0.0)
_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
_SHORTEST = 1e-14


def read_pose(values: Values, compiler: Compiler) -> Array:
    """Return the 4x4 pose that `pos` and the orientation give."""
    position, R = values.numbers("pos", ZERO), read_rotation(values, compiler)
    return IDENTITY if R is IDENTITY_ROTATION and not any(position) else transform(position, R)


def read_segment(values: Values) -> tuple[Array, float]:
    """Return the pose at the middle of `fromto`, with Z along it, and half of its length."""
    start, end = np.reshape(values.numbers("fromto", ZERO * 2), (2, 3))
    R = _turning_z_to(unit(start - end, values, "fromto"))
    return transform((start + end) / 2, R), math.dist(start, end) / 2


def read_rotation(values: Values, compiler: Compiler) -> Array:
    written = [form for form in ORIENTATIONS if form in values]
    if len(written) > 1:
        raise values.error(written[0], f"and '{written[1]}' both give the orientation", "keep only one")
    form = written[0] if written else None
    if form == "euler":
        R = IDENTITY_ROTATION
        for letter, angle in zip(compiler.euler_sequence, values.numbers(form, ZERO), strict=True):
            turn = rotation_from_axis_angle(_AXES[letter.lower()], angle * compiler.angle_unit)
            # A small letter's axis turns with the frame, and a capital's stays fixed.
            R = R @ turn if letter.islower() else turn @ R
        return R
    if form == "axisangle":
        *axis, angle = values.numbers(form, (0.0, 0.0, 1.0, 0.0))
        return rotation_from_axis_angle(unit(axis, values, form), angle * compiler.angle_unit)
    if form == "xyaxes":
        x, y = np.reshape(values.numbers(form, _AXES["x"] + _AXES["y"]), (2, 3))
        x = unit(x, values, form)
        y = unit(y - (x @ y) * x, values, form)
        return np.column_stack([x, y, np.cross(x, y)])
    if form == "zaxis":
        return _turning_z_to(unit(values.numbers(form, _AXES["z"]), values, form))
    return read_quaternion(values, "quat")


def read_quaternion(values: Values, name: str) -> Array:
    if name not in values:
        return IDENTITY_ROTATION
    return rotation_from_wxyz(values.numbers(name, (1.0, *ZERO)), values, name)


def rotation_from_wxyz(wxyz: Sequence[float], values: Values, name: str) -> Array:
    return rotation_from_quaternion(unit([*wxyz[1:], wxyz[0]], values, name))


def unit(vector: Sequence[float] | Array, values: Values, name: str) -> Array:
    """Return the vector scaled to length 1. It came from the attribute `name`, which an error blames."""
    if not _SHORTEST < (length := math.hypot(*vector)) < math.inf:
        raise values.error(name, f"gives no direction: '{values.text(name)[:80]}'")
    return np.divide(vector, length)


def _turning_z_to(direction: Array) -> Array:
    """Return the least rotation that takes Z to a unit vector. The half turn is about X."""
    x, y, z = direction.tolist()
    sine = math.hypot(x, y)
    return rotation_from_axis_angle(
        (-y / sine, x / sine, 0.0) if sine > 1e-10 else _AXES["x"], math.atan2(sine, z)
    )
