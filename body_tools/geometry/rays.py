"""Intersections of rays with shapes. Primitives are intersected exactly, not through their triangles."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.surface_kernel import nearest_triangle
from body_tools.geometry.transforms import Array, transform_points


def ray_distance(shape: Shape, origin: Array, direction: Array) -> float:
    """Find how far along a ray it first meets a shape's surface.

    A ray that starts inside the shape meets the surface as it leaves.

    Args:
        shape: A shape whose geometry is a primitive or a `TriangleMesh`.
        origin: The start of the ray in the frame of the shape's owner, of shape (3,).
        direction: Its direction in that frame, of shape (3,). It must not be zero.

    Returns:
        The least t >= 0 for which `origin + t * direction` is on the surface, or infinity if the ray misses.
    """
    geometry = shape.geometry
    try:
        undo = np.linalg.inv(shape.transform[:3, :3])
    except np.linalg.LinAlgError:
        # A zero scale has flattened the shape, so the ray cannot be taken into its frame.
        mesh = shape.tessellate()
        flat = TriangleMesh(transform_points(shape.transform, mesh.vertices), mesh.faces)
        return nearest_triangle(flat, origin, direction)
    start, along = undo @ (origin - shape.transform[:3, 3]), undo @ direction
    if not isinstance(geometry, Sphere | Cylinder | Cone | Capsule):
        return nearest_triangle(shape.tessellate(), start, along)
    # Solve from the ray's point nearest the centre, since a distant origin would lose precision.
    ahead = -float(start @ along) / float(along @ along)
    crossings = (ahead + t for t in _crossings(geometry, start + ahead * along, along))
    return min((t for t in crossings if t >= 0), default=math.inf)


def _crossings(solid: Sphere | Cylinder | Cone | Capsule, start: Array, along: Array) -> Iterator[float]:
    """Yield each t, negative ones too, at which the line `start + t * along` crosses the surface."""
    (x, y, z), (dx, dy, dz) = start.tolist(), along.tolist()
    radius, half = solid.radius, 0.0 if isinstance(solid, Sphere) else solid.height / 2
    # The squared distance from the axis is a t^2 + 2 b t + c.
    a, b, c = dx * dx + dz * dz, x * dx + z * dz, x * x + z * z

    # The side's radius at the ray's height is width + t * widening.
    slope = radius / solid.height if isinstance(solid, Cone) and half else 0.0
    width, widening = slope * (half - y) if isinstance(solid, Cone) else radius, -slope * dy
    side = _roots(a - widening**2, b - width * widening, c - width**2)
    yield from (t for t in side if abs(y + t * dy) <= half)

    for sign in (1, -1):
        above = y - sign * half
        if isinstance(solid, Sphere | Capsule):
            ball = _roots(a + dy * dy, b + above * dy, c + above**2 - radius**2)
            yield from (t for t in ball if sign * (above + t * dy) >= -1e-12 * radius)
        elif dy and (solid.bottom if sign < 0 else isinstance(solid, Cylinder) and solid.top):
            t = -above / dy
            if math.hypot(x + t * dx, z + t * dz) <= radius:
                yield t


def _roots(a: float, b: float, c: float) -> list[float]:
    """Return the real roots of a t^2 + 2 b t + c, by a formula that stays accurate as `a` nears zero."""
    discriminant = b * b - a * c
    # Rounding must not lose a double root, such as a cone's apex.
    if discriminant < -1e-14 * b * b:
        return []
    larger = -(b + math.copysign(math.sqrt(max(discriminant, 0.0)), b))
    return [top / bottom for top, bottom in ((larger, a), (c, larger)) if bottom]
