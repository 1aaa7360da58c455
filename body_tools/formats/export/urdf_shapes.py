"""A link's shapes as URDF's `visual` and `collision` elements."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from body_tools.formats.export.assets import Assets, add_pixels
from body_tools.formats.export.mesh_files import Triangles, add_obj, add_stl, distinct_rows, joined
from body_tools.formats.export.numbers import number_text, numbers_text, rotation_and_scale, without_noise
from body_tools.formats.export.omissions import Omissions
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS, Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shading import corner_normals, texture_coordinates
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import IDENTITY, Array, frozen, rpy_from_rotation, transform
from body_tools.model.parts import Link

_PLAIN = Appearance(diffuse=(0.8, 0.8, 0.8))
_WHITE = (1.0, 1.0, 1.0)
_NO_ROTATION_OR_SCALE = IDENTITY[:3, :3], frozen([1, 1, 1])
_Z_TO_Y = frozen([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
# Mesh files hold 32-bit floats.
_LARGEST_COORDINATE = 1e38


class _Geometry(NamedTuple):
    tag: str
    attributes: dict[str, str]
    T_link_geometry: Array = IDENTITY


class ShapeWriter:
    """Writes a shape as a URDF primitive where there is one, and otherwise as a mesh in the link's frame."""

    def __init__(self, assets: Assets, omissions: Omissions) -> None:
        self._assets, self._store, self._omissions = assets, assets.store, omissions
        self._materials: dict[str, str] = {}

    def write(self, parent: Element, link: Link) -> None:
        # RViz gives a whole link the opacity of its last visual.
        for geometry, appearance in sorted(self._visuals(link), key=lambda visual: -visual[1].transparency):
            rgba = numbers_text(np.clip([*appearance.diffuse, 1 - appearance.transparency], 0, 1).round(9))
            name = self._materials.setdefault(rgba, f"color_{len(self._materials)}")
            material = SubElement(_add_geometry(parent, "visual", geometry), "material", name=name)
            SubElement(material, "color", rgba=rgba)
        for shape in link.collision_shapes:
            for geometry in self._collisions(shape, link.name):
                _add_geometry(parent, "collision", geometry)

    def _visuals(self, link: Link) -> Iterator[tuple[_Geometry, Appearance]]:
        by_appearance: dict[tuple[Appearance, str | None], list[Triangles]] = {}
        for shape in link.visual_shapes:
            if _is_plain(appearance := shape.appearance or _PLAIN) and (file := self._whole_file(shape)):
                yield file, self._color_only(appearance, link.name)
                continue
            for part in self._assets.load(shape, link.name) or ():
                appearance = part.appearance or _PLAIN
                if appearance.transparency >= 1:
                    self._omissions.add("wholly transparent shapes are no visuals", link.name)
                elif _is_plain(appearance) and _is_drawn_as_primitive(part) and (solids := _solids(part)):
                    yield solids[0], self._color_only(appearance, link.name)
                elif self._has_triangles(part, link.name):
                    triangles, appearance, image = self._with_material(part, appearance, link.name)
                    by_appearance.setdefault((appearance, image), []).append(triangles.moved(part.transform))
        for (appearance, image), pieces in by_appearance.items():
            triangles = joined(pieces)
            if image is None and _is_plain(appearance) and triangles.is_flat_shaded():
                name = add_stl(self._store, link.name, triangles)
                appearance = self._color_only(appearance, link.name)
            else:
                name = add_obj(self._store, link.name, triangles, appearance, image)
            if uri := self._store.uri(name):
                yield _Geometry("mesh", {"filename": uri}), appearance

    def _collisions(self, shape: Shape, link: str) -> Iterator[_Geometry]:
        if file := self._whole_file(shape):
            yield file
            return
        if (parts := self._assets.load(shape, link)) is None:
            assert isinstance(shape.geometry, MeshFile)
            # Without the reference, the link would seem to have no collision shape.
            if uri := self._store.placeholder(shape.geometry.path):
                self._omissions.add("collision elements name a file that is not there", link)
                yield _placed_file(
                    uri, *(rotation_and_scale(shape.transform) or _NO_ROTATION_OR_SCALE), shape
                )
            return
        pieces = []
        for part in parts:
            if solids := _solids(part):
                yield from solids
            elif self._has_triangles(part, link):
                if not isinstance(part.geometry, TriangleMesh):
                    self._omissions.add(
                        "cones and distorted primitives collide as triangles, not solids", link
                    )
                mesh = _collision_mesh(part)
                pieces.append(Triangles(mesh.vertices[mesh.faces]).moved(part.transform))
        if pieces and (uri := self._store.uri(add_stl(self._store, link, joined(pieces)))):
            yield _Geometry("mesh", {"filename": uri})

    def _whole_file(self, shape: Shape) -> _Geometry | None:
        if not isinstance(shape.geometry, MeshFile) or (split := rotation_and_scale(shape.transform)) is None:
            return None
        R, scale = split
        # A negative scale would turn the mesh inside out in RViz.
        if scale[0] < 0 or (uri := self._assets.unconverted_uri(shape.geometry)) is None:
            return None
        return _placed_file(uri, R, scale, shape)

    def _has_triangles(self, part: Shape, link: str) -> bool:
        mesh = part.tessellate()
        reach = float(np.abs(mesh.vertices).max(initial=1)) * float(np.abs(part.transform).max())
        if len(mesh.faces) and not 4 * reach < _LARGEST_COORDINATE:
            self._assets.problems.add("shapes too large for a mesh file are left out", link)
            return False
        return len(mesh.faces) > 0

    def _color_only(self, appearance: Appearance, link: str) -> Appearance:
        if any(appearance.specular):
            self._omissions.add("a URDF material has no specular colour", link)
        return appearance

    def _with_material(
        self, part: Shape, appearance: Appearance, link: str
    ) -> tuple[Triangles, Appearance, str | None]:
        """The triangles, their material and the name of its image."""
        assert not isinstance(part.geometry, MeshFile)
        mesh = part.tessellate()
        texture, appearance = appearance.texture, replace(appearance, texture=None)
        image = tex_coords = None
        if texture and (image := self._assets.image(texture.path)):
            tex_coords = texture_coordinates(part.geometry, texture)
            if any(np.abs(tex_coords[..., i] - 0.5).max() > 0.501 for i in (0, 1) if not texture.repeat[i]):
                self._omissions.add("textures repeat instead of stopping at their edge", link)
        elif mesh.colors is not None:
            if np.ptp(mesh.colors, axis=1).max() > 1 / 255:
                self._omissions.add("each triangle has the mean of its corners' colours", link)
            image, tex_coords = self._palette(mesh.colors.mean(axis=1))
        triangles = Triangles(mesh.vertices[mesh.faces], corner_normals(mesh), tex_coords)
        # An image replaces the diffuse colour, which RViz would multiply it by.
        return triangles, replace(appearance, diffuse=_WHITE) if image else appearance, image

    def _palette(self, face_colors: Array) -> tuple[str, Array]:
        """An image with a pixel for each colour, and coordinates into it: RViz ignores vertex colours."""
        colors, places = distinct_rows((np.clip(face_colors, 0, 1) * 255).round().astype(np.uint8))
        side = 2 ** max(math.ceil(math.log2(len(colors)) / 2), 2)
        pixels = np.resize(colors, (side, side, 3)).astype(np.uint8)
        rows, columns = np.divmod(places, side)
        centers = np.column_stack((columns + 0.5, side - rows - 0.5)) / side
        return add_pixels(self._store, pixels), np.repeat(centers[:, None], 3, axis=1)


