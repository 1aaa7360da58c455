"""COLLADA, through pycollada. As in Choreonoid and RViz, the unit applies and the up axis does not."""

from __future__ import annotations

import io
import math
import re
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import ONLY_FACES, Attribute, polygon_mesh, reported_at
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import Group, Part, scaling
from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.reading.spelling import key_set, misspelling_of
from body_tools.formats.syntax.xml_tree import as_strict_xml, parse_with_slips, read_xml_text
from body_tools.geometry.appearance import Appearance, Color, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape

_FACE_COUNT = re.compile(r'<(?:triangles|polylist|polygons)\b[^<>]{0,500}?\bcount="([0-9]{1,18})"')
_FACES = re.compile(r"<(?:triangles|polylist|polygons|tristrips|trifans)\b")
_CURVES = re.compile(r"<(linestrips|spline)(?:\s[^<>]*)?(?:/>|(?<!/)>.*?(?:</\1\s*>|\Z))", re.DOTALL)
_NUMBERS = re.compile(
    r">[-+eE\d\s,]+</(?:float_array|float|color|matrix|translate|rotate|scale|bind_shape_matrix)>"
)
_LIST_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,[^\s,]*,")
_TRANSFORMS = ("lookat", "matrix", "rotate", "scale", "translate")
_IN_NODE = key_set(
    "asset lookat matrix rotate scale skew translate instance_camera instance_controller instance_geometry "
    "instance_light instance_node node extra"
)


def read_scene(path: Path, context: Context) -> Group:
    import collada

    # Before 0.8, pycollada does not ignore the subclasses of an error that it is told to ignore.
    tolerated = [collada.common.DaeError, *collada.common.DaeError.__subclasses__()]
    location = Location(str(path))
    text = read_xml_text(path, MAX_MESH_BYTES)
    face_count = sum(map(int, _FACE_COUNT.findall(text)))
    enforce(face_count, MAX_TRIANGLES, "triangles", location)
    # This refuses entities and deep nesting, and gives syntax errors a line, before the library sees them.
    text = as_strict_xml(parse_with_slips(text, str(path), context.report)[1])
    if curve := _CURVES.search(text):
        first = Location(str(path), text.count("\n", 0, curve.start()) + 1)
        if not _FACES.search(text):
            raise ModelError(first, "the file holds lines or curves, but no faces", "export it again")
        context.report.warn_of_loss(first, *ONLY_FACES)
        # pycollada would drop the whole geometry that holds one. A spline stands in place of a mesh.
        text = _CURVES.sub(lambda found: "<mesh/>" if found[1] == "spline" else "", text)
    if "," in text:
        text = _NUMBERS.sub(_with_decimal_points, text)
    stream = io.BytesIO(text.encode())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            document = collada.Collada(stream, ignore=tolerated, aux_file_loader=lambda _: None)
            return _Converter(document, path, context, face_count > 0).scene()
    except (ModelError, MemoryError):
        raise
    except Exception as error:  # On a malformed file, pycollada raises errors of every type.
        raise ModelError(location, f"invalid COLLADA: {error or type(error).__name__}") from error


def _with_decimal_points(numbers: re.Match[str]) -> str:
    """3ds Max writes decimal commas in some locales, and RViz reads them. Commas that part numbers stay."""
    return numbers[0] if _LIST_COMMA.search(numbers[0]) else numbers[0].replace(",", ".")


