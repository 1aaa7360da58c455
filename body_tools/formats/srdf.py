"""Reads MoveIt's SRDF: its groups, its named poses and its disabled pairs.

As in MoveIt, an entry that names a link or a joint that the model lacks is skipped with a warning.
"""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from body_tools.diagnostics import Diagnostic
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import MAX_TEXT_BYTES, MAX_VALUES, enforce
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.spelling import misspelling_of
from body_tools.formats.reading.validation import describe_range, describe_value, is_within_range
from body_tools.formats.syntax.xml_elements import Element
from body_tools.formats.syntax.xml_tree import parse_xml, read_xml_text
from body_tools.model.additional import CollisionRule, LinkGroup, RuleKind
from body_tools.model.body import Body
from body_tools.model.parts import Link

# MoveIt applies them in this order, wherever they are in the file.
_RULE_TAGS: dict[str, tuple[RuleKind, tuple[str, ...]]] = {
    "disable_default_collisions": ("disabled_links", ("link",)),
    "enable_collisions": ("enabled_link_group", ("link1", "link2")),
    "disable_collisions": ("disabled_link_group", ("link1", "link2")),
}
_TAGS = frozenset([*_RULE_TAGS, "group", "group_state", "virtual_joint", "end_effector", "passive_joint"])


class Srdf(NamedTuple):
    """What an SRDF file says about a model.

    Attributes:
        groups: The groups, each with all of its links, including those of its subgroups. A joint stands for
            the link that it moves, and a chain for the links between its ends, without its base.
        named_poses: The joint values of each `group_state`, by link name, in radians or metres. States that
            share a name are one pose.
        rules: The collision rules, for use with `CollisionChecker`.
        warnings: What was skipped, and why.
        virtual_joint: The name and the parent frame of the first virtual joint, or None.
    """

    groups: tuple[LinkGroup, ...]
    named_poses: dict[str, dict[str, float]]
    rules: tuple[CollisionRule, ...]
    warnings: tuple[Diagnostic, ...]
    virtual_joint: tuple[str, str] | None = None


def load_srdf(path: str | os.PathLike[str], body: Body) -> Srdf:
    """Read an SRDF file. A sidecar's `srdf_file` does this too, and adds the result to its model.

    Args:
        path: The file.
        body: The model whose links and joints the file names.

    Returns:
        The groups, named poses and collision rules, with warnings about the entries that were skipped.

    Raises:
        ModelError: The file cannot be read, is not an SRDF, or is past a size limit.
    """
    return read_srdf(Path(path), body.links)


def read_srdf(path: Path, links: Sequence[Link]) -> Srdf:
    """Do as `load_srdf` for a model that is still being read."""
    robot = parse_xml(read_xml_text(path, MAX_TEXT_BYTES), str(path))
    if robot.tag != "robot":
        raise ModelError(robot.location, f"an SRDF starts with <robot>, not <{robot.tag}>")
    reader = _Reader(robot, links)
    for element in robot.children:
        if element.tag == "link":
            raise ModelError(element.location, "this is a URDF, not an SRDF", "name the robot's .srdf file")
        if element.tag.startswith("xacro:"):
            raise ModelError(element.location, "xacro is not expanded in an SRDF", "run xacro on it first")
        if element.tag not in _TAGS and (meant := misspelling_of(element.tag, _TAGS)):
            reader.report.warn(element.location, f"<{element.tag}> is not read", f"did you mean <{meant}>?")
    read = reader.groups(), reader.named_poses(), tuple(reader.rules()), tuple(reader.report.diagnostics)
    if (joint := robot.find("virtual_joint")) is None:
        return Srdf(*read)
    name, parent = (joint.attributes.get(key, "").strip() for key in ("name", "parent_frame"))
    return Srdf(*read, (name, parent.removeprefix("/")))


