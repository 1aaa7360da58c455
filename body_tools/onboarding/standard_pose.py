"""Proposes a standard pose that stands and is free of collisions, and says how well it does."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.onboarding.feet import Sole
from body_tools.onboarding.limbs import Limbs
from body_tools.onboarding.pair_rules import only
from body_tools.onboarding.posing import Poser
from body_tools.onboarding.skeleton import within_limits

# How far the arms are tried from the vertical, in radians, and the feet from where they are, in leg lengths.
_OUTWARD = np.radians([10, 15, 20, 28, 40, 60])
_SPREADS = (0.0, 0.02, 0.05, 0.1)
# How much of the usual bend of the knees is tried.
_DEPTHS = (1.0, 0.5)
# A hand should be this fraction of a leg's length from the body: 3 cm for a leg of 0.8 m.
_CLEARANCE = 0.04
# The turns of one joint that may part two links, in radians. A slide is scaled to its range.
_NUDGES = np.radians([5, 10, 15, 20, 30, 45])
_MOST_NUDGES = 40
# A sidecar has angles to 0.01 degree, and slides to 0.01 mm.
_ANGLE_STEP, _SLIDE_STEP = math.radians(0.01), 1e-5


def hang_arms(poser: Poser, q: Array, limbs: Limbs, checker: CollisionChecker, leg_length: float) -> Array:
    """Let two arms hang as near to the body as leaves room for the hands."""
    skeleton, body = poser.skeleton, poser.body
    arms, hands = set(), set()
    for arm in limbs.arms:
        arms |= {body.link_names[link] for link in skeleton.links_in(skeleton.subtree(arm[0]))}
        hands |= {body.link_names[link] for link in skeleton.links_in(skeleton.subtree(arm[-1]))}
    of_arms = only(body, [pair for pair in checker.pairs if not arms.isdisjoint(pair)])
    of_hands = only(body, [p for p in checker.pairs if not hands.isdisjoint(p) and not arms.issuperset(p)])
    tries = []
    for outward in _OUTWARD:
        pose = q
        for arm, side in zip(limbs.arms, (1, -1), strict=True):
            pose = poser.hang_arm(pose, arm, side, outward)
        faults = len(of_arms.colliding(pose)), len(of_hands.within(pose, _CLEARANCE * leg_length))
        tries.append((faults, pose))
        if not any(faults):
            break
    return min(tries, key=lambda each: each[0])[1]


def stand_clear(
    poser: Poser, q: Array, soles: Sequence[Sole], checker: CollisionChecker
) -> tuple[Array, list[Sole]]:
    """Stand, with the feet farther apart or the knees less bent if that keeps the legs from touching."""
    skeleton, names = poser.skeleton, poser.body.link_names
    legs = {part for sole in soles for part in skeleton.subtree(sole.leg.parts[0])}
    trunk = {skeleton.parent(sole.leg.parts[0]) for sole in soles}
    in_legs, below_waist = (
        {names[link] for link in skeleton.links_in(parts)} for parts in (legs, legs | trunk)
    )
    pairs = [pair for pair in checker.pairs if below_waist.issuperset(pair) and not in_legs.isdisjoint(pair)]
    of_legs, tries = only(poser.body, pairs), []
    for spread, depth in itertools.product(_SPREADS, _DEPTHS):
        pose, placed = poser.stand(q, soles, spread, depth)
        stance, touching = poser.stance(pose, placed), of_legs.colliding(pose)
        tries.append(((not stance.is_level, not stance.is_bent, len(touching)), pose, placed))
        if not touching:
            break
    return min(tries, key=lambda each: each[0])[1:]


def part_links(poser: Poser, q: Array, checker: CollisionChecker, held: Collection[int]) -> Array:
    """Part each pair that touches by the least turn of one joint, which is not that of a link in `held`."""
    body, hopeless = poser.body, set()
    above = body.topology.links_above
    for _ in range(_MOST_NUDGES):
        touching = checker.colliding(q)
        if (pair := next((pair for pair in touching if pair not in hopeless), None)) is None:
            break
        first, second = (above([body.link_index(name)]) for name in pair)
        poses = _nudged(body, q, poser.free_slots([link for link in first ^ second if link not in held]))
        freed = poses[~only(body, [pair]).batch_collides(poses)] if len(poses) else poses
        better = next((pose for pose in freed if set(checker.colliding(pose)) < set(touching)), None)
        if better is None:
            hopeless.add(pair)
        else:
            q = better
    return q


def rounded(body: Body, q: Array) -> Array:
    """Return the nearest pose within the limits that a sidecar can give with few digits."""
    steps = np.array(
        [_ANGLE_STEP if joint.joint_type == "revolute" else _SLIDE_STEP for joint in body.joints]
    )
    # A value right on a limit other than 0 might be past it once it is read back from degrees.
    lowest = np.ceil(body.lower_limits / steps + 1e-6 * (body.lower_limits != 0))
    highest = np.floor(body.upper_limits / steps - 1e-6 * (body.upper_limits != 0))
    short = np.clip(np.round(q / steps), lowest, highest) * steps
    return body.with_mimics(np.where((lowest <= highest) & (q != body.initial_pose), short, q))


def _nudged(body: Body, q: Array, slots: Sequence[int]) -> Array:
    """Return the poses that differ from `q` in one of the slots, the nearest first."""
    poses = []
    for size in _NUDGES:
        for slot in slots:
            joint = body.joints[slot]
            scale = 1.0 if joint.joint_type == "revolute" else min(joint.upper - joint.lower, 0.2)
            for sense in (1, -1):
                poses.append(q.copy())
                poses[-1][slot] += sense * size * scale
    return within_limits(body, np.array(poses)) if poses else np.empty((0, len(q)))
