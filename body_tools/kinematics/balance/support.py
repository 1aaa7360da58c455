"""The floor that the soles define, and the support polygon on it. Gravity is along the world's -Z."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from body_tools.geometry.transforms import Z_AXIS, Array
from body_tools.kinematics.balance.soles import Sole
from body_tools.kinematics.reasons import IKError

# A sole that is tilted by more than this against the most level one stands on an edge.
_FLAT = math.cos(math.radians(3))
# Soles on one slope are this parallel, and within this fraction of `near_floor` of one plane.
_PARALLEL = math.cos(math.radians(1))
_ON_SLOPE = 1 / 4
_STEEPEST_FLOOR = math.cos(math.radians(85))


@dataclass(frozen=True, eq=False)
class Support:
    """How a body stands: its support polygon, and where its centre of mass is over it.

    Every point and direction is in the world, in metres.

    Attributes:
        feet: The names of the foot links that support the body.
        polygon: The corners on the floor, of shape (n, 3), counter-clockwise about `normal`.
        normal: The floor's upward unit normal, of shape (3,).
        center_of_mass: The centre of mass, of shape (3,).
        projection: The point of the floor straight below the centre of mass, of shape (3,).
        margin: The distance of `projection` from the polygon's edge: positive inside, negative outside.
    """

    feet: tuple[str, ...]
    polygon: Array
    normal: Array
    center_of_mass: Array
    projection: Array
    margin: float


def soles_on_floor(soles: Sequence[Sole], T_world_links: Array) -> list[Sole]:
    """Return the soles that stand on the floor. In doubt, a sole does not.

    The floor is level, unless more soles lie flat on a slope through the lowest one.
    """
    if len(soles) == 1:
        return list(soles)
    centers = np.array([sole.center(T_world_links) for sole in soles])
    normals = np.array([sole.normal(T_world_links) for sole in soles])
    undersides = [sole.known_outline(T_world_links) for sole in soles]
    near = np.array([sole.near_floor for sole in soles])

    # A tilted sole stands on an edge, so the floor is lower than its centre.
    edges = np.array([points[:, 2].min() for points in undersides])
    heights = np.where(edges <= edges.min() + near, centers[:, 2], np.inf)
    lowest = int(np.argmin(heights))
    on_level = heights <= heights[lowest] + near

    up = normals[lowest]
    above = (centers - centers[lowest]) @ up
    if len(soles) == 2 and on_level.all() and up[2] < _FLAT <= normals[0] @ normals[1]:
        # Two soles with one tilt may be on a slope, and then one that is above the other's plane is lifted.
        on_level = above <= above.min() + near

    # Any swing foot passes through the plane of a tilted sole, so a slope needs closer agreement.
    between = np.array([_unit(normal + up) for normal in normals])
    apart = np.abs(((centers - centers[lowest]) * between).sum(axis=1))
    is_flat = (normals @ up >= _PARALLEL) & (apart <= _ON_SLOPE * near)
    edges = np.array([(points @ up).min() for points in undersides])
    is_beside = np.abs(centers[:, 2] - heights[lowest]) <= near
    is_on_edge = (np.abs(edges - edges[lowest]) <= _ON_SLOPE * near) & (normals[:, 2] < up[2])
    on_slope = is_flat | (is_beside & is_on_edge & (np.abs(above) <= near))
    return [soles[index] for index in np.flatnonzero(max(on_level, on_slope, key=np.sum)).tolist()]


class Floor:
    """The plane through the soles' centres.

    With fewer than three centres, or with all in one line, the soles' own normals decide how it is tilted.
    """

    def __init__(self, soles: Sequence[Sole], T_world_links: Array) -> None:
        self.soles, self.T_world_links = soles, T_world_links
        centers = np.array([sole.center(T_world_links) for sole in soles])
        normals = np.array([sole.normal(T_world_links) for sole in soles])
        self.point = centers.mean(axis=0)
        self._tilt = _unit(normals[normals @ normals[np.argmax(normals[:, 2])] >= _FLAT].sum(axis=0))
        _, spreads, directions = np.linalg.svd(centers - self.point)
        spanned = directions[: np.count_nonzero(spreads[:2] > soles[0].near_floor)]
        if len(spanned) == 2:
            self.normal = self._tilt = directions[2] * math.copysign(1, directions[2, 2])
        else:
            self.normal = _unit(self._tilt - (spanned @ self._tilt) @ spanned)
        if not self.normal[2] > _STEEPEST_FLOOR:
            names = ", ".join(sole.foot.link for sole in soles)
            raise IKError(f"the body is not standing: the plane of the soles of {names} does not face up")

    def below(self, points: Array) -> Array:
        """Return the points of the floor that are straight below or above these."""
        heights = np.asarray((points - self.point) @ self.normal / self.normal[2])
        projected: Array = points - heights[..., None] * Z_AXIS
        return projected

    def support(self, center_of_mass: Array) -> Support:
        contacts = []
        for sole in self.soles:
            outline = sole.outline(self.T_world_links)
            heights = outline @ self._tilt
            contacts.append(outline[heights <= heights.min() + sole.near_floor])
        polygon = self.below(_hull(np.concatenate(contacts)))
        projection = self.below(center_of_mass)
        margin = _margin(polygon, self.normal, projection)
        feet = tuple(sole.foot.link for sole in self.soles)
        return Support(feet, polygon, self.normal, center_of_mass, projection, margin)


def _unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-300)


def _hull(points: Array) -> Array:
    """Return the convex hull as seen from above, counter-clockwise. With no area, it is 1 or 2 points."""
    from scipy.spatial import ConvexHull, QhullError

    flat = points[:, :2] - points[0, :2]
    try:
        # The option drops corners that are only rounding noise on a straight edge.
        corners = points[ConvexHull(flat, qhull_options="C-1e-9").vertices]
    except QhullError:
        along = flat @ flat[np.argmax(np.abs(flat).sum(axis=1))]
        corners = points[np.unique([np.argmin(along), np.argmax(along)])]
    return corners


def _margin(polygon: Array, normal: Array, point: Array) -> float:
    edges, offsets = np.roll(polygon, -1, axis=0) - polygon, point - polygon
    fractions = (edges * offsets).sum(axis=1) / np.maximum((edges * edges).sum(axis=1), 1e-300)
    distance = np.linalg.norm(offsets - fractions.clip(0, 1)[:, None] * edges, axis=1).min()
    is_inside = len(polygon) > 2 and (np.cross(edges, offsets) @ normal >= 0).all()
    return float(distance if is_inside else -distance)
