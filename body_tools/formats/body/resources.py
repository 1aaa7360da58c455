"""Resource nodes: references to mesh files, and to values in other YAML files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_VALUES
from body_tools.formats.reading.parts import Group, scaling, walk
from body_tools.formats.reading.sources import locate_asset, locate_model, read_text
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar
from body_tools.formats.syntax.yaml_parser import Document, parse_yaml
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import IDENTITY, Array, frozen

RESOURCE_KEYS = key_set(
    "type name uri fragment node metadata translation rotation scale crease_angle* remove_redundant_vertices*"
)

_LENGTH_UNITS = {"meter": 1.0, "millimeter": 0.001, "inch": 0.0254}
_UPPER_AXES = {"Z": IDENTITY, "Y": frozen([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])}
_OLD_WORDS = {unit: ("length_unit", unit) for unit in _LENGTH_UNITS} | {
    "y_upper": ("upper_axis", "Y"),
    "z_upper": ("upper_axis", "Z"),
}
_METADATA = {"length_unit": list(_LENGTH_UNITS), "upper_axis": list(_UPPER_AXES)}


class Resources:
    """The resources of one file. `anchors` are that file's, which its YAML resources may use."""

    def __init__(self, context: Context, anchors: dict[str, Node]) -> None:
        self._context, self._anchors = context, anchors
        self._documents: dict[Path, Document] = {}
        self._fragments: dict[tuple[Path, bytes], dict[str, None]] = {}
        self._uses: dict[int, tuple[MeshFile, dict[str, None]]] = {}

    def is_yaml(self, node: Mapping) -> bool:
        return node.require("uri", "the Resource").as_text("uri").lower().endswith((".yaml", ".yml"))

    def yaml_value(self, node: Mapping, directory: Path) -> tuple[Node, Path]:
        """The anchored value or whole document that a Resource names, and its file."""
        report, uri = self._context.report, node.entries["uri"]
        path = locate_model(uri.as_text("uri"), directory, uri.location, report)
        if path not in self._documents:
            self._documents[path] = parse_yaml(read_text(path), str(path), report, self._anchors)
            self._context.spend(self._documents[path].root.size, MAX_VALUES, "included values", uri.location)
        root, anchors = self._documents[path]
        if not (fragment := node.text("fragment|node")):
            return root, path
        if (value := anchors.get(fragment) or self._anchors.get(fragment)) is None:
            raise node.error(f"'{path.name}' has no anchor '{fragment}'", report.suggest(fragment, anchors))
        return value, path

    def mesh(self, node: Mapping, directory: Path) -> Shape:
        """A shape that refers to the mesh file, in metres and with Z up."""
        uri = node.entries["uri"]
        path = locate_asset("mesh", uri.as_text("uri"), directory, uri.location, self._context.report)
        T = _read_metadata(node.get("metadata"))
        mesh_file = self._context.mesh_file(path, uri.location, node.text("fragment|node") or None)
        taken = self._fragments.setdefault((directory / uri.as_text("uri"), T.tobytes()), {})
        if mesh_file.fragment is not None:
            taken[mesh_file.fragment] = None
        self._uses[id(mesh_file)] = mesh_file, taken
        return Shape(mesh_file, T)

    def has_fragments(self) -> bool:
        return any(self._fragments.values())

    def cut_out_fragments(self, shapes: Iterable[Shape], done: dict[Shape, Shape]) -> tuple[Shape, ...]:
        """Remove from each mesh the nodes that another Resource takes as fragments, as Choreonoid does."""
        return tuple(done.get(shape) or done.setdefault(shape, self._cut(shape)) for shape in shapes)

    def cut_out_in_place(self, scene: Group) -> None:
        if self.has_fragments():
            for group in {part for part, _, _ in walk(scene) if isinstance(part, Group)}:
                group.children = [self._cut(c) if isinstance(c, Shape) else c for c in group.children]

    def _cut(self, shape: Shape) -> Shape:
        if id(shape.geometry) not in self._uses:
            return shape
        mesh_file, taken = self._uses[id(shape.geometry)]
        self._context.spend(len(taken), MAX_VALUES, "fragments, counted for each use", mesh_file.location)
        without = tuple(name for name in taken if name != mesh_file.fragment)
        return replace(shape, geometry=replace(mesh_file, without=without))


def _read_metadata(node: Node | None) -> Array:
    if node is None:
        return IDENTITY
    report = node.source.report
    settings: dict[str, str] = {}
    if isinstance(node, Scalar):
        for word in node.text.replace(",", " ").split():
            if word in _OLD_WORDS:
                settings.update([_OLD_WORDS[word]])
            else:
                node.warn(f"unknown word '{word}' in metadata is ignored", report.suggest(word, _OLD_WORDS))
    else:
        metadata = node.as_mapping("metadata")
        metadata.warn_of_misspellings(frozenset(_METADATA))
        for key, valid in _METADATA.items():
            if (value := metadata.text(key, valid[0])) in valid:
                settings[key] = value
            else:
                metadata.entries[key].warn(
                    f"unknown {key} '{value}' is ignored", report.suggest(value, valid)
                )
    unit = _LENGTH_UNITS[settings.get("length_unit", "meter")]
    return _UPPER_AXES[settings.get("upper_axis", "Z")] @ scaling([unit] * 3)
