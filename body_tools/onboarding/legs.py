"""Finds the legs: the limbs that reach the floor, have a knee, and hold all else clear of the floor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Z_AXIS, Array, nearest_axis
from body_tools.onboarding.findings import Finding, listed
from body_tools.onboarding.skeleton import Bend, Skeleton, unit, within_limits

LEG_WORDS = ("leg", "hip", "thigh", "knee", "shin", "shank", "calf", "ankle", "foot", "sole", "toe")
ARM_WORDS = ("arm", "elbow", "forearm", "wrist", "hand", "palm", "finger", "thumb", "gripper")

# These are fractions of the height of a limb's highest joint above the floor.
_REACHES_FLOOR = 0.2
_LOWEST_HIP = 0.6
_LOWEST_TRUNK = 0.5
_HIGHEST_TOE = 0.08
_SHORTEST_TOE = 0.05
# Legs are at least this fraction of the whole robot's size. The fingers at the end of an arm are not.
_SHORTEST_LEG = 0.2
_PARALLEL = 0.7
# A limb of up to so many joints is let down by these turns, if that lowers it by this fraction of its length.
_MOST_JOINTS = 8
_TURNS = np.radians([0, *range(-180, 181, 15)])
_LEAST_DROP = 0.2


class Leg(NamedTuple):
    """One leg.

    Attributes:
        parts: The parts from the hip to the foot, without toes or a wheel.
        knee: Its knee, or None.
        length: The way from the hip to the floor, in metres.
        has_ankle: Whether a joint below the knee can keep the foot level.
    """

    parts: tuple[int, ...]
    knee: Bend | None
    length: float
    has_ankle: bool


def find_legs(skeleton: Skeleton) -> tuple[Skeleton, list[Leg], Finding | None]:
    """Return the skeleton in a pose that has its legs below it, and two legs or four, or else why not."""
    parts = skeleton.subtree(skeleton.base)
    legs = [make_leg(skeleton, chain) for chain in _chains_to_floor(skeleton)]
    if (objection := _objection(skeleton, legs)) is None:
        return skeleton, legs, None
    # Some quadrupeds lie folded in their zero pose. Two limbs that are let down might be any arms.
    lowered = skeleton.at(_with_limbs_let_down(skeleton))
    legs = [make_leg(lowered, chain) for chain in _chains_to_floor(lowered)]
    if len(legs) == 4 and _objection(lowered, legs) is None:
        return lowered, legs, None
    return skeleton, [], _absence(skeleton, parts, objection)


def _absence(skeleton: Skeleton, parts: list[int], objection: str) -> Finding:
    feet = [
        link for link in skeleton.links_in(parts[1:]) if skeleton.is_called([link], "foot", "ankle", "sole")
    ]
    if len({skeleton.part_of[link] for link in feet}) < 2:
        return Finding("feet", "likely", f"none, as {objection}")
    names = listed(skeleton.body.link_names[link] for link in feet)
    way = nearest_axis(np.mean([skeleton.origin(link) for link in feet], axis=0) - skeleton.origin(parts[0]))
    if way[2] >= 0:
        axis = f"{'+' if way.sum() > 0 else '-'}{'XYZ'[int(np.argmax(np.abs(way)))]}"
        cause = f"the legs point along {axis}, but ROS has Z up (REP 103), so the model gets no feet"
        return Finding("model", "fault", f"{cause}; stand it upright with a fixed joint above its root")
    return Finding("feet", "unsure", f"none, as {objection}; if {names} are feet, list them by hand")


def leg_above(skeleton: Skeleton, foot: int, other_feet: Sequence[int]) -> Leg:
    """Return the leg of a link that is known to be a foot."""
    topology = skeleton.body.topology
    shared = topology.links_above(other_feet)
    path = [link for link in reversed(topology.path_to_root(foot)) if link not in shared]
    chain = [link for link in path if skeleton.body.links[link].is_movable]
    return _leg_of(skeleton, chain or [skeleton.part_of[foot]])


def make_leg(skeleton: Skeleton, chain: list[int]) -> Leg:
    """Return the leg that a chain of parts is, once its wheel or its toes are taken off."""
    floor = skeleton.points(chain[-1:])[:, 2].min()
    height = skeleton.origin(chain[0])[2] - floor
    while len(chain) > 1:
        step, axis = skeleton.origin(chain[-1]) - skeleton.origin(chain[-2]), skeleton.axis(chain[-1])
        ahead = abs(step @ np.cross(axis, Z_AXIS))
        is_low = skeleton.origin(chain[-1])[2] - floor < _HIGHEST_TOE * height
        is_toe = len(chain) > 3 and is_low and ahead > max(_SHORTEST_TOE * height, abs(step[2]))
        if not (is_toe or is_wheel(skeleton, chain[-1])):
            break
        chain = chain[:-1]
    return _leg_of(skeleton, chain)


def is_wheel(skeleton: Skeleton, part: int) -> bool:
    """Return whether a part turns freely and is round about its axis, or is called a wheel."""
    link, axis = skeleton.body.links[part], skeleton.axis(part)
    if skeleton.children[part] or link.joint_type != "revolute":
        return False
    if skeleton.is_called([part], "wheel"):
        return True
    if link.upper - link.lower < 2 * math.pi or abs(axis[2]) > _PARALLEL:
        return False
    across = unit(np.cross(axis, Z_AXIS))
    angles = np.linspace(0, 2 * math.pi, 8, endpoint=False)[:, None]
    directions = np.cos(angles) * across + np.sin(angles) * np.cross(axis, across)
    radii = ((skeleton.points([part]) - skeleton.origin(part)) @ directions.T).max(axis=0)
    return bool(radii.min() > 0.85 * radii.max() > 0)


def _leg_of(skeleton: Skeleton, chain: list[int]) -> Leg:
    points = skeleton.points(skeleton.subtree(chain[-1]))
    height = skeleton.origin(chain[0])[2] - points[:, 2].min()
    end = points[points[:, 2] <= points[:, 2].min() + 0.02 * abs(height)].mean(axis=0)
    # A wheel would make the ankle seem halfway down the leg.
    has_wheel = any(is_wheel(skeleton, part) for part in skeleton.children[chain[-1]])
    knee = (has_wheel and skeleton.bend(chain, skeleton.origin(chain[-1]))) or skeleton.bend(chain, end)
    below = chain[chain.index(knee.link) + 1 :] if knee else []
    has_ankle = knee is None or any(abs(skeleton.axis(part) @ knee.axis) > _PARALLEL for part in below)
    length = skeleton.length(chain) + float(np.linalg.norm(end - skeleton.origin(chain[-1])))
    return Leg(tuple(chain), knee, max(length, 1e-3), has_ankle)


def _with_limbs_let_down(skeleton: Skeleton) -> Array:
    """Return a pose in which each limb hangs low, by turns of the one or two joints that lower it most."""
    body, q = skeleton.body, skeleton.q.copy()
    for end in (part for part in skeleton.subtree(skeleton.base)[1:] if not skeleton.children[part]):
        chain = [end]
        while (above := skeleton.parent(chain[-1])) != skeleton.base and len(skeleton.children[above]) == 1:
            chain.append(above)
        hinges = [body.links[part] for part in chain if body.links[part].joint_type == "revolute"]
        slots = [body.joint_index(hinge.joint_name) for hinge in hinges]
        points = skeleton.points([end])
        tip = points[np.linalg.norm(points - skeleton.origin(end), axis=1).argmax()]
        length = skeleton.length(chain) + np.linalg.norm(tip - skeleton.origin(end))
        tip_end = np.linalg.solve(skeleton.T_world_links[end], [*tip, 1.0])
        for _ in range(2 if 1 < len(slots) <= _MOST_JOINTS else 0):
            turns = np.concatenate([np.outer(_TURNS, np.eye(1, len(q), slot)) for slot in slots])
            poses = within_limits(body, q + turns)
            heights = body.frame_pose(body.link_names[end], poses)[:, 2] @ tip_end
            if heights[0] - heights.min() > _LEAST_DROP * length:
                q = poses[heights.argmin()]
    return q


def _chains_to_floor(skeleton: Skeleton) -> list[list[int]]:
    """Return each limb that reaches the level of the lowest one, as its parts from the trunk down."""
    lowest = {
        part: float(skeleton.points([part])[:, 2].min()) for part in skeleton.subtree(skeleton.base)[1:]
    }
    floor = min(lowest.values(), default=0.0)
    height = {skeleton.base: 0.0}
    for part in lowest:
        height[part] = max(height[skeleton.parent(part)], skeleton.origin(part)[2] - floor)
    # For each part that leads to the floor, how near to it the part or one below it comes.
    gap = {part: z - floor for part, z in lowest.items() if z - floor < _REACHES_FLOOR * height[part]}
    for part in reversed(lowest):
        if part in gap:
            gap[skeleton.parent(part)] = min(gap[part], gap.get(skeleton.parent(part), math.inf))
    chains, pending = [], [[part] for part in skeleton.children[skeleton.base] if part in gap]
    for chain in pending:
        while below := [part for part in skeleton.children[chain[-1]] if part in gap]:
            hips = [part for part in below if skeleton.origin(part)[2] - floor > _LOWEST_HIP * height[part]]
            # A lone chain is a waist or a stand, however far down it forks. Other low forks are toes or rods.
            if len(forks := below if len(pending) == 1 else hips) > 1:
                pending += [[part] for part in forks]
                break
            chain.append(min(below, key=gap.__getitem__))
        else:
            chains.append(chain)
    return chains


def _objection(skeleton: Skeleton, legs: Sequence[Leg]) -> str | None:
    """Say why these limbs are no legs, or return None if they are."""
    if len(legs) < 2:
        return "no two limbs reach down to one floor"
    limbs = {part for leg in legs for part in skeleton.subtree(leg.parts[0])}
    links = skeleton.links_in(limbs)
    says_leg, says_arm = (skeleton.is_called(links, *words) for words in (LEG_WORDS, ARM_WORDS))
    if not all(
        abs(leg.knee.axis[2]) < _PARALLEL if leg.knee else says_leg and len(leg.parts) > 1 for leg in legs
    ):
        return (
            "it stands on wheels" if any(is_wheel(skeleton, part) for part in limbs) else "no limb has a knee"
        )
    if len(legs) not in (2, 4):
        return f"{len(legs)} limbs reach the floor, and not two or four"
    floor = skeleton.points(limbs)[:, 2].min()
    hips = np.array([skeleton.origin(leg.parts[0]) for leg in legs])
    height = hips[:, 2].min() - floor
    above = skeleton.body.topology.links_above(skeleton.parent(leg.parts[0]) for leg in legs)
    trunk = [part for part in skeleton.subtree(skeleton.base) if part in above and skeleton.vertices(part)]
    if trunk and skeleton.points(trunk)[:, 2].min() - floor < (
        0 if says_leg or len(legs) == 4 else _LOWEST_TRUNK * height
    ):
        return "its lowest limbs do not hold its trunk clear of the floor"
    joints = np.array([skeleton.origin(part) for part in skeleton.subtree(skeleton.base)[1:]])
    if height < _SHORTEST_LEG * max(np.ptp(joints, axis=0).max(), max(leg.length for leg in legs)):
        return "its lowest limbs are too short or too flat to stand on"
    if says_arm and not says_leg:
        return "its lowest limbs are named as arms or fingers"
    if len(legs) == 4 and not _is_in_two_pairs(hips - hips.mean(axis=0), 0.1 * height):
        return "its four lowest limbs are not a front pair and a hind pair"
    return None


def _is_in_two_pairs(hips: Array, tolerance: float) -> bool:
    """Return whether four points about the origin are each other's mirror images, and are not in a row."""
    mirrored = (hips * mirror for mirror in ([1, -1, 1], [-1, 1, 1]))
    gaps = (np.linalg.norm(hips[:, None] - images, axis=2).min(axis=1).max() for images in mirrored)
    return bool(np.abs(hips[:, :2]).min() > tolerance / 4 and min(gaps) < tolerance)


