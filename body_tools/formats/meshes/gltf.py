"""glTF 2.0 and GLB, through trimesh. As with COLLADA, the axes stay as they are stored.

trimesh passes over some geometry in silence, so this refuses such files before it sees them.
"""

from __future__ import annotations

import io
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import ONLY_FACES, Attribute, equal_polygons, polygon_mesh
from body_tools.formats.meshes.gltf_files import GltfFile
from body_tools.formats.meshes.gltf_materials import Materials
from body_tools.formats.meshes.trimesh_calls import reading_with_trimesh
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_NUMBERS, MAX_PARTS, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import PARTS, Group, Part
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array

# The modes of a primitive. Those below these are points and lines.
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_HARMLESS_EXTENSIONS = re.compile(r"(KHR|EXT)_(materials|texture|technique|lights)|KHR_mesh_quantization")
_NODE_KEYS = ("name", "children", "mesh", "matrix", "translation", "rotation", "scale")
_PLAIN_EXPORT = "export it as plain triangles, without compression"


def read_scene(path: Path, context: Context) -> Group:
    with reading_with_trimesh(Location(str(path)), "glTF"):
        return _Converter(GltfFile(path, context.report), context).scene()


class _Converter:
    def __init__(self, file: GltfFile, context: Context) -> None:
        self._file, self._tree, self._location, self._context = file, file.tree, file.location, context
        self._materials = Materials(file, context.report)
        self._edges: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._shapes: dict[str, Shape] = {}
        self._groups: dict[str, Group] = {}

    def scene(self) -> Group:
        from trimesh.exchange.gltf import load_gltf

        self._check_extensions()
        meshes = [self._surfaces(mesh) for mesh in self._tree.get("meshes", [])]
        primitives = [primitive for mesh in meshes for primitive in mesh]
        self._check_sizes(primitives)
        buffers = {str(index): content for index, content in enumerate(self._file.buffers)}
        loaded = load_gltf(io.BytesIO(json.dumps(self._geometry_only(meshes)).encode()), buffers)
        for primitive, (name, arrays) in zip(primitives, loaded["geometry"].items(), strict=True):
            self._shapes[name] = self._shape(primitive, arrays)
        for edge in loaded["graph"]:
            self._edges[edge["frame_from"]].append(edge)
        root = Group([self._group(edge) for edge in self._edges[loaded["base_frame"]]], self._location)
        if not root.triangles:
            raise ModelError(self._location, "the file's scene holds no faces", "export it again")
        return root

    def _check_extensions(self) -> None:
        instancing = [name for name in self._tree.get("extensionsUsed", []) if name.endswith("_instancing")]
        for name in (*self._tree.get("extensionsRequired", []), *instancing):
            if not _HARMLESS_EXTENSIONS.match(name):
                raise ModelError(self._location, f"the glTF extension {name[:60]} is not read", _PLAIN_EXPORT)

    def _surfaces(self, mesh: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the mesh's primitives that are made of triangles."""
        surfaces = []
        for primitive in mesh["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            if mode in range(_TRIANGLES):
                self._context.report.warn_of_loss(self._location, *ONLY_FACES)
            elif any("sparse" in each or "bufferView" not in each for each in self._corners(primitive)):
                raise ModelError(self._location, "sparse glTF vertices are not read", _PLAIN_EXPORT)
            else:
                surfaces.append(primitive)
        return surfaces

    def _corners(self, primitive: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the accessors of the primitive's positions and of what lists its corners, in that order."""
        positions = primitive["attributes"]["POSITION"]
        return [self._tree["accessors"][index] for index in (positions, primitive.get("indices", positions))]

    def _check_sizes(self, primitives: list[dict[str, Any]]) -> None:
        triangles = vertices = 0
        for primitive in primitives:
            positions, corners = (abs(accessor["count"]) for accessor in self._corners(primitive))
            triangles += corners if primitive.get("mode") in (_STRIP, _FAN) else corners // 3
            vertices += positions
        enforce(triangles, MAX_TRIANGLES, "triangles", self._location)
        stored = sum(abs(accessor["count"]) for accessor in self._tree.get("accessors", []))
        enforce(max(stored, vertices), MAX_NUMBERS, "vertices and indices", self._location)
        meshes, nodes = self._tree.get("meshes", []), self._tree.get("nodes", [])
        uses = sum(len(meshes[node["mesh"]]["primitives"]) for node in nodes if "mesh" in node)
        enforce(len(nodes) + max(uses, len(primitives)), MAX_PARTS, PARTS, self._location)

    def _geometry_only(self, meshes: list[list[dict[str, Any]]]) -> dict[str, Any]:
        """Return the JSON for trimesh, with no image to decode, and no camera, whose node it would drop."""

        def plain(primitive: dict[str, Any]) -> dict[str, Any]:
            # trimesh returns an attribute as it is stored if its name starts with an underscore.
            attributes = {f"_{name}": index for name, index in primitive["attributes"].items()}
            attributes["POSITION"] = primitive["attributes"]["POSITION"]
            # It would skip a fan, so that is read as a strip of the same corners.
            mode = _STRIP if primitive.get("mode") == _FAN else primitive.get("mode", _TRIANGLES)
            return _only(primitive, ("indices",)) | {"mode": mode, "attributes": attributes}

        return _only(self._tree, ("asset", "scene", "scenes", "accessors", "bufferViews")) | {
            "buffers": [{"uri": str(index)} for index in range(len(self._file.buffers))],
            "meshes": [{"primitives": list(map(plain, mesh))} for mesh in meshes],
            "nodes": [_only(node, _NODE_KEYS) for node in self._tree.get("nodes", [])],
        }

    def _shape(self, primitive: dict[str, Any], arrays: dict[str, Any]) -> Shape:
        def values(name: str) -> Array:
            stored = arrays["vertex_attributes"][f"_{name}"]
            if self._tree["accessors"][given[name]].get("normalized"):
                return np.maximum(stored / np.iinfo(stored.dtype).max, -1.0)
            return np.asarray(stored, dtype=np.float64)

        given, material = primitive["attributes"], self._materials.get(primitive.get("material"))
        normals = colors = tex_coords = None
        if "NORMAL" in given:
            normals = Attribute(values("NORMAL"))
        if material.tex_coord_name in given:
            tex_coords = Attribute(material.tex_coords(values(material.tex_coord_name)))
        elif "COLOR_0" in given:
            tint = material.appearance.diffuse if material.appearance else 1.0
            colors = Attribute(values("COLOR_0")[:, :3] * tint)
        if (positions := values("POSITION")).shape[1:] != (3,):
            raise ModelError(self._location, "invalid glTF: a position must have three numbers")
        faces = arrays["faces"]
        polygons = equal_polygons(_as_fan(faces) if primitive.get("mode") == _FAN else faces)
        mesh = polygon_mesh(positions, polygons, normals=normals, colors=colors, tex_coords=tex_coords)
        return Shape(mesh, appearance=material.appearance)

    def _group(self, edge: dict[str, Any]) -> Group:
        if (name := edge["frame_to"]) not in self._groups:
            parts: list[Part] = [self._shapes[edge["geometry"]]] if "geometry" in edge else []
            with self._context.nested(self._location):
                parts += [self._group(inner) for inner in self._edges[name]]
            self._groups[name] = Group(
                parts, self._location, np.array(edge["matrix"], dtype=np.float64), name
            )
        return self._groups[name]


def _as_fan(strip: NDArray[Any]) -> NDArray[Any]:
    """Return the triangles that a strip's corners make as a fan. A strip's odd triangles are reversed."""
    fan = np.array(strip)
    fan[1::2] = fan[1::2, ::-1]
    fan[:, 0] = fan[0, 0]
    return fan


def _only(entries: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: entries[key] for key in keys if key in entries}
