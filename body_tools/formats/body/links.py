"""The entries of `links`: plain links, sub-bodies and continuous tracks."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from body_tools.diagnostics import Location
from body_tools.formats.body.elements import ElementReader, node_type
from body_tools.formats.body.joints import read_joint
from body_tools.formats.body.values import read_inertia, read_pose, read_rotation, read_translation
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.limits import MAX_LINKS, MAX_NAME_LENGTH, MAX_PARTS, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import PARTS, TRIANGLES, Contents, Group, Mass, combine, flatten
from body_tools.formats.reading.report import LinkKey
from body_tools.formats.reading.sources import locate_model
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Sequence
from body_tools.geometry.transforms import IDENTITY_ROTATION, ORIGIN, frozen, transform
from body_tools.model.parts import Device, ExtraJoint, Link

# These become fields of a Link. Its other keys stay in `Link.info`.
FIELD_KEYS = key_set(
    "type name parent joint_name translation rotation joint_type* joint_axis* joint_id* joint_angle* "
    "joint_displacement* joint_range* max_joint_velocity* joint_velocity_range* max_joint_effort "
    "joint_axis_inertia mass center_of_mass* inertia elements import"
)
_LINK_KEYS = FIELD_KEYS | key_set("material gear_ratio* rotor_inertia* actuation_mode*")
_SUB_BODY_KEYS = _LINK_KEYS | key_set("uri prefix suffix device_prefix* joint_id_offset*")
_TRACK_KEYS = key_set("numJoints joint_offset* initialJointAngles")
_MOTION_KEYS = (
    "joint_axis*|joint_range*|joint_id*|joint_angle*|joint_displacement*|max_joint_velocity*|"
    "joint_velocity_range*|max_joint_effort"
)
_ENTRY_TYPES = ("Link", "SubBody", "ContinuousTrack", "Skip")
_SPELLINGS = {
    "axis": "joint_axis*",
    "id": "joint_id*",
    "range": "joint_range*",
    "initial": "joint_displacement*|joint_angle*|joint_range*",
    "velocity": "max_joint_velocity*|joint_velocity_range*",
}


class LinkReader:
    """Collects the links, devices and extra joints of one Body file."""

    def __init__(self, context: Context, elements: ElementReader, directory: Path, angle_unit: float) -> None:
        self._context, self._elements = context, elements
        self._directory, self._angle_unit = directory, angle_unit
        self.links: list[Link] = []
        # Links below a sub-body's root come before the children that this file gives to the same parents.
        self.inner_links: list[Link] = []
        self.devices: list[Device] = []
        self.extra_joints: list[ExtraJoint] = []
        self.sub_bodies: list[tuple[Mapping, Draft]] = []

    def read_entry(self, item: Node, keyed_type: str) -> None:
        node = item.as_mapping("an entry of links")
        kind = node_type(node, keyed_type) or "Link"
        if kind == "Link":
            node.warn_of_misspellings(_LINK_KEYS)
            _warn_of_missing_joint_type(node)
            link, devices = self._read_link(node)
            self.links.append(link)
            self.devices += devices
        elif kind == "SubBody":
            self._read_sub_body(node)
        elif kind == "ContinuousTrack":
            self._read_track(node)
        elif kind != "Skip":
            raise node.error(f"a {kind} cannot be in links", self._context.report.suggest(kind, _ENTRY_TYPES))

    def _read_link(self, node: Mapping) -> tuple[Link, list[Device]]:
        report = self._context.report
        name = node.text("name")
        if not name:
            name = f"link_{len(self.links)}" if self.links else "Root"
            node.warn(f"the link has no name, so it is called '{name}'", "give it a 'name'")
        fields: dict[str, Any] = {}
        with report:
            fields["T_parent_link"] = read_pose(node, self._angle_unit)
        with report:
            fields |= read_joint(node, self._angle_unit)
        with report:
            fields |= {"joint_name": node.text("joint_name"), "info": _read_info(node)}
        contents = self._read_contents(node)
        with report:
            fields["mass"], fields["center_of_mass"], fields["inertia"] = _read_mass(
                node, name, contents.masses
            )
        report.key_finders[node.location] = functools.partial(_place_of, node)
        link = Link(
            name,
            parent=node.text("parent") or None,
            visual_shapes=tuple(contents.visual),
            collision_shapes=tuple(contents.collision),
            location=node.location,
            **fields,
        )
        return link, [replace(device, link=name) for device in contents.devices]

    def _read_contents(self, node: Mapping) -> Contents:
        if (elements := node.get("elements")) is not None:
            with self._context.report:
                group = Group(self._elements.read(elements, self._directory), elements.location)
                self._context.spend(group.size, MAX_PARTS, PARTS, elements.location)
                self._context.spend(group.triangles, MAX_TRIANGLES, TRIANGLES, elements.location)
                return flatten(group)
        return Contents([], [], [], [])

    def _check_link_count(self, count: int, node: Mapping) -> None:
        enforce(len(self.links) + len(self.inner_links) + count, MAX_LINKS, "links", node.location)
        self._context.spend(count, 2 * MAX_LINKS, "links copied by sub-bodies and tracks", node.location)

    def _read_track(self, node: Mapping) -> None:
        node.warn_of_misspellings(_LINK_KEYS | _TRACK_KEYS)
        owner = "the ContinuousTrack"
        node.require("parent", owner)
        count = node.require("numJoints", owner).as_integer("numJoints")
        if count < 3:
            raise node.entries["numJoints"].error(f"numJoints must be 3 or more, not {count}")
        self._check_link_count(count, node)
        offset = node.require("joint_offset*", owner).as_numbers("joint_offset", 3)
        angles = [0.0, *(node.numbers("initialJointAngles") or []), *[0.0] * count]
        shoe, devices = self._read_link(node)
        enforce(len(shoe.name), MAX_NAME_LENGTH, "characters in a name", node.location)
        shoe = replace(shoe, info={key: value for key, value in shoe.info.items() if key not in _TRACK_KEYS})
        first = replace(shoe, name=f"{shoe.name}0", joint_name="", joint_type="free", initial=0.0)
        self.links.append(first)
        self.devices += [replace(device, link=first.name) for device in devices]
        T_parent_link = frozen(transform(offset, shoe.T_parent_link[:3, :3]))
        shoe = replace(shoe, joint_type="revolute", T_parent_link=T_parent_link)
        for index in range(1, count):
            name, parent = f"{shoe.name}{index}", f"{shoe.name}{index - 1}"
            initial = angles[index] * self._angle_unit
            self.links.append(replace(shoe, name=name, joint_name=name, parent=parent, initial=initial))

    def _read_sub_body(self, node: Mapping) -> None:
        node.warn_of_misspellings(_SUB_BODY_KEYS)
        uri = node.require("uri", "the SubBody")
        path = locate_model(uri.as_text("uri"), self._directory, uri.location, self._context.report)
        draft = self._context.read_model(path, uri.location)
        self._check_link_count(len(draft.links), node)
        self._context.spend(len(draft.devices) + len(draft.extra_joints), MAX_PARTS, PARTS, node.location)
        prefix, suffix = node.text("prefix"), node.text("suffix")
        device_prefix = node.text("device_prefix*", prefix)
        enforce(len(prefix + suffix + device_prefix), MAX_NAME_LENGTH, "characters in a name", node.location)
        id_offset = int(node.number("joint_id_offset*", 0))

        def rename(name: str) -> str:
            return f"{prefix}{name}{suffix}"

        root, *inner = (
            replace(
                link,
                name=rename(link.name),
                parent=link.parent and rename(link.parent),
                joint_name=rename(link.joint_name),
                joint_id=max(link.joint_id + id_offset, -1) if link.joint_id >= 0 else -1,
                mimic=link.mimic and replace(link.mimic, joint=rename(link.mimic.joint)),
            )
            for link in draft.links
        )
        self.devices += [replace(d, name=device_prefix + d.name, link=rename(d.link)) for d in draft.devices]
        for joint in draft.extra_joints:
            self.extra_joints.append(replace(joint, links=(rename(joint.links[0]), rename(joint.links[1]))))
        self.links.append(self._attach(root, node))
        self.inner_links += inner
        self.sub_bodies.append((node, draft))

    def _attach(self, root: Link, node: Mapping) -> Link:
        """A sub-body's root, with the values that the SubBody node replaces."""
        T_parent_link = root.T_parent_link.copy()
        if (translation := read_translation(node)) is not None:
            T_parent_link[:3, 3] = translation
        if (R := read_rotation(node, self._angle_unit)) is not None:
            T_parent_link[:3, :3] = R
        contents = self._read_contents(node)
        self.devices += [replace(device, link=root.name) for device in contents.devices]
        self._context.report.key_finders[node.location] = functools.partial(_place_of, node)
        attached = replace(
            root,
            parent=node.text("parent") or None,
            T_parent_link=T_parent_link,
            visual_shapes=(*root.visual_shapes, *contents.visual),
            collision_shapes=(*root.collision_shapes, *contents.collision),
            location=node.location,
            **read_joint(node, self._angle_unit, root.joint_type),
        )
        if node.key("mass|center_of_mass*|inertia") or any(body.mass for body in contents.masses):
            node.warn("the mass that a SubBody node gives is ignored", "set it in the sub-body's own file")
        if root.joint_type == "fixed":
            _warn_of_missing_joint_type(node)
        if attached.is_movable and node.key("joint_range*") is None and root.upper - root.lower < np.inf:
            node.warn(f"as a sub-body's root, '{root.name}' loses its limits", "restate joint_range here")
        return attached


