"""Finds the sole of each leg: its link, its centre and the way that is up."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Z_AXIS, Array, inverse, nearest_axis, transform_points
from body_tools.model.additional import Foot
from body_tools.onboarding.findings import Certainty, Finding
from body_tools.onboarding.legs import LEG_WORDS, Leg
from body_tools.onboarding.skeleton import Skeleton, unit

# Points within this fraction of the leg's length of the lowest one are the sole: 3 mm for a leg of 0.8 m.
_TREAD = 1 / 250
# A face smaller than this, as a fraction of the square of the leg's length, is no sole.
_SMALLEST_SOLE = 0.004
_STEEPEST_SOLE = math.cos(math.radians(40))
# A narrow foot stands on an edge of at least this fraction of the leg's length. It may start on its toes.
_SHORTEST_EDGE = 0.08
_STEEPEST_EDGE = math.cos(math.radians(75))
_SAME_FACE = math.cos(math.radians(1))
_SAME_AS_AXIS = math.cos(math.radians(6))
_NEAR_AXIS = math.cos(math.radians(25))


class Sole(NamedTuple):
    """Where one leg meets the floor.

    Attributes:
        leg: The leg.
        link: The foot link.
        center: The sole's centre in that link's frame.
        up: The sole's normal in that link's frame, or None for a foot that may stand at any angle.
        marker: The link that the model has at the sole, such as `l_sole`, or None.
        is_given: Whether the model's `foot_links` gives the centre.
    """

    leg: Leg
    link: int
    center: Array
    up: Array | None
    marker: int | None = None
    is_given: bool = False

    def center_at(self, T_world_links: Array) -> Array:
        return transform_points(T_world_links[self.link], self.center)


def find_sole(skeleton: Skeleton, leg: Leg, given: Foot | None = None) -> Sole:
    """Return a leg's sole: as `given`, or at the model's own sole link, or else under the foot's shapes."""
    body, T = skeleton.body, skeleton.T_world_links
    links = skeleton.links_in(skeleton.subtree(leg.parts[-1]))
    markers = [
        link for link in links if skeleton.is_called([link], "sole") and not _has_shapes(skeleton, link)
    ]
    rep120 = [link for link in links if body.link_names[link] in ("l_sole", "r_sole")]
    marker = min(rep120 or markers, key=lambda link: len(body.link_names[link]), default=None)
    link = body.link_index(given.link) if given else _foot_link(skeleton, leg)
    R_world_link = T[link, :3, :3]
    if marker is not None:
        up = R_world_link.T @ T[marker, :3, :3] @ nearest_axis(T[marker, 2, :3])
    else:
        up = R_world_link.T @ _normal(skeleton, leg, R_world_link)
    sole = Sole(leg, link, np.zeros(3), up if leg.has_ankle else None, marker, given is not None)
    if given:
        return sole._replace(center=given.sole_center)
    if marker is not None:
        return sole._replace(center=transform_points(inverse(T[link]), skeleton.origin(marker)))
    return under_foot(skeleton, sole, T)


def under_foot(skeleton: Skeleton, sole: Sole, T_world_links: Array) -> Sole:
    """Return the sole with its centre in the middle of the foot's underside, unless the model places it."""
    if sole.is_given or sole.marker is not None:
        return sole
    T_link_world = inverse(T_world_links[sole.link])
    points = skeleton.points(skeleton.subtree(sole.leg.parts[-1]), T_world_links)
    up = Z_AXIS if sole.up is None else T_world_links[sole.link, :3, :3] @ sole.up
    across = unit(np.cross(up, [1.0, 0.0, 0.0]))
    R_sole_world = np.array([np.cross(across, up), across, up])
    points = points @ R_sole_world.T
    tread = points[points[:, 2] <= points[:, 2].min() + _TREAD * sole.leg.length]
    center = np.array([*(tread[:, :2].min(axis=0) + tread[:, :2].max(axis=0)) / 2, tread[:, 2].min()])
    return sole._replace(center=transform_points(T_link_world, center @ R_sole_world))


