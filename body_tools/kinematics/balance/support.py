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
    """Return the soles that stand on the floor.

    The floor passes through the lowest sole. It is that sole's own plane, or the horizontal plane if more
    soles lie in that.
    """
    centers = np.array([sole.center(T_world_links) for sole in soles])
    lowest = int(np.argmin(centers[:, 2]))
    near = np.array([sole.near_floor for sole in soles])
    choices = (
        np.abs((centers - centers[lowest]) @ normal) <= near
        for normal in (soles[lowest].normal(T_world_links), Z_AXIS)
    )
    return [soles[index] for index in np.flatnonzero(max(choices, key=np.sum)).tolist()]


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
