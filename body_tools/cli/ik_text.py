"""How `body-tools ik` writes an answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from body_tools.cli.options import format_numbers, pose_as_data
from body_tools.geometry.transforms import Array, quaternion_from_rotation
from body_tools.kinematics import BalanceResult, IKResult
from body_tools.model.body import Body


def answer_as_data(body: Body, result: IKResult | BalanceResult) -> dict[str, Any]:
    return {
        "success": result.success,
        "reason": result.reason.value,
        "message": result.message,
        "joints": dict(zip(body.joint_names, result.q, strict=True)),
        "root_pose": pose_as_data(result.T_world_root),
        "position_error": result.position_error,
        "orientation_error": result.orientation_error,
        "moved_joints": result.moved_joints,
        "largest_joint_step": result.largest_joint_step,
        "restarted": result.restarted,
        "iterations": result.iterations,
        "colliding_pair": result.colliding_pair,
    }


def print_answer(
    body: Body, seed: Array, result: IKResult | BalanceResult, bases: Sequence[str], moves_root: bool
) -> None:
    print(result.message if result.success else f"not solved ({result.reason}): {result.message}")
    if bases:
        print(f"bases: {', '.join(bases)}")
    print(f"error: {result.position_error:.2g} m, {result.orientation_error:.2g} rad")
    print(f"largest joint step: {result.largest_joint_step:.4f}")
    if moves_root:
        T = result.T_world_root
        position, xyzw = format_numbers(T[:3, 3], 6), format_numbers(quaternion_from_rotation(T[:3, :3]), 6)
        print(f"root: position {position}, quaternion (x y z w) {xyzw}")
    if result.moved_joints:
        width = max(map(len, ("joint", *result.moved_joints)))
        print(f"{'joint':<{width}} {'seed':>9} {'answer' if result.success else 'best':>9}")
        for name in result.moved_joints:
            slot = body.joint_index(name)
            print(f"{name:<{width}} {format_numbers((seed[slot], result.q[slot]), 6)}")
