"""What a request asks of the whole pose, beyond its targets: a rest pose, and a centre of mass."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.targets import as_floats
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.model.body import Body
from body_tools.model.tree_kernel import KinematicTree


class Posture(NamedTuple):
    """Checked arrays, each for one request or with a first axis for N, in the order that the kernel takes.

    `center_of_mass` is in the world. `masses` is the tree of the body with the objects that it holds.
    """

    rest_pose: Array | None = None
    center_of_mass: Array | None = None
    masses: KinematicTree | None = None

    def at(self, index: int) -> Posture:
        """Return the posture of one of N requests."""
        rest_pose, point = (each if each is None or each.ndim == 1 else each[index] for each in self[:2])
        return Posture(rest_pose, point, self.masses)

    def rest_step(self, index: int) -> float:
        """Return the most that a joint of the rest pose changes from the request before this one."""
        if self.rest_pose is None or self.rest_pose.ndim == 1:
            return 0.0
        return float(np.abs(self.rest_pose[index] - self.rest_pose[index - 1]).max(initial=0.0))


def masses_of(body: Body) -> KinematicTree:
    """Return the tree that the kernel finds the body's centre of mass from. Raises IKError if it has none."""
    if body.mass == 0:
        raise IKError(f"'{body.name}' has no mass, so it has no centre of mass")
    return body.kinematic_tree


def as_center_of_mass(points: ArrayLike, count: int, T_world_frame: Array | None) -> Array:
    """Return one goal, or `count` of them, in the world. A goal (x, y) lies in the frame's plane z = 0."""
    values = as_floats(points)
    if values is None or values.shape not in ((2,), (3,), (count, 2), (count, 3)):
        each = f", or one of these for each of the {count} targets" if count >= 0 else ""
        given = repr(points) if values is None else f"an array of shape {values.shape}"
        raise IKError(f"center_of_mass must be (x, y) or (x, y, z){each}, not {given}")
    if not np.isfinite(values).all():
        raise IKError("center_of_mass holds a non-finite number", Reason.NON_FINITE)
    if T_world_frame is None:
        return values
    axes = values.shape[-1]
    in_world = (T_world_frame[..., :axes, :axes] @ values[..., None])[..., 0] + T_world_frame[..., :axes, 3]
    return np.ascontiguousarray(in_world)
