"""The lights and the floor of a picture. The lights turn with the camera.

There is a key light, a fill light, and a sky of dim lights. Lengths are in the `Stage`'s frame, in which the
model fills the unit sphere. A shadow map holds nearness, which is minus the depth along the light.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.appearance import Color
from body_tools.geometry.transforms import Array
from body_tools.pictures.camera import View, facing_axes
from body_tools.pictures.projection_kernel import nearness_map
from body_tools.pictures.stage import Stage

_KEY_ASIDE, _KEY_ELEVATION = math.radians(-48), math.radians(50)
_KEY_TEXELS, _SKY_TEXELS, _FLOOR_TEXELS = 1024, 96, 512
_SKY_LIGHTS = 18
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SHADOW_REACH, _FLOOR_REACH = 1.1, 3.0
_SKY_BLUR = 0.025

# For what is at each height above the floor: the height, the blur of its shadow, and its darkness.
_KEY_SHADOW = ((0.0, 0.008, 0.42), (0.5, 0.018, 0.34), (1.1, 0.032, 0.26), (2.0, 0.05, 0.17))
_CONTACT_SHADOW = ((0.0, 0.025, 0.55), (0.12, 0.09, 0.45), (0.7, 0.28, 0.3), (2.0, 0.45, 0.12))


@dataclass(frozen=True, eq=False)
class Light:
    """A directional light that shines along `axes[2]`.

    `shadow` is its shadow map, which spans `reach` each way from the centre. A sharp shadow has one plane,
    the nearness. A soft one is a variance shadow map with two: the blurred nearness and the blurred square.
    """

    axes: Array
    color: Color
    gloss: float = 0.0
    shadow: NDArray[np.float32] | None = None
    reach: float = _SHADOW_REACH


@dataclass(frozen=True, eq=False)
class Floor:
    """The floor, with a grid whose lines pass through `grid_origin`.

    `brightness` is a square image of the shadows on it, which spans `reach` each way from the centre.
    """

    height: float
    brightness: NDArray[np.float32]
    grid_origin: Array
    grid_step: float
    reach: float = _FLOOR_REACH


def make_lights(stage: Stage, view: View, shadows: bool) -> list[Light]:
    casters = stage.shadow_casters()
    key = facing_axes(view.azimuth + _KEY_ASIDE, _KEY_ELEVATION)
    sharp = _seen_along(stage, casters, key, _SHADOW_REACH, _KEY_TEXELS)[None] if shadows else None
    fill = facing_axes(view.azimuth + 0.3, view.elevation)
    lights = [Light(key, (0.52, 0.5, 0.47), 1.0, sharp), Light(fill, (0.13, 0.13, 0.13), 0.15)]
    # The sky's shadows darken creases, which sets off parts of one colour from each other.
    for index in range(_SKY_LIGHTS):
        rise = 1 - 2 * (index + 0.5) / _SKY_LIGHTS
        power = (0.4 + 0.22 * rise) * 4 / _SKY_LIGHTS
        axes = facing_axes(view.azimuth + index * _GOLDEN_ANGLE, math.asin(rise))
        soft = _soft_shadow(stage, casters, axes) if shadows else None
        lights.append(Light(axes, (0.95 * power, power, 1.09 * power), 0.0, soft))
    return lights


def make_floor(stage: Stage, view: View, shadows: bool) -> Floor:
    """Make a floor under the model's lowest point, with a grid whose step is a power of ten in metres."""
    solid = stage.vertices if stage.overlaid.all() else stage.vertices[~stage.overlaid]
    height = float(solid[:, 2].min(initial=1.0))
    brightness = np.ones((1, _FLOOR_TEXELS, _FLOOR_TEXELS), np.float32)
    if shadows:
        casters = stage.shadow_casters()
        key = facing_axes(view.azimuth + _KEY_ASIDE, _KEY_ELEVATION)[2]
        for slant, layers in ((-key[:2] / key[2], _KEY_SHADOW), (np.zeros(2), _CONTACT_SHADOW)):
            # The shear slides each point along the light onto the floor, and keeps its height.
            shear = np.array([[1, 0, slant[0]], [0, 1, slant[1]], [0, 0, 1]])
            heights = -_seen_along(stage, casters, shear, _FLOOR_REACH, _FLOOR_TEXELS, height)
            brightness *= 1 - _blur_by_height(heights, layers)
    step = 10 ** math.floor(math.log10(0.8 * stage.radius)) / stage.radius
    return Floor(height, brightness, stage.from_world(np.zeros(3))[:2] % step, step)


def _seen_along(
    stage: Stage, faces: NDArray[np.int32], axes: Array, reach: float, texels: int, base: float = 0.0
) -> NDArray[np.float32]:
    """Render an orthographic shadow map along `axes[2]`: minus the least depth at each texel.

    Depth is measured from the point at height `base` on the Z axis.
    """
    scale = texels / (2 * reach)
    matrix = axes * [[scale], [scale], [-1]]
    offset = np.array([texels / 2, texels / 2, 0]) - base * matrix[:, 2]
    return nearness_map(stage.vertices, faces, np.column_stack((matrix, offset)), texels)


def _soft_shadow(stage: Stage, faces: NDArray[np.int32], axes: Array) -> NDArray[np.float32]:
    nearness = np.maximum(_seen_along(stage, faces, axes, _SHADOW_REACH, _SKY_TEXELS), -1)
    gain = _blur_gain(_SKY_BLUR, _SHADOW_REACH, _SKY_TEXELS)
    spectrum = np.fft.rfft2(np.stack((nearness, nearness**2))) * np.outer(gain, gain[: _SKY_TEXELS // 2 + 1])
    return np.ascontiguousarray(np.fft.irfft2(spectrum), np.float32)


def _blur_gain(blur: float, reach: float, texels: int) -> NDArray[np.float32]:
    """Return a Gaussian blur's gain at each frequency along one axis. Negligible gains are set to zero."""
    gain = np.exp(-2 * (math.pi * blur * np.fft.fftfreq(texels, 2 * reach / texels)) ** 2)
    return np.where(gain > 1e-5, gain, 0).astype(np.float32)


def _blur_by_height(
    heights: NDArray[np.float32], layers: tuple[tuple[float, float, float], ...]
) -> NDArray[np.float32]:
    """Return the floor's darkness, from 0 to 1, blurring each shadow more the higher its caster is.

    Each texel is shared between the two `layers` that are nearest to its height.
    """
    # Only the rows that hold a shadow, and the frequencies that outlast a blur, are worth transforming.
    texels, rows = len(heights), np.isfinite(heights).any(axis=1)
    heights = heights[rows]
    covered, levels = np.isfinite(heights), [level for level, _, _ in layers]
    spectrum, layer = np.zeros((texels, texels // 2 + 1), np.complex64), np.zeros_like(heights)
    for share, (_, blur, darkness) in zip(np.eye(len(layers)), layers, strict=True):
        layer[covered] = darkness * np.interp(heights[covered], levels, share)
        gain = _blur_gain(blur, _FLOOR_REACH, texels)
        kept = np.count_nonzero(gain[: texels // 2 + 1])
        by_row = np.zeros((texels, kept), np.complex64)
        by_row[rows] = np.fft.rfft(layer)[:, :kept] * gain[:kept]
        spectrum[:, :kept] += np.fft.fft(by_row, axis=0) * gain[:, None]
    return np.clip(np.fft.irfft2(spectrum), 0, 1).astype(np.float32)
