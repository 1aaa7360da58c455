"""A URDF link's <visual> and <collision> elements."""

from __future__ import annotations

from dataclasses import astuple
from pathlib import Path

from body_tools.errors import ModelError
from body_tools.formats.meshes.building import checked_primitive
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.parts import compose, scaling
from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.syntax.xml_elements import Element
from body_tools.formats.urdf.values import attribute, child, number, numbers, read_origin
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.primitives import Box, Capsule, Cylinder, Primitive, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import frozen

_GEOMETRIES = ("box", "sphere", "cylinder", "capsule", "mesh")
# URDF's cylinders lie along Z, and ours along Y.
_Y_TO_Z = frozen([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class ShapeReader:
    def __init__(self, robot: Element, directory: Path, context: Context) -> None:
        self._directory, self._context = directory, context
        self._paths: dict[str, Path] = {}
        self._appearances: dict[int, Appearance] = {}
        # As in urdfdom, a name's first definition serves all that use the name, and global ones come first.
        self._materials: dict[str, Element] = {}
        visuals = [visual for link in robot.find_all("link") for visual in link.find_all("visual")]
        for material in (found for owner in (robot, *visuals) for found in owner.find_all("material")):
            if material.children and (name := material.attributes.get("name")):
                self._materials.setdefault(name, material)

    def read(self, link: Element, tag: str) -> tuple[Shape, ...]:
        shapes = []
        for element in link.find_all(tag):
            try:
                shapes += self._read_shape(element)
            except ModelError as error:
                shapes += self._skip(error) if tag == "visual" else [self._lost(element, error)]
        return tuple(shapes)

    def _read_shape(self, element: Element) -> list[Shape]:
        holder = child(element, "geometry")
        geometry = next((item for item in holder.children if item.tag in _GEOMETRIES), None)
        if geometry is None:
            tag = holder.children[0].tag if holder.children else ""
            error = ModelError(
                holder.location,
                "<geometry> holds no known shape",
                self._context.report.suggest(tag, _GEOMETRIES),
            )
            if element.tag == "collision" and tag:
                raise error
            return self._skip(error)
        T, appearance = read_origin(element), self._read_material(element.find("material"))
        if geometry.tag == "mesh":
            if "scale" in geometry.attributes:
                is_uniform = len(geometry.attributes["scale"].split()) == 1
                factors = [number(geometry, "scale")] * 3 if is_uniform else numbers(geometry, "scale", 3)
                T = T if factors == [1, 1, 1] else compose(T, scaling(factors))
            mesh = self._context.mesh_file(self._locate("mesh", geometry), geometry.location)
            return [Shape(mesh, T, appearance)]
        primitive = self._read_primitive(geometry)
        try:
            checked_primitive(primitive, geometry.location)
        except ModelError as error:
            # A shape of no size is a common placeholder, but a negative size is a mistake.
            sizes = primitive.size if isinstance(primitive, Box) else astuple(primitive)
            if element.tag == "collision" and min(sizes) < 0:
                raise
            return self._skip(error)
        return [Shape(primitive, T @ _Y_TO_Z if isinstance(primitive, Cylinder | Capsule) else T, appearance)]

    def _skip(self, error: ModelError) -> list[Shape]:
        self._context.report.warn(
            error.diagnostic.location, f"{error.cause}; it is ignored", error.diagnostic.fix
        )
        return []

    def _lost(self, element: Element, error: ModelError) -> Shape:
        fault = error.diagnostic
        return Shape(self._context.lost_mesh(fault.location or element.location, fault.cause, fault.fix))

    def _read_primitive(self, geometry: Element) -> Primitive:
        if geometry.tag == "box":
            x, y, z = numbers(geometry, "size", 3)
            return Box((x, y, z))
        radius, divisions = number(geometry, "radius"), self._context.divisions
        if geometry.tag == "sphere":
            return Sphere(radius, divisions)
        kind = Cylinder if geometry.tag == "cylinder" else Capsule
        return kind(radius, number(geometry, "length"), divisions=divisions)

    def _locate(self, kind: str, element: Element) -> Path:
        uri = attribute(element, "filename").strip()
        if uri not in self._paths:
            self._paths[uri] = locate_asset(
                kind, uri, self._directory, element.location, self._context.report
            )
        return self._paths[uri]

    def _read_material(self, material: Element | None) -> Appearance | None:
        if material is not None:
            material = self._materials.get(material.attributes.get("name", ""), material)
        if material is None or not material.children:
            return None
        if id(material) not in self._appearances:
            color, image = material.find("color"), material.find("texture")
            red = green = blue = alpha = 1.0
            texture = None
            try:
                if color is not None:
                    red, green, blue, alpha = numbers(color, "rgba", 4)
                if image is not None and image.attributes.get("filename", "").strip():
                    texture = Texture(self._locate("texture", image))
            except ModelError as error:
                self._skip(error)
            self._appearances[id(material)] = Appearance(
                (red, green, blue), transparency=1 - alpha, texture=texture
            )
        return self._appearances[id(material)]
