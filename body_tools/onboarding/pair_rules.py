"""Proposes collision rules. A pair is dropped only for how its links are joined, or because it touches."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from body_tools.collision import CollisionChecker, CollisionRule, PairRules, suggest_rules
from body_tools.collision.meshes import obb_trees_of
from body_tools.collision.rules import Pair
from body_tools.errors import ModelError
from body_tools.model.body import Body
from body_tools.onboarding.skeleton import Skeleton

SAMPLES = 300


class RuleSet(NamedTuple):
    """Groups of links that are not checked against each other, for one reason."""

    reason: str
    groups: list[tuple[str, ...]]


def structural_rules(skeleton: Skeleton, rules: PairRules) -> list[RuleSet]:
    """Return the rules for rigid parts, and for parts one moving joint apart. Each drops a checked pair."""
    names, active = skeleton.body.link_names, set(rules.active_links)
    shaped = {
        part: tuple(names[link] for link in links if names[link] in active)
        for part, links in skeleton.links_of.items()
    }
    checked = {frozenset(pair) for pair in rules.pairs}

    def needed(groups: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
        for group in groups:
            pairs = [pair for pair in itertools.combinations(group, 2) if frozenset(pair) in checked]
            # A pair that a rule of the model enables is wanted.
            if pairs and all(rules.explain(*pair).rule is None for pair in pairs):
                checked.difference_update(map(frozenset, pairs))
                yield group

    joined = (shaped[part] + shaped[child] for part in shaped for child in skeleton.children[part])
    return [
        RuleSet("Rigid parts: only fixed joints join these links.", list(needed(shaped.values()))),
        RuleSet("Parts one moving joint apart, which meet at that joint.", list(needed(joined))),
    ]


def unreadable_links(body: Body) -> dict[str, ModelError]:
    """Read the collision shapes, and return the links whose shapes cannot be used, each with the cause."""
    shaped = [link for link in body.links if link.collision_shapes]
    with suppress(ModelError):
        obb_trees_of(shaped)
        return {}
    faults = {}
    for link in shaped:
        try:
            obb_trees_of([link])
        except ModelError as error:
            faults[link.name] = error
    return faults


def without(checker: CollisionChecker, groups: Iterable[tuple[str, ...]]) -> CollisionChecker:
    rules = (CollisionRule("disabled_link_group", group) for group in groups)
    return CollisionChecker(checker.body, (*checker.rules.extra_rules, *rules))


def only(body: Body, pairs: Collection[Pair]) -> CollisionChecker:
    """Return a checker of these pairs alone."""
    rules = (CollisionRule("enabled_link_group", pair) for pair in pairs)
    return CollisionChecker(body, (CollisionRule("disabled_links", None), *rules))


def always_touching(body: Body, touching: Collection[Pair]) -> list[Pair]:
    """Return those of the pairs that touch in the body's standard pose and in every random pose."""
    return suggest_rules(only(body, touching), SAMPLES).always_touching if touching else []
