"""A body's joints, as the one-axis joints that links have."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from body_tools.formats.mjcf.poses import ZERO, unit
from body_tools.formats.mjcf.settings import Compiler
from body_tools.formats.mjcf.tree import Part, joint_type
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.report import Report
from body_tools.geometry.transforms import Array, rotation_from_axis_angle, transform, transform_points

BALL_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
_OPEN = (-math.inf, math.inf)


class Motion(NamedTuple):
    """A turn about one axis, or a slide along it.

    Attributes:
        suffix: What follows the joint's name: nothing, or for a ball joint's three turns `_x`, `_y` and `_z`.
        anchor: A point on the axis of a turn, in the body's frame. For a slide it is None.
        fields: The fields of the Link that has this joint.
    """

    suffix: str
    anchor: Array | None
    fields: dict[str, Any]

    def at_zero(self) -> Array:
        """Return how the joint has moved at value 0. The file draws the body with the joint at its `ref`."""
        axis, reference = self.fields["axis"], self.fields.get("initial", 0.0)
        if self.anchor is None:
            return transform(-reference * axis)
        return transform(rotation=rotation_from_axis_angle(axis, -reference))


def read_motions(joint: Part, compiler: Compiler, report: Report) -> list[Motion]:
    """Read a hinge, a slide or a ball joint."""
    values, T_body_frame = joint
    kind = joint_type(values)
    scale = 1.0 if kind == "slide" else compiler.angle_unit
    lower, upper = (end * scale for end in _read_range(values, "range", "limited", compiler))
    efforts = _read_range(values, "actuatorfrcrange", "actuatorfrclimited", compiler)
    fields: dict[str, Any] = {
        "joint_type": "prismatic" if kind == "slide" else "revolute",
        "joint_axis_inertia": values.number("armature", 0.0),
        "max_effort": max(map(abs, efforts)),
        "location": values.location,
    }
    anchor = None if kind == "slide" else transform_points(T_body_frame, values.numbers("pos", ZERO))
    if kind == "ball":
        if upper < math.inf:
            cause = (
                f"the ball joint's limit, {math.degrees(upper):.6g} deg, is put on each of its three turns"
            )
            report.warn(values.location, cause, "together they can pass it")
        fields |= {"lower": -upper, "upper": upper}
        return [Motion(f"_{name}", anchor, fields | {"axis": axis}) for name, axis in BALL_AXES.items()]
    axis = T_body_frame[:3, :3] @ unit(values.numbers("axis", BALL_AXES["z"]), values, "axis")
    fields |= {"axis": axis, "lower": lower, "upper": upper, "initial": values.number("ref", 0.0) * scale}
    return [Motion("", anchor, fields)]


def _read_range(values: Values, name: str, switch: str, compiler: Compiler) -> tuple[float, float]:
    lower, upper = values.numbers(name, (0.0, 0.0), may_be_infinite=True)
    limited = values.choice(switch, ("true", "false", "auto"), "auto")
    if limited == "auto" and (lower or upper) and not compiler.auto_limits:
        raise values.error(name, f"needs '{switch}', since autolimits is off", f'add {switch}="true"')
    return (lower, upper) if limited == "true" or (limited == "auto" and (lower or upper)) else _OPEN
