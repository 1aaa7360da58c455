"""Reads the additional information: standard pose, link groups, feet, frames, IK presets and collision rules.

Choreonoid loads a model whatever these keys hold, so a fault in them is a warning and drops one entry.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from collections.abc import Sequence as Listing
from dataclasses import replace
from pathlib import Path
from typing import Any

from body_tools.diagnostics import Location, describe_choices
from body_tools.errors import ModelError
from body_tools.formats.reading.draft import Draft, Origin
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import locate_model
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.reading.validation import describe_range, describe_value, is_within_range
from body_tools.formats.rules import LinkNames, read_collision_rules
from body_tools.formats.srdf import Srdf, read_srdf
from body_tools.formats.syntax.origins import as_node, origin_of
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
from body_tools.geometry.transforms import ORIGIN, frozen, rotation_from_axis_angle, transform
from body_tools.model.additional import AdditionalInfo, CollisionRule, Foot, LinkGroup, NamedFrame
from body_tools.model.parts import Link
from body_tools.model.visual_collision import with_collision_from_visual

ACTED_ON = key_set(
    "standard_pose* link_group* foot_links* default_ik_setup|defaultIKsetup "
    "collision_detection_rules collisionDetection collision_from_visual frames srdf_file"
)
# The others are read by parts of Choreonoid that body_tools has no counterpart of.
ADDITIONAL_KEYS = ACTED_ON | key_set(
    "body_handlers* body_markers* preset_poses* symmetric_joints* symmetric_ik_links* pose_conversion_info* "
    "available_ik_interpolation_links default_ik_interpolation_links* possible_ik_interpolation_links* "
    "possible_support_links* end_effectors* divisionNumberOfPrimitiveGeometries"
)
_FOOT_KEYS = key_set("link sole_center* home_cop* toe_offset knee_pitch_joint*")
_GROUP_KEYS = key_set("name links")
_FRAME_KEYS = ("link", "translation", "rotation")


def read_additional(draft: Draft, report: Report) -> tuple[Listing[Link], AdditionalInfo]:
    """Check the draft's additional information against its links, and convert its angles to radians.

    Returns the links too, since `collision_from_visual` changes them.
    """
    acted_on = {key: value for key, value in draft.info.items() if key in ACTED_ON}
    if not acted_on:
        return draft.links, AdditionalInfo(values=draft.info)
    root = draft.links[0].location
    origin = Origin(Location(root.file if root else draft.name), draft.info_origins)
    info = as_node(acted_on, origin, report).as_mapping("the additional information")
    names = LinkNames(draft.links)
    pose = info.get("standard_pose*")
    groups, frames = info.sequence("link_group*"), info.mapping("frames")
    feet, presets = info.sequence("foot_links*"), info.mapping("default_ik_setup|defaultIKsetup")
    standard_pose = None
    with report:
        if isinstance(pose, Mapping):
            standard_pose = _read_pose_by_name(pose, draft.links, draft.angle_unit)
        elif (values := info.sequence("standard_pose*")) is not None:
            standard_pose = _read_pose_by_id(values, draft.links, draft.angle_unit)
    links = _with_visual_shapes_solid(info.get("collision_from_visual"), draft.links, names)
    additional = AdditionalInfo(
        values=draft.info,
        standard_pose=standard_pose,
        link_group=None if groups is None else _read_group("Whole Body", groups, names),
        feet=() if feet is None else _read_feet(feet, names),
        ik_presets=None if presets is None else _read_presets(presets, names),
        collision_rules=read_collision_rules(info, names),
        frames=() if frames is None else _read_frames(frames, names, draft.angle_unit),
    )
    if (uri := info.get("srdf_file")) is not None:
        with report:
            path = locate_model(uri.as_text("srdf_file"), Path(uri.source.file).parent, uri.location, report)
            srdf = read_srdf(path, links)
            report.diagnostics |= dict.fromkeys(srdf.warnings)
            if srdf.rules and additional.collision_rules is None and draft.inherent is None:
                default = CollisionRule("disabled_link_chain_level", level=1, location=uri.location)
                srdf = srdf._replace(rules=(default, *srdf.rules))
            additional = with_srdf(additional, srdf, links)
    return links, additional


def with_srdf(own: AdditionalInfo, srdf: Srdf, links: Listing[Link]) -> AdditionalInfo:
    """Add what an SRDF says to a file's own information, which wins where the two differ."""
    whole = own.link_group or LinkGroup("Whole Body", tuple(link.name for link in links))
    taken = {group.name for group in whole.groups}
    groups = [group for group in srdf.groups if group.name not in taken]
    return replace(
        own,
        standard_pose=srdf.named_poses.get("standard_pose")
        if own.standard_pose is None
        else own.standard_pose,
        link_group=replace(whole, members=(*whole.members, *groups)) if groups else own.link_group,
        collision_rules=(*srdf.rules, *(own.collision_rules or ())) or own.collision_rules,
        named_poses={**own.named_poses, **srdf.named_poses},
        virtual_joint=srdf.virtual_joint,
    )


