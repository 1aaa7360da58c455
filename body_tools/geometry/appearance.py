"""How a shape looks."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

Color = tuple[float, float, float]


@dataclass(frozen=True)
class Texture:
    """An image file, and how texture coordinates are moved before they index it, as in VRML97."""

    path: Path
    repeat: tuple[bool, bool] = (True, True)
    translation: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)
    center: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0


@dataclass(frozen=True)
class Appearance:
    """Colours are red, green and blue from 0 to 1. A transparency of 0 is opaque."""

    diffuse: Color = (1.0, 1.0, 1.0)
    emissive: Color = (0.0, 0.0, 0.0)
    specular: Color = (0.0, 0.0, 0.0)
    ambient: float = 1.0
    specular_exponent: float = 25.0
    transparency: float = 0.0
    texture: Texture | None = None
