"""A body as URDF, with a link for each of its frames."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from body_tools.formats.export.assets import Assets
from body_tools.formats.export.names import UrdfNames
from body_tools.formats.export.numbers import number_text, numbers_text
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.urdf_extras import UrdfExtras
from body_tools.formats.export.urdf_shapes import ShapeWriter, add_origin
from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.model.body import Body
from body_tools.model.parts import Link

# URDF demands finite limits. An open end is put this far past the joint's poses, which suits a GUI slider.
_OPEN_RANGE = {"revolute": math.tau, "prismatic": 10.0}
_UNLIMITED = 1e6
_INERTIA_PLACES = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}


def urdf_text(body: Body, assets: Assets, omissions: Omissions) -> str:
    names = UrdfNames(body, assets.problems)
    shapes = ShapeWriter(assets, omissions)
    extras = UrdfExtras(body.urdf, omissions)
    robot = Element("robot", name=names.robot)
    for link in body.links:
        element = SubElement(robot, "link", name=names.links[link.name])
        # Some simulators give 1 kg to a link that states no mass, and others refuse a moving one of 0 kg.
        if link.mass or link.inertia.any() or not (link.is_movable or link is body.root):
            _add_inertial(element, link, omissions)
        shapes.write(element, link)
        element.extend(extras.in_links.get(link.name, ()))

    # Readers number the movable joints in document order, so this keeps the order of `q`.
    for link, standard in zip(body.joints, body.standard_pose.tolist(), strict=True):
        joint = _add_joint(robot, names, link.name, link.parent, link.T_parent_link)
        _make_movable(joint, link, standard, omissions)
        if mimic := link.mimic:
            leader = names.joints[body.joints[body.joint_index(mimic.joint)].name]
            factors = {"multiplier": number_text(mimic.multiplier), "offset": number_text(mimic.offset)}
            SubElement(joint, "mimic", {"joint": leader} | factors)
        joint.extend(extras.in_joints.get(link.joint_name, ()))
    for link in body.links[1:]:
        if not link.is_movable:
            joint = _add_joint(robot, names, link.name, link.parent, link.T_parent_link)
            if link.is_floating:
                _make_floating(joint, link)
            joint.extend(extras.in_joints.get(link.joint_name, ()))

    for frame in body.frames.values():
        if frame.kind != "link":
            assert frame.parent is not None
            _add_inertial(
                SubElement(robot, "link", name=names.links[frame.name]), Link(frame.name), omissions
            )
            T_parent_frame = inverse(body.frames[frame.parent].T_link_frame) @ frame.T_link_frame
            _add_joint(robot, names, frame.name, frame.parent, T_parent_frame)
    robot.extend(extras.in_robot)
    _list_the_rest(body, omissions)
    return xml_text(robot)


def xml_text(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0"?>\n{tostring(root, encoding="unicode")}\n'


def _add_inertial(parent: Element, link: Link, omissions: Omissions) -> None:
    inertial = SubElement(parent, "inertial")
    SubElement(inertial, "origin", xyz=numbers_text(link.center_of_mass), rpy="0 0 0")
    SubElement(inertial, "mass", value=number_text(link.mass))
    inertia = link.inertia / 2 + link.inertia.T / 2
    if np.abs(inertia - link.inertia).max() > 1e-9 * np.abs(inertia).max():
        omissions.add("an asymmetric inertia is made symmetric", link.name)
    SubElement(inertial, "inertia", {key: number_text(inertia[at]) for key, at in _INERTIA_PLACES.items()})


def _add_joint(
    robot: Element, names: UrdfNames, child: str, parent: str | None, T_parent_child: Array
) -> Element:
    assert parent is not None
    joint = SubElement(robot, "joint", name=names.joints[child], type="fixed")
    SubElement(joint, "parent", link=names.links[parent])
    SubElement(joint, "child", link=names.links[child])
    add_origin(joint, T_parent_child)
    return joint


def _make_floating(joint: Element, link: Link) -> None:
    joint.set("type", "floating" if link.joint_type == "free" else "planar")
    if link.joint_type == "planar":
        SubElement(joint, "axis", xyz=numbers_text(link.axis))


def _make_movable(joint: Element, link: Link, standard: float, omissions: Omissions) -> None:
    SubElement(joint, "axis", xyz=numbers_text(link.axis))
    speeds = abs(link.velocity_lower), abs(link.velocity_upper)
    if speeds[0] != speeds[1]:
        omissions.add("a velocity range with unequal ends keeps the slower one", link.joint_name)
    # A joint that may run one way only has a limit of 0, which must not stop it altogether.
    limits = {"effort": abs(link.max_effort), "velocity": min(speeds) or max(speeds)}
    if link.joint_type == "revolute" and link.lower == -math.inf and link.upper == math.inf:
        joint.set("type", "continuous")
        if min(limits.values()) == math.inf:
            return
    else:
        joint.set("type", link.joint_type)
        limits = _finite_range(link, standard, omissions) | limits
    for key, value in limits.items():
        if value == math.inf:
            omissions.add(f"an unlimited {key} is written as {_UNLIMITED:.0f}", link.joint_name)
            limits[key] = _UNLIMITED
    SubElement(joint, "limit", {key: number_text(value) for key, value in limits.items()})


def _finite_range(link: Link, standard: float, omissions: Omissions) -> dict[str, float]:
    if link.lower > link.upper:
        omissions.add("a reversed range is put in order", link.joint_name)
    lower, upper = sorted((link.lower, link.upper))
    known = [value for value in (lower, upper, 0.0, link.initial, standard) if math.isfinite(value)]
    margin = _OPEN_RANGE[link.joint_type]
    if math.isinf(lower) or math.isinf(upper):
        distance = "a full turn" if link.joint_type == "revolute" else f"{margin:g} m"
        omissions.add(f"an open end of a range is closed {distance} away", link.joint_name)
    return {
        "lower": lower if math.isfinite(lower) else min(known) - margin,
        "upper": upper if math.isfinite(upper) else max(known) + margin,
    }


def _list_the_rest(body: Body, omissions: Omissions) -> None:
    root, others = body.root, body.links[1:]
    if body.urdf is None or root.joint_type != "free":
        advice = "; the SRDF has it" if root.joint_type == "free" else ""
        omissions.add(f"URDF gives the root no joint, so its {root.joint_type} joint is left out{advice}")
    if not np.array_equal(body.T_world_root, IDENTITY):
        position = numbers_text(body.T_world_root[:3, 3].round(6))
        omissions.add(f"the root's pose in the world is left out; it stands at {position}")
    tracks = [link.joint_name for link in others if link.joint_type == "pseudo_continuous_track"]
    omissions.add_if_any("pseudo_continuous_track joints are written as fixed", tracks)
    slots = {joint.name: slot for slot, joint in enumerate(body.joints)}
    for remark, subjects in {
        "joint ids are left out, though the joints keep their order": [
            link.joint_name for link in body.links if link.joint_id != slots.get(link.name, -1)
        ],
        "initial joint values are left out": [joint.joint_name for joint in body.joints if joint.initial],
        # A URDF's own <safety_controller> is copied, with the gains that a Body has no field for.
        "soft limits are left out": [
            joint.joint_name
            for joint in body.joints
            if body.urdf is None and (joint.soft_lower, joint.soft_upper) != (-math.inf, math.inf)
        ],
        "rotor inertias are left out": [link.joint_name for link in body.links if link.joint_axis_inertia],
        "devices keep their frames, but not their types and settings": [
            d.name for d in body.devices if d.name
        ],
        "devices without a name are left out": [f"{d.type} on {d.link}" for d in body.devices if not d.name],
        "extra joints, which close loops, are left out": [" to ".join(j.links) for j in body.extra_joints],
        "links' other keys are left out": [key for link in body.links for key in link.info],
        "additional information is left out": list(body.info),
    }.items():
        omissions.add_if_any(remark, subjects)