def split_info(top: Mapping, own_keys: Collection[str] = ()) -> tuple[dict[str, Any], dict[str, Origin]]:
    """Return a Draft's `info` and `info_origins` for the keys of a YAML mapping, apart from `own_keys`."""
    info = top.plain_without(own_keys)
    return info, {key: origin_of(top.entries[key], top.keys[key]) for key in info if key in ACTED_ON}


def _with_visual_shapes_solid(node: Node | None, links: Listing[Link], names: LinkNames) -> Listing[Link]:
    if isinstance(node, Sequence):
        return with_collision_from_visual(links, set(names.many(node, "collision_from_visual")))
    if isinstance(node, Scalar) and node.text == "all":
        return with_collision_from_visual(links, None)
    if node is not None:
        names.complain(node, f"collision_from_visual is {node.describe()}", "write a list of links, or all")
    return links


def _read_pose_by_name(node: Mapping, links: Listing[Link], angle_unit: float) -> dict[str, float]:
    joints = {link.joint_name: link for link in links if link.is_movable}
    joint_of_link = {link.name: name for name, link in joints.items()}
    pose = {}
    for name, item in node.entries.items():
        if (link := joints.get(name)) is None:
            if name in joint_of_link:
                fix = f"that is a link; its joint is '{joint_of_link[name]}'"
            else:
                fix = node.source.report.suggest(name, joints, "remove it, or name a movable joint")
            node.keys[name].warn(f"unknown joint '{name}' in standard_pose; it is ignored", fix)
            continue
        if link.mimic is not None:
            cause = f"joint '{name}' follows '{link.mimic.joint}', so its value in standard_pose is ignored"
            item.warn(cause, "remove it")
        pose[link.name] = _joint_value(item, item.as_number(f"'{name}' in standard_pose"), link, angle_unit)
    return pose


def _read_pose_by_id(node: Sequence, links: Listing[Link], angle_unit: float) -> dict[str, float]:
    by_id = {link.joint_id: link for link in reversed(links)}
    values = node.as_numbers("standard_pose")
    slots = max(max(by_id) + 1, 0)
    if len(values) != slots:
        outcome = "the rest keep their initial value" if len(values) < slots else "the surplus is ignored"
        cause = f"standard_pose has {len(values)} values for {slots} joint ids; {outcome}"
        node.warn(cause, "give one value for each id from 0, gaps included")
    pose = {}
    for joint_id, (item, value) in enumerate(zip(node.items, values, strict=True)):
        if (link := by_id.get(joint_id)) is not None and link.is_movable:
            pose[link.name] = _joint_value(item, value, link, angle_unit)
    return pose


def _joint_value(item: Node, written: float, link: Link, angle_unit: float) -> float:
    """Convert one value of the standard pose to radians or metres, and warn if it is unlikely."""
    is_angle = link.joint_type == "revolute"
    value = written * angle_unit if is_angle else written
    entry = f"standard_pose puts joint '{link.joint_name}' at {describe_value(link, value)}"
    if is_angle and angle_unit == 1 and abs(value) > 2 * math.pi:
        item.warn(f"{entry}, as the file's angles are radians", "if these are degrees, convert them")
    elif not is_within_range(link, value) and link.mimic is None and link.lower <= link.upper:
        item.warn(f"{entry}, outside its limits", f"keep it within {describe_range(link)}")
    return value


