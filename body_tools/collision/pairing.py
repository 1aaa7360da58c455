"""The checked pairs of a robot and the bodies around it, apart from where those bodies stand.

Nothing here does work in Python for each body or pair unless it is asked to list them, so that a world of
hundreds of bodies can change between any two queries.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.collision.kernels.link_sets import LinkSet, checked_pairs, static_pairs
from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.members import ROBOT, Member, carrying, qualified
from body_tools.collision.rules import MOST_SHAPED_LINKS, Pair, PairRules, PairVerdict
from body_tools.errors import InputError, UnknownNameError
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body

STATIC_REASON = (
    "both links are fixed to the world, so a contact between them is not reported; "
    "make either body movable to check them"
)


class Part(NamedTuple):
    """One link of a body, or the whole body if `link` is None."""

    owner: str
    link: str | None

    def covers(self, other: Part) -> bool:
        return self.owner == other.owner and self.link in (None, other.link)


class Override(NamedTuple):
    """Lets two parts touch, or takes that back. It never adds a pair that the bodies' own rules leave out."""

    first: Part
    second: Part
    checked: bool
    reason: str
    rule: CollisionRule | None = None


@dataclass(frozen=True, eq=False)
class Pairing:
    """`members` starts with the robot. With `robot_only`, each pair has a link that the robot carries.

    `owners` gives the body and the link for each name in a pair, and `carrier` is the robot with all
    that it holds.
    """

    members: Mapping[str, Member]
    owners: Mapping[str, Part]
    carrier: Body
    shaped_count: int
    overrides: tuple[Override, ...] = ()
    robot_only: bool = False

    @classmethod
    def of_robot(cls, robot: Member) -> Pairing:
        return cls({}, {}, robot.rules.body, 0).with_new_member(robot)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what holds pointers. The first query after unpickling builds it again."""
        return {name: value for name, value in vars(self).items() if name not in ("table", "_sets")}

    def with_new_member(self, member: Member) -> Pairing:
        """Add a body. One that has its name is replaced, and its allowed contacts go with it."""
        rest = self.without_member(member.name) if member.name in self.members else self
        names = {
            qualified(member.name, link): Part(member.name, link) for link in member.rules.body.link_names
        }
        if taken := [name for name in names if name in rest.owners]:
            raise InputError(
                f"two links would be called '{taken[0]}': give body '{member.name}' another name"
            )
        return self._with(member, {**rest.owners, **names}, rest.overrides)

    def with_member(self, member: Member) -> Pairing:
        """Change the rules or the switches of a body."""
        return self._with(member, self.owners, self.overrides)

    def _with(self, member: Member, owners: Mapping[str, Part], overrides: tuple[Override, ...]) -> Pairing:
        old, members = self.members.get(member.name), {**self.members, member.name: member}
        count = self.shaped_count + len(member.link_set.names) - (len(old.link_set.names) if old else 0)
        if count > MOST_SHAPED_LINKS:
            raise InputError(f"collision queries take at most {MOST_SHAPED_LINKS} links with shapes in all")
        carrier = _carrier(members) if member.attachment else self.carrier
        return Pairing(members, owners, carrier, count, overrides, self.robot_only)

    def without_member(self, name: str) -> Pairing:
        members, owners = dict(self.members), dict(self.owners)
        gone = members.pop(name)
        for link in gone.rules.body.link_names:
            del owners[qualified(name, link)]
        overrides = tuple(
            each for each in self.overrides if name not in (each.first.owner, each.second.owner)
        )
        carrier = _carrier(members) if gone.attachment else self.carrier
        count = self.shaped_count - len(gone.link_set.names)
        return Pairing(members, owners, carrier, count, overrides, self.robot_only)

    def with_overrides(self, overrides: Iterable[Override]) -> Pairing:
        return replace(self, overrides=(*self.overrides, *overrides))

    def with_rule(self, rule: CollisionRule, owner: str) -> Pairing:
        """Apply a rule that was added for `owner`. It may also name any other link, as pairs do."""
        if (
            not isinstance(rule, CollisionRule)
            or not isinstance(rule.links, Collection)
            or isinstance(rule.links, str)
        ):
            return self._with_own_rule(rule, owner, [Part(owner, None)])
        own = self.members[owner].rules.body.link_names
        parts = [Part(owner, name) if name in own else self.owner(name) for name in rule.links]
        pairing = self
        for name in dict.fromkeys(part.owner for part in parts) or (owner,):
            listed = [part for part in parts if part.owner == name]
            local = replace(rule, links=tuple(part.link or "" for part in listed))
            pairing = pairing._with_own_rule(rule if local == rule else local, name, listed)
        if not rule.kind.endswith("group"):
            return pairing
        enables = rule.kind.startswith("enabled")
        reason = f"disabled by {rule.kind}: [{', '.join(rule.links)}] (an added rule)"
        # A body's own rules disable the pairs within it, but only an override undoes an override.
        return pairing.with_overrides(
            Override(first, second, enables, reason, rule)
            for first, second in combinations(parts, 2)
            if (bool(self.overrides) if enables else first.owner != second.owner)
        )

    def _with_own_rule(self, rule: CollisionRule, owner: str, parts: list[Part]) -> Pairing:
        old = self.members[owner].rules
        new = PairRules(old.body, (*old.extra_rules, rule), old.default_chain_level, old.self_collision)
        pairing = self.with_member(replace(self.members[owner], rules=new))
        if rule.kind != "enabled_links":
            return pairing
        others = {part.owner for each in self.overrides for part in (each.first, each.second)}
        return pairing.with_overrides(
            Override(part, Part(other, None), True, "", rule) for part in parts for other in others
        )

    def owner(self, name: str) -> Part:
        if name not in self.owners:
            raise UnknownNameError("link", name, self.owners)
        return self.owners[name]

    def part(self, name: str) -> Part:
        """Find the link or the whole body that has this name."""
        if not isinstance(name, str):
            raise InputError(f"a link or a body goes by its name, not by {name!r}")
        if name in self.owners and name in self.members:
            raise InputError(
                f"'{name}' is both a link and a body: name one of the body's links, as '{name}/...'"
            )
        if name not in self.owners and name not in self.members:
            raise UnknownNameError("link or body", name, [*self.owners, *filter(None, self.members)])
        return self.owners.get(name) or Part(name, None)

    @cached_property
    def robot_pairs_only(self) -> Pairing:
        return replace(self, robot_only=True)

    @cached_property
    def pairs(self) -> list[Pair]:
        names = self._names
        return [(names[first], names[second]) for first, second in self._indices.tolist()]

    @cached_property
    def table(self) -> PairTable:
        """The pairs with their OBB trees. Making it reads the meshes, and may raise ModelError."""
        return PairTable(self.carrier.kinematic_tree, self._sets, self._indices)

    def static_table(self, focus: Iterable[str]) -> PairTable | None:
        """Return the pairs of these bodies that are skipped as static, or None if there are none."""
        chosen = {self.members[name].link_set for name in focus}
        pairs = static_pairs(self._sets, self._kernel_overrides(), chosen)
        return PairTable(self.carrier.kinematic_tree, self._sets, pairs) if len(pairs) else None

    @cached_property
    def first_poses(self) -> dict[str, int]:
        """For each body that stands in the world, where its links start among those of all such bodies."""
        standing = [member for member in self.members.values() if not member.is_carried]
        starts = accumulate((len(member.rules.body.links) for member in standing), initial=0)
        return {member.name: start for member, start in zip(standing, starts, strict=False)}

    def carried_link(self, name: str) -> int:
        """Return the link's index in `carrier`, or -1 if it stands in the world."""
        return self.carrier.link_index(name) if self.members[self.owner(name).owner].is_carried else -1

    @cached_property
    def needed_joints(self) -> tuple[str, ...]:
        body, names = self.carrier, self._names
        # Bit i of a link's mask stands for `names[i]`. A joint matters if some pair has one end below it.
        below, partners = [0] * len(body.links), [0] * len(body.links)
        adjacent = np.zeros((len(names),) * 2, dtype=bool)
        adjacent[tuple(self._indices.T)] = True
        for row, bits in enumerate(np.packbits(adjacent | adjacent.T, axis=1, bitorder="little")):
            if (index := self.carried_link(names[row])) >= 0:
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
        verdict = self._explain_by_rules(*ends)
        for each in reversed(self.overrides if verdict.checked or verdict.reason == STATIC_REASON else ()):
            if any(each.first.covers(one) and each.second.covers(other) for one, other in (ends, ends[::-1])):
                return verdict if each.checked else PairVerdict(False, each.reason, each.rule)
        return verdict

    def _explain_by_rules(self, *ends: Part) -> PairVerdict:
        members, links = [self.members[end.owner] for end in ends], [end.link or "" for end in ends]
        for member in members:
            if not member.collision_detection:
                whose = "the robot" if member.name == ROBOT else f"body '{member.name}'"
                return PairVerdict(False, f"collision detection is off for {whose}")
        if self.robot_only and not any(member.is_carried for member in members):
            return PairVerdict(False, "neither link is the robot's")
        if members[0] is members[1]:
            return members[0].rules.explain(*links)
        for member, link in zip(members, links, strict=True):
            if verdict := member.rules.explain_link(link):
                where = "" if member.name == ROBOT else f"in '{member.name}', "
                return verdict._replace(reason=where + verdict.reason)
        if all(link in member.static_links for member, link in zip(members, links, strict=True)):
            return PairVerdict(False, STATIC_REASON)
        return PairVerdict(True, "the links are of different bodies")

    @cached_property
    def _sets(self) -> list[LinkSet]:
        return list(map(attrgetter("link_set"), self.members.values()))

    @property
    def _names(self) -> list[str]:
        return [name for links in self._sets for name in links.names]

    @cached_property
    def _indices(self) -> NDArray[np.intc]:
        """The pairs, as places in `_names`."""
        return checked_pairs(self._sets, self._kernel_overrides(), self.robot_only)

    def _kernel_overrides(self) -> list[tuple[LinkSet, int, LinkSet, int, bool]]:
        def locate(part: Part) -> tuple[LinkSet, int] | None:
            links = self.members[part.owner].link_set
            if part.link is None:
                return links, -1
            name = qualified(part.owner, part.link)
            return (links, links.names.index(name)) if name in links.names else None

        located = ((locate(each.first), locate(each.second), each.checked) for each in self.overrides)
        return [(*first, *second, checked) for first, second, checked in located if first and second]


def _carrier(members: Mapping[str, Member]) -> Body:
    held = [member for member in members.values() if member.attachment]
    return carrying(members[ROBOT].rules.body, held) if held else members[ROBOT].rules.body
