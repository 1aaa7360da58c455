"""The tree of <body> elements, with frames and default classes resolved, and the part that is the robot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from body_tools.errors import ModelError
from body_tools.formats.mjcf.assets import add_named
from body_tools.formats.mjcf.document import Document
from body_tools.formats.mjcf.poses import read_pose
from body_tools.formats.mjcf.settings import MAIN_CLASS, Compiler, Defaults
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_LINKS, MAX_PARTS
from body_tools.formats.reading.parts import PARTS, compose
from body_tools.formats.syntax.xml_elements import Element
from body_tools.geometry.transforms import IDENTITY, Array

WORLD = "world"
# These make bodies and geoms from a recipe, which only MuJoCo's compiler follows.
GENERATORS = ("attach", "replicate", "composite", "flexcomp")
_JOINT_TYPES = ("hinge", "slide", "ball", "free")


class Part(NamedTuple):
    """An element of a body, and the pose in that body of the <frame> that it is written in."""

    values: Values
    T_body_frame: Array


@dataclass(eq=False)
class Node:
    """A <body>, or the world. `name` is empty if the file gives none."""

    element: Element
    name: str
    T_parent_body: Array = field(default_factory=lambda: IDENTITY)
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)
    parts: dict[str, list[Part]] = field(default_factory=dict)

    def all(self, tag: str) -> list[Part]:
        """Return the body's elements with this tag. A <freejoint> counts as a <joint>."""
        return self.parts.get(tag, [])

    @property
    def is_free(self) -> bool:
        return any(joint_type(joint.values) == "free" for joint in self.all("joint"))

    def walk(self) -> Iterator[Node]:
        """Yield this body and those below it, depth first, which is MuJoCo's order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


def joint_type(joint: Values) -> str:
    return "free" if joint.element.tag == "freejoint" else joint.choice("type", _JOINT_TYPES, "hinge")


class Tree:
    """All of a model's bodies.

    Attributes:
        document: The file that they are in.
        world: The world, which holds the content of every <worldbody>.
        named: For "body", "joint", "geom", "site" and "camera", the elements that have a name.
    """

    def __init__(self, document: Document, compiler: Compiler, defaults: Defaults, context: Context) -> None:
        self._compiler, self._defaults, self._context = compiler, defaults, context
        self.document = document
        sections = document.sections("worldbody")
        self.world = Node(sections[0] if sections else document.top, WORLD)
        self.named: dict[str, dict[str, Element]] = {tag: {} for tag in ("joint", "geom", "site", "camera")}
        self.named["body"] = {WORLD: self.world.element}
        for section in sections:
            self._read_content(section, self.world, IDENTITY, MAIN_CLASS)

    def name_in(self, values: Values, attribute: str, tag: str) -> str:
        """Return the name that the attribute gives, and raise ModelError if no `tag` element has it."""
        if (name := values.require(attribute)) not in self.named[tag]:
            fix = self._context.report.suggest(name, self.named[tag])
            raise ModelError(values.location, f"{tag} '{name}' is not defined", fix)
        return name

    def robot_tops(self) -> list[Node]:
        """Return the world's children that make up the robot.

        The one with the most joints below it decides. If it is free, it is the robot alone. Otherwise it
        is every child that is attached to the world and has joints, or all attached ones if none has.
        """
        tops = [top for top in self.world.children if not Values(top.element).flag("mocap", False)]
        joints = {top: sum(len(node.all("joint")) for node in top.walk()) - top.is_free for top in tops}
        main = max(tops, key=lambda top: (joints[top], top.is_free), default=None)
        if main is None or main.is_free:
            return [main] if main else []
        return [top for top in tops if not top.is_free and (joints[top] or not joints[main])]

    def _read_content(self, owner: Element, node: Node, T_body_frame: Array, outer_class: str) -> None:
        for element in owner.children:
            with self._context.report:
                if element.tag in ("body", "frame"):
                    self._read_nested(element, node, T_body_frame, outer_class)
                else:
                    self._add_part(element, node, T_body_frame, outer_class)

    def _read_nested(self, element: Element, node: Node, T_body_frame: Array, outer_class: str) -> None:
        inner_class = self._defaults.class_in(element, "childclass", outer_class)
        T = T_body_frame
        with self._context.report:
            T = compose(T, read_pose(Values(element), self._compiler))
        if element.tag == "frame":
            self._read_content(element, node, T, inner_class)
            return
        self._context.spend(1, MAX_LINKS, "links", element.location)
        child = Node(element, self._register("body", element), T, node)
        node.children.append(child)
        self._read_content(element, child, IDENTITY, inner_class)

    def _add_part(self, element: Element, node: Node, T_body_frame: Array, outer_class: str) -> None:
        self._context.spend(1, MAX_PARTS, PARTS, element.location)
        tag = "joint" if element.tag == "freejoint" else element.tag
        if tag in self.named:
            self._register(tag, element)
        values = self._defaults.values(element, outer_class)
        if tag == "joint":
            if node is self.world:
                raise ModelError(element.location, "the world cannot have a joint", "put it in a <body>")
            is_free = joint_type(values) == "free"
            if is_free and node.parent is not self.world:
                raise ModelError(element.location, "a free joint belongs in a child of <worldbody>")
            if (others := node.all("joint")) and (is_free or joint_type(others[0].values) == "free"):
                raise ModelError(element.location, "a body with a free joint can have no other joint")
        node.parts.setdefault(tag, []).append(Part(values, T_body_frame))

    def _register(self, tag: str, element: Element) -> str:
        if name := element.attributes.get("name", ""):
            add_named(self.named[tag], name, element)
        return name
