"""What balance needs to know of each foot: which way is up, and the outline of its sole."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from body_tools.errors import ModelError
from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import Array, inverse, nearest_axis, transform_points
from body_tools.model.additional import Foot
from body_tools.model.body import Body

# Fractions of the leg's length: 1 cm and 2 mm for a leg of 0.8 m.
_NEAR_FLOOR = 1 / 80
_TREAD = 1 / 400


class Sole:
    """The underside of one foot.

    `up` is the sole's normal, and `leftward` the sole's axis toward a biped's left, in the foot link's frame.
    A point within `near_floor` metres of the floor counts as on it. The methods take the links of one pose
    or of N, as `Body.fk` returns them.
    """

    def __init__(self, body: Body, foot: Foot) -> None:
        self.body, self.foot, self.link = body, foot, body.link_index(foot.link)
        T_world_links = body.fk(body.standard_pose)
        self.T_link_sole = body.sole_frames[body.feet.index(foot)].T_link_frame
        R_link_sole = self.T_link_sole[:3, :3]
        self.up = R_link_sole[:, 2]
        self.leftward = np.zeros(3)
        if body.left_foot and body.right_foot:
            left, right = (
                transform_points(T_world_links[body.link_index(each.link)], each.sole_center)
                for each in (body.left_foot, body.right_foot)
            )
            apart = (left - right) @ T_world_links[self.link, :3, :3] @ R_link_sole
            self.leftward = R_link_sole @ nearest_axis(apart * (1, 1, 0))
        leg = body.topology.path_to_root(self.link)[:-1]
        offsets = [body.links[link].T_parent_link[:3, 3] for link in leg]
        self._leg_length = max(0.05, float(np.linalg.norm([*offsets, foot.sole_center], axis=1).sum()))
        self.near_floor = _NEAR_FLOOR * self._leg_length

    def center(self, T_world_links: Array) -> Array:
        return _placed(T_world_links, self.link, self.foot.sole_center[None])[..., 0, :]

    def home_cop(self, T_world_links: Array) -> Array:
        return _placed(T_world_links, self.link, self.foot.home_cop[None])[..., 0, :]

    def normal(self, T_world_links: Array) -> Array:
        return T_world_links[..., self.link, :3, :3] @ self.up

    def outline(self, T_world_links: Array) -> Array:
        """Return points of the underside, in the world. A foot without shapes has only its sole's centre."""
        underside = self._underside or {self.link: self.foot.sole_center[None]}
        return np.concatenate([_placed(T_world_links, *each) for each in underside.items()], axis=-2)

    def known_outline(self, T_world_links: Array) -> Array:
        """Return `outline`, or only the sole's centre if one of the foot's meshes cannot be read."""
        return self.outline(T_world_links) if self._is_readable else self.center(T_world_links)[..., None, :]

    @cached_property
    def _is_readable(self) -> bool:
        try:
            return self._underside is not None
        except ModelError:
            return False

    @cached_property
    def _underside(self) -> dict[int, Array]:
        """The lowest vertices of the foot and of the links below it, such as toes, in each one's frame."""
        body = self.body
        T_world_links = body.fk(body.standard_pose)
        T_foot_links = inverse(T_world_links[self.link]) @ T_world_links
        found = {}
        for link in body.topology.subtree(self.link):
            if len(points := _vertices(body, link)):
                found[link] = points, transform_points(T_foot_links[link], points) @ self.up
        lowest = min((heights.min() for _, heights in found.values()), default=0.0)
        highest = lowest + _TREAD * self._leg_length
        return {link: points[heights <= highest] for link, (points, heights) in found.items()}


def _placed(T_world_links: Array, link: int, points: Array) -> Array:
    T_world_link = T_world_links[..., link, :3, :]
    # One large product is many times as fast as a small one for each pose.
    rows: Array = T_world_link.reshape(-1, 4) @ np.vstack([points.T, np.ones(len(points))])
    return rows.reshape(*T_world_link.shape[:-1], len(points)).swapaxes(-1, -2)


def _vertices(body: Body, link: int) -> Array:
    parts = [np.empty((0, 3))]
    for shape in load_shapes(body.links[link].collision_shapes):
        mesh = shape.tessellate()
        parts.append(transform_points(shape.transform, mesh.vertices[np.unique(mesh.faces)]))
    return np.concatenate(parts)
