"""Finds the arms, the head and the torso, and makes the link groups and IK presets."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Z_AXIS, Array
from body_tools.model.additional import LinkGroup
from body_tools.onboarding.feet import Sole
from body_tools.onboarding.legs import ARM_WORDS, is_wheel
from body_tools.onboarding.skeleton import Skeleton

_FINGER_WORDS = ("finger", "thumb", "gripper", "jaw", "knuckle")
_HAND_NAME = re.compile(
    r"(hand|palm|tool0?|tcp|flange|(\b|_)ee)(_?(left|right|link|frame)|_[lr])*$", re.IGNORECASE
)
_HEAD_WORDS = ("head", "neck")
# These are fractions of a limb's length.
_LONGEST_FINGER = 0.35
_OFF_CENTER = 0.05
# Of the longest limb that is no leg.
_SHORTEST_ARM = 0.4
_ALIKE = 0.75


class Limbs(NamedTuple):
    """What a robot has besides legs. Each limb is its parts from the trunk outward, without fingers.

    Attributes:
        arms: The left and the right arm, or one arm, or none.
        head: The neck and the head, or the one link of a head that is fixed. It may be empty.
        torso: The parts between the hips and the shoulders. It may be empty.
    """

    arms: list[list[int]]
    head: list[int]
    torso: list[int]


def find_limbs(skeleton: Skeleton, soles: Sequence[Sole], forward: Array) -> Limbs:
    legs = {part for sole in soles for part in skeleton.subtree(sole.leg.parts[0])}
    parts = [part for part in skeleton.subtree(skeleton.base) if part not in legs]
    pelvis = [skeleton.parent(sole.leg.parts[0]) for sole in soles] or [skeleton.base]
    above = skeleton.body.topology.links_above
    branches = _Branches(skeleton, parts, above(pelvis))
    left = np.cross(Z_AXIS, forward)
    arms = branches.mirrored_arms(left) or branches.single_arm(is_biped=len(soles) == 2)
    chest = [skeleton.parent(arm[0]) for arm in arms]
    trunk = above([*pelvis, *chest])
    shared = set.intersection(*(above([part]) for part in [*pelvis, *chest]))
    torso = [part for part in parts if part in trunk - shared]
    taken = trunk | {arm[0] for arm in arms}
    starts = [part for part in parts[1:] if part not in taken and skeleton.parent(part) in trunk]
    head = _find_head(skeleton, [branches.chain(part) for part in starts], arms, left)
    on_chest = skeleton.links_in(chest if len(arms) == 2 else ())
    return Limbs(arms, head or [link for link in on_chest if skeleton.is_called([link], "head")][:1], torso)


def side_names(skeleton: Skeleton, soles: Sequence[Sole], forward: Array) -> list[str]:
    """Return "left" or "right" for each leg, after "front" or "hind" where there are more than two."""
    hips = np.array([skeleton.origin(sole.leg.parts[0]) for sole in soles]).reshape(-1, 3)
    feet = np.array([sole.center_at(skeleton.T_world_links) for sole in soles]).reshape(-1, 3)
    offsets = (hips + feet) - (hips + feet).sum(axis=0) / max(len(soles), 1)
    sides = ["left" if offset @ np.cross(Z_AXIS, forward) > 0 else "right" for offset in offsets]
    if len(soles) > 2:
        sides = [f"{'front' if o @ forward > 0 else 'hind'} {s}" for o, s in zip(offsets, sides, strict=True)]
    is_clear = len(soles) > 1 and len(set(sides)) == len(sides)
    return sides if is_clear else [str(number + 1) for number in range(len(soles))]


def link_groups(skeleton: Skeleton, soles: Sequence[Sole], limbs: Limbs, forward: Array) -> list[LinkGroup]:
    def group(name: str, links: Sequence[int]) -> LinkGroup:
        return LinkGroup(name, tuple(skeleton.body.link_names[link] for link in dict.fromkeys(links)))

    groups = []
    if soles:
        initials = (
            "".join(word[0] for word in side.split()) for side in side_names(skeleton, soles, forward)
        )
        legs = (
            group(f"{i.upper()}_LEG", [*s.leg.parts, s.link]) for i, s in zip(initials, soles, strict=True)
        )
        groups.append(LinkGroup("LEGS", tuple(legs)))
    arms = [[*arm, *hand_links(skeleton, arm)] for arm in limbs.arms]
    if len(arms) == 2:
        groups.append(LinkGroup("ARMS", (group("L_ARM", arms[0]), group("R_ARM", arms[1]))))
    elif arms:
        groups.append(group("ARM", arms[0]))
    return groups + [
        group(name, parts) for name, parts in (("TORSO", limbs.torso), ("HEAD", limbs.head)) if parts
    ]


def ik_presets(skeleton: Skeleton, soles: Sequence[Sole], limbs: Limbs) -> dict[str, list[str]]:
    """Return the bases: the feet for the waist, the waist for a foot, and the chest for a hand."""
    presets: dict[int, list[int]] = {}
    if soles:
        pelvis = min(skeleton.parent(sole.leg.parts[0]) for sole in soles)
        for waist in (skeleton.base, pelvis):
            if skeleton.body.links[waist].joint_type != "fixed":
                presets[waist] = [sole.link for sole in soles]
        for sole in soles:
            presets |= {link: [pelvis] for link in (sole.link, sole.marker) if link is not None}
    for arm in limbs.arms:
        presets |= {link: [skeleton.parent(arm[0])] for link in hand_links(skeleton, arm)}
    names = skeleton.body.link_names
    return {names[target]: [names[base] for base in bases] for target, bases in presets.items()}


def hand_links(skeleton: Skeleton, arm: Sequence[int]) -> list[int]:
    """Return the arm's last movable link, and the links on it that are named as a hand or a tool."""
    wrist, *fixed = skeleton.links_of[arm[-1]]
    return [wrist, *[link for link in fixed if _HAND_NAME.search(skeleton.body.link_names[link])][:3]]


