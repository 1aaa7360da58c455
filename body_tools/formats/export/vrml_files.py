"""Meshes and their appearances as VRML97 at full precision, for a Body file's Resource nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from body_tools.formats.export.assets import Assets
from body_tools.formats.export.body_values import nested_transforms
from body_tools.formats.export.mesh_files import distinct_rows
from body_tools.formats.export.numbers import number_text, numbers_text, rows_text
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.stores import add_bytes
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape

# A shininess of 0 to 1 stands for these specular exponents.
_MIN_EXPONENT, _MAX_EXPONENT = 1, 128


class VrmlWriter:
    def __init__(self, assets: Assets, omissions: Omissions) -> None:
        self._assets, self._omissions = assets, omissions
        self._faces: dict[TriangleMesh, str] = {}

    def add(self, shapes: Sequence[Shape], link: str) -> str:
        """The name of a stored file with these shapes, each of which is a TriangleMesh."""
        lines = ["#VRML V2.0 utf8"]
        defined: dict[TriangleMesh, str] = {}
        for shape in shapes:
            transforms = [keys for keys in nested_transforms(shape.transform, 1.0) if keys]
            for keys in transforms:
                fields = " ".join(f"{key} {numbers_text(values)}" for key, values in keys.items())
                lines.append(f"Transform {{ {fields} children [")
            lines.append("Shape {")
            if shape.appearance is not None:
                lines += ["appearance Appearance {", *self._appearance(shape.appearance, link), "}"]
            if (mesh := shape.tessellate()) in defined:
                lines.append(f"geometry USE {defined[mesh]}")
            else:
                defined[mesh] = f"mesh_{len(defined)}"
                if mesh not in self._faces:
                    self._faces[mesh] = "\n".join(_face_set(mesh))
                lines += [f"geometry DEF {defined[mesh]} IndexedFaceSet {{", self._faces[mesh], "}"]
            lines += ["}", *["] }"] * len(transforms)]
        return add_bytes(self._assets.store, link, ".wrl", "\n".join([*lines, ""]).encode())

    def _appearance(self, appearance: Appearance, link: str) -> Iterator[str]:
        exponent = min(max(appearance.specular_exponent, _MIN_EXPONENT), _MAX_EXPONENT)
        if exponent != appearance.specular_exponent and any(appearance.specular):
            self._omissions.add(
                f"specular exponents are brought within {_MIN_EXPONENT} to {_MAX_EXPONENT}", link
            )
        yield "material Material {"
        for name in ("diffuse", "emissive", "specular"):
            yield f"{name}Color {numbers_text(getattr(appearance, name))}"
        yield f"ambientIntensity {number_text(appearance.ambient)}"
        yield f"shininess {number_text((exponent - _MIN_EXPONENT) / (_MAX_EXPONENT - _MIN_EXPONENT))}"
        yield f"transparency {number_text(appearance.transparency)}"
        yield "}"
        if (texture := appearance.texture) and (image := self._assets.image(texture.path)):
            repeat_s, repeat_t = map(_flag, texture.repeat)
            yield f'texture ImageTexture {{ url "{image}" repeatS {repeat_s} repeatT {repeat_t} }}'
            if texture != Texture(texture.path, texture.repeat):
                yield "textureTransform TextureTransform {"
                for name in ("translation", "scale", "center"):
                    yield f"{name} {numbers_text(getattr(texture, name))}"
                yield f"rotation {number_text(texture.rotation)} }}"


def _face_set(mesh: TriangleMesh) -> Iterator[str]:
    yield f"solid {_flag(mesh.solid)} creaseAngle {number_text(mesh.crease_angle)}"
    yield "coord Coordinate { point [\n" + rows_text("%r %r %r,\n", mesh.vertices) + "] }"
    yield "coordIndex [\n" + rows_text("%d %d %d -1\n", mesh.faces) + "]"
    for field, opening, values in (
        ("normal", "Normal { vector", mesh.normals),
        ("color", "Color { color", mesh.colors),
        ("texCoord", "TextureCoordinate { point", mesh.tex_coords),
    ):
        if values is not None and len(values):
            rows, places = distinct_rows(np.nan_to_num(values))
            yield f"{field} {opening} [\n" + rows_text(" ".join(["%r"] * rows.shape[1]) + ",\n", rows) + "] }"
            yield f"{field}Index [\n" + rows_text("%d %d %d -1\n", places) + "]"


def _flag(value: bool) -> str:
    return "TRUE" if value else "FALSE"
