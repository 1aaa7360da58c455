"""OpenHRP's Joint and ExtraJoint PROTOs."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from body_tools.errors import ModelError
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.validation import extra_joint_axis
from body_tools.formats.vrml.nodes import Node
from body_tools.geometry.transforms import transform
from body_tools.model.parts import ExtraJoint

_JOINT_TYPES = {
    "rotate": "revolute",
    "slide": "prismatic",
    "free": "free",
    "fixed": "fixed",
    "pseudoContinuousTrack": "pseudo_continuous_track",
    "crawler": "pseudo_continuous_track",
}
_AXES = {"X": (1, 0, 0), "Y": (0, 1, 0), "Z": (0, 0, 1)}
_LIMITS = {"lower": "llimit", "upper": "ulimit", "velocity_lower": "lvlimit", "velocity_upper": "uvlimit"}
_INFO_FIELDS = ("gearRatio", "rotorInertia", "rotorResistor", "torqueConst", "encoderPulse", "climit")


def read_joint(node: Node, report: Report) -> dict[str, Any]:
    """Fields of a Link."""
    if (kind := node.text("jointType")) not in _JOINT_TYPES:
        cause = f"Joint '{node.name}' has " + (f"the unknown jointType '{kind}'" if kind else "no jointType")
        raise ModelError(node.location_of("jointType"), cause, report.suggest(kind, _JOINT_TYPES))
    if any(node.vector("center", 0, 0, 0)):
        cause = f"the center of Joint '{node.name}' is ignored, as in Choreonoid"
        report.warn(node.location_of("center"), cause, "put the joint's position in its translation")
    info = {field: first for field in _INFO_FIELDS if math.isfinite(first := _first(node, field, math.inf))}
    gear_ratio = info.get("gearRatio", 1.0)
    geared = gear_ratio * gear_ratio * info.get("rotorInertia", 0.0)
    fields = {
        "joint_type": _JOINT_TYPES[kind],
        "joint_id": max(node.integer("jointId", -1), -1),
        "T_parent_link": node.pose(),
        "joint_axis_inertia": node.number("equivalentInertia", 0.0) or geared,
        "info": info,
    }
    for name, field in _LIMITS.items():
        fields[name] = _first(node, field, -math.inf if name.endswith("lower") else math.inf)
    if kind not in ("free", "fixed"):
        fields["axis"] = _read_axis(node)
    return fields


def read_extra_joint(node: Node, link_names: Collection[str], report: Report) -> ExtraJoint:
    kind: Any = node.text("jointType")
    if kind not in ("ball", "piston"):
        raise node.error("jointType", '"ball" or "piston"')
    for field in ("link1Name", "link2Name"):
        if (name := node.text(field)) not in link_names:
            raise ModelError(
                node.location_of(field), f"unknown link '{name}'", report.suggest(name, link_names)
            )
    first, second = (transform(node.vector(f"link{end}LocalPos", 0, 0, 0)) for end in "12")
    axis = extra_joint_axis(_read_axis(node) if kind == "piston" else _AXES["X"], node.location)
    return ExtraJoint(kind, (node.text("link1Name"), node.text("link2Name")), axis, first, second)


def _first(node: Node, field: str, default: float) -> float:
    numbers = node.array(field)
    return float(numbers[0]) if len(numbers) else default


def _read_axis(node: Node) -> tuple[float, ...]:
    if not isinstance(node.fields.get("jointAxis"), list):
        return node.vector("jointAxis", 0, 0, 1)
    if node.text("jointAxis") not in _AXES:
        raise node.error("jointAxis", '"X", "Y", "Z" or a vector')
    return _AXES[node.text("jointAxis")]
