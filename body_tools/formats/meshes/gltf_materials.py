"""The materials of a glTF file. They only affect appearance, so a fault in one is a warning."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from body_tools.errors import BodyToolsError
from body_tools.formats.meshes.gltf_files import GltfFile
from body_tools.formats.reading.report import Report
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.transforms import Array

_CLAMP_TO_EDGE = 33071


class Material(NamedTuple):
    """An appearance, the attribute that holds its texture's coordinates, and their 2x3 affine transform."""

    appearance: Appearance | None = None
    tex_coord_name: str = ""
    placement: Array | None = None

    def tex_coords(self, stored: Array) -> Array:
        """Return the placed coordinates, with t upward. In glTF it runs down from the image's top."""
        assert self.placement is not None
        return (stored @ self.placement[:, :2].T + self.placement[:, 2]) * (1, -1) + (0, 1)


class Materials:
    """Reads each material that a mesh uses, once."""

    def __init__(self, file: GltfFile, report: Report) -> None:
        self._file, self._report = file, report
        self._image = functools.cache(file.image)
        self._materials: dict[int | None, Material] = {None: Material()}

    def get(self, index: int | None) -> Material:
        if index not in self._materials:
            try:
                self._materials[index] = self._read(self._file.tree["materials"][index])
            except (BodyToolsError, AttributeError, LookupError, TypeError, ValueError) as error:
                self._report.warn(self._file.location, f"material {index} is ignored: {error}")
                self._materials[index] = Material()
        return self._materials[index]

    def _read(self, material: dict[str, Any]) -> Material:
        surface = material.get("pbrMetallicRoughness", {})
        older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        red, green, blue, alpha = _shares(older.get("diffuseFactor", surface.get("baseColorFactor", [1] * 4)))
        # With an emissive texture, the factor is usually white and the texture says what glows.
        glow = [0] * 3 if "emissiveTexture" in material else material.get("emissiveFactor", [0] * 3)
        glow_red, glow_green, glow_blue = _shares(glow)
        reference = older.get("diffuseTexture", surface.get("baseColorTexture"))
        appearance = Appearance(
            diffuse=(red, green, blue),
            emissive=(glow_red, glow_green, glow_blue),
            transparency=1 - alpha if material.get("alphaMode") == "BLEND" else 0.0,
            texture=reference and self._texture(self._file.tree["textures"][reference["index"]]),
        )
        if not reference:
            return Material(appearance)
        moved = reference.get("extensions", {}).get("KHR_texture_transform", {})
        sine, cosine = math.sin(moved.get("rotation", 0)), math.cos(moved.get("rotation", 0))
        linear = np.array([[cosine, sine], [-sine, cosine]]) * moved.get("scale", 1)
        placement = np.column_stack([linear, np.array(moved.get("offset", (0, 0)), dtype=float)])
        return Material(
            appearance, f"TEXCOORD_{moved.get('texCoord', reference.get('texCoord', 0))}", placement
        )

    def _texture(self, texture: dict[str, Any]) -> Texture:
        sampler = self._file.tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
        repeat = sampler.get("wrapS") != _CLAMP_TO_EDGE, sampler.get("wrapT") != _CLAMP_TO_EDGE
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        return Texture(self._image(source), repeat)


def _shares(values: list[float]) -> list[float]:
    return [min(1.0, max(0.0, float(value))) for value in values]