def _warn_of_missing_joint_type(node: Mapping) -> None:
    if node.key("joint_type*") or node.text("actuation_mode*") == "jointSurfaceVelocity":
        return
    if key := node.key(_MOTION_KEYS):
        cause = f"the link has '{key}' but no 'joint_type', so its joint is fixed"
        node.keys[key].warn(cause, "add 'joint_type: revolute' or 'prismatic', or 'fixed' if that is meant")


def _place_of(node: Mapping, key: LinkKey) -> Location | None:
    spelling = node.key(_SPELLINGS.get(key, key))
    return None if spelling is None else node.keys[spelling].location


def _read_mass(node: Mapping, name: str, rigid_bodies: list[Mass]) -> Mass:
    mass_node, center, inertia = node.get("mass"), node.numbers("center_of_mass*", 3), read_inertia(node)
    if mass_node is None and not rigid_bodies:
        node.warn(f"link '{name}' has no mass, so it counts as 1 kg", "give its mass, or write 'mass: 0'")
    default = 0.0 if rigid_bodies else 1.0
    own = Mass(
        default if mass_node is None else mass_node.as_number("mass"),
        ORIGIN if center is None else frozen(center),
        default * IDENTITY_ROTATION if inertia is None else inertia,
    )
    return combine([*rigid_bodies, own] if own.mass or own.inertia.any() else rigid_bodies)


def _read_info(node: Mapping) -> dict[str, Any]:
    entries = dict(node.entries)
    if (imports := node.get("import")) is not None:
        for imported in reversed(imports.items) if isinstance(imports, Sequence) else [imports]:
            mapping = imported.as_mapping("import")
            if unread := [key for key in mapping.entries if key in FIELD_KEYS and key not in node.entries]:
                cause = f"import does not bring in {', '.join(unread)}"
                node.keys["import"].warn(cause, "merge joint, mass and shape keys with '<<'")
            entries = mapping.entries | entries
    return {key: value.plain() for key, value in entries.items() if key not in FIELD_KEYS}
