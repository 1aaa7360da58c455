"""Values that many kinds of node share: the header, transforms and inertia."""

from __future__ import annotations

import math

import numpy as np

from body_tools.formats.reading.parts import compose, scaling
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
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
    """A vector, or the sum of a list of vectors, which may hold such lists in turn."""
    value = _given(node, key)
    return None if value is None else _sum_of_vectors(value, key)


def read_rotation(node: Mapping, angle_unit: float, key: str = "rotation") -> Array | None:
    """An axis and an angle, or the product of a list of them."""
    if (value := _given(node, key)) is None:
        return None
    R = None
    for item in value.items if isinstance(value.items[0], Sequence) else [value]:
        *axis, angle = item.as_numbers(key, 4)
        if math.hypot(*axis) < _SHORTEST_AXIS:
            raise item.error(f"the axis of {key} is zero", "write it as [x, y, z, angle]")
        R_item = rotation_from_axis_angle(axis, angle * angle_unit)
        R = R_item if R is None else R @ R_item
    return R


def read_pose(node: Mapping, angle_unit: float) -> Array:
    translation, R = read_translation(node), read_rotation(node, angle_unit)
    return IDENTITY if translation is None and R is None else transform(translation, R)


def read_transform(node: Mapping, angle_unit: float, has_scale_orientation: bool = False) -> Array:
    """Translation, then rotation, then scale."""
    pose, scale = read_pose(node, angle_unit), node.numbers("scale", 3)
    if scale is None:
        return pose
    if has_scale_orientation and (R := read_rotation(node, angle_unit, "scale_orientation")) is not None:
        return compose(pose, transform(rotation=R @ np.diag(scale) @ R.T))
    return compose(pose, scaling(scale))


def read_inertia(node: Mapping) -> Array | None:
    """Nine numbers by rows, or the six of the upper triangle."""
    if (values := node.numbers("inertia")) is None:
        return None
    if len(values) == 6:
        values = [values[index] for index in (0, 1, 2, 1, 3, 4, 2, 4, 5)]
    if len(values) != 9:
        raise node.entries["inertia"].error(f"inertia must have 9 or 6 numbers, not {len(values)}")
    return np.array(values).reshape(3, 3)


def _given(node: Mapping, key: str) -> Sequence | None:
    """Return the key's list, or None if it is absent or empty. Any other kind of value is an error."""
    value = node.entries.get(key)
    if isinstance(value, Sequence):
        return value if value.items else None
    if value is None or (isinstance(value, Scalar) and not value.text):
        return None
    raise value.error(f"{key} must be a list, not {value.describe()}", "put it in brackets, with commas")


def _sum_of_vectors(value: Node, key: str) -> list[float]:
    items = value.as_list(key)
    if not items or not isinstance(items[0], Sequence):
        return value.as_numbers(key, 3)
    return [sum(column) for column in zip(*(_sum_of_vectors(item, key) for item in items), strict=True)]
