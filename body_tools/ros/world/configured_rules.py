"""The rules of the parameter collision_rules, which may name the links of bodies that come and go."""

from __future__ import annotations

from typing import NamedTuple

import yaml

from body_tools.collision import CollisionRule
from body_tools.formats import parse_collision_rules
from body_tools.model.body import Body


class ConfiguredRules(NamedTuple):
    """The rules, in two runs that keep their order.

    Attributes:
        early: Those before the first that names another body's link. They need only the robot.
        late: The rest.
        other_links: The names in them that are not the robot's.
    """

    early: tuple[CollisionRule, ...]
    late: tuple[CollisionRule, ...]
    other_links: tuple[str, ...]


def configured_rules(text: str, body: Body) -> ConfiguredRules:
    """Parse the parameter. Any name of the form body/link passes, and other faults raise ModelError."""
    try:
        words = [token.value for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        # The parser of rules has better words for it.
        words = []
    others = tuple(dict.fromkeys(word for word in words if "/" in word and word not in body.link_names))
    rules = parse_collision_rules(text, body, "parameter collision_rules", others)
    first = next((n for n, rule in enumerate(rules) if set(rule.links or ()) & set(others)), len(rules))
    return ConfiguredRules(rules[:first], rules[first:], others)
