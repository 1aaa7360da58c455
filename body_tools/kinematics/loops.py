"""The closed loops that a body's extra joints declare, and the joints that lie in each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from body_tools.geometry.chains.steps import frame_along
from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.model.body import Body
from body_tools.model.parts import ExtraJoint

# Ends that are nearer than this fraction of the loop's perimeter meet, but for rounding in the file.
_MEETING = 1e-4
# The bars of a planar linkage lie side by side, at most this fraction of its perimeter apart.
_LONGEST_PIN = 0.1


class Loop(NamedTuple):
    """One loop. It is closed when its joint's two frames coincide, but for the motions that `type` frees.

    Attributes:
        name: The names of its two links, as messages give them.
        type: The extra joint's type.
        first: The index of the first link.
        second: The index of the second link.
        T_first_joint: The joint's frame in the first link, turned so that its axis is Z.
        T_second_joint: The same in the second link.
        links: The links whose own joints lie in the loop.
        slots: The slots of `q` that move those joints.
        perimeter: The length of the way round the loop in the initial pose, in metres.
    """

    name: str
    type: str
    first: int
    second: int
    T_first_joint: Array
    T_second_joint: Array
    links: frozenset[int]
    slots: frozenset[int]
    perimeter: float


class Linkage(NamedTuple):
    """Loops that share joints, and so must be closed together, with the slots of all of them."""

    loops: tuple[Loop, ...]
    slots: frozenset[int]


def find_linkages(body: Body) -> list[Linkage]:
    """Return the body's loops, grouped by the joints that they share. A loop with no joint is left out."""
    if not body.extra_joints:
        return []
    T_root_links = body.fk(body.initial_pose, IDENTITY)
    linkages: list[Linkage] = []
    for joint in body.extra_joints:
        loop = _loop_of(body, joint, T_root_links)
        if loop.slots:
            joined = [linkage for linkage in linkages if linkage.slots & loop.slots]
            linkages = [linkage for linkage in linkages if not linkage.slots & loop.slots]
            loops = (*(other for linkage in joined for other in linkage.loops), loop)
            linkages.append(Linkage(loops, loop.slots.union(*(linkage.slots for linkage in joined))))
    return linkages


def _loop_of(body: Body, joint: ExtraJoint, T_root_links: Array) -> Loop:
    topology = body.topology
    first, second = map(body.link_index, joint.links)
    links = frozenset(topology.links_above([first]) ^ topology.links_above([second]))
    slots = frozenset(drive.slot for link in links if (drive := topology.link_drives[link]) is not None)
    T_root_ends = T_root_links[first] @ joint.T_first_joint, T_root_links[second] @ joint.T_second_joint
    up, down = ([link for link in topology.path_to_root(end) if link in links] for end in (first, second))
    corners = np.array([T_root_ends[0], *T_root_links[up + down[::-1]], T_root_ends[1]])[:, :3, 3]
    perimeter = float(np.linalg.norm(np.diff(corners, axis=0), axis=1).sum())
    T_joint_axis = frame_along(joint.axis)
    T_first_joint = joint.T_first_joint @ T_joint_axis
    T_second_joint = joint.T_second_joint @ T_joint_axis
    normal = _plane_normal(body, links, T_root_links)
    pin = T_root_ends[0][:3, :3] @ joint.axis
    if normal is not None and (joint.type == "ball" or (joint.type == "hinge" and _is_along(pin, normal))):
        # No joint of the loop can change this offset, so it is the length of a pin and no gap.
        offset = (corners[0] - corners[-1]) @ normal
        if abs(offset) <= _LONGEST_PIN * perimeter:
            T_second_joint[:3, 3] += offset * normal @ T_root_links[second, :3, :3]
    if all(np.array_equal(T[:3, :3], IDENTITY[:3, :3]) for T in (joint.T_first_joint, joint.T_second_joint)):
        # With no rotations given, the axis is the first link's, and the second link's axes may differ.
        T_second_first = inverse(T_root_links[second]) @ T_root_links[first] @ T_first_joint
        gap = (inverse(T_second_first) @ T_second_joint)[:3, 3]
        if np.linalg.norm(gap[:2] if joint.type == "piston" else gap) <= _MEETING * perimeter:
            T_second_joint[:3, :3] = T_second_first[:3, :3]
        elif joint.type != "fixed" and T_second_first[:3, 2] @ T_second_joint[:3, 2] < 0:
            T_second_joint[:3, 1:3] *= -1
    name = f"'{joint.links[0]}' and '{joint.links[1]}'"
    return Loop(name, joint.type, first, second, T_first_joint, T_second_joint, links, slots, perimeter)


def _plane_normal(body: Body, links: frozenset[int], T_root_links: Array) -> Array | None:
    """Return the normal of the plane in which all these joints move, or None if there is no such plane."""
    turning, sliding = (
        [T_root_links[i, :3, :3] @ body.links[i].axis for i in links if body.links[i].joint_type == kind]
        for kind in ("revolute", "prismatic")
    )
    if not turning or not all(_is_along(axis, turning[0]) for axis in turning):
        return None
    return None if any(abs(axis @ turning[0]) > 1e-7 for axis in sliding) else turning[0]


def _is_along(first: Array, second: Array) -> bool:
    return bool(np.linalg.norm(np.cross(first, second)) <= 1e-7)
