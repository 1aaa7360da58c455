"""Picks the reader for a mesh file, caches what it read, and selects named nodes from it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from body_tools.diagnostics import Location, describe_choices
from body_tools.errors import ModelError
from body_tools.formats.body.files import read_scene as read_yaml_scene
from body_tools.formats.meshes import collada, gltf, obj, ply, stl
from body_tools.formats.mjcf import msh
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_PARTS, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import PARTS, TRIANGLES, Group, compose, flatten, walk
from body_tools.formats.reading.report import Report
from body_tools.formats.vrml.scene import read_scene as read_vrml_scene
from body_tools.geometry.primitives import DEFAULT_DIVISIONS
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array, transform

MESH_READERS: dict[str, Callable[[Path, Context], Group]] = {
    ".stl": stl.read_scene,
    ".obj": obj.read_scene,
    ".dae": collada.read_scene,
    ".gltf": gltf.read_scene,
    ".glb": gltf.read_scene,
    ".ply": ply.read_scene,
    ".wrl": read_vrml_scene,
    ".scen": read_yaml_scene,
    ".msh": msh.read_scene,
}


class MeshLibrary:
    """The reader that one body's MeshFiles share. It parses each file once; pickling drops that cache."""

    def __init__(self, divisions: int = DEFAULT_DIVISIONS, logs_losses: bool = True) -> None:
        self.divisions = divisions
        self.report = Report(logs_losses=logs_losses)
        self._scenes: dict[Path, _Scene] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return MeshLibrary, (self.divisions,)

    def __call__(self, mesh_file: MeshFile) -> tuple[Shape, ...]:
        context = Context(self.report, _read_no_model, lambda _: self)
        context.divisions = self.divisions
        with self._lock, np.errstate(all="ignore"):
            shapes = tuple(flatten(self._select(mesh_file, context)).visual)
        if not all(np.isfinite(shape.transform).all() for shape in shapes):
            raise ModelError(Location(str(mesh_file.path)), "a transform in the file is not finite")
        return shapes

    def _select(self, mesh_file: MeshFile, context: Context) -> Group:
        path = Path(mesh_file.path)
        if path not in self._scenes:
            with context.including(path, mesh_file.location):
                self._scenes[path] = _Scene(self._read(path, context), Location(str(path)))
        return self._scenes[path].select(mesh_file)

    def _read(self, path: Path, context: Context) -> Group:
        """The file's tree, with the files that it refers to in their places."""
        location = Location(str(path))
        if (read_scene := MESH_READERS.get(path.suffix.lower())) is None:
            fix = f"convert it to one of {', '.join(MESH_READERS)}"
            raise ModelError(location, f"meshes in '{path.suffix}' files are not read", fix)
        root = read_scene(path, context)
        size, triangles = root.size, root.triangles
        inlined: dict[Shape, Group] = {}
        for part, _, _ in walk(root):
            if isinstance(part, Shape) and isinstance(part.geometry, MeshFile):
                if part not in inlined:
                    inner = self._select(part.geometry, context)
                    inner = (
                        inner if part.appearance is None else _with_default_appearance(inner, part, location)
                    )
                    inlined[part] = Group([inner], location, part.transform)
                size, triangles = size + inlined[part].size, triangles + inlined[part].triangles
                enforce(size, MAX_PARTS, PARTS, location)
                enforce(triangles, MAX_TRIANGLES, TRIANGLES, location)
        if inlined:
            for group in {part for part, _, _ in walk(root) if isinstance(part, Group)}:
                group.children = [inlined.get(c, c) if isinstance(c, Shape) else c for c in group.children]
            root.size, root.triangles = size, triangles
        return root


class _Scene:
    """One file's tree, and its named nodes."""

    def __init__(self, root: Group, location: Location) -> None:
        self._root, self._location = root, location
        self._named: dict[str, tuple[Group, Array]] | None = None

    def select(self, mesh_file: MeshFile) -> Group:
        if mesh_file.fragment is None and not mesh_file.without:
            return self._root
        if self._named is None:
            self._named = {}
            for part, T, _ in walk(self._root):
                if isinstance(part, Group) and part.name:
                    self._named.setdefault(part.name, (part, T))
        top, T = self._root, self._root.transform
        if mesh_file.fragment is not None:
            if mesh_file.fragment not in self._named:
                cause = f"'{mesh_file.path}' has no node '{mesh_file.fragment}'"
                fix = describe_choices(mesh_file.fragment, self._named)
                raise ModelError(mesh_file.location or self._location, cause, fix)
            top, above = self._named[mesh_file.fragment]
            # A fragment keeps the rotations and scales above it and its own, but no translation.
            T = T if top is self._root else transform(rotation=compose(above, top.transform)[:3, :3])
        gone = {id(self._named[name][0]) for name in mesh_file.without if name in self._named}
        return Group(flatten(Group(top.children, self._location), gone).visual, self._location, T)


def read_mesh_file(mesh_file: MeshFile) -> tuple[Shape, ...]:
    """Read the shapes in a mesh file.

    Pass this function as the `reader` of a `MeshFile` that you make yourself. Each call parses the file
    again. The formats are STL, OBJ, COLLADA, glTF, GLB, PLY, VRML97 and Choreonoid's `.scen`.

    Args:
        mesh_file: Its `path` names the file. Its `fragment`, if given, selects one named node, and its
            `without` names the nodes to leave out.

    Returns:
        The shapes, each a primitive or a triangle mesh, with a 4x4 transform into the file's frame. A
        fragment keeps the rotations and scales above it, but no translation. COLLADA is scaled to metres by
        its own unit; the other formats' numbers are taken as metres.

    Raises:
        ModelError: The file is missing, damaged, of an unknown format or past a size limit, or it has no node
            named `fragment`.
    """
    return MeshLibrary()(mesh_file)


def _with_default_appearance(tree: Group, reference: Shape, location: Location) -> Group:
    """Return the tree's shapes, with the appearance of `reference` on those that have none."""
    shapes = flatten(tree).visual
    return Group([replace(s, appearance=s.appearance or reference.appearance) for s in shapes], location)


def _read_no_model(path: Path, context: Context) -> NoReturn:
    raise ModelError(Location(str(path)), "a mesh file cannot include a model")
