"""Which link pairs of one body are checked, and why the others are not. No mesh is read here."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.mesh import TriangleMesh
from body_tools.model.additional import CollisionRule, RuleKind
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.model.visual_collision import is_only_visual

Pair = tuple[str, str]

# The pairs grow with the square of this.
MOST_SHAPED_LINKS = 3000

_CHAIN_LEVEL: RuleKind = "disabled_link_chain_level"


class PairVerdict(NamedTuple):
    """Says whether a pair of links is checked for collision, and why.

    Attributes:
        checked: Whether the pair is checked.
        reason: The reason, in words for the user.
        rule: The rule that decided it, or None if no rule did.
    """

    checked: bool
    reason: str
    rule: CollisionRule | None = None


class PairRules:
    """Applies collision rules to one body, to decide which of its link pairs are checked. It reads no mesh.

    Args:
        body: The body, whose file's rules apply first.
        extra_rules: Rules to apply after the file's.
        default_chain_level: The chain level for a file without rules. 1 skips each parent and child, and 0
            checks every pair.
        self_collision: If False, no pair is checked, and the rules only say which links are checked against
            other bodies.

    Attributes:
        rules: All of the rules in order: the file's or the default one, and then `extra_rules`.
        uses_default: Whether the file has no rules, so that `default_chain_level` applies.
        active_links: The sorted names of the links that have a collision shape and are not disabled.
        disabled_links: The names of the links that a rule takes out of every pair.
        static_links: The names of the links that only fixed joints join to the world. Two of them are never
            checked against each other.
        only_visual_links: The names of the links that have visual shapes but no collision shapes, and that
            no rule disables. They never collide, which is seldom what their owner wants.

    Raises:
        InputError: An argument or an extra rule is invalid, or more than 3000 links have collision shapes.
        UnknownNameError: An extra rule has an unknown kind, or names an unknown link.
    """

    def __init__(
        self,
        body: Body,
        extra_rules: Iterable[CollisionRule] = (),
        default_chain_level: int = 1,
        self_collision: bool = True,
    ) -> None:
        if not isinstance(default_chain_level, int | np.integer) or default_chain_level < 0:
            raise InputError(
                f"default_chain_level must be a whole number from 0, not {default_chain_level!r}"
            )
        check_switch("self_collision", self_collision)
        self.body = body
        self.default_chain_level = default_chain_level
        self.self_collision = self_collision
        self.extra_rules = tuple(_checked_rule(rule, body) for rule in extra_rules)
        written = body.additional.collision_rules
        self.uses_default = written is None
        if written is None:
            written = (CollisionRule(_CHAIN_LEVEL, level=default_chain_level),)
        self.rules = written + self.extra_rules

        self._shaped = {link.name for link in body.links if _has_collision_shape(link)}
        if len(self._shaped) > MOST_SHAPED_LINKS:
            raise InputError(
                f"'{body.name}' has {len(self._shaped)} links with collision shapes, "
                f"and collision queries take at most {MOST_SHAPED_LINKS}"
            )
        self._static: set[str] = set()
        for link in body.links:
            if link.joint_type == "fixed" and (link.parent is None or link.parent in self._static):
                self._static.add(link.name)
        self._disabled_by = self._find_disabled_links()
        self.active_links = tuple(sorted(self._shaped - self._disabled_by.keys()))
        self.disabled_links = tuple(name for name in body.link_names if name in self._disabled_by)
        self.only_visual_links = tuple(
            link.name for link in body.links if is_only_visual(link) and link.name not in self._disabled_by
        )
        self.static_links = tuple(name for name in body.link_names if name in self._static)

    @property
    def pairs(self) -> list[Pair]:
        """The checked pairs of link names. The list is sorted, and so is each pair."""
        names = self.active_links
        return [(names[first], names[second]) for first, second in np.argwhere(np.triu(self.matrix)).tolist()]

    @cached_property
    def matrix(self) -> NDArray[np.bool_]:
        """A symmetric, read-only matrix that is True at [i, j] if `active_links` i and j are checked."""
        rows = {name: row for row, name in enumerate(self.active_links)}
        checked = np.full((len(rows), len(rows)), self.self_collision)
        for rule in self.rules if self.self_collision else ():
            if rule.kind == _CHAIN_LEVEL:
                for name, row in rows.items():
                    checked[row, [rows[near] for near in self._nearby(name, rule.level) if near in rows]] = (
                        False
                    )
                continue
            listed = [rows[name] for name in self._listed(rule) if name in rows]
            if rule.kind.endswith("group"):
                checked[np.ix_(listed, listed)] = _enables(rule)
            else:
                checked[listed, :] = checked[:, listed] = _enables(rule)
        static = [row for name, row in rows.items() if name in self._static]
        checked[np.ix_(static, static)] = False
        np.fill_diagonal(checked, False)
        checked.flags.writeable = False
        return checked

    def explain(self, first: str, second: str) -> PairVerdict:
        """Say whether two links are checked against each other, and which rule or fact decides that.

        Args:
            first: One link's name.
            second: The other link's name. The order does not change whether the pair is checked.

        Returns:
            The verdict and its reason.

        Raises:
            UnknownNameError: The body has no such link.
        """
        unused = self.explain_link(first), self.explain_link(second)
        if first == second:
            return PairVerdict(False, "a link is not checked against itself")
        if not self.self_collision:
            return PairVerdict(False, "self-collision detection is off")
        if verdict := unused[0] or unused[1]:
            return verdict
        if first in self._static and second in self._static:
            return PairVerdict(False, "both links are fixed to the world")
        for rule in reversed(self.rules):
            if rule.kind == _CHAIN_LEVEL:
                if steps := self._nearby(first, rule.level).get(second):
                    apart = "1 joint" if steps == 1 else f"{steps} joints"
                    return PairVerdict(False, f"{apart} apart, within {self.describe(rule)}", rule)
                continue
            covers = all if rule.kind.endswith("group") else any
            if covers(name in self._listed(rule) for name in (first, second)):
                effect = "enabled" if _enables(rule) else "disabled"
                return PairVerdict(_enables(rule), f"{effect} by {self.describe(rule)}", rule)
        return PairVerdict(True, "no rule excludes the pair")

    def explain_link(self, name: str) -> PairVerdict | None:
        """Say why a link is not checked against anything, not even against other bodies.

        Args:
            name: The link's name.

        Returns:
            The verdict if the link has no collision shape or is disabled. None if it is one of
            `active_links`.

        Raises:
            UnknownNameError: The body has no such link.
        """
        self.body.link_index(name)
        if name not in self._shaped:
            advice = "; collision_from_visual would use its visual shapes" * is_only_visual(
                self.body.link(name)
            )
            return PairVerdict(False, f"'{name}' has no collision shape{advice}")
        if rule := self._disabled_by.get(name):
            return PairVerdict(False, f"'{name}' is disabled by {self.describe(rule)}", rule)
        return None

    def describe(self, rule: CollisionRule) -> str:
        """Write a rule as a file would have it, followed by where it comes from.

        Args:
            rule: One of `rules`.

        Returns:
            Text such as "disabled_links: [HEAD] (robot.body:46)".
        """
        if rule.kind == _CHAIN_LEVEL:
            value = str(rule.level)
        else:
            value = "all" if rule.links is None else f"[{', '.join(rule.links)}]"
        if self.uses_default and rule is self.rules[0]:
            source = "the default, as the file has no rules"
        elif any(rule is extra for extra in self.extra_rules):
            source = "an added rule"
        else:
            source = str(rule.location or "the model's rule")
        return f"{rule.kind}: {value} ({source})"

    def _listed(self, rule: CollisionRule) -> tuple[str, ...]:
        return self.body.link_names if rule.links is None else rule.links

    def _find_disabled_links(self) -> dict[str, CollisionRule]:
        disabled_by: dict[str, CollisionRule] = {}
        for rule in self.rules:
            if rule.kind == "disabled_links":
                disabled_by.update(dict.fromkeys(self._listed(rule), rule))
            # Choreonoid reads the group rules only for self-collision.
            elif rule.kind == "enabled_links" or (rule.kind == "enabled_link_group" and self.self_collision):
                for name in self._listed(rule):
                    disabled_by.pop(name, None)
        return disabled_by

    @cached_property
    def _neighbours(self) -> dict[str, list[str]]:
        neighbours: dict[str, list[str]] = {name: [] for name in self.body.link_names}
        for link in self.body.links:
            if link.parent is not None and not link.is_floating:
                neighbours[link.name].append(link.parent)
                neighbours[link.parent].append(link.name)
        return neighbours

    def _nearby(self, start: str, level: int) -> dict[str, int]:
        """Map each link within `level` joints of `start` to that count. Free joints are not crossed."""
        steps = {start: 0}
        reached = [start]
        for name in reached:
            if steps[name] >= level:
                break
            for neighbour in self._neighbours[name]:
                if neighbour not in steps:
                    steps[neighbour] = steps[name] + 1
                    reached.append(neighbour)
        return steps


def check_switch(name: str, value: object) -> None:
    """Raise InputError unless `value` is a bool, so that a stray None or 0 cannot turn the checks off."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")


def _enables(rule: CollisionRule) -> bool:
    return rule.kind.startswith("enabled")


def _has_collision_shape(link: Link) -> bool:
    """Return True if the link has a collision shape that is not an empty mesh.

    A mesh file counts without being read, so that a missing file cannot take its link out of the pairs.
    """
    return any(
        not isinstance(shape.geometry, TriangleMesh) or len(shape.geometry.faces)
        for shape in link.collision_shapes
    )


def _checked_rule(rule: CollisionRule, body: Body) -> CollisionRule:
    """Return a caller's rule if it is valid. An unknown link is an error here, though a file only warns."""
    if not isinstance(rule, CollisionRule):
        raise InputError(
            f"a rule must be a CollisionRule, not {rule!r}; parse_collision_rules makes them from text"
        )
    if rule.kind not in get_args(RuleKind):
        raise UnknownNameError("rule", rule.kind, get_args(RuleKind))
    if isinstance(rule.links, str) or not isinstance(rule.level, int | np.integer):
        raise InputError(f"a rule takes a list of link names or a whole number as its level, not {rule!r}")
    for name in rule.links or ():
        body.link_index(name)
    return rule