class _Converter:
    """Converts a pycollada document, in which anything with a broken reference has been dropped.

    A dropped material is tolerated, and dropped geometry is an error.
    """

    def __init__(self, document: Any, path: Path, context: Context, declares_faces: bool) -> None:
        self._declares_faces = declares_faces
        self._document, self._directory, self._context = document, path.parent, context
        self._location = Location(str(path))
        self._groups: dict[int, Group] = {}
        self._meshes: dict[int, TriangleMesh] = {}
        self._appearances: dict[str, Appearance | None] = {}

    def scene(self) -> Group:
        scene = self._document.scene or next(iter(self._document.scenes), None)
        if scene is None or len(scene.nodes) < len(self._find(scene.xmlnode, "node")):
            raise self._broken("its visual scene cannot be read")
        unit = self._document.xmlnode.find(f"{self._tag('asset')}/{self._tag('unit')}")
        metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
        root = Group([self._group(node) for node in scene.nodes], self._location, scaling([metres] * 3))
        if self._declares_faces and not self._meshes:
            raise self._broken("it holds faces, but its visual scene shows none of them")
        return root

    def _tag(self, name: str) -> str:
        namespace, brace, _ = self._document.xmlnode.getroot().tag.rpartition("}")
        return namespace + brace + name

    def _find(self, element: Any, tag: str) -> list[Any]:
        return list(element.findall(self._tag(tag)))

    def _broken(self, cause: str) -> ModelError:
        details = "; ".join(str(error) for error in self._document.errors[:3])
        return ModelError(self._location, f"invalid COLLADA: {cause}", details)

    def _group(self, node: Any) -> Group:
        from collada.scene import ControllerNode, Node, NodeNode

        node = node.node if isinstance(node, NodeNode) else node
        if id(node) not in self._groups:
            element = node.xmlnode
            with self._context.nested(self._location):
                parts: list[Part] = [self._group(child) for child in node.children if isinstance(child, Node)]
            skins = [child.controller for child in node.children if isinstance(child, ControllerNode)]
            listed = [self._find(element, tag) for tag in ("node", "instance_node", "instance_controller")]
            if len(parts) + len(skins) < sum(map(len, listed)):
                raise self._broken(f"a part of node '{node.id}' cannot be read")
            moves = [each for tag in _TRANSFORMS for each in self._find(element, tag)]
            if len(node.transforms) < sum(bool((each.text or "").strip()) for each in moves):
                raise self._broken(f"a transform of node '{node.id}' cannot be read")
            for child in element:
                tag = str(child.tag).rpartition("}")[2]
                if tag not in _IN_NODE and (meant := misspelling_of(tag, _IN_NODE)):
                    cause = f"invalid COLLADA: <{tag}> in node '{node.id}' cannot be read"
                    raise ModelError(self._location, cause, f"did you mean <{meant}>?")
            for instance in self._find(element, "instance_geometry"):
                if (geometry := self._document.geometries.get(instance.get("url", "")[1:])) is None:
                    raise self._broken(f"geometry '{instance.get('url')}' cannot be read")
                parts += self._shapes(geometry, instance)
            for skin, instance in zip(skins, listed[2], strict=True):
                parts.append(
                    Group(self._shapes(skin.geometry, instance), self._location, skin.bind_shape_matrix)
                )
            T = np.array(node.matrix, dtype=np.float64)
            self._groups[id(node)] = Group(parts, self._location, T, element.get("name") or node.id or "")
        return self._groups[id(node)]

    def _shapes(self, geometry: Any, instance: Any) -> list[Shape]:
        from collada.lineset import LineSet

        for primitive in geometry.primitives:
            declared = primitive.xmlnode.get("count", "")
            is_counted = primitive.xmlnode.tag.endswith(("triangles", "polylist", "polygons"))
            if is_counted and declared.isdecimal() and len(primitive) < int(declared):
                raise self._broken(f"geometry '{geometry.id}' has {len(primitive)} of its {declared} faces")
        bindings = instance.iter(self._tag("instance_material"))
        targets = {binding.get("symbol"): binding.get("target", "")[1:] for binding in bindings}
        return [
            Shape(self._mesh(primitive), appearance=self._appearance(targets.get(primitive.material, "")))
            for primitive in geometry.primitives
            if not isinstance(primitive, LineSet) and primitive.vertex is not None and len(primitive)
        ]

    def _mesh(self, primitive: Any) -> TriangleMesh:
        if id(primitive) not in self._meshes:
            ends = np.cumsum(getattr(primitive, "vcounts", np.full(len(primitive), 3)))

            def polygons(indices: Any) -> Any:
                return np.insert(np.ravel(indices).astype(np.int64), ends, -1)

            normals = tex_coords = None
            if primitive.normal is not None:
                normals = Attribute(primitive.normal, polygons(primitive.normal_index))
            if len(primitive.texcoordset):
                tex_coords = Attribute(
                    primitive.texcoordset[0][:, :2], polygons(primitive.texcoord_indexset[0])
                )
            with reported_at(self._location, "COLLADA"):
                self._meshes[id(primitive)] = polygon_mesh(
                    primitive.vertex, polygons(primitive.vertex_index), normals=normals, tex_coords=tex_coords
                )
        return self._meshes[id(primitive)]

    def _appearance(self, material_id: str) -> Appearance | None:
        if material_id not in self._appearances:
            material = self._document.materials.get(material_id)
            self._appearances[material_id] = material and self._read_effect(material.effect)
        return self._appearances[material_id]

    def _read_effect(self, effect: Any) -> Appearance:
        texture = None
        if hasattr(effect.diffuse, "sampler") and (
            uri := unquote(effect.diffuse.sampler.surface.image.path or "")
        ):
            texture = Texture(
                locate_asset("texture", uri, self._directory, self._location, self._context.report)
            )
        alpha = effect.diffuse[3] if isinstance(effect.diffuse, tuple) and len(effect.diffuse) > 3 else 1.0
        if isinstance(effect.transparent, tuple) and effect.opaque_mode == "A_ONE":
            alpha *= effect.transparent[-1] * _number(effect.transparency, 1.0)
        return Appearance(
            diffuse=_color(effect.diffuse, 1.0),
            emissive=_color(effect.emission, 0.0),
            specular=_color(effect.specular, 0.0),
            specular_exponent=_number(effect.shininess, 0.0) or Appearance.specular_exponent,
            # Exporters disagree on which end is opaque, and no one means an invisible part.
            transparency=1 - alpha if 0 < alpha < 1 else 0.0,
            texture=texture,
        )


def _number(value: Any, default: float) -> float:
    return value if isinstance(value, float) and math.isfinite(value) else default


def _color(value: Any, default: float) -> Color:
    red, green, blue = value[:3] if isinstance(value, tuple) and len(value) >= 3 else (default,) * 3
    return _number(red, default), _number(green, default), _number(blue, default)
