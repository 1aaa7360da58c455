"""A URDF robot's links and joints."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.report import LinkKey, Report
from body_tools.formats.reading.validation import order_links
from body_tools.formats.syntax.xml_elements import Element
from body_tools.formats.syntax.xml_tree import parse_with_slips
from body_tools.formats.urdf.inertial import read_inertial
from body_tools.formats.urdf.names import warn_of_misspellings
from body_tools.formats.urdf.shapes import ShapeReader
from body_tools.formats.urdf.values import (
    attribute,
    child,
    number,
    numbers,
    read_origin,
)
from body_tools.model.parts import Link, Mimic

_MOVABLE = {"revolute": "revolute", "continuous": "revolute", "prismatic": "prismatic"}
_FLOATING = {"floating": "free", "planar": "planar"}
_JOINT_TYPES = (*_MOVABLE, "fixed", *_FLOATING)
_X_AXIS = (1.0, 0.0, 0.0)


def read_urdf(text: str, file: str, directory: Path, context: Context) -> Draft:
    """Read URDF text. The root link is free, and joint ids count the movable joints in document order."""
    report = context.report
    robot, _ = parse_with_slips(text, file, report)
    if robot.tag != "robot":
        raise ModelError(robot.location, f"the top element is <{robot.tag}>, not URDF's <robot>")
    warn_of_misspellings(robot, report)
    elements = _by_name(robot, "link", report)
    if not elements:
        raise ModelError(robot.location, "the robot has no <link>")
    joint_elements = _by_name(robot, "joint", report)
    joints = _read_joints(joint_elements, elements, report)
    shapes = ShapeReader(robot, directory, context)
    roots = [name for name in elements if name not in joints]
    links = []
    for name in (*roots, *joints):
        element = elements[name]
        fields = joints.get(name) or {"joint_type": "free", "location": element.location}
        joint = joint_elements.get(fields.get("joint_name", ""))
        report.key_finders[fields["location"]] = functools.partial(_place_of, element, joint)
        with report:
            fields |= read_inertial(element, report)
        visual, collision = shapes.read(element, "visual"), shapes.read(element, "collision")
        links.append(Link(name, visual_shapes=visual, collision_shapes=collision, **fields))
    if not roots:
        for link in links:
            if link.parent and link.parent not in elements:
                cause = f"parent '{link.parent}' of link '{link.name}' is not defined"
                raise ModelError(
                    report.place_of(link, "parent"), cause, report.suggest(link.parent, elements)
                )
        raise ModelError(links[0].location, "every link has a parent, so the joints form a cycle")
    parents = {link.parent for link in links}
    root = next((link for link in links[: len(roots)] if link.name in parents), links[0])
    name = robot.attributes.get("name") or Path(file).stem
    return Draft(name, order_links(links, root, report), urdf=text, urdf_directory=directory)


def _place_of(link: Element, joint: Element | None, key: LinkKey) -> Location | None:
    owner = link.find("inertial") if key in ("mass", "inertia") else joint
    found = owner and owner.find("limit" if key in ("range", "initial", "velocity") else key)
    return None if found is None else found.location


def _by_name(robot: Element, tag: str, report: Report) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.find_all(tag):
        with report:
            name = attribute(element, "name")
            if (first := found.setdefault(name, element)) is not element:
                cause = f"{tag} '{name}' is already defined on line {first.location.line}"
                raise ModelError(element.location, cause, "rename one of the two")
    return found


def _read_joints(
    joints: dict[str, Element], links: dict[str, Element], report: Report
) -> dict[str, dict[str, Any]]:
    """Fields of a Link for each joint's child, in document order."""
    movable = (name for name, joint in joints.items() if joint.attributes.get("type") in _MOVABLE)
    ids = {name: index for index, name in enumerate(movable)}
    by_child: dict[str, dict[str, Any]] = {}
    for name, joint in joints.items():
        with report:
            parent, link = attribute(child(joint, "parent"), "link"), attribute(child(joint, "child"), "link")
            if link not in links:
                cause = f"child '{link}' of joint '{name}' is not defined"
                raise ModelError(child(joint, "child").location, cause, report.suggest(link, links))
            if link in by_child:
                cause = f"link '{link}' is already the child of joint '{by_child[link]['joint_name']}'"
                raise ModelError(joint.location, cause, "URDF holds a tree, with no closed loop")
            fields = by_child[link] = {"parent": parent, "joint_name": name, "location": joint.location}
            fields["T_parent_link"] = read_origin(joint)
            if name in ids:
                fields |= _read_motion(joint, report) | {"joint_id": ids[name]}
                fields |= _read_soft_limits(joint, fields, report)
                fields["mimic"] = _read_mimic(joint.find("mimic"), ids, report)
            elif (kind := attribute(joint, "type")) not in _JOINT_TYPES:
                cause = f"joint '{name}' has the unknown type '{kind}', and is read as fixed"
                report.warn(joint.location, cause, report.suggest(kind, _JOINT_TYPES))
            elif kind in _FLOATING:
                fields["joint_type"] = _FLOATING[kind]
                if kind == "planar":
                    fields["axis"] = _read_axis(joint)
                cause = f"the {kind} joint '{name}' is held at its origin in FK and IK, and is left out of TF"
                report.warn(joint.location, cause, "make the moving base the root, or use one joint per axis")
    return by_child


