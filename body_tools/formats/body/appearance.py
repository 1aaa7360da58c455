"""A Shape's `appearance`."""

from __future__ import annotations

from pathlib import Path

from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.syntax.yaml_nodes import Mapping, Sequence, read_flag
from body_tools.geometry.appearance import Appearance, Color, Texture

_APPEARANCE_KEYS = key_set("material texture texture_transform*")
_MATERIAL_KEYS = key_set(
    "diffuse|diffuseColor emissive|emissiveColor specular|specularColor ambient|ambientIntensity "
    "specular_exponent shininess transparency"
)
_TEXTURE_KEYS = key_set("uri url repeat repeat_s* repeat_t*")
_DEFAULT = Appearance()


def read_appearance(node: Mapping, directory: Path, angle_unit: float) -> Appearance:
    node.warn_of_misspellings(_APPEARANCE_KEYS)
    texture = _read_texture(node, directory, angle_unit)
    if (material := node.mapping("material")) is None:
        return Appearance(texture=texture)
    material.warn_of_misspellings(_MATERIAL_KEYS)
    exponent = _DEFAULT.specular_exponent
    if "shininess" in material.entries:
        exponent = 127 * min(max(material.number("shininess", 0.2), 0.0), 1.0) + 1
    return Appearance(
        diffuse=_read_color(material, "diffuse|diffuseColor", _DEFAULT.diffuse),
        emissive=_read_color(material, "emissive|emissiveColor", _DEFAULT.emissive),
        specular=_read_color(material, "specular|specularColor", _DEFAULT.specular),
        ambient=material.number("ambient|ambientIntensity", _DEFAULT.ambient),
        specular_exponent=material.number("specular_exponent", exponent),
        transparency=material.number("transparency", 0.0),
        texture=texture,
    )


def _read_color(material: Mapping, name: str, default: Color) -> Color:
    red, green, blue = material.numbers(name, 3) or default
    return red, green, blue


def _read_texture(appearance: Mapping, directory: Path, angle_unit: float) -> Texture | None:
    if (node := appearance.mapping("texture")) is None:
        return None
    node.warn_of_misspellings(_TEXTURE_KEYS)
    if not (uri := node.text("uri|url")):
        return None
    path = locate_asset("texture", uri, directory, node.location, node.source.report)
    repeat = node.flag("repeat_s*", True), node.flag("repeat_t*", True)
    if (both := node.get("repeat")) is not None:
        flags = both.items if isinstance(both, Sequence) and both.items else [both]
        repeat = read_flag(flags[0], "repeat", True), read_flag(flags[-1], "repeat", True)
    if (placement := appearance.mapping("texture_transform*")) is None:
        return Texture(path, repeat)
    return Texture(
        path,
        repeat,
        translation=_read_pair(placement, "translation", 0.0),
        scale=_read_pair(placement, "scale", 1.0),
        center=_read_pair(placement, "center", 0.0),
        rotation=placement.number("rotation", 0.0) * angle_unit,
    )


def _read_pair(node: Mapping, key: str, default: float) -> tuple[float, float]:
    first, second = node.numbers(key, 2) or (default, default)
    return first, second
