"""Numbers, angles and transforms as the values of a Body file's keys."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from body_tools.formats.export.numbers import rotation_and_scale, without_noise
from body_tools.geometry.transforms import Array, axis_angle_from_rotation, rotation_from_axis_angle

Keys = dict[str, Any]

_ROTATION_NOISE = 4e-15
_LARGEST_WHOLE = 1e15


def number(value: float) -> float:
    """A whole number becomes an int, which is written without a point."""
    value = float(value)
    return int(value) if value.is_integer() and abs(value) < _LARGEST_WHOLE else value


def numbers(values: Iterable[float]) -> list[float]:
    return [number(value) for value in values]


def in_unit(value: float, unit: float) -> float:
    """The shortest number that gives `value` when multiplied by `unit`, or else the nearest."""
    quotient = float(value) / unit
    short = float(f"{quotient:.15g}")
    return number(short if short * unit == value else quotient)


def limit(value: float, unit: float) -> float | str:
    return "unlimited" if math.isinf(value / unit) else in_unit(value, unit)


def rotation(R: Array, angle_unit: float) -> list[float] | None:
    """An axis and an angle, in round numbers where those are as good. None for no rotation."""
    axis, angle = axis_angle_from_rotation(R)
    if abs(angle) < _ROTATION_NOISE:
        return None
    exact = np.array([*axis / np.abs(axis).max(), angle / angle_unit])
    rounded = exact.round(11)
    if np.abs(rotation_from_axis_angle(rounded[:3], rounded[3] * angle_unit) - R).max() < _ROTATION_NOISE:
        return numbers(rounded)
    return numbers(without_noise(exact))


def pose_keys(T: Array, angle_unit: float, suffix: str = "") -> Keys:
    """`translation` and `rotation` of a rigid transform, each only if it does something."""
    keys: Keys = {}
    if any(translation := without_noise(T[:3, 3])):
        keys[f"translation{suffix}"] = numbers(translation)
    if axis_angle := rotation(T[:3, :3], angle_unit):
        keys[f"rotation{suffix}"] = axis_angle
    return keys


def nested_transforms(T: Array, angle_unit: float) -> list[Keys]:
    """Any affine transform as one node's keys, or as two, outer first, if it shears or collapses."""
    inner = []
    if (split := rotation_and_scale(T)) is None:
        left, scale, right = np.linalg.svd(T[:3, :3])
        for side in (left.T, right):
            if np.linalg.det(side) < 0:
                side[0], scale[0] = -side[0], -scale[0]
        split = left, scale
        if axis_angle := rotation(right, angle_unit):
            inner.append({"rotation": axis_angle})
    R, scale = split
    outer = pose_keys(np.column_stack((R, T[:3, 3])), angle_unit)
    if (scale != 1).any():
        outer["scale"] = numbers(scale)
    return [outer, *inner]