def add_origin(parent: Element, T: Array) -> None:
    xyz, rpy = without_noise(T[:3, 3]), without_noise(rpy_from_rotation(T[:3, :3]))
    SubElement(parent, "origin", xyz=numbers_text(xyz), rpy=numbers_text(rpy))


def _add_geometry(parent: Element, role: str, geometry: _Geometry) -> Element:
    element = SubElement(parent, role)
    add_origin(element, geometry.T_link_geometry)
    SubElement(SubElement(element, "geometry"), geometry.tag, geometry.attributes)
    return element


def _placed_file(uri: str, R: Array, scale: Array, shape: Shape) -> _Geometry:
    attributes = {"filename": uri} if (scale == 1).all() else {"filename": uri, "scale": numbers_text(scale)}
    return _Geometry("mesh", attributes, transform(shape.transform[:3, 3], R))


def _is_plain(appearance: Appearance) -> bool:
    """Return whether a URDF colour alone comes close to this appearance."""
    return appearance.texture is None and not any(appearance.emissive) and appearance.transparency < 1


def _is_drawn_as_primitive(shape: Shape) -> bool:
    solid = shape.geometry
    if isinstance(solid, Sphere) or (isinstance(solid, Cylinder) and solid.top and solid.bottom):
        return solid.divisions >= DEFAULT_DIVISIONS
    return isinstance(solid, Box)


def _collision_mesh(shape: Shape) -> TriangleMesh:
    """A primitive collides as the whole solid, however coarse or open it is drawn."""
    solid = shape.geometry
    if not isinstance(solid, Sphere | Cylinder | Cone | Capsule):
        return shape.tessellate()
    caps: dict[str, Any] = {cap: True for cap in ("top", "bottom") if hasattr(solid, cap)}
    return replace(solid, divisions=max(solid.divisions, DEFAULT_DIVISIONS), **caps).tessellate()


def _solids(shape: Shape) -> list[_Geometry]:
    """The URDF primitives that fill exactly this shape, if there are any."""
    solid = shape.geometry
    if not isinstance(solid, Box | Sphere | Cylinder | Capsule):
        return []
    if (split := rotation_and_scale(shape.transform)) is None:
        return []
    # Each of these solids is its own mirror image.
    R, (x, y, z), center = split[0], np.abs(split[1]).tolist(), shape.transform[:3, 3]
    if isinstance(solid, Box):
        sizes = np.multiply(solid.size, (x, y, z))
        return [_Geometry("box", {"size": numbers_text(sizes)}, transform(center, R))]
    if not math.isclose(x, z) or not (isinstance(solid, Cylinder) or math.isclose(x, y)):
        return []
    radius = {"radius": number_text(solid.radius * x)}
    if isinstance(solid, Sphere) or (isinstance(solid, Capsule) and solid.height == 0):
        return [_Geometry("sphere", radius, transform(center))]
    length = solid.height * y
    solids = [_Geometry("cylinder", radius | {"length": number_text(length)}, transform(center, R @ _Z_TO_Y))]
    if isinstance(solid, Capsule):
        solids += [
            _Geometry("sphere", radius, transform(center + end * length * R[:, 1])) for end in (0.5, -0.5)
        ]
    return solids
