"""The rules of the parameter collision_rules, which may name the links of bodies that come and go."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import yaml

from body_tools.collision import CollisionRule
from body_tools.files import read_text
from body_tools.formats import parse_collision_rules
from body_tools.formats.srdf import load_srdf
from body_tools.model.body import Body


class ConfiguredRules(NamedTuple):
    """The rules, in two runs that keep their order.

    Attributes:
        early: Those before the first that names another body's link. They need only the robot.
        late: The rest.
        other_links: The names in them that are not the robot's.
        warnings: What was skipped in an SRDF.
    """

    early: tuple[CollisionRule, ...]
    late: tuple[CollisionRule, ...]
    other_links: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def configured_rules(text: str, body: Body) -> ConfiguredRules:
    """Parse the parameter, which is YAML, or @ and the name of a YAML or SRDF file.

    Any name of the form body/link passes, and other faults raise BodyToolsError.
    """
    source = "parameter collision_rules"
    if text.startswith("@"):
        source = os.path.expanduser(text[1:])
        if ".srdf" in Path(source.lower()).suffixes:
            srdf = load_srdf(source, body)
            return ConfiguredRules(srdf.rules, (), (), tuple(map(str, srdf.warnings)))
        text = read_text(source)
    try:
        words = [token.value for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        # The parser of rules has better words for it.
        words = []
    others = tuple(dict.fromkeys(word for word in words if "/" in word and word not in body.link_names))
    rules = parse_collision_rules(text, body, source, others)
    first = next((n for n, rule in enumerate(rules) if set(rule.links or ()) & set(others)), len(rules))
    return ConfiguredRules(rules[:first], rules[first:], others)
