"""Boxes, spheres, cylinders, cones and capsules, each centred on the origin of its own frame.

The axis of a round primitive is Y, as in Choreonoid; URDF and RViz use Z. Collision queries and rays use the
exact shape, so `divisions` matters only where triangles are needed.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from body_tools.geometry.mesh import TriangleMesh

# The number of facets around a round primitive, unless it is given.
DEFAULT_DIVISIONS = 20

_BOX_SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_SMOOTH_BELOW = math.radians(50)


@dataclass(frozen=True)
class Box:
    """A box whose edges lie along the axes.

    Attributes:
        size: The full edge lengths along X, Y and Z, in metres.
    """

    size: tuple[float, float, float] = (1.0, 1.0, 1.0)

    def tessellate(self) -> TriangleMesh:
        """Return the box's surface as a mesh of 12 triangles."""
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * self.size
        faces = [face for a, b, c, d in _BOX_SIDES for face in ((a, b, c), (a, c, d))]
        return TriangleMesh(corners, np.array(faces), solid=True)


@dataclass(frozen=True)
class Sphere:
    """A sphere.

    Attributes:
        radius: The radius in metres.
        divisions: The number of facets around the equator when it is tessellated.
    """

    radius: float = 1.0
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        """Return a triangle mesh whose vertices lie on the sphere."""
        bands = max(self.divisions // 2, 2)
        rings = [_ring(self.radius, math.pi * band / bands, 0.0) for band in range(1, bands)]
        return _revolve(self.radius, rings, -self.radius, self.divisions)


@dataclass(frozen=True)
class Cylinder:
    """A cylinder along Y.

    Attributes:
        radius: The radius in metres.
        height: The full length in metres.
        top: Whether the end at +Y is drawn, and met by rays.
        bottom: The same for the end at -Y.
        divisions: The number of facets around the axis when it is tessellated.
    """

    radius: float = 1.0
    height: float = 1.0
    top: bool = True
    bottom: bool = True
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        """Return a triangle mesh of the side, and of the ends that `top` and `bottom` ask for."""
        half = self.height / 2
        rings = [(self.radius, half), (self.radius, -half)]
        return _revolve(half if self.top else None, rings, -half if self.bottom else None, self.divisions)


@dataclass(frozen=True)
class Cone:
    """A cone along Y, with its apex at y = height / 2 and its base at y = -height / 2.

    Attributes:
        radius: The radius of the base in metres.
        height: The distance from the base to the apex in metres.
        bottom: Whether the base is drawn, and met by rays.
        divisions: The number of facets around the axis when it is tessellated.
    """

    radius: float = 1.0
    height: float = 1.0
    bottom: bool = True
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        """Return a triangle mesh of the side, and of the base if `bottom` is true."""
        half = self.height / 2
        return _revolve(half, [(self.radius, -half)], -half if self.bottom else None, self.divisions)


@dataclass(frozen=True)
class Capsule:
    """A cylinder along Y with a hemisphere on each end.

    Attributes:
        radius: The radius in metres.
        height: The length of the cylinder in metres. The whole capsule is `height + 2 * radius` long.
        divisions: The number of facets around the axis when it is tessellated.
    """

    radius: float = 1.0
    height: float = 1.0
    divisions: int = DEFAULT_DIVISIONS

    def tessellate(self) -> TriangleMesh:
        """Return a triangle mesh whose vertices lie on the capsule."""
        half, bands = self.height / 2, max(self.divisions // 4, 1)
        upper = [_ring(self.radius, math.pi / 2 * band / bands, half) for band in range(1, bands + 1)]
        lower = [(radius, -y) for radius, y in reversed(upper)]
        return _revolve(half + self.radius, upper + lower, -half - self.radius, self.divisions)


Primitive = Box | Sphere | Cylinder | Cone | Capsule


def _ring(radius: float, angle_from_top: float, center_y: float) -> tuple[float, float]:
    """Return the radius and the y of a circle of latitude on a sphere that is centred at `center_y`."""
    return radius * math.sin(angle_from_top), center_y + radius * math.cos(angle_from_top)


def _revolve(
    top_y: float | None, rings: list[tuple[float, float]], bottom_y: float | None, divisions: int
) -> TriangleMesh:
    """Build a surface of revolution about Y through `rings`, which are (radius, y) from the top down.

    `top_y` and `bottom_y` close the ends with a vertex on the axis. None leaves that end open.
    """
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
