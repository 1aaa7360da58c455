"""The colours and the texture of a shape."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

# Red, green and blue, each from 0 to 1.
Color = tuple[float, float, float]


@dataclass(frozen=True)
class Texture:
    """An image that is laid on a shape, with a transform of the texture coordinates as in VRML97.

    A coordinate pair (s, t) has `translation` and `center` added, is rotated and scaled, and then has
    `center` subtracted. The image spans 0 to 1 on both axes.

    Attributes:
        path: The image file.
        repeat: Whether the image repeats along s and along t. If not, its edge is stretched.
        translation: The shift along s and t.
        scale: The factors along s and t.
        center: The centre of the rotation and the scaling, in VRML97's convention.
        rotation: The counter-clockwise rotation of the coordinates, in radians.
    """

    path: Path
    repeat: tuple[bool, bool] = (True, True)
    translation: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)
    center: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0


@dataclass(frozen=True)
class Appearance:
    """The material of a shape. Each colour is red, green and blue, from 0 to 1.

    Attributes:
        diffuse: The colour under light.
        emissive: The colour that the shape gives off, whatever the light.
        specular: The colour of highlights.
        ambient: The share of ambient light that is reflected, from 0 to 1. Exports keep it; `render` does not
            use it.
        specular_exponent: The sharpness of highlights. A larger value makes them smaller.
        transparency: From 0 (opaque) to 1 (invisible).
        texture: An image that takes the place of the diffuse colour, or None.
    """

    diffuse: Color = (1.0, 1.0, 1.0)
    emissive: Color = (0.0, 0.0, 0.0)
    specular: Color = (0.0, 0.0, 0.0)
    ambient: float = 1.0
    specular_exponent: float = 25.0
    transparency: float = 0.0
    texture: Texture | None = None
