"""Finds each limb's knee or elbow, the value at which it is straight, and the way it should bend."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.ranges import JointRange
from body_tools.model.body import Body

# A hint or a limit nearer to straight than this says nothing about the side.
_CLEARLY_BENT = 0.1
# Where a knee is set off from the line of hip and ankle, a stretched leg is up to this far from straight.
_STRETCHED = 0.4
# A knee does not bend to a side with less room than this, if the other side has more.
_USEFUL_BEND = 0.8
_PARALLEL = math.cos(math.radians(20))


def mark_knees(
    body: Body,
    links: Sequence[int],
    ends: Mapping[int, Array],
    ranges: Sequence[JointRange],
    rods: Collection[int],
) -> None:
    """Set `straight`, `bend` and `overstretch` in `ranges`.

    `links` carry the joints that move, and `ends` has points in links' frames. `rods` are the links of loops
    that run beside a limb, and are no limbs themselves.
    """
    q = body.standard_pose
    T_root_links = body.fk(q, np.eye(4))
    limb_of = _limbs(body, rods)
    limbs: dict[int, list[int]] = {}
    for link in sorted(links):
        limbs.setdefault(limb_of[link], []).append(link)
    for limb, members in limbs.items():
        points = [T_root_links[link, :3, 3] for link in members]
        points += [
            (T_root_links[link] @ ends[link])[:3]
            for link in sorted(ends)
            if limb_of[link] == limb and link >= members[-1]
        ]
        axes = np.array([T_root_links[link, :3, :3] @ body.links[link].axis for link in members])
        found = find_knee(np.array(points), axes)
        if found is None:
            continue
        index, upper, lower = found
        knee = body.links[members[index]]
        slot = body.joint_index(knee.joint_name)
        if knee.mimic is None and ranges[slot].periodic:
            bent = math.atan2(np.cross(upper, lower) @ axes[index], upper @ lower)
            ranges[slot].straight = q[slot] - bent
            # A positive turn swings the lower segment along axis x lower, and so the knee the other way.
            forward = -(body.T_world_root[:3, :3] @ np.cross(axes[index], lower))[0]
            ranges[slot].bend = _side(ranges[slot], bent, q[slot] != knee.initial, forward)
            ranges[slot].overstretch = _overstretch(ranges[slot], knee.initial)


def _limbs(body: Body, rods: Collection[int]) -> list[int]:
    """Return for each link the first link of its limb. Limbs begin where the tree of movable joints forks."""
    leads_to_joint = [link.is_movable and index not in rods for index, link in enumerate(body.links)]
    for link in range(len(body.links) - 1, 0, -1):
        leads_to_joint[body.parent_indices[link]] |= leads_to_joint[link]
    branches = Counter(
        parent for parent, leads in zip(body.parent_indices, leads_to_joint, strict=True) if leads
    )
    limb_of = [0]
    for link, parent in enumerate(body.parent_indices[1:], 1):
        limb_of.append(link if leads_to_joint[link] and branches[parent] > 1 else limb_of[parent])
    return limb_of


def find_knee(points: Array, axes: Array) -> tuple[int, Array, Array] | None:
    """Find the joint whose axis is farthest from both ends of the limb, and the segments on its two sides."""
    origins = points[: len(axes)]
    levers = [np.linalg.norm(np.cross(end - origins, axes), axis=1) for end in (points[0], points[-1])]
    index = int(np.argmax(np.minimum(*levers)))
    shorter, longer = sorted(lever[index] for lever in levers)
    if shorter <= 0.25 * longer + 1e-9:
        return None
    to_hip = _segment(points, axes, index, range(index - 1, -1, -1), levers[0][index])
    return index, -to_hip, _segment(points, axes, index, range(index + 1, len(points)), levers[1][index])


def _segment(points: Array, axes: Array, knee: int, order: range, lever: float) -> Array:
    """Return the way from the knee to the hip or the ankle, as seen along the knee's axis."""
    offsets = points - points[knee]
    offsets -= np.outer(offsets @ axes[knee], axes[knee])
    spans = np.linalg.norm(offsets, axis=1)
    for end in order:
        # A joint that only twists the segment does not end it.
        twists = end < len(axes) and abs(axes[end] @ offsets[end]) > 0.7 * spans[end]
        if spans[end] > 0.3 * lever and not twists:
            break
    segment: Array = offsets[end]
    if end >= len(axes):
        return segment
    # A joint's origin may lie anywhere along its axis, which matters unless that is parallel to the knee's.
    near = [i for i in order if i < len(axes) and np.linalg.norm(offsets[i] - segment) < 0.6 * spans[end]]
    for other in near:
        if abs(axes[other] @ axes[knee]) > _PARALLEL:
            return np.array(offsets[other])
    # With no such joint, the end is the point of its axis that is nearest to the axes around it.
    rates, gaps = np.cross(axes[near], axes[end]), np.cross(axes[near], points[near] - points[end])
    slide = axes[end] * (rates * gaps).sum() / max((rates * rates).sum(), 0.1)
    return np.array(segment + slide - (slide @ axes[knee]) * axes[knee])


def _side(limits: JointRange, bent: float, is_posed: bool, forward: float) -> int:
    """Return the sign of a knee's proper bend. `is_posed` says that the standard pose gives the knee a value.

    The standard pose decides it, or else the side with more room, or else the one with the knee in front.
    """
    above, below = limits.upper - limits.straight, limits.straight - limits.lower
    own, other = (above, below) if bent > 0 else (below, above)
    if abs(bent) > (_CLEARLY_BENT if is_posed else _STRETCHED) and own > min(other, _USEFUL_BEND):
        return 1 if bent > 0 else -1
    room = min(above, math.pi) - min(below, math.pi)
    # Limits that are even about 0 say nothing, even if they are not so about the straight value.
    is_uneven = abs(room) > _CLEARLY_BENT and not abs(limits.upper + limits.lower) <= _CLEARLY_BENT
    return 1 if (room if is_uneven else forward) >= 0 else -1


def _overstretch(limits: JointRange, initial: float) -> float:
    """Return how far past straight the knee's stop is, or else its initial value, if that is not far."""
    for value in (limits.lower if limits.bend > 0 else limits.upper, initial):
        if (behind := limits.bend * (limits.straight - value)) < _STRETCHED:
            return max(behind, 0.0)
    return 0.0
