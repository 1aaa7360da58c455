"""Exact solids, centred on the origin. Their axis is Y, as in Choreonoid; URDF and RViz use Z."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from body_tools.geometry.mesh import TriangleMesh

DEFAULT_DIVISIONS = 20

_BOX_SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_SMOOTH_BELOW = math.radians(50)


@dataclass(frozen=True)
class Box:
    """`size` holds the full edge lengths."""

    size: tuple[float, float, float] = (1.0, 1.0, 1.0)

    def tessellate(self) -> TriangleMesh:
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * self.size
        faces = [face for a, b, c, d in _BOX_SIDES for face in ((a, b, c), (a, c, d))]
        return TriangleMesh(corners, np.array(faces), solid=True)


@dataclass(frozen=True)
class Sphere:
    radius: float = 1.0
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        bands = max(self.divisions // 2, 2)
        rings = [_ring(self.radius, math.pi * band / bands, 0.0) for band in range(1, bands)]
        return _revolve(self.radius, rings, -self.radius, self.divisions)


@dataclass(frozen=True)
class Cylinder:
    """`top` and `bottom` say whether each end is drawn."""

    radius: float = 1.0
    height: float = 1.0
    top: bool = True
    bottom: bool = True
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        half = self.height / 2
        rings = [(self.radius, half), (self.radius, -half)]
        return _revolve(half if self.top else None, rings, -half if self.bottom else None, self.divisions)


@dataclass(frozen=True)
class Cone:
    """The apex is at y = height / 2."""

    radius: float = 1.0
    height: float = 1.0
    bottom: bool = True
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        half = self.height / 2
        return _revolve(half, [(self.radius, -half)], -half if self.bottom else None, self.divisions)


@dataclass(frozen=True)
class Capsule:
    """`height` leaves out the two caps."""

    radius: float = 1.0
    height: float = 1.0
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        half, bands = self.height / 2, max(self.divisions // 4, 1)
        upper = [_ring(self.radius, math.pi / 2 * band / bands, half) for band in range(1, bands + 1)]
        lower = [(radius, -y) for radius, y in reversed(upper)]
        return _revolve(half + self.radius, upper + lower, -half - self.radius, self.divisions)


Primitive = Box | Sphere | Cylinder | Cone | Capsule


def _ring(radius: float, angle_from_top: float, center_y: float) -> tuple[float, float]:
    return radius * math.sin(angle_from_top), center_y + radius * math.cos(angle_from_top)


def _revolve(
    top_y: float | None, rings: list[tuple[float, float]], bottom_y: float | None, divisions: int
) -> TriangleMesh:
    """The surface through (radius, y) rings, top first, closed by a point on the axis where given."""
    angles = np.arange(divisions) * (2 * math.pi / divisions)
    radii, heights = np.array(rings, float).T[..., None]
    around = np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles))
    vertices = [np.stack(around, axis=2).reshape(-1, 3)]
    here = np.arange(divisions)
    ahead = (here + 1) % divisions
    last = (len(rings) - 1) * divisions
    below, below_ahead = here + divisions, ahead + divisions
    band = np.hstack(([here, ahead, below_ahead], [here, below_ahead, below])).T
    faces = [(np.arange(0, last, divisions)[:, None, None] + band).reshape(-1, 3)]
    pole = last + divisions
    for y, first, second in ((top_y, ahead, here), (bottom_y, last + here, last + ahead)):
        if y is not None:
            vertices.append(np.array([[0.0, y, 0.0]]))
            faces.append(np.column_stack((np.full(divisions, pole), first, second)))
            pole += 1
    closed = top_y is not None and bottom_y is not None
    return TriangleMesh(np.vstack(vertices), np.vstack(faces), crease_angle=_SMOOTH_BELOW, solid=closed)
