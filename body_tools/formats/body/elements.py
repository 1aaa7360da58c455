"""The nodes under `elements`, as a tree of parts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from body_tools.formats.body.appearance import read_appearance
from body_tools.formats.body.devices import DEVICE_TYPES, read_device
from body_tools.formats.body.geometry import read_geometry
from body_tools.formats.body.resources import RESOURCE_KEYS, Resources
from body_tools.formats.body.values import read_inertia, read_transform
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_TRIANGLES
from body_tools.formats.reading.parts import Group, Mass, Part, Role, count_triangles, flatten
from body_tools.formats.reading.slips import BODY_SLIPS
from body_tools.formats.reading.spelling import key_set, misspelling_of
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, ORIGIN, frozen

_PLACED = "type name translation rotation scale is_optional*"
_KEYS = {
    "Group": key_set("type name elements"),
    "Transform": key_set(f"{_PLACED} elements"),
    "RigidBody": key_set(f"{_PLACED} elements mass center_of_mass* inertia"),
    "Visual": key_set(f"{_PLACED} elements shape resource"),
    "Collision": key_set(f"{_PLACED} elements shape resource"),
    "Shape": key_set(f"{_PLACED} geometry appearance"),
    "Resource": RESOURCE_KEYS,
}
# Keys that mean something on another type of node, so that nobody has them as their own.
_OFTEN_MISPLACED = key_set("translation rotation scale elements mass center_of_mass* inertia geometry")
_SIZES = key_set("size radius height")
_ROLES: dict[str, Role] = {"Visual": "visual", "Collision": "collision"}
_WITHOUT_PARTS = key_set("Skip Node LineSet Text Fog DirectionalLight PerspectiveCamera OrthographicCamera")
_TYPES = frozenset({*_KEYS, *DEVICE_TYPES, *_WITHOUT_PARTS} - {"Imu"})
_ONLY_IN_BODIES = frozenset({"RigidBody", *_ROLES, *DEVICE_TYPES} - {"PointLight", "SpotLight"})


class ElementReader:
    """Reads the nodes of one Body or `.scen` file. A node that aliases repeat is read once."""

    def __init__(
        self, context: Context, anchors: dict[str, Node], angle_unit: float, is_scene: bool = False
    ) -> None:
        self.resources = Resources(context, anchors)
        self._context, self._angle_unit, self._is_scene = context, angle_unit, is_scene
        self._groups: dict[tuple[Node, str, Path], Group] = {}
        self._geometries: dict[tuple[Node, Path], Shape] = {}
        self._appearances: dict[tuple[Node, Path], Appearance] = {}
        self._open_values: list[Node] = []

    def read(self, elements: Node, directory: Path) -> list[Part]:
        """The parts in any of the three forms of `elements`. Paths are relative to `directory`."""
        parts: list[Part] = []
        with self._context.nested(elements.location):
            for item, keyed_type in typed_items(elements, "elements"):
                with self._context.report:
                    node = item.as_mapping("a node in elements")
                    kind = node_type(node, keyed_type) or node.require("type", "the node").as_text("type")
                    parts.append(self._read_once(node, kind, directory))
        return parts

    def _read_once(self, node: Mapping, kind: str, directory: Path) -> Group:
        key = node, kind, directory
        if key not in self._groups:
            self._groups[key] = self._read_node(node, kind, directory)
        return self._groups[key]

    def _read_node(self, node: Mapping, kind: str, directory: Path) -> Group:
        if kind in _WITHOUT_PARTS or (
            kind not in _KEYS and kind not in DEVICE_TYPES and self._skips(node, kind)
        ):
            return Group((), node.location)
        if self._is_scene and kind in _ONLY_IN_BODIES:
            raise node.error(f"a {kind} cannot be in a scene file", "move it into the Body file")
        if kind in _KEYS:
            _warn_of_unread_keys(node, kind)
        children = self._own_parts(node, kind, directory)
        if kind not in ("Shape", "Resource") and (elements := node.get("elements")) is not None:
            children += self.read(elements, directory)
        has_scale_orientation = self._is_scene and kind == "Transform"
        T = IDENTITY if kind == "Group" else read_transform(node, self._angle_unit, has_scale_orientation)
        name = node.get("name")
        return Group(
            children, node.location, T, name.text if isinstance(name, Scalar) else "", _ROLES.get(kind)
        )

    def _skips(self, node: Mapping, kind: str) -> bool:
        """Warns of an unknown type. Unless it is optional, its elements are read, as a plug-in's would be."""
        if kind in ("Link", "SubBody", "ContinuousTrack"):
            raise node.error(f"a {kind} cannot be inside elements", "list it in 'links', with a 'parent'")
        is_optional = node.flag("is_optional*", False)
        outcome = "it is skipped with its elements" if is_optional else "only its elements are read"
        meant = misspelling_of(kind, _TYPES)
        fix = f"did you mean '{meant}'?" if meant else "if it is a plug-in's device, nothing is wrong"
        (node.get("type") or node).warn(f"unknown node type '{kind}': {outcome}", fix)
        return is_optional

    def _own_parts(self, node: Mapping, kind: str, directory: Path) -> list[Part]:
        if kind == "Shape":
            return self._read_shape(node, directory)
        if kind == "Resource":
            return self._read_resource(node, directory)
        if kind == "RigidBody":
            center, inertia = node.numbers("center_of_mass*", 3), read_inertia(node)
            inertia = np.zeros((3, 3)) if inertia is None else inertia
            return [Mass(node.number("mass", 0.0), frozen(center or ORIGIN), inertia)]
        if kind in _ROLES:
            shorthands = [(node.mapping(key), key.capitalize()) for key in ("resource", "shape")]
            return [self._read_once(value, implied, directory) for value, implied in shorthands if value]
        if kind in DEVICE_TYPES and (device := read_device(node, DEVICE_TYPES[kind], self._angle_unit)):
            return [device]
        return []

    def _read_shape(self, node: Mapping, directory: Path) -> list[Part]:
        if (geometry := node.mapping("geometry")) is None:
            node.warn("the Shape has no geometry", "give it one, or remove it")
            return []
        if (geometry, directory) not in self._geometries:
            self._geometries[geometry, directory] = self._read_geometry(geometry, directory)
        shape = self._geometries[geometry, directory]
        if (appearance := node.mapping("appearance")) is None:
            return [shape]
        if (appearance, directory) not in self._appearances:
            self._appearances[appearance, directory] = read_appearance(
                appearance, directory, self._angle_unit
            )
        return [Shape(shape.geometry, shape.transform, self._appearances[appearance, directory])]

    def _read_geometry(self, node: Mapping, directory: Path) -> Shape:
        kind = node.require("type", "the geometry").as_text("type")
        if kind != "Resource":
            shape = Shape(read_geometry(node, kind, self._angle_unit, self._context.divisions))
            self._context.spend(count_triangles(shape), MAX_TRIANGLES, "triangles", node.location)
            return shape
        shapes = flatten(self._read_once(node, kind, directory)).visual
        if len(shapes) != 1:
            raise node.error(f"a Resource that serves as geometry must hold one shape, not {len(shapes)}")
        return Shape(shapes[0].geometry, shapes[0].transform)

    def _read_resource(self, node: Mapping, directory: Path) -> list[Part]:
        if not self.resources.is_yaml(node):
            return [self.resources.mesh(node, directory)]
        value, path = self.resources.yaml_value(node, directory)
        if value in self._open_values:
            raise node.error(f"include cycle: this Resource is part of what it names in '{path.name}'")
        self._open_values.append(value)
        try:
            return self.read(value, path.parent)
        finally:
            self._open_values.pop()


