"""MuJoCo's contact filters, as collision rules."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from body_tools.diagnostics import Location
from body_tools.formats.mjcf.links import LinkBuilder
from body_tools.formats.mjcf.tree import Node, Tree
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_PARTS
from body_tools.model.additional import CollisionRule, RuleKind

# The contype and the conaffinity of all of a body's geoms together.
_Masks = tuple[int, int]
_WORK = "names in the rules that the contact filters make"


def read_contact_rules(tree: Tree, built: LinkBuilder, context: Context) -> tuple[CollisionRule, ...]:
    """Return rules under which two links are checked if MuJoCo would check any two of their geoms."""
    solid = {node: name for node, name in built.link_of.items() if built.links[name].collision_shapes}
    top = tree.document.top.location
    rules = [CollisionRule("disabled_link_chain_level", level=0, location=top)]
    for rule in itertools.chain(
        _mask_rules(solid, built, top, context),
        _neighbour_rules(tree, built),
        _listed_rules(tree, built, context),
    ):
        context.spend(len(rule.links or ()), MAX_PARTS * 5, _WORK, rule.location)
        if len(rule.links or ()) > 1:
            rules.append(rule)
    return tuple(rules)


def _group(is_checked: bool, links: Iterable[str], location: Location) -> CollisionRule:
    kind: RuleKind = "enabled_link_group" if is_checked else "disabled_link_group"
    return CollisionRule(kind, tuple(dict.fromkeys(links)), location=location)


def _mask_rules(
    solid: dict[Node, str], built: LinkBuilder, location: Location, context: Context
) -> Iterator[CollisionRule]:
    """Leave out the pairs whose `contype` and `conaffinity` do not meet."""
    alike: dict[_Masks, list[str]] = {}
    for node, name in solid.items():
        contype = conaffinity = 0 if built.geoms[node] else -1
        for geom in built.geoms[node]:
            contype, conaffinity = contype | geom.contype, conaffinity | geom.conaffinity
        alike.setdefault((contype, conaffinity), []).append(name)
    context.spend(len(alike) ** 2, MAX_PARTS * 5, _WORK, location)
    split: dict[_Masks, None] = {}
    meeting = 0
    for first, second in itertools.combinations_with_replacement(alike, 2):
        if _meet(first, second):
            meeting += 1
        else:
            split |= {first: None, second: None}
            yield _group(False, alike[first] + alike[second], location)
    # A rule for two kinds of links also covered the pairs within each kind.
    yield from (_group(True, alike[masks], location) for masks in split if _meet(masks, masks))
    if len(solid) > 1 and not meeting:
        cause = "contype and conaffinity let no two links touch, so only a <pair> can be in self-collision"
        fix = "to check them, add rules such as [{enabled_links: [...]}, {disabled_link_chain_level: 1}]"
        context.report.warn(location, cause, fix)


def _meet(first: _Masks, second: _Masks) -> bool:
    return bool(first[0] & second[1] or second[0] & first[1])


def _neighbour_rules(tree: Tree, built: LinkBuilder) -> Iterator[CollisionRule]:
    """Leave out the pairs within a rigid part, and those with the part above it unless that is the world."""
    filters_parents = True
    for flag in tree.document.entries("option", "flag"):
        if "filterparent" in flag.attributes:
            filters_parents = Values(flag).choice("filterparent", ("enable", "disable"), "") == "enable"
    top_of = {tree.world: tree.world}
    members: dict[Node, list[str]] = {}
    for node, name in built.link_of.items():
        top = top_of[node] = top_of[node.parent] if node.parent and not node.all("joint") else node
        # A link that is only seen counts too, since collision_from_visual may make it solid.
        link = built.links[name]
        members.setdefault(top, []).extend([name] if link.collision_shapes or link.visual_shapes else [])
    for top, links in members.items():
        above = top_of[top.parent or top]
        joined = members[above] if links and filters_parents and above is not tree.world else []
        yield _group(False, joined + links, top.element.location)


def _listed_rules(tree: Tree, built: LinkBuilder, context: Context) -> Iterator[CollisionRule]:
    """Apply each <exclude>, and then each <pair>, which MuJoCo checks whatever the filters say."""
    links = {
        "body": {node.name: name for node, name in built.link_of.items()},
        "geom": {geom.name: built.link_of[node] for node, geoms in built.geoms.items() for geom in geoms},
    }
    for tag, kind in (("exclude", "body"), ("pair", "geom")):
        for element in tree.document.entries("contact", tag):
            names = []
            with context.report:
                names = [tree.name_in(Values(element), f"{kind}{end}", kind) for end in "12"]
            on_robot = [links[kind][name] for name in names if name in links[kind]]
            yield _group(tag == "pair", on_robot, element.location)
