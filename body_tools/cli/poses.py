"""Poses and lists of numbers, as the commands take them."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

import numpy as np

from body_tools.cli.pose_file import PoseFile
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, pose_matrix, rotation_from_rpy, transform
from body_tools.kinematics import IKError, Reason
from body_tools.kinematics.reasons import as_ik_error
from body_tools.kinematics.trajectory import TrajectoryFile

POSE_FORMS = "X,Y,Z or X,Y,Z,ROLL,PITCH,YAW or X,Y,Z,QX,QY,QZ,QW"


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root", metavar="POSE", help=f"the root's pose, as {POSE_FORMS}; write --root=-1,0,0 for a minus"
    )


def chosen_root(arguments: argparse.Namespace) -> Array | None:
    """Return the pose that `add_root` asked for, or else that of a --pose file, or None for the model's."""
    if arguments.root is not None:
        return parse_pose(arguments.root, "--root")
    return arguments.pose.T_world_root if isinstance(arguments.pose, PoseFile) else None


def roots_of(table: TrajectoryFile, arguments: argparse.Namespace) -> Array | None:
    """Return a CSV file's root poses, or else what `chosen_root` does."""
    if table.T_world_root is not None and arguments.root is not None:
        raise InputError("the CSV file has root columns, so it does not go with --root")
    return chosen_root(arguments) if table.T_world_root is None else table.T_world_root


def parse_pose(text: str, what: str) -> Array:
    numbers = parse_numbers(text, (3, 6, 7), what, f"a pose as {POSE_FORMS}")
    if len(numbers) == 7:
        try:
            return pose_matrix(numbers, what)
        except InputError as error:
            raise as_ik_error(error) from None
    return transform(numbers[:3], rotation_from_rpy(*numbers[3:]) if len(numbers) == 6 else None)


def parse_numbers(text: str, counts: Sequence[int], what: str, form: str) -> Array:
    try:
        numbers = np.array(text.split(","), dtype=np.float64)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) not in counts:
        raise InputError(f"{what} takes {form}, not '{text}'")
    if not np.isfinite(numbers).all():
        raise IKError(f"{what} holds a non-finite number", Reason.NON_FINITE)
    return numbers