def _read_axis(joint: Element) -> Sequence[float]:
    axis = joint.find("axis")
    return numbers(axis, "xyz", 3) if axis and "xyz" in axis.attributes else _X_AXIS


def _read_motion(joint: Element, report: Report) -> dict[str, Any]:
    kind, limit = joint.attributes["type"], joint.find("limit")
    fields: dict[str, Any] = {"joint_type": _MOVABLE[kind], "axis": _read_axis(joint)}
    if limit is None:
        if kind != "continuous":
            cause = f"joint '{joint.attributes['name']}' has no <limit>, so it is unlimited"
            report.warn(joint.location, cause, "add one: ROS's own parser requires it")
        return fields
    if kind != "continuous":
        fields |= {end: number(limit, end, 0.0, may_be_infinite=True) for end in ("lower", "upper")}
        if fields["lower"] == fields["upper"] and not {"lower", "upper"} <= limit.attributes.keys():
            name = joint.attributes["name"]
            cause = f"joint '{name}' has a <limit> without lower and upper, so it is locked at 0"
            report.warn(limit.location, cause, "give both, or make the joint continuous or fixed")
        # URDF has no initial value, and a knee's range need not hold 0.
        initial = sorted((fields["lower"], 0.0, fields["upper"]))[1]
        fields["initial"] = initial if math.isfinite(initial) else 0.0
    # Converters write -1 for "unknown".
    velocity, effort = (number(limit, name, -1.0, may_be_infinite=True) for name in ("velocity", "effort"))
    if velocity >= 0:
        fields |= {"velocity_lower": -velocity, "velocity_upper": velocity}
    return fields | {"max_effort": effort if effort >= 0 else math.inf}


def _read_soft_limits(joint: Element, fields: dict[str, Any], report: Report) -> dict[str, float]:
    """Return the range in <safety_controller>. An end that it does not give is open."""
    if (safety := joint.find("safety_controller")) is None or joint.attributes["type"] == "continuous":
        return {}
    ignored = f"the soft limits of joint '{joint.attributes['name']}' are ignored"
    try:
        lower = number(safety, "soft_lower_limit", -math.inf, may_be_infinite=True)
        upper = number(safety, "soft_upper_limit", math.inf, may_be_infinite=True)
    except ModelError as error:
        report.warn(safety.location, f"{error.cause}; {ignored}", error.diagnostic.fix)
        return {}
    hard_lower, hard_upper = fields.get("lower", -math.inf), fields.get("upper", math.inf)
    if max(lower, hard_lower) < min(upper, hard_upper):
        return {"soft_lower": lower, "soft_upper": upper}
    # Exporters write two zeros for "not set".
    if hard_lower < hard_upper and (lower or upper):
        fix = "put soft_lower_limit below soft_upper_limit, and both within <limit>"
        report.warn(safety.location, f"{ignored}, because they leave it no range", fix)
    return {}


def _read_mimic(mimic: Element | None, movable: dict[str, int], report: Report) -> Mimic | None:
    if mimic is None:
        return None
    if (leader := attribute(mimic, "joint")) not in movable:
        cause = f"<mimic> names '{leader}', which is no movable joint; it is ignored"
        report.warn(mimic.location, cause, report.suggest(leader, movable))
        return None
    return Mimic(leader, number(mimic, "multiplier", 1.0), number(mimic, "offset", 0.0))
