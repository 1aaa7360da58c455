"""VRML geometry and appearance nodes, with VRML97's defaults."""

from __future__ import annotations

import functools

import numpy as np

from body_tools.errors import ModelError
from body_tools.formats.meshes.building import Attribute, checked_primitive, polygon_mesh, reported_at
from body_tools.formats.meshes.surfaces import elevation_grid, extrusion
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.vrml.nodes import Node
from body_tools.geometry.appearance import Appearance, Color, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Cone, Cylinder, Primitive, Sphere
from body_tools.geometry.transforms import Array, frozen

_SQUARE = frozen([[1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]])
_UPRIGHT = frozen([[0, 0, 0], [0, 1, 0]])


def inner_node(owner: Node | None, field: str, context: Context) -> Node | None:
    """The standard node in a field that holds one node or none."""
    nodes = [] if owner is None else owner.nodes(field)
    return nodes[0].expanded(context) if nodes else None


def read_geometry(node: Node, context: Context) -> Primitive | TriangleMesh | None:
    """Return the node's geometry, or None for lines, points, text and a primitive of zero size."""
    if node.type in ("Box", "Sphere", "Cylinder", "Cone"):
        primitive = _read_primitive(node, context.divisions)
        try:
            checked_primitive(primitive, node.location)
        except ModelError as error:
            context.report.warn(node.location, f"{error.cause}; it is ignored", error.diagnostic.fix)
            return None
        return primitive if node.flag("side", True) else _caps_only(primitive.tessellate())
    crease_angle = node.number("creaseAngle", 0.0)
    with reported_at(node.location, node.type):
        if node.type == "IndexedFaceSet":
            return _read_faces(node, crease_angle, context)
        if node.type == "Extrusion":
            return extrusion(
                node.rows("crossSection", 2) if "crossSection" in node.fields else _SQUARE,
                node.rows("spine", 3) if "spine" in node.fields else _UPRIGHT,
                node.rows("scale", 2),
                node.rows("orientation", 4),
                caps=(node.flag("beginCap", True), node.flag("endCap", True)),
                crease_angle=crease_angle,
                warn=functools.partial(context.report.warn, node.location),
            )
        if node.type == "ElevationGrid":
            return elevation_grid(
                node.array("height"),
                counts=(node.integer("xDimension", 0), node.integer("zDimension", 0)),
                spacing=(node.number("xSpacing", 1.0), node.number("zSpacing", 1.0)),
                counter_clockwise=node.flag("ccw", True),
                crease_angle=crease_angle,
                tex_coords=_inner_rows(node, "texCoord", "point", 2, context),
            )
    return None


def read_appearance(node: Node, context: Context) -> Appearance | None:
    material, texture = inner_node(node, "material", context), _read_texture(node, context)
    if material is None:
        return None if texture is None else Appearance(texture=texture)
    return Appearance(
        diffuse=_triple(material, "diffuseColor", 0.8),
        emissive=_triple(material, "emissiveColor", 0.0),
        specular=_triple(material, "specularColor", 0.0),
        ambient=material.number("ambientIntensity", 0.2),
        specular_exponent=127 * min(max(material.number("shininess", 0.2), 0.0), 1.0) + 1,
        transparency=material.number("transparency", 0.0),
        texture=texture,
    )


def _read_primitive(node: Node, divisions: int) -> Primitive:
    if node.type == "Box":
        return Box(_triple(node, "size", 2.0))
    if node.type == "Sphere":
        return Sphere(node.number("radius", 1.0), divisions)
    height, bottom = node.number("height", 2.0), node.flag("bottom", True)
    if node.type == "Cone":
        return Cone(node.number("bottomRadius", 1.0), height, bottom, divisions)
    return Cylinder(node.number("radius", 1.0), height, node.flag("top", True), bottom, divisions)


def _caps_only(mesh: TriangleMesh) -> TriangleMesh:
    return TriangleMesh(mesh.vertices, mesh.faces[np.ptp(mesh.vertices[mesh.faces, 1], axis=1) == 0])


def _inner_rows(node: Node, field: str, inner_field: str, width: int, context: Context) -> Array:
    inner = inner_node(node, field, context)
    return np.empty((0, width)) if inner is None else inner.rows(inner_field, width)


def _read_faces(node: Node, crease_angle: float, context: Context) -> TriangleMesh:
    def attribute(field: str, inner_field: str, width: int) -> Attribute:
        values = _inner_rows(node, field, inner_field, width, context)
        return Attribute(values, node.array(f"{field}Index"), node.flag(f"{field}PerVertex", True))

    return polygon_mesh(
        _inner_rows(node, "coord", "point", 3, context),
        node.array("coordIndex"),
        normals=attribute("normal", "vector", 3),
        colors=attribute("color", "color", 3),
        tex_coords=attribute("texCoord", "point", 2),
        counter_clockwise=node.flag("ccw", True),
        crease_angle=crease_angle,
        solid=node.flag("solid", True),
    )


def _read_texture(appearance: Node, context: Context) -> Texture | None:
    image = inner_node(appearance, "texture", context)
    if image is None or image.type != "ImageTexture" or not (uri := image.text("url").strip()):
        return None
    path = locate_asset("texture", uri, image.path.parent, image.location, context.report)
    repeat = image.flag("repeatS", True), image.flag("repeatT", True)
    if (placement := inner_node(appearance, "textureTransform", context)) is None:
        return Texture(path, repeat)
    translation, scale, center = (
        _pair(placement, field, default)
        for field, default in (("translation", 0.0), ("scale", 1.0), ("center", 0.0))
    )
    return Texture(path, repeat, translation, scale, center, placement.number("rotation", 0.0))


def _pair(node: Node, field: str, default: float) -> tuple[float, float]:
    first, second = node.vector(field, default, default)
    return first, second


def _triple(node: Node, field: str, default: float) -> Color:
    first, second, third = node.vector(field, default, default, default)
    return first, second, third
