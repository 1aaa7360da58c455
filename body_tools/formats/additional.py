"""Reads the additional information: standard pose, link groups, feet, IK presets and collision rules.

Choreonoid loads a model whatever these keys hold, so a fault in them is a warning and drops one entry.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from collections.abc import Sequence as Listing
from typing import Any

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.draft import Draft, Origin
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.reading.validation import describe_range, describe_value, is_within_range
from body_tools.formats.rules import LinkNames, read_collision_rules
from body_tools.formats.syntax.origins import as_node, origin_of
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
from body_tools.geometry.transforms import ORIGIN, frozen
from body_tools.model.additional import AdditionalInfo, Foot, LinkGroup
from body_tools.model.parts import Link
from body_tools.model.visual_collision import with_collision_from_visual

ACTED_ON = key_set(
    "standard_pose* link_group* foot_links* default_ik_setup|defaultIKsetup "
    "collision_detection_rules collisionDetection collision_from_visual"
)
# The others are read by parts of Choreonoid that body_tools has no counterpart of.
ADDITIONAL_KEYS = ACTED_ON | key_set(
    "body_handlers* body_markers* preset_poses* symmetric_joints* symmetric_ik_links* pose_conversion_info* "
    "available_ik_interpolation_links default_ik_interpolation_links* possible_ik_interpolation_links* "
    "possible_support_links* end_effectors* divisionNumberOfPrimitiveGeometries"
)
_FOOT_KEYS = key_set("link sole_center* home_cop* toe_offset knee_pitch_joint*")
_GROUP_KEYS = key_set("name links")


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
    pose, groups = info.sequence("standard_pose*"), info.sequence("link_group*")
    feet, presets = info.sequence("foot_links*"), info.mapping("default_ik_setup|defaultIKsetup")
    standard_pose = None
    if pose is not None:
        with report:
            standard_pose = _read_standard_pose(pose, draft.links, draft.angle_unit)
    return _with_visual_shapes_solid(info.get("collision_from_visual"), draft.links, names), AdditionalInfo(
        values=draft.info,
        standard_pose=standard_pose,
        link_group=None if groups is None else _read_group("Whole Body", groups, names),
        feet=() if feet is None else _read_feet(feet, names),
        ik_presets=None if presets is None else _read_presets(presets, names),
        collision_rules=read_collision_rules(info, names),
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


def _read_standard_pose(node: Sequence, links: Listing[Link], angle_unit: float) -> dict[str, float]:
    by_id = {link.joint_id: link for link in reversed(links)}
    values = node.as_numbers("standard_pose")
    slots = max(max(by_id) + 1, 0)
    if len(values) != slots:
        outcome = "the rest keep their initial value" if len(values) < slots else "the surplus is ignored"
        cause = f"standard_pose has {len(values)} values for {slots} joint ids; {outcome}"
        node.warn(cause, "give one value for each id from 0, gaps included")
    pose = {}
    for joint_id, (item, value) in enumerate(zip(node.items, values, strict=True)):
        if (link := by_id.get(joint_id)) is None or not link.is_movable:
            continue
        is_angle = link.joint_type == "revolute"
        pose[link.name] = value = value * angle_unit if is_angle else value
        entry = f"standard_pose puts joint '{link.joint_name}' at {describe_value(link, value)}"
        is_within = is_within_range(link, value)
        if is_angle and angle_unit == 1 and abs(value) > 2 * math.pi:
            item.warn(f"{entry}, as the file's angles are radians", "if these are degrees, convert them")
        elif not is_within and link.mimic is None and link.lower <= link.upper:
            item.warn(f"{entry}, outside its limits", f"keep it within {describe_range(link)}")
    return pose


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
