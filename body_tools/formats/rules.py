"""Collision rules: `collision_detection_rules`, and the older `collisionDetection` block."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import cast, get_args

from body_tools.diagnostics import Location, describe_choices
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import MAX_TEXT_BYTES, enforce
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import decode
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
from body_tools.formats.syntax.yaml_parser import parse_yaml
from body_tools.model.additional import CollisionRule, RuleKind
from body_tools.model.body import Body
from body_tools.model.parts import Link

_KINDS: tuple[str, ...] = get_args(RuleKind)
_OLD_KEYS = key_set("excludeTreeDepth excludeLinks excludeLinkGroups excludeSelfCollisionLinks")


class LinkNames:
    """Checks link names against a model. An unknown name is a warning, or with `strict` an error."""

    def __init__(self, links: Collection[Link], strict: bool = False) -> None:
        self.valid, self.strict = dict.fromkeys(link.name for link in links), strict
        self.link_of_joint = {link.joint_name: link.name for link in links}

    def complain(self, node: Node, cause: str, fix: str) -> None:
        if self.strict:
            raise node.error(cause, fix)
        node.warn(f"{cause}; it is ignored", fix)

    def one(self, node: Node, key: str) -> str | None:
        if not isinstance(node, Scalar):
            self.complain(node, f"{key} holds {node.describe()}", "write a link's name here")
        elif node.text in self.valid:
            return node.text
        elif node.text in self.link_of_joint:
            fix = f"that is a joint; its link is '{self.link_of_joint[node.text]}'"
            self.complain(node, f"unknown link '{node.text}' in {key}", fix)
        elif self.strict:
            raise node.error(f"unknown link '{node.text}' in {key}", describe_choices(node.text, self.valid))
        else:
            fix = node.source.report.suggest(node.text, self.valid, "remove it, or name a link of this model")
            self.complain(node, f"unknown link '{node.text}' in {key}", fix)
        return None

    def many(self, node: Sequence, key: str) -> tuple[str, ...]:
        return tuple(name for item in node.items if (name := self.one(item, key)) is not None)


def parse_collision_rules(
    text: str, body: Body, source: str = "rules", other_links: Iterable[str] = ()
) -> tuple[CollisionRule, ...]:
    """Parse collision rules from YAML text, for use with `CollisionChecker`.

    Args:
        text: A list of rules as a model file has them, such as `[{disabled_link_group: [A, B]}]`, or a
            mapping that holds such a list under `collision_detection_rules`.
        body: The model whose links the rules name.
        source: What error messages call the text, in place of a file name.
        other_links: Further names that the rules may use, such as a checker's `link_names`.

    Returns:
        The rules in the order in which they apply. Blank text gives an empty tuple.

    Raises:
        ModelError: The text is not valid YAML, is not a list of rules, or names an unknown rule or link.
            Whatever would be a warning in a model file is an error here.
    """
    enforce(len(text), MAX_TEXT_BYTES, "characters of text", Location(source))
    if not text.strip():
        return ()
    report = Report()
    node = parse_yaml(decode(text.encode(errors="replace")), source, report).root
    if isinstance(node, Mapping) and "collision_detection_rules" in node.entries:
        node = node.entries["collision_detection_rules"]
    if not isinstance(node, Sequence):
        fix = "for example: [{disabled_link_group: [A, B]}]"
        raise node.error(f"collision rules must be a list, not {node.describe()}", fix)
    names = LinkNames(body.links, strict=True)
    names.valid.update(dict.fromkeys(other_links))
    rules = _read_list(node, names)
    for warning in report.diagnostics:
        raise ModelError(warning.location, warning.cause, warning.fix)
    return rules


def read_collision_rules(info: Mapping, names: LinkNames) -> tuple[CollisionRule, ...] | None:
    """A file's rules in the order in which they apply, or None if it has none."""
    rules, old = info.sequence("collision_detection_rules"), info.mapping("collisionDetection")
    if rules is None:
        return None if old is None else _read_old_block(old, names)
    if old is not None and any(key in old.entries for key in _OLD_KEYS - {"excludeSelfCollisionLinks"}):
        cause = f"collisionDetection is ignored, because of the collision_detection_rules at {rules.location}"
        info.keys["collisionDetection"].warn(cause, "keep all the rules in one collision_detection_rules")
    return _read_list(rules, names)


def _read_list(rules: Sequence, names: LinkNames) -> tuple[CollisionRule, ...]:
    found = []
    for item in rules.items:
        if not isinstance(item, Mapping):
            names.complain(item, f"a collision rule is {item.describe()}", "write it as 'rule_name: value'")
            continue
        for key in sorted(item.entries):
            if (rule := _read_rule(key, item, names)) is not None:
                found.append(rule)
    return tuple(found)


def _read_rule(key: str, item: Mapping, names: LinkNames) -> CollisionRule | None:
    value, key_node = item.entries[key], item.keys[key]
    kind, location = cast(RuleKind, key), key_node.location
    if key not in _KINDS:
        names.complain(key_node, f"unknown collision rule '{key}'", item.source.report.suggest(key, _KINDS))
    elif key == "disabled_link_chain_level":
        if isinstance(value, Scalar) and value.leading_number() is not None:
            return CollisionRule(kind, level=value.as_integer(key), location=location)
        names.complain(value, f"{key} is {value.describe()}", "write a whole number")
    elif isinstance(value, Sequence):
        return CollisionRule(kind, names.many(value, key), location=location)
    elif key == "disabled_links" and isinstance(value, Scalar) and value.text == "all":
        return CollisionRule(kind, None, location=location)
    else:
        names.complain(value, f"{key} is {value.describe()}", "write a list of links, as [A, B]")
    return None


def _read_old_block(block: Mapping, names: LinkNames) -> tuple[CollisionRule, ...]:
    block.warn_of_misspellings(_OLD_KEYS)
    depth = block.get("excludeTreeDepth") or block
    level = int(block.number("excludeTreeDepth", 1))
    rules = [CollisionRule("disabled_link_chain_level", level=min(level, 2**31 - 1), location=depth.location)]
    if links := block.sequence("excludeLinks"):
        excluded = names.many(links, "excludeLinks")
        rules.append(CollisionRule("disabled_links", excluded, location=links.location))
    if groups := block.sequence("excludeLinkGroups"):
        for group in groups.items:
            if isinstance(group, Mapping) and (links := group.sequence("links")):
                members = names.many(links, "excludeLinkGroups")
                rules.append(CollisionRule("disabled_link_group", members, location=links.location))
            else:
                names.complain(group, "an item of excludeLinkGroups has no list of 'links'", "add one")
    return tuple(rules)
