"""Where the measured robot stands in the tracker's world."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from body_tools.geometry.transforms import (
    IDENTITY,
    Z_AXIS,
    Array,
    axis_angle_from_rotation,
    inverse,
    rotation_from_axis_angle,
    transform,
)
from body_tools.kinematics import Balance
from body_tools.ros.world.robot_state import RobotState


def levelled(state: RobotState) -> RobotState:
    """Turn the root about its origin, so that the floor under the soles is level."""
    normal = Balance(state.body).support(state.q, state.T_world_root).normal
    axis, T_world_root = np.cross(normal, Z_AXIS), np.array(state.T_world_root)
    if (sine := float(np.linalg.norm(axis))) > 1e-9:
        turn = rotation_from_axis_angle(axis / sine, math.atan2(sine, normal[2]))
        T_world_root[:3, :3] = turn @ T_world_root[:3, :3]
    return state._replace(T_world_root=T_world_root)


def standing_as(command: RobotState, q: Array, bases: Sequence[str]) -> RobotState:
    """Return the pose `q`, with the root placed so that the bases are where `command` has them."""
    body, local = command.body, command._replace(q=q, T_world_root=IDENTITY)
    if len(soles_world := _sole_centers(command, bases)) < 3:
        T_world_base = body.frame_pose(bases[0], command.q, command.T_world_root)
        return local._replace(T_world_root=T_world_base @ inverse(body.frame_pose(bases[0], q, IDENTITY)))
    # A quadruped's feet turn about their soles, so only their places tell where the root is.
    soles_root = _sole_centers(local, bases)
    middle_world, middle_root = soles_world.mean(axis=0), soles_root.mean(axis=0)
    R = Rotation.align_vectors(soles_world - middle_world, soles_root - middle_root)[0].as_matrix()
    return local._replace(T_world_root=transform(middle_world - R @ middle_root, R))


def base_drift(command: RobotState, measured: RobotState, bases: Sequence[str]) -> tuple[float, float]:
    """Return the metres and the radians by which `measured` has the bases away from where `command` has."""
    body = command.body
    T_expected = standing_as(command, measured.q, bases).T_world_root
    T_root_base = body.frame_pose(bases[0], measured.q, IDENTITY)
    T_drift = inverse(T_expected @ T_root_base) @ measured.T_world_root @ T_root_base
    return float(np.linalg.norm(T_drift[:3, 3])), axis_angle_from_rotation(T_drift[:3, :3])[1]


def _sole_centers(state: RobotState, bases: Sequence[str]) -> Array:
    soles = [sole.name for sole in state.body.sole_frames if sole.link in bases]
    return np.array([state.body.frame_pose(sole, state.q, state.T_world_root)[:3, 3] for sole in soles])