def describe_sole(skeleton: Skeleton, sole: Sole, side: str) -> Finding:
    names, foot = skeleton.body.link_names, skeleton.subtree(sole.leg.parts[-1])
    certainty: Certainty = "sure"
    if sole.marker is not None:
        where = f"at the model's link {names[sole.marker]}"
    elif not any(map(skeleton.vertices, foot)):
        certainty, where = "unsure", "at the lowest link's origin, as the foot has no shape that can be read"
    else:
        where = "in the middle of its underside" if sole.up is not None else "where it meets the floor"
        if not skeleton.is_called(skeleton.links_in([*sole.leg.parts, *foot]), *LEG_WORDS):
            certainty, where = "likely", f"{where}; no name says that this limb is a leg"
    return Finding("feet", certainty, f"{side}: {names[sole.link]}, with its sole {where}")


def _has_shapes(skeleton: Skeleton, link: int) -> bool:
    return link in skeleton.vertices(skeleton.part_of[link])


def _foot_link(skeleton: Skeleton, leg: Leg) -> int:
    """Return the link that carries all shapes of a foot, or on a leg without an ankle, the one at its tip."""
    part, T = leg.parts[-1], skeleton.T_world_links
    shaped = skeleton.vertices(part)
    if skeleton.children[part] or (leg.has_ankle and not shaped):
        return part
    if leg.has_ankle:
        paths = [set(skeleton.body.topology.path_to_root(link)) for link in shaped]
        # A link that only holds a pad or a cleat is not what its maker calls the foot.
        carriers = sorted(link for link in set.intersection(*paths) if link >= part)
        return next((link for link in carriers if skeleton.body.links[link].mass > 0), carriers[-1])
    if not shaped:
        return min(skeleton.links_of[part], key=lambda link: skeleton.origin(link)[2])
    return min(shaped, key=lambda link: transform_points(T[link], shaped[link])[:, 2].min())


def _normal(skeleton: Skeleton, leg: Leg, R_world_link: Array) -> Array:
    """Return the upward normal of the foot's largest face or long edge, or else its most upright axis."""
    axis = R_world_link @ nearest_axis(R_world_link[2])
    points = skeleton.points(leg.parts[-1:])
    face = _largest_face(points, _SMALLEST_SOLE * leg.length**2)
    if face is None and leg.knee and leg.has_ankle:
        face = _long_edge(points - skeleton.origin(leg.parts[-1]), leg.knee.axis, _SHORTEST_EDGE * leg.length)
    if face is not None:
        return axis if face @ axis > _SAME_AS_AXIS else face
    return axis if axis[2] > _NEAR_AXIS else Z_AXIS


def _largest_face(points: Array, least_area: float) -> Array | None:
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(points)
    except QhullError:
        return None
    first, second, third = points[hull.simplices].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2
    normals = -hull.equations[:, :3]
    below = np.flatnonzero(normals[:, 2] > _STEEPEST_SOLE)
    largest = below[np.argsort(-areas[below])[:100]]
    totals = (normals[largest] @ normals[below].T > _SAME_FACE) @ areas[below]
    return normals[largest[totals.argmax()]] if len(below) and totals.max() > least_area else None


def _long_edge(points: Array, pitch_axis: Array, least_length: float) -> Array | None:
    """Return the upward normal of the edge that runs under most of a foot, as seen from the side.

    `points` are from the ankle, which must be above that edge.
    """
    from scipy.spatial import ConvexHull, QhullError

    ahead = unit(np.cross(pitch_axis, Z_AXIS))
    plane = np.array([ahead, np.cross(ahead, pitch_axis)])
    outline = points @ plane.T
    try:
        hull = ConvexHull(outline)
    except QhullError:
        return None
    normals, ankle_heights = -hull.equations[:, :2] @ plane, -hull.equations[:, 2]
    lengths = np.linalg.norm(np.diff(outline[hull.simplices], axis=1)[:, 0], axis=1)
    lengths *= (normals[:, 2] > _STEEPEST_EDGE) & (ankle_heights > 0)
    is_long = lengths.max() > max(least_length, 0.6 * np.ptp(outline, axis=0).max())
    return normals[lengths.argmax()] if is_long else None
