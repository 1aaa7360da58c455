"""A body's additional information as a Body file's top-level keys.

Keys stay as they were written, since only their readers know what they mean. Those that body_tools acts
on are read back, and are written anew if they no longer give what the body holds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from body_tools.errors import ModelError
from body_tools.formats.additional import read_additional, split_info
from body_tools.formats.body.values import DEGREE
from body_tools.formats.export.body_values import Keys, in_unit, numbers, pose_keys
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.yaml_text import yaml_text
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.spelling import key_set, spellings
from body_tools.formats.syntax.yaml_nodes import Mapping
from body_tools.formats.syntax.yaml_parser import parse_yaml
from body_tools.model.additional import AdditionalInfo, CollisionRule, Foot, LinkGroup
from body_tools.model.body import Body

_RESERVED = key_set("format format_version* angle_unit* name root_link* links extra_joints* <<")
# A standard pose has an entry for every id up to the highest.
_MOST_POSE_ENTRIES = 100_000


class _Topic(NamedTuple):
    """A key that body_tools acts on, and a function that returns its value, or None if it is absent."""

    key: str
    data: Callable[[AdditionalInfo], Any]


def as_read(keys: Keys) -> Mapping:
    """Return the keys as the reader would get them from an exported file."""
    return parse_yaml(yaml_text(keys), "the exported file", Report()).root.as_mapping("the file")


def additional_keys(body: Body, omissions: Omissions) -> tuple[float, Keys]:
    """The file's angle unit in radians, and its keys. The unit is the one that the standard pose came in."""
    reserved = [key for key in body.info if key in _RESERVED]
    omissions.add_if_any("additional keys that the format uses itself are left out", reserved)
    # Choreonoid reads no SRDF, so its groups and rules are written out below.
    keys = {key: value for key, value in body.info.items() if key not in _RESERVED and key != "srdf_file"}
    omissions.add_if_any("the SRDF's named poses are left out", list(body.additional.named_poses))
    pose = body.additional.standard_pose
    units = [
        unit for unit in (DEGREE, 1.0) if _read_back(keys, "standard_pose*", body, unit).standard_pose == pose
    ]
    # Choreonoid reads the pose only as a list.
    if not units or any(isinstance(keys.get(key), dict) for key in spellings("standard_pose*")):
        units = [DEGREE]
        _rewrite(keys, "standard_pose*", None if pose is None else _pose(body, omissions))
    if body.additional.frames:
        keys["frames"] = frame_keys(body.additional, units[0])
    for name, data in _TOPICS:
        if data(_read_back(keys, name, body, DEGREE)) != (wanted := data(body.additional)):
            _rewrite(keys, name, wanted)
    return units[0], keys


def _read_back(keys: Keys, name: str, body: Body, angle_unit: float) -> AdditionalInfo:
    chosen = {key: keys[key] for key in spellings(name) if key in keys}
    try:
        info, origins = split_info(as_read(chosen))
        draft = Draft(body.name, body.links, info=info, info_origins=origins, angle_unit=angle_unit)
        return read_additional(draft, Report())[1]
    except ModelError:
        return AdditionalInfo()


def _rewrite(keys: Keys, name: str, value: Any) -> None:
    for spelling in spellings(name):
        keys.pop(spelling, None)
    if value is not None:
        keys[spellings(name)[0]] = value


def _pose(body: Body, omissions: Omissions) -> list[float]:
    values: dict[int, float] = {}
    for joint, value in zip(body.joints, body.standard_pose.tolist(), strict=True):
        if 0 <= joint.joint_id < _MOST_POSE_ENTRIES and joint.joint_id not in values:
            values[joint.joint_id] = in_unit(value, DEGREE if joint.joint_type == "revolute" else 1.0)
        elif value != joint.initial:
            omissions.add("the standard pose leaves out joints without an id of their own", joint.joint_name)
    count = min(max(link.joint_id for link in body.links) + 1, _MOST_POSE_ENTRIES)
    return [values.get(joint_id, 0) for joint_id in range(count)]


def _members(group: LinkGroup) -> list[Any]:
    return [m if isinstance(m, str) else {"name": m.name, "links": _members(m)} for m in group.members]


def _foot(foot: Foot) -> Keys:
    points = {key: numbers(getattr(foot, key)) for key in ("sole_center", "home_cop", "toe_offset")}
    knee = {} if foot.knee_pitch_joint is None else {"knee_pitch_joint": foot.knee_pitch_joint}
    return {"link": foot.link} | points | knee


def frame_keys(info: AdditionalInfo, angle_unit: float) -> Keys:
    return {
        frame.name: {"link": frame.link} | pose_keys(frame.T_link_frame, angle_unit) for frame in info.frames
    }


def rule_keys(rule: CollisionRule) -> Keys:
    if rule.kind == "disabled_link_chain_level":
        return {rule.kind: rule.level}
    return {rule.kind: "all" if rule.links is None else list(rule.links)}


def _rules(info: AdditionalInfo) -> list[Keys] | None:
    return None if info.collision_rules is None else [rule_keys(rule) for rule in info.collision_rules]


def _presets(info: AdditionalInfo) -> Keys | None:
    return None if info.ik_presets is None else {link: list(bases) for link, bases in info.ik_presets.items()}


_TOPICS = (
    _Topic("link_group*", lambda info: info.link_group and _members(info.link_group)),
    _Topic("foot_links*", lambda info: [_foot(foot) for foot in info.feet] or None),
    _Topic("default_ik_setup|defaultIKsetup", _presets),
    _Topic("collision_detection_rules|collisionDetection", _rules),
)
