"""The robot in an MJCF file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from body_tools.errors import ModelError
from body_tools.formats.mjcf.assets import Assets
from body_tools.formats.mjcf.contacts import read_contact_rules
from body_tools.formats.mjcf.document import Document
from body_tools.formats.mjcf.equalities import EqualityReader
from body_tools.formats.mjcf.geoms import GeomReader, is_floor
from body_tools.formats.mjcf.keyframes import read_keyframes, standard_keyframe
from body_tools.formats.mjcf.links import LinkBuilder
from body_tools.formats.mjcf.names import warn_of_unknown_names
from body_tools.formats.mjcf.settings import Compiler, Defaults, read_compiler
from body_tools.formats.mjcf.skipped import Skipped
from body_tools.formats.mjcf.tree import GENERATORS, WORLD, Node, Tree
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.limits import MAX_VALUES
from body_tools.formats.reading.validation import order_links
from body_tools.formats.syntax.xml_elements import Element
from body_tools.model.additional import AdditionalInfo
from body_tools.model.parts import ExtraJoint, Link


def read_mjcf(top: Element, path: Path, context: Context) -> Draft:
    """Read the <mujoco> element of the file at `path`."""
    report, skipped = context.report, Skipped()
    document = Document(top, path, context)
    warn_of_unknown_names(top, report)
    compiler, defaults = read_compiler(document), Defaults(document, report)
    tree = Tree(document, compiler, defaults, context)
    geoms = GeomReader(compiler, Assets(document, compiler, defaults, context), context)
    built = LinkBuilder(tree, compiler, geoms, skipped, context)
    for node in _robot_bodies(tree, skipped):
        built.add_body(node)
    extra_joints = EqualityReader(tree, built, defaults, skipped, report).extra_joints
    passive = _passive_links(tree, built, extra_joints, context)
    links = _with_ids([*map(_started_in_range, _with_total_mass(built, tree, compiler))], passive)

    keyframes = read_keyframes(tree, built, context)
    inherent = AdditionalInfo(
        named_poses=keyframes,
        standard_pose=standard_keyframe(keyframes),
        collision_rules=read_contact_rules(tree, built, context),
    )
    for section in ("actuator", "tendon", "sensor", "deformable"):
        skipped.add(section, *document.entries(section))
    skipped.warn(top, report)
    name = top.attributes.get("model") or path.stem
    return Draft(name, order_links(links, links[0], report), built.devices, extra_joints, inherent=inherent)


def _robot_bodies(tree: Tree, skipped: Skipped) -> list[Node]:
    """Return the robot's bodies, depth first. The world is among them if the robot needs it as its root."""
    world, tops = tree.world, tree.robot_tops()
    bodies = [node for top in tops for node in top.walk()]
    has_joints = any(node.all("joint") for node in bodies)
    kept = set(tops)
    skipped.add("body", *(top.element for top in world.children if top not in kept))
    for tag in GENERATORS if has_joints else ():
        skipped.add(f"<{tag}>", *(part.values.element for part in world.parts.pop(tag, ())))
    # The geoms of the world are scenery around a robot, but they are all that a model of a room has.
    skipped.add("floor", *(part.values.element for part in world.all("geom") if is_floor(part.values)))
    world.parts["geom"] = [part for part in world.all("geom") if not is_floor(part.values)]
    if has_joints:
        skipped.add("world geom", *(part.values.element for part in world.parts.pop("geom")))
    if not bodies and not world.all("geom"):
        recipes = [part.values for tag in GENERATORS for part in world.all(tag)]
        if recipes:
            cause = f"the model's bodies all come from <{recipes[0].element.tag}>, which is not read"
            raise ModelError(
                recipes[0].location, cause, "load the robot's own file, or one that MuJoCo saved"
            )
        raise ModelError(world.element.location, "the model has no <body>", "put one in <worldbody>")
    if len(tops) == 1 and (tops[0].is_free or not _needs_world(tree, tops[0])):
        for tag in ("light", "site", "camera"):
            kind = tag if tag == "light" else f"world {tag}"
            skipped.add(kind, *(part.values.element for part in world.all(tag)))
        return bodies
    return [world, *bodies]


def _needs_world(tree: Tree, top: Node) -> bool:
    """Return whether a joint, a geom or a loop keeps the one fixed body in the world from being the root."""
    sites = {part.values.text("name") for part in tree.world.all("site")}
    for element in tree.document.entries("equality"):
        ends = element.attributes
        if "body1" in ends and WORLD in (ends["body1"], ends.get("body2") or WORLD):
            return True
        if sites.intersection([ends.get("site1"), ends.get("site2")]):
            return True
    return bool(top.all("joint") or tree.world.all("geom"))


def _with_total_mass(built: LinkBuilder, tree: Tree, compiler: Compiler) -> list[Link]:
    """Apply `settotalmass`, which MuJoCo spreads over all bodies, whether they are the robot's or not."""
    links = list(built.links.values())
    if compiler.total_mass <= 0:
        return links
    others = (node for node in tree.world.walk() if node.parent and node not in built.link_of)
    total = sum(link.mass for link in links) + sum(
        built.read_mass(n, built.read_geoms(n)).mass for n in others
    )
    factor = compiler.total_mass / total if total > 0 else 1.0
    return [replace(link, mass=link.mass * factor, inertia=link.inertia * factor) for link in links]


def _started_in_range(link: Link) -> Link:
    """A file may draw a joint, such as a straight knee, at a `ref` that the joint cannot reach."""
    if link.lower <= link.upper and not link.lower <= link.initial <= link.upper:
        return replace(link, initial=min(max(link.initial, link.lower), link.upper))
    return link


def _passive_links(
    tree: Tree, built: LinkBuilder, extra_joints: Sequence[ExtraJoint], context: Context
) -> set[str]:
    """Return the links whose joint has no actuator, and lies in a loop in which another joint has one."""
    actuators = [element.attributes for element in tree.document.entries("actuator")]
    joints = [
        tree.named["joint"].get(each.get("joint") or each.get("jointinparent", "")) for each in actuators
    ]
    driven = {link for joint in joints if joint for link in built.joint_links.get(joint, ())}
    passive: set[str] = set()
    for joint in extra_joints if driven else ():
        loop: set[str] = set()
        for end in joint.links:
            path = [end]
            while (parent := built.links[path[-1]].parent) is not None:
                path.append(parent)
            context.spend(len(path), MAX_VALUES, "links above the ends of loops", tree.document.top.location)
            loop ^= set(path)
        if loop & driven:
            passive |= loop - driven
    return passive


def _with_ids(links: list[Link], passive: set[str]) -> list[Link]:
    """Number the joints in MuJoCo's order. A passive joint has no id."""
    numbered = (link.name for link in links if link.is_movable and link.name not in passive)
    ids = {name: index for index, name in enumerate(numbered)}
    return [replace(link, joint_id=ids[link.name]) if link.name in ids else link for link in links]