class _Reader:
    def __init__(self, robot: Element, links: Sequence[Link]) -> None:
        self.robot, self.report = robot, Report()
        self._links = {link.name: link for link in links}
        self._joints = {link.joint_name: link for link in links if link.parent is not None}
        virtual = {joint.attributes.get("name", "").strip() for joint in robot.find_all("virtual_joint")}
        self._virtual = virtual - self._joints.keys()
        self._unknown: set[tuple[str, str]] = set()
        self._visited = 0

    def rules(self) -> Iterator[CollisionRule]:
        for tag, (kind, keys) in _RULE_TAGS.items():
            for element in self.robot.find_all(tag):
                links = tuple(
                    name for key in keys if (name := self._known(element, key, "link", self._links))
                )
                if len(links) == len(keys):
                    yield CollisionRule(kind, links, location=element.location)

    def groups(self) -> tuple[LinkGroup, ...]:
        elements: dict[str, Element] = {}
        for element in self.robot.find_all("group"):
            if (name := self._name(element, "name")) and elements.setdefault(name, element) is not element:
                self.report.warn(element.location, f"a second group '{name}' is ignored", "rename it")
        return tuple(
            LinkGroup(name, tuple(dict.fromkeys(self._members(name, elements)))) for name in elements
        )

    def named_poses(self) -> dict[str, dict[str, float]]:
        poses: dict[str, dict[str, float]] = {}
        for state in self.robot.find_all("group_state"):
            if name := self._name(state, "name"):
                values = poses.setdefault(name, {})
                for element in state.find_all("joint"):
                    joint = self._joint(element)
                    if joint and joint.is_movable and (value := self._value(element, joint)) is not None:
                        values[joint.name] = value
        return poses

    def _members(self, name: str, groups: dict[str, Element]) -> Iterator[str]:
        """Yield the links of a group and of its subgroups. Each is visited once, so a cycle does no harm."""
        pending, seen = [name], {name}
        for group in pending:
            for element in groups[group].children:
                self._count(1, element)
                if element.tag == "link" and (link := self._known(element, "name", "link", self._links)):
                    yield link
                elif element.tag == "joint" and (joint := self._joint(element)):
                    yield joint.name
                elif element.tag == "chain":
                    yield from self._chain(element)
                elif element.tag == "group":
                    inner = self._known(element, "name", "group", groups)
                    if inner and inner not in seen:
                        seen.add(inner)
                        pending.append(inner)

    def _chain(self, element: Element) -> list[str]:
        """Return the links whose joints lie between the chain's two ends."""
        base, tip = (self._known(element, key, "link", self._links) for key in ("base_link", "tip_link"))
        if base is None or tip is None:
            return []
        up, down = self._path_to_root(base), self._path_to_root(tip)
        self._count(len(up) + len(down), element)
        shared = set(up) & set(down)
        return [link for link in (*up, *reversed(down)) if link not in shared]

    def _path_to_root(self, name: str) -> list[str]:
        path = [name]
        while (parent := self._links[path[-1]].parent) is not None:
            path.append(parent)
        return path

    def _count(self, members: int, element: Element) -> None:
        self._visited += members
        if self._visited > MAX_VALUES:
            enforce(self._visited, MAX_VALUES, "members of groups", element.location)

    def _value(self, element: Element, joint: Link) -> float | None:
        text = element.attributes.get("value", "")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            cause = f"the value of joint '{joint.joint_name}' is '{text[:60]}'; it is ignored"
            self.report.warn(element.location, cause, "write one number, in radians or metres")
            return None
        if not is_within_range(joint, value) and joint.mimic is None:
            cause = f"joint '{joint.joint_name}' is put at {describe_value(joint, value)}, outside its limits"
            self.report.warn(element.location, cause, f"keep it within {describe_range(joint)}")
        return value

    def _joint(self, element: Element) -> Link | None:
        """Return the link that the element's joint moves. A virtual joint has none."""
        if element.attributes.get("name", "").strip() in self._virtual:
            return None
        name = self._known(element, "name", "joint", self._joints)
        return None if name is None else self._joints[name]

    def _known(self, element: Element, key: str, kind: str, valid: Collection[str]) -> str | None:
        """Return the name in an attribute if it is valid. An unknown name gets one warning in the file."""
        name = self._name(element, key)
        if name in valid:
            return name
        if name and (kind, name) not in self._unknown:
            self._unknown.add((kind, name))
            fix = self.report.suggest(name, valid, "is this the SRDF of this model?")
            self.report.warn(element.location, f"unknown {kind} '{name}'; entries with it are ignored", fix)
        return None

    def _name(self, element: Element, key: str) -> str:
        if not (name := element.attributes.get(key, "").strip()):
            self.report.warn(element.location, f"<{element.tag}> has no {key}; it is ignored", "add one")
        return name
