"""Checks what was proposed, and words the findings."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from body_tools.collision import PairRules
from body_tools.collision.rules import Pair
from body_tools.errors import BodyToolsError, ModelError
from body_tools.geometry.transforms import Array
from body_tools.kinematics import Balance
from body_tools.model.body import Body
from body_tools.onboarding.feet import Sole
from body_tools.onboarding.findings import Finding, listed
from body_tools.onboarding.pair_rules import SAMPLES
from body_tools.onboarding.posing import Poser
from body_tools.onboarding.skeleton import Bend, Skeleton, unit

# In radians or metres.
_AT_A_LIMIT = 1e-3
_NEARLY_LEVEL = math.cos(math.radians(10))


def balance_margin(body: Body) -> float | None:
    """Return how far the centre of mass is inside the support polygon, or None if that is not known."""
    try:
        support = Balance(body).support(feet=[foot.link for foot in body.feet])
    except BodyToolsError:
        return None
    return support.margin if len(support.polygon) > 2 else None


def judge_pose(poser: Poser, q: Array, soles: Sequence[Sole], posed: Body) -> Iterator[Finding]:
    """Say how the robot stands in `q`, which is the standard pose of `posed`."""
    if poser.body.additional.standard_pose is not None:
        yield Finding("pose", "kept", "the model's own standard pose")
    elif not soles:
        moved = [name for name, a, b in zip(posed.joint_names, q, posed.initial_pose, strict=True) if a != b]
        yield Finding(
            "pose", "sure", f"the initial pose, but for {listed(moved)}" if moved else "the initial pose"
        )
    if not soles:
        return
    stance = poser.stance(q, soles)
    if stance.bends and stance.is_bent:
        ways = {"forward" if bend > 0 else "backward" for bend in stance.bends}
        text = f"knees bent {math.degrees(max(map(abs, stance.bends))):.0f} deg {' and '.join(sorted(ways))}"
        if len(soles) == 2 and "backward" in ways:
            yield Finding("pose", "unsure", f"{text}, as the file's limits or its own pose have them")
        else:
            yield Finding("pose", "sure", text)
    else:
        yield Finding("pose", "unsure", "the knees are not bent, and IK is at its worst on straight legs")
    if stance.is_level:
        yield Finding("pose", "sure", "soles flat and level" if soles[0].up is not None else "feet level")
    else:
        step = f"{stance.step * soles[0].leg.length * 1000:.1f} mm"
        text = f"the soles tilt by up to {math.degrees(stance.tilt):.1f} deg, and differ in height by {step}"
        yield Finding("pose", "unsure", text)
    if stance.is_level and (tilted := _tilted_sole_frames(posed)):
        text = f"{listed(tilted)} will not have Z up, as the foot link's axes suggest another normal"
        yield Finding("pose", "unsure", f"{text}; a collision box along the sole would settle it")
    if posed.mass <= 0:
        yield Finding("pose", "unsure", "the model has no mass, so its balance is not known")
    elif len(soles) == 2 and soles[0].up is None:
        yield Finding(
            "pose", "likely", "the centre of mass is over two feet without ankles, which cannot stand still"
        )
    elif (margin := balance_margin(posed)) is None:
        yield Finding("pose", "unsure", "the feet give no support polygon, so balance is not checked")
    else:
        side = "inside" if margin > 0 else "outside"
        text = f"the centre of mass is {abs(margin) * 1000:.0f} mm {side} the support polygon"
        yield Finding("pose", "sure" if margin > 0 else "unsure", text)


def _tilted_sole_frames(posed: Body) -> list[str]:
    """Name the sole frames that do not lie level. Loading places them without reading any mesh."""
    names = (sole.name for sole in posed.sole_frames)
    return [name for name in names if posed.frame_pose(name, posed.standard_pose)[2, 2] < _NEARLY_LEVEL]


def judge_shapes(
    solid: Body, from_visual: Sequence[str], faults: Mapping[str, ModelError]
) -> Iterator[Finding]:
    if from_visual:
        yield Finding(
            "collision", "likely", f"visual shapes stand in for missing ones on {listed(from_visual)}"
        )
    if unseen := [name for name in PairRules(solid).only_visual_links if name not in faults]:
        text = f"no collision shapes, so never checked: {listed(unseen)}; collision_from_visual can add them"
        yield Finding("collision", "unsure", text)
    if faults:
        first = next(iter(faults.values()))
        yield Finding("model", "fault", f"collisions of {listed(faults)} cannot be checked: {first}")


def judge_rules(
    before: PairRules, after: PairRules, always: list[Pair], rest: list[Pair]
) -> Iterator[Finding]:
    if not after.active_links:
        yield Finding("collision", "unsure", "no link has a collision shape, so nothing can collide")
        return
    checked = len(after.pairs)
    joined = len(before.pairs) - checked - len(always) - len(rest)
    dropped = f"; {joined} more are rigid or one moving joint apart" if joined else ""
    yield Finding("collision", "sure", f"checked pairs: {checked}{dropped}")
    if always:
        text = f"dropped, as they touch in all of {SAMPLES} random poses: {_pairs(always)}"
        yield Finding("collision", "likely", text)
    if rest:
        text = f"dropped, as they touch in the standard pose, though not in every pose: {_pairs(rest)}"
        yield Finding("collision", "unsure", text)


def locked_joints(body: Body) -> list[str]:
    return [joint.joint_name for joint in body.joints if joint.lower >= joint.upper and not joint.mimic]


def joints_at_limits(body: Body, q: Array) -> list[str]:
    rooms = np.minimum(q - body.lower_limits, body.upper_limits - q)
    return [name for name, room in zip(body.joint_names, rooms, strict=True) if room < _AT_A_LIMIT]


def file_faults(body: Body, forward: Array | None) -> Iterator[Finding]:
    """Name what is wrong in the model's own file, and limits what a sidecar can do for it."""
    if locked := locked_joints(body):
        yield Finding(
            "model", "fault", f"these joints cannot move, as their limits leave no range: {listed(locked)}"
        )
    if forward is not None and forward[0] < 1:
        way = "-X" if forward[0] else "along Y"
        text = f"the robot faces {way}, but ROS has X forward (REP 103); name its feet by link, not by side"
        yield Finding("model", "fault", text)


