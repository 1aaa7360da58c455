"""Finds the axes of a sole in its foot link's frame: Z along the sole's normal, and X forward.

No file says which way a sole faces, and exporters leave a link's own axes turned in any way. But a robot
stands on its soles in its standard pose or in its zero pose, and an ankle's axes lie along the sole.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from body_tools.geometry.primitives import Box, Capsule, Cylinder
from body_tools.geometry.transforms import IDENTITY, Array, inverse, nearest_axis, transform, transform_points
from body_tools.model.additional import Foot
from body_tools.model.parts import Link
from body_tools.model.topology import Topology
from body_tools.model.tree_kernel import KinematicTree

# An axis that is this near to the vertical is meant to be the sole's normal.
_LEVEL, _SQUARE = math.cos(math.radians(2)), math.sin(math.radians(2))
# With no ankle to tell, a foot that is tilted by less than this stands badly, and its link is not turned.
_TILTED = math.cos(math.radians(10))
# An axis that is this near to the robot's heading runs along a foot whose toes turn in or out.
_AHEAD = math.cos(math.radians(20))
# The standard pose turns no foot farther than this from standing flat and pointing ahead.
_MOST_TURN = math.cos(math.radians(60))


def place_soles(
    feet: Sequence[Foot], links: Sequence[Link], topology: Topology, tree: KinematicTree, standard_pose: Array
) -> list[Array]:
    """Return T_link_sole for each foot."""
    if not feet:
        return []
    T_root_links, T_zero_links = (tree.fk(q, IDENTITY) for q in (standard_pose, 0 * standard_pose))
    indices = [topology.link_indices[foot.link] for foot in feet]
    # Below a floating joint the robot's top link stands for the root, as it does for base_footprint.
    top = next((link for link in topology.path_to_root(indices[0]) if links[link].is_floating), 0)
    R_world_root = links[0].T_parent_link[:3, :3] @ T_root_links[top, :3, :3]
    T_root_links, T_zero_links = (inverse(Ts[top]) @ Ts for Ts in (T_root_links, T_zero_links))
    centers = [transform_points(T_root_links[i], f.sole_center) for i, f in zip(indices, feet, strict=True)]
    R_stand_root = _standing_rotation(R_world_root, np.mean(centers, axis=0))
    soles = []
    for foot, index in zip(feet, indices, strict=True):
        R_stand_link = R_stand_root @ T_root_links[index, :3, :3]
        if R_stand_link[2, 2] > _LEVEL and R_stand_link[0, 0] > _AHEAD:
            soles.append(transform(foot.sole_center))
            continue
        R_root_link = T_zero_links[index, :3, :3]
        leg = [link for link in topology.path_to_root(index) if links[link].is_movable]
        axes = [T_zero_links[link, :3, :3] @ links[link].axis @ R_root_link for link in leg]
        is_posed = bool(standard_pose[topology.slots_above([index])].any())
        R_link_sole = _sole_rotation(links[index], R_stand_link, R_stand_root @ R_root_link, axes, is_posed)
        soles.append(transform(foot.sole_center, R_link_sole))
    return soles


def _sole_rotation(
    link: Link, R_stand_link: Array, R_zero_link: Array, leg_axes: Sequence[Array], is_posed: bool
) -> Array:
    """Return R_link_sole. `leg_axes` are those of the leg's joints, from the foot up, in the link's frame.

    The sole takes an axis of the link, or of a box or a rod on it, that is vertical in one of the poses or
    square to the ankle's axes. Failing that it is flat in the standard pose, as is a ball foot, which has no
    ankle.
    """
    boxes = [shape.transform[:3, :3] for shape in link.collision_shapes if isinstance(shape.geometry, Box)]
    frames = [np.eye(3), *(box / np.linalg.norm(box, axis=0) for box in boxes if np.linalg.det(box))]
    normals = [R_stand_link[2]]
    has_ankle = len(leg_axes) > 3
    if has_ankle:
        frames += _rod_frames(link, leg_axes[0], R_stand_link[2])
    if has_ankle or boxes:
        normals += [R_zero_link[2], _square_to(leg_axes[:2], R_stand_link[2])]
    # A zero pose need not stand flat, so without a standard pose the ankle knows better.
    flat = normals[0] if is_posed else normals[-1]
    if not has_ankle:
        flat = _axis_along([flat], frames, _TILTED, flat)
    up = _axis_along(normals, frames, _LEVEL, flat)
    # The heading follows from the sideways direction, which a pitch of the foot does not change.
    headings = [_unit(np.cross(R[1], up)) for R in (R_stand_link, R_zero_link)]
    return _axes(up, _axis_along(headings, frames, _AHEAD, headings[0])).T


def _rod_frames(link: Link, ankle_axis: Array, up: Array) -> Iterator[Array]:
    """Yield a frame for each long cylinder or capsule that lies level, and square to the ankle's axis."""
    for shape in link.collision_shapes:
        if isinstance(rod := shape.geometry, Capsule | Cylinder) and rod.height > 4 * rod.radius:
            along = _unit(shape.transform[:3, 1])
            if max(abs(along @ ankle_axis), abs(along @ up)) < _SQUARE:
                yield _axes(_unit(np.cross(along, ankle_axis)), along).T


def _square_to(axes: Sequence[Array], up: Array) -> Array:
    """Return the direction nearest `up` that is at right angles to those of the axes that lie about level."""
    level = np.array([axis for axis in axes if abs(axis @ up) < 0.6]).reshape(-1, 3)
    return _unit(up - level.T @ np.linalg.lstsq(level.T, up, rcond=0.3)[0]) if len(level) else up


def _axis_along(directions: Sequence[Array], frames: Sequence[Array], cosine: float, default: Array) -> Array:
    """Return an axis of one of the frames that lies along one of the directions, and is near the first."""
    for direction in directions:
        for frame in frames:
            axis: Array = frame @ nearest_axis(direction @ frame)
            if axis @ direction > cosine and axis @ directions[0] > _MOST_TURN:
                return axis
    return default


def _standing_rotation(R_world_root: Array, soles_root: Array) -> Array:
    """Return the root's rotation in a frame whose Z is up and whose X is the root's heading.

    Up is the world's Z, unless the file lays the robot down. `soles_root` is the middle of the soles.
    """
    up = R_world_root[2]
    if up[2] == 1 or -soles_root[2] > 2 * max(-soles_root @ up, 0.0):
        return np.eye(3)
    upright = nearest_axis(up)
    return _axes(up, np.eye(3)[0] if upright[2] > 0 else nearest_axis(R_world_root[0] * (upright == 0)))


def _axes(up: Array, ahead: Array) -> Array:
    """Return the rows forward, leftward and up. Forward is as near to `ahead` as it can be."""
    leftward = _unit(np.cross(up, ahead))
    return np.array([np.cross(leftward, up), leftward, up])


def _unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-300)
