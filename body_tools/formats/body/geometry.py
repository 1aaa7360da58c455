"""A Shape's `geometry`, other than a Resource."""

from __future__ import annotations

import numpy as np

from body_tools.formats.meshes.building import (
    Attribute,
    checked_divisions,
    checked_primitive,
    polygon_mesh,
    reported_at,
)
from body_tools.formats.meshes.surfaces import elevation_grid, extrusion
from body_tools.formats.reading.slips import BODY_SLIPS
from body_tools.formats.reading.spelling import key_set, spellings
from body_tools.formats.syntax.yaml_nodes import Mapping
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Primitive, Sphere
from body_tools.geometry.transforms import Array

_COMMON = "type name division_number* extra_division_number extra_division_mode crease_angle* solid"
_MESH = (
    "vertices|coordinate faces|coordIndex normals normal_indices tex_coords|texCoord "
    "tex_coord_indices|texCoordIndex"
)
_KEYS = {
    kind: key_set(f"{_COMMON} {keys}")
    for kind, keys in {
        "Box": "size",
        "Sphere": "radius",
        "Cylinder": "radius height top bottom",
        "Cone": "radius height bottom",
        "Capsule": "radius height",
        "TriangleMesh": _MESH,
        "IndexedFaceSet": _MESH,
        "Extrusion": "cross_section* spine scale orientation begin_cap* end_cap*",
        "ElevationGrid": "x_dimension* z_dimension* x_spacing* z_spacing* height ccw tex_coords|tex_coord*",
    }.items()
}

_PLACING = key_set("translation rotation")
# Without one of these, a primitive is a metre large, and a mesh is empty.
_NEEDED = {
    "Box": "size",
    "Sphere": "radius",
    **dict.fromkeys(("Cylinder", "Cone", "Capsule"), "radius height"),
    **dict.fromkeys(("TriangleMesh", "IndexedFaceSet"), "vertices|coordinate faces|coordIndex"),
}


def read_geometry(node: Mapping, kind: str, angle_unit: float, divisions: int) -> Primitive | TriangleMesh:
    if kind not in _KEYS:
        fix = node.source.report.suggest(kind, [*_KEYS, "Resource"])
        raise node.entries["type"].error(f"unknown geometry type '{kind}'", fix)
    _warn_of_unread_keys(node, kind)
    if kind in ("Box", "Sphere", "Cylinder", "Cone", "Capsule"):
        return checked_primitive(_read_primitive(node, kind, divisions), node.location)
    crease_angle = node.number("crease_angle*", 0.0) * angle_unit
    with reported_at(node.location, kind):
        if kind == "Extrusion":
            return _read_extrusion(node, angle_unit, crease_angle)
        if kind == "ElevationGrid":
            return _read_grid(node, crease_angle)
        return _read_mesh(node, kind == "TriangleMesh", crease_angle)


def _warn_of_unread_keys(node: Mapping, kind: str) -> None:
    for key in node.warn_of_misspellings(_KEYS[kind]):
        lacking = [spellings(name)[0] for name in _NEEDED.get(kind, "").split() if node.key(name) is None]
        if key in ("translation", "rotation", "scale"):
            node.keys[key].warn(f"a geometry does not read '{key}'", "put it on the Shape")
        elif meant := BODY_SLIPS.meant_by(key, _PLACING, ()):
            node.keys[key].warn(f"key '{key}' is not read", f"did you mean '{meant}', on the Shape?")
        elif lacking:
            node.keys[key].warn(f"key '{key}' is not read", f"did you mean '{lacking[0]}'?")


def _read_primitive(node: Mapping, kind: str, divisions: int) -> Primitive:
    if kind == "Box":
        x, y, z = node.numbers("size", 3) or (1.0, 1.0, 1.0)
        return Box((x, y, z))
    radius = node.number("radius", 1.0)
    divisions = checked_divisions(node.number("division_number*", divisions), divisions, node.location)
    if kind == "Sphere":
        return Sphere(radius, divisions)
    height = node.number("height", 1.0)
    if kind == "Capsule":
        return Capsule(radius, height, divisions)
    if kind == "Cone":
        return Cone(radius, height, node.flag("bottom", True), divisions)
    return Cylinder(radius, height, node.flag("top", True), node.flag("bottom", True), divisions)


def _read_rows(node: Mapping, name: str, width: int) -> Array:
    values = node.numbers(name) or []
    if surplus := len(values) % width:
        cause = f"{node.key(name)} has {len(values)} numbers, which is no multiple of {width}"
        (node.get(name) or node).warn(f"{cause}; the surplus is ignored", f"give {width} for each item")
        del values[-surplus:]
    return np.array(values).reshape(-1, width)


def _read_mesh(node: Mapping, only_triangles: bool, crease_angle: float) -> TriangleMesh:
    def read_indices(name: str) -> Array:
        if not only_triangles:
            return _read_rows(node, name, 1).ravel()
        return np.insert(_read_rows(node, name, 3), 3, -1, axis=1).ravel()

    return polygon_mesh(
        _read_rows(node, "vertices|coordinate", 3),
        read_indices("faces|coordIndex"),
        normals=Attribute(_read_rows(node, "normals", 3), read_indices("normal_indices")),
        tex_coords=Attribute(
            _read_rows(node, "tex_coords|texCoord", 2), read_indices("tex_coord_indices|texCoordIndex")
        ),
        crease_angle=crease_angle,
        solid=node.flag("solid", False),
    )


def _read_extrusion(node: Mapping, angle_unit: float, crease_angle: float) -> TriangleMesh:
    return extrusion(
        _read_rows(node, "cross_section*", 2),
        _read_rows(node, "spine", 3),
        _read_rows(node, "scale", 2),
        _read_rows(node, "orientation", 4) * (1, 1, 1, angle_unit),
        caps=(node.flag("begin_cap*", True), node.flag("end_cap*", True)),
        crease_angle=crease_angle,
        warn=node.warn,
    )


def _read_grid(node: Mapping, crease_angle: float) -> TriangleMesh:
    return elevation_grid(
        _read_rows(node, "height", 1).ravel(),
        counts=(int(node.number("x_dimension*", 0)), int(node.number("z_dimension*", 0))),
        spacing=(node.number("x_spacing*", 1.0), node.number("z_spacing*", 1.0)),
        counter_clockwise=node.flag("ccw", True),
        crease_angle=crease_angle,
        tex_coords=_read_rows(node, "tex_coords|tex_coord*", 2),
    )
