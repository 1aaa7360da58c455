"""A <geom>: its shape, what it may touch, and its mass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from body_tools.formats.mjcf.assets import Assets, MeshAsset
from body_tools.formats.mjcf.poses import read_pose, read_segment
from body_tools.formats.mjcf.settings import Compiler
from body_tools.formats.mjcf.solids import primitive_mass, scaled
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_TRIANGLES
from body_tools.formats.reading.parts import TRIANGLES, Mass, compose, count_triangles, scaling
from body_tools.geometry.primitives import Box, Capsule, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, Array, transform
from body_tools.geometry.upright import Y_TO_Z

_FLOORS = ("plane", "hfield")
# How many numbers of `size` each primitive takes.
_SIZE_COUNTS = {"sphere": 1, "capsule": 2, "cylinder": 2, "ellipsoid": 3, "box": 3}
_TYPES = (*_SIZE_COUNTS, "mesh", "sdf", *_FLOORS)
_WATER_DENSITY = 1000.0
# MuJoCo's viewer starts with the groups above this one hidden.
_LAST_SHOWN_GROUP = 2


@dataclass(frozen=True)
class Geom:
    """A geom in its body's frame.

    Attributes:
        name: Its name, or "".
        shape: Its shape.
        is_shown: Whether MuJoCo's viewer shows it at first.
        contype: The bits of what it is. Two geoms may touch if the contype of one meets the conaffinity of
            the other.
        conaffinity: The bits of what it touches.
        mass: What it adds to its body, or None if the body's mass does not come from it.
    """

    name: str
    shape: Shape
    is_shown: bool
    contype: int
    conaffinity: int
    mass: Mass | None


def is_floor(geom: Values) -> bool:
    return geom.text("type").strip() in _FLOORS


class GeomReader:
    def __init__(self, compiler: Compiler, assets: Assets, context: Context) -> None:
        self._compiler, self._assets, self._context = compiler, assets, context

    def read(self, values: Values, T_body_frame: Array, gives_mass: bool) -> Geom:
        """Read a geom that is no floor. `gives_mass` says whether its body takes its mass from its geoms."""
        kind, group = values.choice("type", _TYPES, "sphere"), values.integer("group", 0)
        mesh = self._assets.mesh(values) if values.text("mesh") or kind not in _SIZE_COUNTS else None
        T, size = self._place(values, kind, mesh)
        T = compose(T_body_frame, T)
        if size:
            shape = self._primitive(kind, size)
        elif mesh and kind not in _SIZE_COUNTS:
            shape = mesh.shape
        else:
            cause = f"the {kind} cannot be fitted to mesh '{values.text('mesh')}', which cannot be read"
            shape = Shape(self._context.lost_mesh(values.location, cause, "give the geom a size"))
        self._context.spend(count_triangles(shape), MAX_TRIANGLES, TRIANGLES, values.location)
        first, last = self._compiler.inertia_groups
        mass = self._mass(values, kind, size, mesh) if gives_mass and first <= group <= last else None
        appearance = self._assets.appearance(values, None if size else mesh)
        return Geom(
            values.text("name"),
            Shape(shape.geometry, compose(T, shape.transform), appearance),
            is_shown=group <= _LAST_SHOWN_GROUP and appearance.transparency < 1,
            contype=values.integer("contype", 1),
            conaffinity=values.integer("conaffinity", 1),
            mass=mass and mass.moved(T),
        )

    def _place(self, values: Values, kind: str, mesh: MeshAsset | None) -> tuple[Array, Sequence[float]]:
        """Return the geom's pose, and its size if it is a primitive."""
        size = values.sizes
        if values.text("fromto").strip():
            if _SIZE_COUNTS.get(kind, 1) == 1:
                raise values.error("fromto", f"does not suit a {kind}", 'add type="capsule", or use pos')
            T, half = read_segment(values)
            size = (size[0], half) if _SIZE_COUNTS[kind] == 2 else (size[0], size[0], half)
        else:
            T = read_pose(values, self._compiler)
        if mesh is not None:
            if kind not in _SIZE_COUNTS or mesh.measures is None:
                return T, ()
            T_mesh_fit, size = self._fit(kind, *mesh.measures)
            return T @ T_mesh_fit, [max(part, 0.0) * values.number("fitscale", 1.0) for part in size]
        size = size[: _SIZE_COUNTS[kind]]
        if min(size) <= 0:
            wanted = ("a radius", "a radius and half a length", "three half sizes")[len(size) - 1]
            raise values.error("size", f"must give the {kind} {wanted} above 0")
        return T, size

    def _fit(self, kind: str, body: Mass, axes: Array, bounds: Array) -> tuple[Array, Sequence[float]]:
        """Fit a primitive to a mesh's bounding box, or to the box that has the mesh's inertia."""
        center = body.center
        if self._compiler.fits_bounding_box:
            center = center + axes @ bounds.mean(axis=0)
            x, y, z = ((bounds[1] - bounds[0]) / 2).tolist()
            sizes = {
                "sphere": [max(x, y, z)],
                "capsule": [max(x, y), z - max(x, y)],
                "cylinder": [max(x, y), z],
            }
        else:
            moments = np.diag(axes.T @ body.inertia @ axes)
            x, y, z = np.sqrt(np.abs(1.5 * (moments.sum() - 2 * moments) / body.mass)).tolist()
            radius = (x + y) / 2
            sizes = {
                "sphere": [(x + y + z) / 3],
                "capsule": [radius, z - radius / 2],
                "cylinder": [radius, z],
            }
        return transform(center, axes), sizes.get(kind, [x, y, z])

    def _primitive(self, kind: str, size: Sequence[float]) -> Shape:
        divisions = self._context.divisions
        if kind == "box":
            return Shape(Box((2 * size[0], 2 * size[1], 2 * size[2])), IDENTITY)
        if kind == "sphere":
            return Shape(Sphere(size[0], divisions), IDENTITY)
        if kind == "ellipsoid":
            return Shape(Sphere(1.0, divisions), scaling(size))
        primitive = Capsule if kind == "capsule" else Cylinder
        return Shape(primitive(size[0], 2 * size[1], divisions=divisions), Y_TO_Z)

    def _mass(self, values: Values, kind: str, size: Sequence[float], mesh: MeshAsset | None) -> Mass | None:
        key = "mass" if values.text("mass").strip() else "density"
        amount = values.number(key, _WATER_DENSITY)
        if amount < 0:
            raise values.error(key, "is negative", "check its sign")
        if amount == 0:
            return None
        if size:
            body = primitive_mass(kind, size, values.flag("shellinertia", False))
        elif mesh and mesh.measures:
            body = mesh.measures[0]
        else:
            cause = f"mesh '{values.text('mesh')}' cannot be read or has no volume, so its mass is left out"
            self._context.report.warn(values.location, cause, "mend the mesh, or give the body an <inertial>")
            return None
        return scaled(body, amount / body.mass if key == "mass" and body.mass else amount)