def _read_group(name: str, node: Sequence, names: LinkNames) -> LinkGroup:
    members: list[str | LinkGroup] = []
    for item in node.items:
        if isinstance(item, Mapping):
            item.warn_of_misspellings(_GROUP_KEYS)
            title, links = item.get("name"), item.get("links")
            if isinstance(title, Scalar) and isinstance(links, Sequence):
                members.append(_read_group(title.text, links, names))
            else:
                names.complain(item, "a group in link_group lacks 'name' or a list of 'links'", "give both")
        elif (link := names.one(item, "link_group")) is not None:
            members.append(link)
    return LinkGroup(name, tuple(members))


def _read_feet(node: Sequence, names: LinkNames) -> tuple[Foot, ...]:
    feet: dict[str, Foot] = {}
    for item in node.items:
        try:
            foot = _read_foot(item, names)
        except ModelError as error:
            fault = error.diagnostic
            item.source.report.warn(fault.location, f"{fault.cause}; the foot is ignored", fault.fix)
            continue
        if foot is not None and feet.setdefault(foot.link, foot) is not foot:
            names.complain(item, f"foot_links lists '{foot.link}' a second time", "name the other foot")
    return tuple(feet.values())


def _read_foot(node: Node, names: LinkNames) -> Foot | None:
    owner = "an entry of foot_links"
    entry = node.as_mapping(owner)
    entry.warn_of_misspellings(_FOOT_KEYS)
    if (link := names.one(entry.require("link", owner), "foot_links")) is None:
        return None
    sole = entry.require("sole_center*", f"foot '{link}'").as_numbers("sole_center", 3)
    knee = None
    if (joint := entry.get("knee_pitch_joint*")) is not None:
        knee = names.link_of_joint.get(joint.text) if isinstance(joint, Scalar) else None
        knee = knee or names.one(joint, "knee_pitch_joint")
    return Foot(
        link,
        sole_center=frozen(sole),
        home_cop=frozen(entry.numbers("home_cop*", 3) or sole),
        toe_offset=frozen(entry.numbers("toe_offset", 3) or ORIGIN),
        knee_pitch_joint=knee,
        location=entry.location,
    )


def _read_frames(node: Mapping, names: LinkNames, angle_unit: float) -> tuple[NamedFrame, ...]:
    frames = []
    for name, item in node.entries.items():
        try:
            frames.append(_read_frame(name, item, names, angle_unit))
        except ModelError as error:
            fault = error.diagnostic
            item.source.report.warn(fault.location, f"{fault.cause}; the frame is ignored", fault.fix)
    return tuple(filter(None, frames))


def _read_frame(name: str, node: Node, names: LinkNames, angle_unit: float) -> NamedFrame | None:
    owner = f"frame '{name}'"
    entry = node.as_mapping(owner)
    if not name.strip():
        raise node.error("an entry of frames has no name", "give it one")
    # A frame that lost its offset to a misspelt key would be in the wrong place.
    for key in entry.entries:
        if key not in _FRAME_KEYS:
            raise entry.keys[key].error(f"unknown key '{key}' in {owner}", describe_choices(key, _FRAME_KEYS))
    if (link := names.one(entry.require("link", owner), "frames")) is None:
        return None
    translation = R = None
    if (value := entry.get("translation")) is not None:
        translation = value.as_numbers("translation", 3)
    if (value := entry.get("rotation")) is not None:
        *axis, angle = value.as_numbers("rotation", 4)
        if not 1e-6 < math.hypot(*axis) < 1e6:
            raise value.error("the axis of rotation has no direction", "write it as [x, y, z, angle]")
        R = rotation_from_axis_angle(axis, angle * angle_unit)
    return NamedFrame(name, link, transform(translation, R), entry.location)


def _read_presets(node: Mapping, names: LinkNames) -> dict[str, tuple[str, ...]]:
    presets = {}
    for target, bases in node.entries.items():
        names.one(node.keys[target], "default_ik_setup")
        if isinstance(bases, Sequence):
            names.many(bases, "default_ik_setup")
            presets[target] = tuple(base.text for base in bases.items if isinstance(base, Scalar))
        else:
            cause = f"the preset for '{target}' in default_ik_setup is {bases.describe()}"
            example = bases.text if isinstance(bases, Scalar) and bases.text else "BASE"
            names.complain(bases, cause, f"write a list, as [ {example} ]")
    return presets
