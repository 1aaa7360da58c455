"""The checked pairs of a robot and the bodies around it, apart from where those bodies stand."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.meshes import obb_trees_of
from body_tools.collision.rules import MOST_SHAPED_LINKS, Pair, PairRules, PairVerdict, check_switch
from body_tools.errors import InputError, UnknownNameError

ROBOT = ""


class Member(NamedTuple):
    """A body's rules, which hold its self-collision switch, and its other switch."""

    rules: PairRules
    collision_detection: bool


class Pairing:
    """`members` starts with the robot. With `robot_only`, each pair has a link of the robot."""

    def __init__(self, members: Mapping[str, Member], robot_only: bool = False) -> None:
        self.members = members
        self.robot_only = robot_only
        self.owners: dict[str, tuple[str, str]] = {}
        for owner, member in members.items():
            check_switch("collision_detection", member.collision_detection)
            for link in member.rules.body.link_names:
                if (name := _qualified(owner, link)) in self.owners:
                    raise InputError(f"two links would be called '{name}': give body '{owner}' another name")
                self.owners[name] = owner, link
        self._names = [
            _qualified(owner, link)
            for owner, member in members.items()
            if member.collision_detection
            for link in member.rules.active_links
        ]
        if len(self._names) > MOST_SHAPED_LINKS:
            raise InputError(f"collision queries take at most {MOST_SHAPED_LINKS} links with shapes in all")
        self.table: PairTable | None = None
        self.in_table = np.empty(0, dtype=bool)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the table, which holds pointers. The first query after unpickling builds it again."""
        return {**self.__dict__, "table": None}

    def owner(self, name: str) -> tuple[str, str]:
        if name not in self.owners:
            raise UnknownNameError("link", name, self.owners)
        return self.owners[name]

    @cached_property
    def of_robot(self) -> Pairing:
        return Pairing(self.members, robot_only=True)

    @cached_property
    def _indices(self) -> NDArray[np.intp]:
        """The pairs, as places in `_names`."""
        checked = np.ones((len(self._names),) * 2, dtype=bool)
        static: list[int] = []
        start = 0
        for rules in (member.rules for member in self.members.values() if member.collision_detection):
            stop = start + len(rules.active_links)
            checked[start:stop, start:stop] = rules.matrix
            fixed = set(rules.static_links)
            static += [row for row, link in enumerate(rules.active_links, start) if link in fixed]
            start = stop
        checked[np.ix_(static, static)] = False
        if self.robot_only:
            checked[[self.owners[name][0] != ROBOT for name in self._names]] = False
        return np.argwhere(np.triu(checked))

    @cached_property
    def pairs(self) -> list[Pair]:
        return [(self._names[first], self._names[second]) for first, second in self._indices.tolist()]

    def build_table(self) -> PairTable:
        """Read the meshes, and set `table` and which pairs are `in_table`: those with no empty link."""
        used = np.flatnonzero(np.bincount(self._indices.ravel()))
        names = [self._names[index] for index in used]
        links = [
            self.members[owner].rules.body.link(link) for owner, link in map(self.owners.__getitem__, names)
        ]
        trees = obb_trees_of(links)
        solid = np.array([tree is not None for tree in trees], dtype=bool)
        solid_of = np.full(len(self._names), -1)
        solid_of[used[solid]] = np.arange(solid.sum())
        solid_pairs = solid_of[self._indices]
        kept = solid_pairs.min(axis=1) >= 0
        places = {name: place for place, name in enumerate(self.owners)}
        robot = self.members[ROBOT].rules.body
        table = PairTable(
            robot.kinematic_tree,
            len(self.owners) - len(robot.links),
            [tree for tree in trees if tree is not None],
            [places[name] for name in compress(names, solid)],
            solid_pairs[kept],
            list(compress(self.pairs, kept.tolist())),
        )
        self.in_table, self.table = kept, table
        return table

    @cached_property
    def needed_joints(self) -> tuple[str, ...]:
        body = self.members[ROBOT].rules.body
        # Bit i of a link's mask stands for `_names[i]`. A joint matters if some pair has one end below it.
        below, partners = [0] * len(body.links), [0] * len(body.links)
        adjacent = np.zeros((len(self._names),) * 2, dtype=bool)
        adjacent[tuple(self._indices.T)] = True
        for row, bits in enumerate(np.packbits(adjacent | adjacent.T, axis=1, bitorder="little")):
            owner, link = self.owners[self._names[row]]
            if owner == ROBOT:
                index = body.link_index(link)
                below[index], partners[index] = 1 << row, int.from_bytes(bits.tobytes(), "little")
        slots = set()
        for index in range(len(body.links) - 1, 0, -1):
            if (drive := body.topology.link_drives[index]) and partners[index] & ~below[index]:
                slots.add(drive.slot)
            below[body.parent_indices[index]] |= below[index]
            partners[body.parent_indices[index]] |= partners[index]
        return tuple(body.joint_names[slot] for slot in sorted(slots))

    def explain(self, first: str, second: str) -> PairVerdict:
        ends = self.owner(first), self.owner(second)
        for owner, _ in ends:
            if not self.members[owner].collision_detection:
                whose = "the robot" if owner == ROBOT else f"body '{owner}'"
                return PairVerdict(False, f"collision detection is off for {whose}")
        if self.robot_only and all(owner != ROBOT for owner, _ in ends):
            return PairVerdict(False, "neither link is the robot's")
        if ends[0][0] == ends[1][0]:
            return self.members[ends[0][0]].rules.explain(ends[0][1], ends[1][1])
        for owner, link in ends:
            if verdict := self.members[owner].rules.explain_link(link):
                return (
                    verdict if owner == ROBOT else verdict._replace(reason=f"in '{owner}', {verdict.reason}")
                )
        if all(link in self.members[owner].rules.static_links for owner, link in ends):
            return PairVerdict(False, "both links are fixed to the world")
        return PairVerdict(True, "the links are of different bodies")


def _qualified(owner: str, link: str) -> str:
    return link if owner == ROBOT else f"{owner}/{link}"
