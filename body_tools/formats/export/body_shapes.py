"""A link's shapes as the nodes of a Body file's `elements`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from body_tools.formats.export.assets import Assets
from body_tools.formats.export.body_values import Keys, in_unit, nested_transforms, number, numbers
from body_tools.formats.export.mesh_files import distinct_rows
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.vrml_files import VrmlWriter
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS, Primitive
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array
from body_tools.model.parts import Link

# Larger meshes go into files, so that the model stays readable and quick to load.
_INLINE_TRIANGLES = 100
_INLINE_TRIANGLES_IN_ALL = 20_000
_DEFAULT = Appearance()


class ElementWriter:
    """Primitives and small meshes are written in place, and files that name no others are copied.

    The rest becomes VRML, the one mesh format of Choreonoid's that holds all that a shape here can have.
    """

    def __init__(self, assets: Assets, angle_unit: float, omissions: Omissions) -> None:
        self._assets, self._store, self._omissions = assets, assets.store, omissions
        self._angle_unit = angle_unit
        self._vrml = VrmlWriter(assets, omissions)
        self._inline_triangles_left = _INLINE_TRIANGLES_IN_ALL

    def elements(self, link: Link) -> list[Keys]:
        nodes = []
        for role, run in itertools.groupby(_with_roles(link), key=lambda entry: entry[0]):
            inner = self._nodes([shape for _, shape in run], link.name)
            nodes += [{"type": role, "elements": inner}] if role and inner else inner
        return nodes

    def _nodes(self, shapes: Sequence[Shape], link: str) -> list[Keys]:
        """Return the shapes as nodes. Consecutive meshes that need a file share one."""
        nodes = []
        entries = [entry for shape in shapes for entry in self._entries(shape, link)]
        for _, run in itertools.groupby(entries, key=type):
            meshes = []
            for entry in run:
                if isinstance(entry, Shape):
                    meshes.append(entry)
                else:
                    nodes.append(entry)
            if meshes:
                nodes.append({"type": "Resource", "uri": self._store.uri(self._vrml.add(meshes, link))})
        return nodes

    def _entries(self, shape: Shape, link: str) -> Iterator[Keys | Shape]:
        """Finished nodes, and the meshes that still need a file."""
        if isinstance(file := shape.geometry, MeshFile) and (uri := self._assets.unconverted_uri(file)):
            yield self._reference(shape, {"uri": uri})
        elif (parts := self._assets.load(shape, link)) is None:
            assert isinstance(file, MeshFile)
            self._omissions.add("Resource nodes name a file that is not there", link)
            fragment = {} if file.fragment is None else {"fragment": file.fragment}
            yield self._reference(shape, {"uri": self._store.placeholder(file.path)} | fragment)
        elif isinstance(file, MeshFile) and _is_self_contained(shape, self._assets.parts(file)):
            yield self._reference(shape, {"uri": self._store.adopt(file.path)})
        else:
            for part in parts:
                if not isinstance(mesh := part.geometry, TriangleMesh):
                    assert not isinstance(mesh, MeshFile)
                    yield self._shape(part, _primitive(mesh))
                elif mesh.colors is None and len(mesh.faces) <= min(
                    _INLINE_TRIANGLES, self._inline_triangles_left
                ):
                    self._inline_triangles_left -= len(mesh.faces)
                    yield self._shape(part, self._mesh(mesh))
                else:
                    yield part

    def _reference(self, shape: Shape, keys: Keys) -> Keys:
        """Return a node that refers to a mesh file. Only STL, being one bare shape, can be a geometry."""
        if shape.appearance is not None and keys["uri"].endswith(".stl"):
            return self._shape(shape, {"type": "Resource"} | keys)
        return self._placed("Resource", shape.transform, keys)

    def _shape(self, shape: Shape, geometry: Keys) -> Keys:
        appearance = {} if shape.appearance is None else {"appearance": self._appearance(shape.appearance)}
        return self._placed("Shape", shape.transform, {"geometry": geometry} | appearance)

    def _placed(self, kind: str, T: Array, keys: Keys) -> Keys:
        *outer, inner = nested_transforms(T, self._angle_unit)
        node = {"type": kind} | inner | keys
        return {"type": "Transform"} | outer[0] | {"elements": [node]} if outer else node

    def _mesh(self, mesh: TriangleMesh) -> Keys:
        keys: Keys = {"type": "TriangleMesh", "vertices": numbers(mesh.vertices.ravel())}
        keys["faces"] = mesh.faces.ravel()
        for name, values in (("normal", mesh.normals), ("tex_coord", mesh.tex_coords)):
            if values is not None and len(values):
                rows, places = distinct_rows(np.nan_to_num(values))
                keys |= {f"{name}s": numbers(rows.ravel().tolist()), f"{name}_indices": places.ravel()}
        if mesh.crease_angle:
            keys["crease_angle"] = in_unit(mesh.crease_angle, self._angle_unit)
        return keys | ({"solid": True} if mesh.solid else {})

    def _appearance(self, appearance: Appearance) -> Keys:
        material: Keys = {"diffuse": numbers(appearance.diffuse)}
        for key in ("emissive", "specular", "ambient", "specular_exponent", "transparency"):
            if not np.array_equal(value := getattr(appearance, key), getattr(_DEFAULT, key)):
                material[key] = numbers(value) if np.ndim(value) else number(value)
        return {"material": material} | (self._texture(appearance.texture) if appearance.texture else {})

    def _texture(self, texture: Texture) -> Keys:
        if (image := self._assets.image(texture.path)) is None:
            return {}
        keys: Keys = {"texture": {"uri": self._store.uri(image), "repeat": texture.repeat}}
        if texture != Texture(texture.path, texture.repeat):
            placement: Keys = {k: numbers(getattr(texture, k)) for k in ("translation", "scale", "center")}
            keys["texture_transform"] = placement | {"rotation": in_unit(texture.rotation, self._angle_unit)}
        return keys


def _with_roles(link: Link) -> Iterator[tuple[str, Shape]]:
    """Yield each shape with "Visual", "Collision", or "" for both, keeping the order of both lists."""
    visual, collision = list(reversed(link.visual_shapes)), list(reversed(link.collision_shapes))
    shared = set(visual) & set(collision)
    while visual or collision:
        if visual and collision and visual[-1] is collision[-1]:
            collision.pop()
            yield "", visual.pop()
        elif collision and (not visual or (visual[-1] in shared and collision[-1] not in shared)):
            yield "Collision", collision.pop()
        else:
            yield "Visual", visual.pop()


def _is_self_contained(shape: Shape, parts: Sequence[Shape]) -> bool:
    """Return whether a copy of the shape's file alone gives the same parts and appearances."""
    file = shape.geometry
    assert isinstance(file, MeshFile)
    if file.fragment is not None or file.without:
        return False
    if file.path.suffix.lower() != ".dae":
        return file.path.suffix.lower() == ".stl"
    appearances = [part.appearance for part in parts]
    return not any(appearance.texture if appearance else shape.appearance for appearance in appearances)


def _primitive(solid: Primitive) -> Keys:
    keys: Keys = {"type": type(solid).__name__}
    for key, value in asdict(solid).items():
        if key == "divisions":
            keys |= {} if value == DEFAULT_DIVISIONS else {"division_number": value}
        elif isinstance(value, bool):
            keys |= {} if value else {key: False}
        else:
            keys[key] = numbers(value) if np.ndim(value) else number(value)
    return keys