class _Branches:
    """The longest chain below each part that is no leg, no wheel, and does not lead to the legs."""

    def __init__(self, skeleton: Skeleton, parts: list[int], to_legs: set[int]) -> None:
        self.skeleton, self.parts = skeleton, parts
        self.reach: dict[int, float] = {}
        self._next: dict[int, int] = {}
        for part in reversed(parts[1:]):
            # A wrist may be round and turn freely too, but it is farther from the base.
            is_near_base = skeleton.base in (parent := skeleton.parent(part), skeleton.parent(parent))
            if part in to_legs or (is_near_base and is_wheel(skeleton, part)):
                continue
            if ways := {child: self._reach_through(part, child) for child in self.below(part)}:
                self._next[part] = max(ways, key=ways.__getitem__)
                self.reach[part] = ways[self._next[part]]
            else:
                offsets = skeleton.points([part]) - skeleton.origin(part)
                self.reach[part] = float(np.linalg.norm(offsets, axis=1).max())

    def below(self, part: int) -> list[int]:
        return [child for child in self.skeleton.children[part] if child in self.reach]

    def chain(self, part: int) -> list[int]:
        """Return the longest chain from a part, up to where its fingers begin."""
        chain = [part]
        while (child := self._next.get(chain[-1])) is not None:
            is_short = self.reach[child] < _LONGEST_FINGER * self.reach[part]
            is_finger = len(self.below(chain[-1])) > 1 or self.skeleton.is_called([child], *_FINGER_WORDS)
            if is_short and is_finger and len(chain) > 2:
                break
            chain.append(child)
        return chain

    def mirrored_arms(self, left: Array) -> list[list[int]]:
        """Return the longest two alike limbs that leave one part on its two sides, the left one first."""
        longest, pairs = max(self.reach.values(), default=0.0), {}
        for part in self.parts:
            long = [child for child in self.below(part) if self.reach[child] > _SHORTEST_ARM * longest]
            # More limbs of one length than two are the fingers of a hand.
            if len(self._alike(long)) > 2:
                continue
            for pair in itertools.combinations(long, 2):
                shorter, longer = sorted(self.reach[child] for child in pair)
                first, second = map(self.chain, pair)
                if min(len(first), len(second)) > 1 and shorter > _ALIKE * longer:
                    apart = (self.skeleton.origin(first[1]) - self.skeleton.origin(second[1])) @ left
                    if abs(apart) > 2 * _OFF_CENTER * longer:
                        pairs[shorter] = [first, second] if apart > 0 else [second, first]
        arms = pairs[max(pairs)] if pairs else []
        return [] if any(self.skeleton.is_called(arm[:1], *_FINGER_WORDS) for arm in arms) else arms

    def single_arm(self, is_biped: bool) -> list[list[int]]:
        """Return the longest chain of three joints or more, from the last place where the tree forks."""
        if not self.reach:
            return []
        chain = self.chain(max(reversed(self.reach), key=self.reach.__getitem__))
        if any(len(self._alike(self.below(self.skeleton.parent(part)))) > 1 for part in chain):
            return []
        forks = [index for index, part in enumerate(chain[:-3]) if len(self.below(part)) > 1]
        chain = chain[forks[-1] + 1 :] if forks else chain
        is_named = self.skeleton.is_called(chain, *ARM_WORDS)
        # On a biped, a lone chain is more often its spine and neck.
        is_other = is_biped or self.skeleton.is_called(chain, *_HEAD_WORDS)
        return [chain] if len(chain) > 2 and (is_named or not is_other) else []

    def _alike(self, parts: list[int]) -> list[int]:
        """Return those of the parts whose chains are about as long as the longest."""
        return [part for part in parts if self.reach[part] > _ALIKE * max(map(self.reach.__getitem__, parts))]

    def _reach_through(self, part: int, child: int) -> float:
        return self.skeleton.length([part, child]) + self.reach[child]


def _find_head(skeleton: Skeleton, chains: list[list[int]], arms: list[list[int]], left: Array) -> list[int]:
    """Return the highest chain that is named as a head, or else that is between and above the shoulders."""
    heads = []
    for chain in chains:
        # Eyes and scanners may follow.
        if named := [part for part in chain if skeleton.is_called(skeleton.links_of[part], *_HEAD_WORDS)]:
            heads.append(chain[: chain.index(named[-1]) + 1])
    if not heads and len(arms) == 2:
        shoulders = np.array([skeleton.origin(arm[1]) for arm in arms])
        middle, width = shoulders.mean(axis=0), abs((shoulders[0] - shoulders[1]) @ left)
        offsets = [skeleton.origin(chain[-1]) - middle for chain in chains]
        heads = [c for c, o in zip(chains, offsets, strict=True) if o[2] > 0 and abs(o @ left) < width / 4]
    return max(heads, key=lambda chain: skeleton.points(chain[-1:])[:, 2].max(), default=[])
