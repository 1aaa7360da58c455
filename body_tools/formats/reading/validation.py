"""The checks that every format shares: the links form one tree, and their numbers make sense."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.limits import MAX_LINKS, MAX_NAME_LENGTH, MAX_PARTS, enforce
from body_tools.formats.reading.parts import PARTS
from body_tools.formats.reading.report import Report
from body_tools.geometry.transforms import Z_AXIS, Array, frozen
from body_tools.model.mimics import narrow_limits, resolve_drives
from body_tools.model.parts import Device, Link

# Axes written with three or four digits are this far from unit length.
_AXIS_ROUNDING = 2e-3
_ANGLE_ROUNDING = 1e-9


def extra_joint_axis(axis: Sequence[float], location: Location) -> Array:
    if not 0 < (length := math.hypot(*axis)) < math.inf:
        raise ModelError(location, "the axis of the extra joint has no direction", "give a unit vector")
    return frozen([value / length for value in axis])


def order_links(links: Sequence[Link], root: Link, report: Report) -> list[Link]:
    """Return the links depth first from `root`, keeping the order of siblings.

    A repeated name, an unknown parent or a cycle of parents is an error.
    """
    enforce(len(links), MAX_LINKS, "links", root.location)
    by_name: dict[str, Link] = {root.name: root}
    for link in links:
        with report:
            if (first := by_name.setdefault(link.name, link)) is not link:
                cause = f"link '{link.name}' is already defined at {first.location}"
                raise ModelError(link.location, cause, "rename one of the two")
    children: dict[str, list[Link]] = {name: [] for name in by_name}
    for link in by_name.values():
        parent = root.name
        with report:
            parent = _parent_of(link, root, by_name, report)
        if link is not root:
            children[parent].append(link if link.parent == parent else replace(link, parent=parent))
    ordered = []
    pending = [root if root.parent is None else replace(root, parent=None)]
    for name in by_name:
        if name in children and not pending:
            cycle = _cycle_above(by_name, name)
            with report:
                cause = f"parent cycle: {' -> '.join([*cycle[:20], cycle[0]])}"
                place = report.place_of(by_name[cycle[0]], "parent")
                raise ModelError(place, cause, "give one of these links another parent")
            # Attach the cycle to the root, so that its links can still be checked.
            pending = [replace(by_name[cycle[0]], parent=root.name)]
        while pending:
            if (link := pending.pop()).name in children:
                ordered.append(link)
                pending += reversed(children.pop(link.name))
    return ordered


def _parent_of(link: Link, root: Link, by_name: dict[str, Link], report: Report) -> str:
    if link.parent is None:
        if link is not root:
            fix = f"give it one; only the root, '{root.name}', goes without"
            raise ModelError(link.location, f"link '{link.name}' has no parent", fix)
        return ""
    if link.parent not in by_name:
        cause = f"parent '{link.parent}' of link '{link.name}' is not defined"
        raise ModelError(report.place_of(link, "parent"), cause, report.suggest(link.parent, by_name))
    if link is root:
        cause = f"the root link '{link.name}' has a parent, which makes a cycle or leaves links unreached"
        raise ModelError(link.location, cause, "remove its parent, or name the real root in root_link")
    return link.parent


def _cycle_above(by_name: dict[str, Link], name: str) -> list[str]:
    visited: dict[str, int] = {}
    while name not in visited:
        visited[name] = len(visited)
        name = by_name[name].parent or name
    return list(visited)[visited[name] :]


def validate(draft: Draft, report: Report) -> list[Link]:
    """Return the draft's links with unit axes. Values that are not finite are errors; unlikely ones warn."""
    shapes = sum(max(len(link.visual_shapes), len(link.collision_shapes)) for link in draft.links)
    enforce(shapes, MAX_PARTS, PARTS, draft.links[0].location)
    links = []
    all_finite = _are_finite(draft.links)
    for link in draft.links:
        checked = None
        with report:
            _refuse_non_finite(link, all_finite)
            checked = _with_unit_axis(link, report)
            _warn_of_odd_values(checked, report)
        links.append(checked or Link(link.name, link.parent, link.joint_name, location=link.location))
    for device in draft.devices:
        if not np.isfinite(device.T_link_device).all():
            raise ModelError(device.location, f"the pose of device '{device.name}' is not finite")
    if not math.isfinite(sum(link.mass for link in links)):
        raise ModelError(links[0].location, "the total mass is not finite")
    named: list[Link | Device] = [*links, *draft.devices]
    for item in named:
        enforce(len(item.name), MAX_NAME_LENGTH, "characters in a name", item.location)
        if "\ufffd" in item.name:
            report.warn(item.location, f"the name '{item.name}' is not valid UTF-8", "save the file as UTF-8")
    _warn_of_odd_ids(links, report)
    _warn_of_mimic_limits(links, report)
    return links


def _are_finite(links: Sequence[Link]) -> bool:
    poses = [shape.transform for link in links for shape in (*link.visual_shapes, *link.collision_shapes)]
    stacks = (
        poses + [link.T_parent_link for link in links],
        [link.axis for link in links] + [link.center_of_mass for link in links],
        [link.inertia for link in links],
        [(link.mass, link.initial, link.joint_axis_inertia) for link in links],
    )
    return all(np.isfinite(stack).all() for stack in stacks)