def typed_items(value: Node, what: str) -> Iterator[tuple[Node, str]]:
    """The nodes of a list, of one mapping with a type, or of a mapping from types, each with its key."""
    if isinstance(value, Sequence):
        yield from ((item, "") for item in value.items)
    elif not isinstance(value, Mapping):
        raise value.error(f"{what} must be a list or a mapping, not {value.describe()}", "fill or remove it")
    elif "type" in value.entries:
        yield value, ""
    else:
        yield from ((value.entries[key], key) for key in sorted(value.entries))


def node_type(node: Mapping, keyed_type: str) -> str:
    """The node's `type`, which must agree with the key that it stands under, if any."""
    kind = node.text("type", keyed_type)
    if keyed_type and kind != keyed_type:
        raise node.error(f"a node of type '{kind}' stands under the key '{keyed_type}'", "make the two agree")
    return kind


def _warn_of_unread_keys(node: Mapping, kind: str) -> None:
    valid = _KEYS[kind]
    if node.entries.keys() <= valid:
        return
    misplaced = [key for key in node.entries if key in _OFTEN_MISPLACED and key not in valid]
    for key in misplaced:
        owners = " or ".join([other for other, keys in _KEYS.items() if key in keys][:2])
        node.keys[key].warn(f"a {kind} does not read '{key}'", f"put it on a {owners}")
    for key in node.warn_of_misspellings(valid.union(misplaced)):
        if kind == "Shape" and (size := key if key in _SIZES else BODY_SLIPS.meant_by(key, _SIZES, ())):
            node.keys[key].warn(f"a Shape does not read '{key}'", f"put '{size}' in the Shape's geometry")
