"""Saving and loading scene trees as JSON files.

A file holds three flat lists, of geometries, drawers and nodes, whose entries refer to each other by index.
What the tree shares is therefore still shared after loading, and a tree may have any depth. A node refers
only to earlier nodes, and the last node is the root.

`FORMAT` and `VERSION` are the values that `save_scene` writes under the keys `format` and `version`. Every
release reads all earlier versions. `MAX_DRAWN` is the most nodes and shapes that a file may draw, counting
each use of a shared tree.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from body_tools.diagnostics import Location
from body_tools.errors import InputError, ModelError
from body_tools.files import write_atomically
from body_tools.formats.reading.limits import MAX_MESH_BYTES, enforce
from body_tools.formats.reading.sources import read_bytes
from body_tools.formats.scene_file_values import CONSTRAINTS, GEOMETRIES, Record, ValueCodec
from body_tools.geometry.shapes import Shape
from body_tools.scene import Drawer, SceneNode, ShapeDrawer
from body_tools.scene.node import bottom_up

FORMAT = "body_tools.scene"
VERSION = 1
MAX_DRAWN = 1_000_000

_Item = TypeVar("_Item")


def save_scene(tree: SceneNode, path: str | os.PathLike[str]) -> None:
    """Write a scene tree to a JSON file.

    The file holds names, transforms, constraints, shapes and appearances, in metres and radians. Mesh files
    and textures are saved as paths, which are relative if they lie below the scene file's folder. If saving
    fails, an earlier file at `path` is left as it was.

    Args:
        tree: The root of the tree. A drawer of your own class must have the method `to_data()`, which returns
            data that JSON can hold, and the class method `from_data(data)`.
        path: The file to write. Missing folders are made.

    Raises:
        InputError: `tree` is not a `SceneNode`, holds a drawer or a value that cannot be saved, or is past a
            size limit.
        BodyToolsError: The file cannot be written.
    """
    if not isinstance(tree, SceneNode):
        raise InputError(f"save_scene takes a SceneNode, not a {type(tree).__name__}")
    writer, nodes = _Writer(_folder(path)), bottom_up(tree)
    try:
        text = json.dumps(writer.document(nodes), allow_nan=False, separators=(",", ":")) + "\n"
        # Reading it back finds a bad value now, while the tree still exists.
        enforce(len(text), MAX_MESH_BYTES, "bytes in a file", None)
        _Reader(_folder(path), {type(node.drawer) for node in nodes}).tree(json.loads(text))
    except (TypeError, ValueError, ModelError) as error:
        raise InputError(f"cannot save the scene: {error}") from None
    write_atomically(path, text)


def load_scene(path: str | os.PathLike[str], drawer_types: Iterable[type] = ()) -> SceneNode:
    """Read a scene tree from a file that `save_scene` wrote.

    No code from the file is run, and no mesh or texture is read until it is drawn.

    Args:
        path: The JSON file.
        drawer_types: Your own drawer classes that the file uses. They are matched by class name.

    Returns:
        The root of a new tree.

    Raises:
        ModelError: The file cannot be read, is damaged, is past a size limit, comes from a newer release, or
            uses a drawer class that is not in `drawer_types`.
    """
    location = Location(str(path))
    try:
        data = json.loads(read_bytes(Path(path), MAX_MESH_BYTES))
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else None
        raise ModelError(Location(str(path), line), f"not a scene file, or a damaged one: {error}") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ModelError(location, f"not a scene file: its 'format' is not '{FORMAT}'")
    try:
        version = Record(data, "the file").whole("version", 1)
        if version <= VERSION:
            return _Reader(_folder(path), drawer_types).tree(data)
    except InputError as error:
        raise ModelError(location, f"cannot read the scene: {error}") from None
    cause = f"the scene file has version {version}, and this release reads up to {VERSION}"
    raise ModelError(location, cause, "update body_tools")


def _folder(path: str | os.PathLike[str]) -> Path:
    return Path(path).absolute().parent


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._codec = ValueCodec(folder)
        self._lists: dict[str, list[Any]] = {"geometries": [], "drawers": [], "nodes": []}
        self._indices: dict[int, int] = {}

    def document(self, nodes: Iterable[SceneNode]) -> dict[str, Any]:
        for node in nodes:
            self._index("nodes", node, self._node)
        return {"format": FORMAT, "version": VERSION, **self._lists}

    def _index(self, kind: str, item: _Item, write: Callable[[_Item], Any]) -> int:
        if id(item) not in self._indices:
            self._lists[kind].append(write(item))
            self._indices[id(item)] = len(self._lists[kind]) - 1
        return self._indices[id(item)]

    def _node(self, node: SceneNode) -> dict[str, Any]:
        data: dict[str, Any] = {"name": node.name}
        if node.transform is not None:
            data["transform"] = node.transform.tolist()
        if node.constraint is not None:
            data["constraint"] = self._codec.write(node.constraint, CONSTRAINTS)
        if isinstance(node.drawer, SceneNode):
            data["tree"] = self._indices[id(node.drawer)]
        elif node.drawer is not None:
            if type(node.drawer) is not ShapeDrawer and not (
                hasattr(node.drawer, "to_data") and hasattr(node.drawer, "from_data")
            ):
                kind = type(node.drawer).__name__
                raise InputError(f"the drawer of '{node.name}' is a {kind}, which lacks to_data or from_data")
            data["drawer"] = self._index("drawers", node.drawer, self._drawer)
        return data | {"children": [self._indices[id(child)] for child in node.children]}

    def _drawer(self, drawer: Any) -> dict[str, Any]:
        if type(drawer) is ShapeDrawer:
            return {"shapes": [self._shape(shape) for shape in drawer.shapes]}
        return {"class": type(drawer).__name__, "data": drawer.to_data()}

    def _shape(self, shape: Shape) -> dict[str, Any]:
        return {
            "geometry": self._index("geometries", shape.geometry, lambda g: self._codec.write(g, GEOMETRIES)),
            "transform": shape.transform.tolist(),
            "appearance": shape.appearance and self._codec.write_appearance(shape.appearance),
        }


class _Reader:
    """Raises InputError, naming the entry at fault."""

    def __init__(self, folder: Path, drawer_types: Iterable[type]) -> None:
        self._codec = ValueCodec(folder)
        self._drawer_types: dict[str, Any] = {kind.__name__: kind for kind in drawer_types}

    def tree(self, data: Any) -> SceneNode:
        file = Record(data, "the file")
        geometries = [self._codec.read(entry, GEOMETRIES) for entry in file.records("geometries")]
        drawers = [self._drawer(entry, geometries) for entry in file.records("drawers")]
        nodes: list[SceneNode] = []
        drawn: dict[SceneNode, int] = {}
        for entry in file.records("nodes"):
            node = self._node(entry, nodes, drawers)
            nodes.append(node)
            # Trees that share a drawer can make a few lines draw for ever.
            below = [*node.children, node.drawer] if isinstance(node.drawer, SceneNode) else node.children
            shapes = len(node.drawer.shapes) if isinstance(node.drawer, ShapeDrawer) else 0
            drawn[node] = 1 + shapes + sum(drawn[other] for other in below)
            if drawn[node] > MAX_DRAWN:
                raise entry.fault(f"past the limit of {MAX_DRAWN:,} nodes and shapes drawn")
        if not nodes or len(bottom_up(nodes[-1])) != len(nodes):
            raise InputError("the nodes do not form one tree")
        return nodes[-1]

    def _node(self, entry: Record, earlier: list[SceneNode], drawers: list[Drawer]) -> SceneNode:
        T_parent_node = entry.array("transform", (4, 4)) if "transform" in entry else None
        constraint = (
            self._codec.read(entry.record("constraint"), CONSTRAINTS) if "constraint" in entry else None
        )
        drawer: Drawer | None = None
        if "tree" in entry:
            drawer = entry.item("tree", earlier)
        elif "drawer" in entry:
            drawer = entry.item("drawer", drawers)
        node = entry.build(SceneNode, entry.text("name"), T_parent_node, drawer, constraint)
        for child in entry.items("children", earlier):
            entry.build(node.add, child)
        return node

    def _drawer(self, entry: Record, geometries: list[Any]) -> Drawer:
        if "class" not in entry:
            return ShapeDrawer(self._shape(shape, geometries) for shape in entry.records("shapes"))
        if (name := entry.text("class")) not in self._drawer_types:
            raise entry.fault(f"it is a {name}: pass that class to load_scene in drawer_types")
        drawer: Drawer = entry.build(self._drawer_types[name].from_data, entry.data.get("data"))
        return drawer

    def _shape(self, entry: Record, geometries: list[Any]) -> Shape:
        appearance = (
            self._codec.read_appearance(entry.record("appearance")) if "appearance" in entry else None
        )
        return Shape(entry.item("geometry", geometries), entry.array("transform", (4, 4)), appearance)