def _refuse_non_finite(link: Link, known_finite: bool) -> None:
    if not (known_finite or _are_finite([link])):
        cause = f"link '{link.name}' has a transform, axis, mass or initial value that is not finite"
        raise ModelError(link.location, cause, "look for a huge number")
    if not (link.lower < math.inf and link.upper > -math.inf):
        raise ModelError(link.location, f"the range of joint '{link.joint_name}' holds no finite value")
    if math.isnan(link.velocity_lower) or math.isnan(link.velocity_upper):
        raise ModelError(link.location, f"a velocity limit of joint '{link.joint_name}' is not a number")


def _with_unit_axis(link: Link, report: Report) -> Link:
    length = math.hypot(*link.axis.tolist())
    if abs(length - 1) < 1e-15:
        return link
    if not 1e-12 < length < math.inf:
        if link.is_movable:
            cause = f"the axis of joint '{link.joint_name}' is {'zero' if length < 1 else 'too long'}"
            raise ModelError(report.place_of(link, "axis"), cause, "give a unit vector")
        return replace(link, axis=Z_AXIS)
    if link.is_movable and abs(length - 1) > _AXIS_ROUNDING:
        cause = f"the axis of joint '{link.joint_name}' has length {length:.6g}, and is normalised"
        report.warn(report.place_of(link, "axis"), cause, "write a unit vector: Choreonoid uses it as given")
    return replace(link, axis=link.axis / length)


def _warn_of_odd_values(link: Link, report: Report) -> None:
    if link.mass < 0:
        report.warn(
            report.place_of(link, "mass"),
            f"link '{link.name}' has a negative mass, {link.mass:g}",
            "check its sign",
        )
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = link.inertia.tolist()
    if max(abs(xy - yx), abs(xz - zx), abs(yz - zy)) > 1e-5 * max(abs(xx), abs(yy), abs(zz)):
        cause = f"the inertia of link '{link.name}' is not symmetric"
        report.warn(report.place_of(link, "inertia"), cause, "make xy, xz and yz equal to yx, zx and zy")
    if not link.is_movable:
        return
    joint = f"joint '{link.joint_name}'"
    if link.lower > link.upper:
        report.warn(
            report.place_of(link, "range"),
            f"the range of {joint} is reversed: {describe_range(link)}",
            "swap them",
        )
    elif link.mimic is None and not is_within_range(link, link.initial):
        cause = f"the initial value of {joint}, {describe_value(link, link.initial)}, is outside its range"
        report.warn(report.place_of(link, "initial"), cause, f"start it within {describe_range(link)}")
    if link.velocity_lower > link.velocity_upper:
        report.warn(
            report.place_of(link, "velocity"),
            f"the velocity range of {joint} is reversed",
            "put the lower limit first",
        )


def _warn_of_odd_ids(links: Sequence[Link], report: Report) -> None:
    by_id: dict[int, Link] = {}
    for link in links:
        first = by_id.setdefault(link.joint_id, link)
        if link.joint_id >= 0 and first is not link:
            cause = f"joint id {link.joint_id} of '{link.name}' is already that of '{first.name}'"
            report.warn(report.place_of(link, "id"), cause, "give each joint its own id")
    unused = 0
    for joint_id in sorted(by_id):
        if joint_id > unused:
            gap = f"id {unused} is" if joint_id == unused + 1 else f"ids {unused} to {joint_id - 1} are"
            fix = "renumber the joints, or keep an entry for each gap in standard_pose"
            report.warn(report.place_of(by_id[joint_id], "id"), f"joint {gap} not used", fix)
        unused = max(joint_id + 1, 0)


def _warn_of_mimic_limits(links: Sequence[Link], report: Report) -> None:
    # After an error, a leader may be missing.
    if not any(link.mimic for link in links) or report.has_errors():
        return
    joints = [link for link in links if link.is_movable]
    drives = resolve_drives(joints)
    limits, conflicts = narrow_limits(joints, drives)
    for slot in conflicts:
        follower, (leader, multiplier, offset) = joints[slot], drives[slot]
        ends = sorted(multiplier * end + offset if multiplier else offset for end in limits[leader])
        taken = " to ".join(dict.fromkeys(describe_value(follower, end) for end in ends))
        cause = (
            f"mimic joint '{follower.joint_name}' is never within its limits, {describe_range(follower)}: "
            f"following '{joints[leader].joint_name}' puts it at {taken}, so IK always fails"
        )
        report.warn(report.place_of(follower, "range"), cause, "correct its limits, multiplier or offset")


def is_within_range(link: Link, value: float) -> bool:
    return link.lower - _ANGLE_ROUNDING <= value <= link.upper + _ANGLE_ROUNDING


def describe_value(link: Link, value: float) -> str:
    return f"{math.degrees(value):.6g} deg" if link.joint_type == "revolute" else f"{value:.6g} m"


def describe_range(link: Link) -> str:
    return f"{describe_value(link, link.lower)} to {describe_value(link, link.upper)}"