def unbent_knees(body: Body, q: Array, soles: Sequence[Sole]) -> Finding:
    """Name the knees that could not be bent, and the legs' other joints that are at a limit in `q`."""
    knees = [body.links[sole.leg.knee.link].joint_name for sole in soles if sole.leg.knee]
    others = {body.links[part].joint_name for sole in soles for part in sole.leg.parts}.difference(knees)
    text = f"within the legs' limits, no pose was found that stands with these knees bent: {listed(knees)}"
    if stopped := [name for name in joints_at_limits(body, q) if name in others]:
        text += f"; check the limits of {listed(stopped)}"
    return Finding("model", "fault", text)


def misplaced_shapes(skeleton: Skeleton, soles: Sequence[Sole]) -> Iterator[Finding]:
    """Name the shins whose shapes lie across the leg, as when a mesh was saved with another axis up."""
    knees = [sole.leg.knee for sole in soles if sole.leg.knee]
    if shins := [skeleton.body.link_names[knee.link] for knee in knees if _lies_across(skeleton, knee)]:
        text = (
            f"the shapes of {listed(shins)} lie across the leg, so the pose and the rules rest on shapes "
            "that are out of place; check their origins (as in RViz, a COLLADA file's up axis is not applied)"
        )
        yield Finding("model", "fault", text)


def _lies_across(skeleton: Skeleton, knee: Bend) -> bool:
    offsets = skeleton.points([knee.link]) - skeleton.origin(knee.link)
    along, length = unit(knee.lower), float(np.linalg.norm(knee.lower))
    across = np.linalg.norm(np.cross(offsets, along), axis=1).max()
    return bool(across > 0.75 * length and (offsets @ along).max() < 0.5 * length)


def _pairs(pairs: Sequence[Pair]) -> str:
    return listed(f"{first} with {second}" for first, second in pairs)
