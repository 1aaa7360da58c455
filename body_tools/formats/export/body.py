"""A body as one Body file, with sub-bodies, tracks and sidecars written out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from body_tools.errors import BodyToolsError, ModelError
from body_tools.formats.body.devices import DEVICE_TYPES
from body_tools.formats.body.joints import read_joint
from body_tools.formats.body.links import FIELD_KEYS
from body_tools.formats.export.assets import Assets
from body_tools.formats.export.body_info import additional_keys, as_read
from body_tools.formats.export.body_shapes import ElementWriter
from body_tools.formats.export.body_values import Keys, in_unit, limit, number, numbers, pose_keys, rotation
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.urdf_extras import UrdfExtras
from body_tools.formats.export.yaml_text import yaml_text
from body_tools.formats.reading.devices import ANGLE_PROPERTIES, OPTICAL_FRAMES, with_defaults
from body_tools.formats.reading.limits import MAX_TEXT_BYTES
from body_tools.geometry.transforms import Z_AXIS
from body_tools.model.body import Body
from body_tools.model.parts import Device, ExtraJoint, Link

# On another type of device, these keys are the user's own, and no reader converts them.
_ANGLES = {"Camera": {"field_of_view"}, "SpotLight": {"beam_width", "cut_off_angle"}}
_ANGLES["RangeSensor"] = set(ANGLE_PROPERTIES).difference(*_ANGLES.values())


def body_text(body: Body, assets: Assets, omissions: Omissions) -> str:
    angle_unit, info = additional_keys(body, omissions)
    header: Keys = {"format": "ChoreonoidBody", "format_version": 2.0}
    if angle_unit == 1:
        header |= {"format_version": 1.0, "angle_unit": "radian"}
    header |= {"name": body.name, "root_link": body.root.name}

    elements: dict[str, list[Keys]] = {name: [] for name in body.link_names}
    for device in body.devices:
        elements[device.link] += _device(device, angle_unit, omissions)
    shapes = ElementWriter(assets, angle_unit, omissions)
    links = []
    for link in body.links:
        keys = _link(link, angle_unit, omissions)
        if nodes := elements[link.name] + shapes.elements(link):
            keys["elements"] = nodes
        links.append(yaml_text([keys]))

    sections = [yaml_text(header), "links:\n" + "\n".join(links)]
    if body.extra_joints:
        sections.append(yaml_text({"extra_joints": [_extra_joint(j, angle_unit) for j in body.extra_joints]}))
    sections += [yaml_text({key: value}) for key, value in info.items()]
    omissions.add_if_any(
        "mimic joints no longer follow their leaders",
        [joint.joint_name for joint in body.joints if joint.mimic],
    )
    omissions.add_if_any("the URDF's other elements are left out", UrdfExtras(body.urdf, omissions).tags())
    text = "\n".join(sections)
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise BodyToolsError(f"as one Body file, the model is past the limit of {MAX_TEXT_BYTES:,} bytes")
    return text


def _link(link: Link, angle_unit: float, omissions: Omissions) -> Keys:
    if link.joint_type == "planar":
        omissions.add("planar joints are written as free", link.joint_name)
        link = replace(link, joint_type="free")
    keys: Keys = {"name": link.name}
    if link.parent is not None:
        keys["parent"] = link.parent
    keys |= pose_keys(link.T_parent_link, angle_unit) | _joint(link, angle_unit)
    if link.mass <= 0 and (link.mass or link.center_of_mass.any() or link.inertia.any()):
        omissions.add("a link without a positive mass has no centre of mass and no inertia", link.name)
    # Left out, these would be 1 kg and a unit inertia.
    keys["mass"] = number(link.mass)
    keys["center_of_mass"] = numbers(link.center_of_mass)
    keys["inertia"] = numbers(link.inertia.ravel())
    return keys | _other_keys(link, keys, omissions)


def _joint(link: Link, angle_unit: float) -> Keys:
    unit = angle_unit if link.joint_type == "revolute" else 1.0
    keys: Keys = {"joint_name": link.joint_name} if link.joint_name != link.name else {}
    keys["joint_type"] = link.joint_type
    if link.joint_id >= 0:
        keys["joint_id"] = link.joint_id
    if link.joint_type not in ("fixed", "free") or not np.array_equal(link.axis, Z_AXIS):
        keys["joint_axis"] = numbers(link.axis)
    if link.initial:
        keys["joint_displacement"] = in_unit(link.initial, unit)
    for key, ends in (
        ("joint_range", (link.lower, link.upper)),
        ("joint_velocity_range", (link.velocity_lower, link.velocity_upper)),
    ):
        if ends != (-math.inf, math.inf):
            keys[key] = [limit(end, unit) for end in ends]
    if link.max_effort != math.inf:
        keys["max_joint_effort"] = limit(link.max_effort, 1.0)
    if link.joint_axis_inertia or {"rotor_inertia", "rotorInertia"} & link.info.keys():
        keys["joint_axis_inertia"] = number(link.joint_axis_inertia)
    return keys


def _other_keys(link: Link, own: Keys, omissions: Omissions) -> Keys:
    reserved = [key for key in link.info if key in FIELD_KEYS or key == "<<"]
    omissions.add_if_any("links' other keys that the format uses itself are left out", reserved)
    others = {key: value for key, value in link.info.items() if key not in reserved}
    try:
        if not others or read_joint(as_read(own | others), 1.0)["joint_type"] == link.joint_type:
            return others
    except ModelError:
        pass
    # These keys came from a sidecar or an import, where they did not affect the joint.
    return {"import": others}


def _device(device: Device, angle_unit: float, omissions: Omissions) -> Iterator[Keys]:
    if device.type not in DEVICE_TYPES:
        omissions.add("devices of unknown types are left out", device.name or device.type)
        return
    keys: Keys = {"type": device.type}
    if device.name:
        keys["name"] = device.name
    if device.id != -1:
        keys["id"] = device.id
    keys |= pose_keys(device.T_link_device, angle_unit)
    if (R := device.R_device_optical) is not None:
        known = (name for name, frame in OPTICAL_FRAMES.items() if np.allclose(R, frame, rtol=0, atol=1e-15))
        if name := next(known, None):
            keys["optical_frame"] = name
        elif axis_angle := rotation(R @ OPTICAL_FRAMES["gl"], angle_unit):
            keys["optical_frame_rotation"] = axis_angle
    properties = with_defaults(device.type, dict(device.properties))
    if device.type == "Camera":
        properties.setdefault("format", "COLOR")
    for key, value in properties.items():
        keys.setdefault(key, in_unit(value, angle_unit) if key in _ANGLES.get(device.type, ()) else value)
    yield keys


def _extra_joint(joint: ExtraJoint, angle_unit: float) -> Keys:
    keys: Keys = {"link1_name": joint.links[0], "link2_name": joint.links[1], "joint_type": joint.type}
    if joint.type in ("hinge", "piston"):
        keys["axis"] = numbers(joint.axis)
    keys |= pose_keys(joint.T_first_joint, angle_unit, "_in_link1")
    return keys | pose_keys(joint.T_second_joint, angle_unit, "_in_link2")
