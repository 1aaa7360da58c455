"""An OpenHRP model: a Humanoid's Joints, Segments, Surfaces and sensors."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft, draft_of_mesh
from body_tools.formats.reading.limits import MAX_INCLUDE_DEPTH, MAX_LINKS, MAX_PARTS, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import PARTS, TRIANGLES, Group, Mass, combine, compose, flatten
from body_tools.formats.reading.report import LinkKey
from body_tools.formats.reading.sources import locate_model
from body_tools.formats.vrml.devices import DEVICE_NODES, read_device
from body_tools.formats.vrml.joints import read_extra_joint, read_joint
from body_tools.formats.vrml.nodes import Node
from body_tools.formats.vrml.parser import parse_vrml
from body_tools.formats.vrml.scene import CHILD_FIELDS, SceneConverter, read_transform
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, Array, frozen
from body_tools.model.parts import Device, Link

_PLACES = {"Joint": ["Joint"], "Segment": ["Joint"], "Surface": ["Segment"], "Humanoid": [], "ExtraJoint": []}
_PLACES |= {name: ["Joint", "Segment"] for name in DEVICE_NODES}
_FIELD_OF = {
    "axis": "jointAxis",
    "id": "jointId",
    "range": "llimit",
    "initial": "llimit",
    "velocity": "lvlimit",
    "mass": "mass",
    "inertia": "momentsOfInertia",
}


@dataclass
class _LinkBuilder:
    name: str
    fields: dict[str, Any]
    joint: Node
    segment: Node | None = None
    masses: list[Mass] = field(default_factory=list)
    visual: list[Shape] = field(default_factory=list)
    # None until the link has a Surface; without one, what it shows also collides.
    collision: list[Shape] | None = None

    def place_of(self, key: LinkKey) -> Location | None:
        owner = self.segment if key in ("mass", "inertia") else self.joint
        return owner.location_of(_FIELD_OF[key]) if owner and key in _FIELD_OF else None

    def finish(self) -> Link:
        visual = tuple(self.visual)
        mass, center, inertia = combine(self.masses)
        if mass == 0:
            # Here Choreonoid keeps the inertia of a massless link, which in a Body file it drops.
            inertia = sum((segment.inertia for segment in self.masses), inertia)
        self.fields |= {"mass": mass, "center_of_mass": center, "inertia": inertia}
        collision = visual if self.collision is None else tuple(self.collision)
        return Link(self.name, visual_shapes=visual, collision_shapes=collision, **self.fields)


class _Place(NamedTuple):
    """Where a node stands: in which link, below what, and inside which files."""

    link: _LinkBuilder | None
    within: Literal["Joint", "Segment", "Surface"]
    T_link_node: Array
    files: tuple[str, ...]


def read_vrml_model(path: Path, context: Context) -> Draft:
    nodes = parse_vrml(path, context)
    humanoids = [node for node in nodes if node.type == "Humanoid"]
    if not nodes:
        raise ModelError(Location(str(path), 1), "the file holds no node")
    if not humanoids:
        return draft_of_mesh(context.mesh_file(path, Location(str(path))))
    if len(humanoids) > 1:
        raise ModelError(humanoids[1].location, "this is a second Humanoid", "keep one in each file")
    roots = humanoids[0].nodes("humanoidBody")
    if [root.type for root in roots] != ["Joint"]:
        raise humanoids[0].error("humanoidBody", "exactly one Joint")
    walker = _Walker(context)
    walker.walk(roots[0], _Place(None, "Joint", IDENTITY, (os.path.realpath(path),)))
    extra_joints = []
    for node in nodes:
        if node.type == "ExtraJoint":
            with context.report:
                extra_joints.append(read_extra_joint(node, walker.links, context.report))
    links = [link.finish() for link in walker.links.values()]
    return Draft(humanoids[0].name or path.stem, links, walker.devices, extra_joints)


class _Walker:
    def __init__(self, context: Context) -> None:
        self._context, self._report = context, context.report
        self._converter = SceneConverter(context)
        self._inlined: dict[Path, list[Node]] = {}
        self._pending: list[tuple[Node, _Place]] = []
        self.links: dict[str, _LinkBuilder] = {}
        self.devices: list[Device] = []

    def walk(self, root: Node, place: _Place) -> None:
        self._push([root], place)
        while self._pending:
            with self._report:
                self._visit(*self._pending.pop())

    def _push(self, nodes: list[Node], place: _Place) -> None:
        if nodes:
            self._context.spend(
                len(nodes), MAX_PARTS, "VRML nodes, with every USE counted", nodes[0].location
            )
            self._pending += [(node, place) for node in reversed(nodes)]

    def _visit(self, node: Node, place: _Place) -> None:
        if node.type not in _PLACES:
            return self._search(node.expanded(self._context), place)
        if place.within not in _PLACES[node.type]:
            fix = (
                f"put it in a {' or a '.join(_PLACES[node.type])}"
                if _PLACES[node.type]
                else "put it at top level"
            )
            raise ModelError(node.location, f"a {node.type} cannot be inside a {place.within}", fix)
        if node.type == "Joint":
            return self._read_joint(node, place)
        link, T = place.link, place.T_link_node
        assert link is not None
        if node.type == "Segment":
            link.visual += self._shapes([node], T)
            self._push(node.nodes("children"), place._replace(within="Segment"))
            inertia = np.reshape(node.vector("momentsOfInertia", *[0] * 9), (3, 3))
            mass = Mass(node.number("mass", 0.0), frozen(node.vector("centerOfMass", 0, 0, 0)), inertia)
            link.masses.append(mass if T is IDENTITY else mass.moved(T))
            link.segment = node
        elif node.type == "Surface":
            link.collision = link.collision or []
            link.collision += self._shapes(node.nodes("collision"), T)
            self._push(node.nodes("visual") + node.nodes("collision"), place._replace(within="Surface"))
        elif (device := read_device(node, link.name, T, self._report)) is not None:
            self.devices.append(device)
            # Choreonoid draws a device without the Transforms around it, even where a Segment has drawn it.
            if place.within == "Joint" or T is not IDENTITY:
                link.visual += self._shapes([node], IDENTITY)

    def _search(self, node: Node | None, place: _Place) -> None:
        if node is None:
            return
        if node.type in CHILD_FIELDS:
            if node.type == "Transform":
                place = place._replace(T_link_node=compose(place.T_link_node, read_transform(node)))
            self._push(node.nodes(CHILD_FIELDS[node.type]), place)
        elif place.within == "Joint" and node.type in ("Shape", "Inline"):
            uris = node.texts("url")
            parts = [uri for uri in uris if uri.lower().endswith(".wrl")]
            if node.type == "Shape" or len(parts) < len(uris):
                cause = "a shape outside any Segment is dropped, as in Choreonoid"
                self._report.warn(node.location, cause, "move it into the Joint's Segment")
            for uri in reversed(parts):
                self._include(uri, node, place)

    def _include(self, uri: str, node: Node, place: _Place) -> None:
        """Read an Inline that stands outside any Segment, and so may hold Joints, Segments and sensors."""
        path = locate_model(uri, node.path.parent, node.location, self._report)
        if (real := os.path.realpath(path)) in place.files:
            raise ModelError(
                node.location, f"include cycle: '{uri}' is already being read", "remove this Inline"
            )
        enforce(len(place.files), MAX_INCLUDE_DEPTH, "nested includes", node.location)
        if path not in self._inlined:
            self._inlined[path] = parse_vrml(path, self._context)
        self._push(self._inlined[path], place._replace(files=(*place.files, real)))

    def _read_joint(self, node: Node, place: _Place) -> None:
        enforce(len(self.links) + 1, MAX_LINKS, "links", node.location)
        name = node.name
        while not name or name in self.links:
            name = f"{name or 'link'}_{len(self.links)}"
        if name != node.name:
            problem = f"'{node.name}' already names a Joint" if node.name else "this Joint has no DEF name"
            self._report.warn(
                node.location, f"{problem}, so its link is '{name}'", "give it a name of its own"
            )
        fields = {"parent": place.link and place.link.name, "location": node.location}
        link = self.links[name] = _LinkBuilder(name, fields, node)
        self._report.key_finders[node.location] = link.place_of
        self._push(node.nodes("children"), _Place(link, "Joint", IDENTITY, place.files))
        fields |= read_joint(node, self._report)
        if place.T_link_node is not IDENTITY and not np.allclose(place.T_link_node, IDENTITY, 0, 1e-12):
            cause = f"Joint '{name}' is inside a Transform that moves it"
            raise ModelError(node.location, cause, "put that translation and rotation on the Joint itself")

    def _shapes(self, nodes: list[Node], T: Array) -> list[Shape]:
        if not nodes:
            return []
        group = Group([self._converter.convert(node) for node in nodes], nodes[0].location, T)
        self._context.spend(group.size, MAX_PARTS, PARTS, nodes[0].location)
        self._context.spend(group.triangles, MAX_TRIANGLES, TRIANGLES, nodes[0].location)
        return flatten(group).visual
