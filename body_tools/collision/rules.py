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

Pair = tuple[str, str]

# The pairs grow with the square of this.
MOST_SHAPED_LINKS = 3000

_CHAIN_LEVEL: RuleKind = "disabled_link_chain_level"


class PairVerdict(NamedTuple):
    """Whether a pair is checked, and why, in words. `rule` is the rule that decided it, if one did."""

    checked: bool
    reason: str
    rule: CollisionRule | None = None


class PairRules:
    """A body's collision rules, followed by `extra_rules`.

    A file without rules gets `default_chain_level`: 1 skips parent and child, and 0 checks every pair.
    Without `self_collision` no pair is checked, and the rules only say which links meet other bodies.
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
        self.static_links = tuple(name for name in body.link_names if name in self._static)

    @property
    def pairs(self) -> list[Pair]:
        """The checked pairs, sorted, each with its names in alphabetical order."""
        names = self.active_links
        return [(names[first], names[second]) for first, second in np.argwhere(np.triu(self.matrix)).tolist()]

    @cached_property
    def matrix(self) -> NDArray[np.bool_]:
        """Whether each pair of `active_links` (those with a shape that no rule disables) is checked."""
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
        """Whether these two links are checked against each other, and which rule or fact decides it."""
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
        """Why the link is checked against nothing, not even other bodies. None for an active link."""
        self.body.link_index(name)
        if name not in self._shaped:
            return PairVerdict(False, f"'{name}' has no collision shape")
        if rule := self._disabled_by.get(name):
            return PairVerdict(False, f"'{name}' is disabled by {self.describe(rule)}", rule)
        return None

    def describe(self, rule: CollisionRule) -> str:
        """One of `rules` as a file would have it, and where it comes from."""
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
            if link.parent is not None and link.joint_type != "free":
                neighbours[link.name].append(link.parent)
                neighbours[link.parent].append(link.name)
        return neighbours

    def _nearby(self, start: str, level: int) -> dict[str, int]:
        """The links at most `level` joints away, with that count. A free joint is never crossed."""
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
    """A None or a 0 that slipped in must not turn the checks off."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")


def _enables(rule: CollisionRule) -> bool:
    return rule.kind.startswith("enabled")


def _has_collision_shape(link: Link) -> bool:
    """A mesh file counts unread, so that a missing one cannot take its link out of the pairs."""
    return any(
        not isinstance(shape.geometry, TriangleMesh) or len(shape.geometry.faces)
        for shape in link.collision_shapes
    )


def _checked_rule(rule: CollisionRule, body: Body) -> CollisionRule:
    """A misspelt name in a file is a warning, but in a caller's rule it is an error."""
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
