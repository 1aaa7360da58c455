"""VRML nodes as a tree of shapes."""

from __future__ import annotations

from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_TRIANGLES
from body_tools.formats.reading.parts import Group, Part, compose, count_triangles, scaling
from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.vrml.devices import DEVICE_NODES
from body_tools.formats.vrml.geometry import inner_node, read_appearance, read_geometry
from body_tools.formats.vrml.nodes import Node
from body_tools.formats.vrml.parser import parse_vrml
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, Array, transform

# Choreonoid shows every child of a Switch and every level of a LOD.
CHILD_FIELDS = {"Switch": "choice", "LOD": "level"} | dict.fromkeys(
    ("Group", "Transform", "Anchor", "Billboard", "Collision"), "children"
)


def read_scene(path: Path, context: Context) -> Group:
    nodes = parse_vrml(path, context)
    converter = SceneConverter(context, is_mesh=not any(node.type == "Humanoid" for node in nodes))
    groups = [group for node in nodes if (group := converter.convert(node)).children]
    return groups[0] if len(groups) == 1 else Group(groups, Location(str(path)))


def read_transform(node: Node, keeps_center: bool = True) -> Array:
    """A Transform's matrix. Without `keeps_center`, a scaled one loses its centre."""
    T = node.pose()
    if is_scaled := (scale := node.vector("scale", 1, 1, 1)) != (1, 1, 1):
        T_scale_axes = transform(rotation=node.rotation("scaleOrientation"))
        T = compose(T, T_scale_axes @ scaling(scale) @ T_scale_axes.T)
    if any(center := node.vector("center", 0, 0, 0)) and (keeps_center or not is_scaled):
        T = transform(T[:3, 3] + center - T[:3, :3] @ center, T[:3, :3])
    return T


class SceneConverter:
    """Converts each node once, however often it is USEd. An Inline becomes a MeshFile."""

    def __init__(self, context: Context, is_mesh: bool = False) -> None:
        self._context, self._is_mesh = context, is_mesh
        self._groups: dict[Node, Group] = {}
        self._geometries: dict[Node, Shape | None] = {}
        self._appearances: dict[Node | None, Appearance | None] = {None: None}

    def convert(self, node: Node) -> Group:
        if node not in self._groups:
            if self._is_mesh and (node.type in DEVICE_NODES or node.type == "Surface"):
                cause = f"this {node.type} is read only for what it shows, because it is in a mesh file"
                self._context.report.warn(node.location, cause, "move it into the model's own file")
            with self._context.nested(node.location):
                self._groups[node] = self._convert(node.expanded(self._context), node)
        return self._groups[node]

    def _convert(self, node: Node | None, instance: Node) -> Group:
        parts: list[Part] = []
        T = IDENTITY
        if node is None:
            return Group(parts, instance.location)
        if node.type == "Shape":
            parts += self._read_shape(node)
        elif node.type == "Inline":
            for uri in node.texts("url"):
                path = locate_asset("mesh", uri, node.path.parent, node.location, self._context.report)
                parts.append(Shape(self._context.mesh_file(path, node.location)))
        elif node.type in CHILD_FIELDS:
            parts += [
                group
                for child in node.nodes(CHILD_FIELDS[node.type])
                if (group := self.convert(child)).children
            ]
        if node.type == "Transform" and parts:
            T = read_transform(node, keeps_center=False)
            if any(node.vector("center", 0, 0, 0)) and node.vector("scale", 1, 1, 1) != (1, 1, 1):
                cause = "a Transform with a scale loses its center for shapes, as in Choreonoid"
                self._context.report.warn(node.location, cause, "use two Transforms, or a translation")
        return Group(parts, instance.location, T, instance.name or node.name)

    def _read_shape(self, node: Node) -> list[Shape]:
        context = self._context
        if (geometry := inner_node(node, "geometry", context)) is None:
            return []
        if geometry not in self._geometries:
            found = read_geometry(geometry, context)
            self._geometries[geometry] = None if found is None else Shape(found)
            if found is not None:
                context.spend(count_triangles(Shape(found)), MAX_TRIANGLES, "triangles", geometry.location)
        if (shape := self._geometries[geometry]) is None:
            return []
        appearance = inner_node(node, "appearance", context)
        if appearance is not None and appearance not in self._appearances:
            self._appearances[appearance] = read_appearance(appearance, context)
        return [Shape(shape.geometry, appearance=self._appearances[appearance])]