def find_forward(skeleton: Skeleton, legs: Sequence[Leg]) -> Array:
    """Return the horizontal direction in which the robot faces: +X, unless its legs clearly say otherwise."""
    forward = np.array([1.0, 0.0, 0.0])
    knees = [leg.knee for leg in legs if leg.knee]
    if knees and all(abs(knee.axis[0]) > 0.9 for knee in knees):
        forward = np.array([0.0, 1.0, 0.0])
    if len(legs) != 2:
        return forward
    # Toes point forward, a knee has its room on the side that swings the foot back, and left is left.
    votes = 0.0
    middle = np.mean([skeleton.origin(leg.parts[-1]) for leg in legs], axis=0)
    for leg in legs:
        ankle = skeleton.origin(leg.parts[-1])
        along = (skeleton.points(skeleton.subtree(leg.parts[-1])) - ankle) @ forward
        if leg.has_ankle and abs(toes := along.max() + along.min()) > 0.02 * leg.length:
            votes += np.sign(toes)
        if leg.knee and abs(room := leg.knee.room(skeleton.body)) > 0.5:
            votes -= np.sign(room * leg.knee.swing @ forward)
        says_left, says_right = (skeleton.is_called(leg.parts, word, word[0]) for word in ("left", "right"))
        votes += (says_left - says_right) * np.sign((ankle - middle) @ np.cross(Z_AXIS, forward))
    return -forward if votes <= (-4 if forward[0] else -1) else forward
