"""The floor that the soles define, and the support polygon on it. Gravity is along the world's -Z."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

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
    """Return the soles that stand on the floor in one pose."""
    if _lie_in_one_plane(soles, T_world_links):
        return list(soles)
    return list(compress(soles, find_standing(soles, T_world_links[None])[0]))


def _lie_in_one_plane(soles: Sequence[Sole], T_world_links: Array) -> bool:
    """Return True only if `find_standing` is sure to take every sole. This is far quicker than that."""
    first, *others = (T_world_links[sole.link].dot(sole.T_link_sole) for sole in soles)
    for sole, T_world_sole in zip(soles[1:], others, strict=True):
        _, _, cosine, height = first[:, 2].dot(T_world_sole).tolist()
        if cosine < 1 - 1e-9 or abs(height - first[:, 2].dot(first[:, 3])) > _ON_SLOPE / 4 * sole.near_floor:
            return False
    return True


def find_standing(soles: Sequence[Sole], T_world_links: Array) -> NDArray[np.bool_]:
    """Return which soles stand on the floor in each of N poses, of shape (N, soles). In doubt, one does not.

    The floor is level, unless more soles lie flat on a slope through the lowest one.
    """
    if len(soles) == 1:
        return np.ones((len(T_world_links), 1), dtype=np.bool_)
    centers = np.stack([sole.center(T_world_links) for sole in soles], axis=1)
    normals = np.stack([sole.normal(T_world_links) for sole in soles], axis=1)
    undersides = [sole.known_outline(T_world_links) for sole in soles]
    near = np.array([sole.near_floor for sole in soles])

    # A tilted sole stands on an edge, so the floor is lower than its centre.
    edges = np.stack([points[..., 2].min(axis=1) for points in undersides], axis=1)
    heights = np.where(edges <= edges.min(axis=1, keepdims=True) + near, centers[..., 2], np.inf)
    lowest = np.arange(len(heights))[:, None], heights.argmin(axis=1)[:, None]
    on_level = heights <= heights[lowest] + near

    up = normals[lowest]
    above = _dot(centers - centers[lowest], up)
    if len(soles) == 2:
        # Two soles with one tilt may be on a slope, and then one that is above the other's plane is lifted.
        tilted = on_level.all(axis=1) & (up[:, 0, 2] < _FLAT) & (_dot(normals[:, 0], normals[:, 1]) >= _FLAT)
        on_level[tilted] = (above <= above.min(axis=1, keepdims=True) + near)[tilted]

    # Any swing foot passes through the plane of a tilted sole, so a slope needs closer agreement.
    apart = np.abs(_dot(centers - centers[lowest], _unit(normals + up)))
    is_flat = (_dot(normals, up) >= _PARALLEL) & (apart <= _ON_SLOPE * near)
    edges = np.stack([_dot(points, up).min(axis=1) for points in undersides], axis=1)
    is_beside = np.abs(centers[..., 2] - heights[lowest]) <= near
    is_on_edge = (np.abs(edges - edges[lowest]) <= _ON_SLOPE * near) & (normals[..., 2] < up[..., 2])
    on_slope = is_flat | (is_beside & is_on_edge & (np.abs(above) <= near))
    return np.where((on_slope.sum(axis=1) > on_level.sum(axis=1))[:, None], on_slope, on_level)


class FloorPlanes:
    """The plane through the soles' centres in each of N poses, with `points` and `normals` of shape (N, 3).

    With fewer than three centres, or with all in one line, the soles' own normals decide how it is tilted.
    """

    def __init__(self, soles: Sequence[Sole], T_world_links: Array) -> None:
        centers = np.stack([sole.center(T_world_links) for sole in soles], axis=1)
        normals = np.stack([sole.normal(T_world_links) for sole in soles], axis=1)
        self.points = centers.mean(axis=1)
        most_level = normals[np.arange(len(normals)), normals[..., 2].argmax(axis=1), None]
        self._tilts = _unit((normals * (_dot(normals, most_level) >= _FLAT)[..., None]).sum(axis=1))
        _, spreads, directions = np.linalg.svd(centers - self.points[:, None])
        is_spanned = spreads[:, :2] > soles[0].near_floor
        is_plane = is_spanned.sum(axis=1) == 2
        self._tilts[is_plane] = (directions[:, 2] * np.copysign(1, directions[:, 2, 2:]))[is_plane]
        line = directions[:, 0] * is_spanned[:, :1]
        self.normals = _unit(self._tilts - _dot(line, self._tilts)[:, None] * line)
        self.face_up = self.normals[:, 2] > _STEEPEST_FLOOR

    def touches(self, sole: Sole, outline: Array) -> NDArray[np.bool_]:
        """Return which points of a standing sole's outline, of shape (N, points, 3), are on the floor."""
        heights = _dot(outline, self._tilts[:, None])
        return np.less_equal(heights, heights.min(axis=1, keepdims=True) + sole.near_floor)


class Floor:
    """The floor on which these soles stand in one pose."""

    def __init__(self, soles: Sequence[Sole], T_world_links: Array) -> None:
        self.soles, self.T_world_links = soles, T_world_links
        self._plane = FloorPlanes(soles, T_world_links[None])
        self.point, self.normal = self._plane.points[0], self._plane.normals[0]
        if not self._plane.face_up[0]:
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
            contacts.append(outline[self._plane.touches(sole, outline[None])[0]])
        polygon = self.below(_hull(np.concatenate(contacts)))
        projection = self.below(center_of_mass)
        margin = _margin(polygon, self.normal, projection)
        feet = tuple(sole.foot.link for sole in self.soles)
        return Support(feet, polygon, self.normal, center_of_mass, projection, margin)


def _dot(first: Array, second: Array) -> Array:
    products: Array = np.einsum("...i,...i->...", first, second)
    return products


def _unit(vectors: Array) -> Array:
    units: Array = vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), 1e-300)[..., None]
    return units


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
