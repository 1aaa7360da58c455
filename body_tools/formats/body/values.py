"""Values that many kinds of node share: the header, transforms and inertia."""

from __future__ import annotations

import math

import numpy as np

from body_tools.formats.parts import compose, scaling
from body_tools.formats.yaml_nodes import Mapping, Node, Sequence
from body_tools.geometry.transforms import IDENTITY, Array, rotation_from_axis_angle, transform

DEGREE = math.pi / 180

_SHORTEST_AXIS = 1e-6


def read_angle_unit(top: Mapping) -> float:
    """Checks the header's version, and gives the size of its angle unit in radians."""
    version_node = top.get("format_version*")
    if version_node is None:
        raise top.error("the file has no 'format_version'", "add 'format_version: 2.0'")
    version = version_node.as_number("format_version")
    if version >= 2.1:
        raise version_node.error(f"format version {version:g} is not supported", "1.0 and 2.0 are")
    node = top.get("angle_unit*")
    if node is None or (unit := node.as_text("angle_unit")) == "degree":
        return DEGREE
    if unit != "radian":
        raise node.error(f"unknown angle_unit '{unit}'", "write 'degree' or 'radian'")
    if version >= 2:
        fix = "write 'format_version: 1.0', or convert the angles to degrees"
        raise node.error("format version 2.0 does not allow 'angle_unit: radian'", fix)
    return 1.0


def read_translation(node: Mapping, key: str = "translation") -> list[float] | None:
    """A vector, or the sum of a list of vectors."""
    vectors = [item.as_numbers(key, 3) for item in _one_or_many(node, key)]
    if len(vectors) > 1:
        return [sum(column) for column in zip(*vectors, strict=True)]
    return vectors[0] if vectors else None


def read_rotation(node: Mapping, angle_unit: float, key: str = "rotation") -> Array | None:
    """An axis and an angle, or the product of a list of them."""
    R = None
    for item in _one_or_many(node, key):
        *axis, angle = item.as_numbers(key, 4)
        if math.hypot(*axis) < _SHORTEST_AXIS:
            raise item.error(f"the axis of {key} is zero", "write it as [x, y, z, angle]")
        turn = rotation_from_axis_angle(axis, angle * angle_unit)
        R = turn if R is None else R @ turn
    return R


def read_pose(node: Mapping, angle_unit: float) -> Array:
    translation, R = read_translation(node), read_rotation(node, angle_unit)
    return IDENTITY if translation is None and R is None else transform(translation, R)


def read_transform(node: Mapping, angle_unit: float) -> Array:
    """Translation, then rotation, then scale."""
    pose, scale = read_pose(node, angle_unit), node.numbers("scale", 3)
    return pose if scale is None else compose(pose, scaling(scale))


def read_inertia(node: Mapping) -> Array | None:
    """Nine numbers by rows, or the six of the upper triangle."""
    if (values := node.numbers("inertia")) is None:
        return None
    if len(values) == 6:
        values = [values[index] for index in (0, 1, 2, 1, 3, 4, 2, 4, 5)]
    if len(values) != 9:
        raise node.entries["inertia"].error(f"inertia must have 9 or 6 numbers, not {len(values)}")
    return np.array(values).reshape(3, 3)


def _one_or_many(node: Mapping, key: str) -> list[Node]:
    value = node.sequence(key)
    if value is None or not value.items:
        return []
    return value.items if isinstance(value.items[0], Sequence) else [value]
