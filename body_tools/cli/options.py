"""Options and output that several commands share."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from body_tools.cli.pose_file import PoseFile, pose_choice
from body_tools.errors import InputError, UnknownNameError
from body_tools.formats import load, parse_xacro_args
from body_tools.geometry.transforms import Array, quaternion_from_rotation
from body_tools.model.body import Body


def is_same_file(first: str | None, second: str | None) -> bool:
    """Return whether two options are both given, and lead to one file."""
    return bool(first and second and Path(first).resolve() == Path(second).resolve())


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a Body, VRML, URDF, xacro, MJCF or sidecar file")
    add_xacro(parser)


def add_xacro(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--xacro", action="append", default=[], metavar="NAME:=VALUE", help="set a xacro argument; repeatable"
    )


def xacro_args(arguments: argparse.Namespace) -> dict[str, str]:
    """The values that `add_xacro` asked for. There are none where the option is not offered."""
    return parse_xacro_args(getattr(arguments, "xacro", ()))


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_pose(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pose",
        type=pose_choice,
        default="standard",
        help="start from this pose: standard, initial, one of the SRDF's, or FILE.json from `ik` or `view`",
    )
    parser.add_argument(
        "-j",
        "--joint",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help="set joints, in radians or metres, or in degrees as NAME=30deg",
    )


def load_model(arguments: argparse.Namespace) -> Body:
    """The model that `add_model` asked for. Its warnings go to standard error."""
    body = load(arguments.model, xacro_args(arguments))
    for warning in body.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return body


def chosen_pose(body: Body, arguments: argparse.Namespace) -> Array:
    """The pose that `add_pose` asked for."""
    values = {}
    for setting in arguments.joint:
        name, _, text = setting.rpartition("=")
        try:
            number = float(text.removesuffix("deg"))
        except ValueError:
            number = None
        if not name or number is None:
            raise InputError(f"--joint takes NAME=VALUE with a number as the value, not '{setting}'")
        if text.endswith("deg"):
            if body.joints[body.joint_index(name)].joint_type == "prismatic":
                raise InputError(f"joint '{name}' is prismatic: give it in metres, not degrees")
            number = math.radians(number)
        values[name] = number
    if isinstance(arguments.pose, PoseFile):
        return body.configuration(arguments.pose.joints | values, body.standard_pose)
    named = body.additional.named_poses
    poses = {"standard": body.standard_pose, "initial": body.initial_pose}
    if arguments.pose not in poses and arguments.pose not in named:
        raise UnknownNameError("pose", arguments.pose, [*poses, *named])
    start = poses[arguments.pose] if arguments.pose in poses else body.named_pose(arguments.pose)
    return body.configuration(values, start)


def pose_as_data(T: Array) -> dict[str, Array]:
    return {"position": T[:3, 3], "quaternion_xyzw": quaternion_from_rotation(T[:3, :3])}


def format_numbers(values: Iterable[float], digits: int = 4) -> str:
    # Adding zero turns -0.0 into 0.0.
    return " ".join(f"{round(value, digits) + 0.0:{digits + 3}.{digits}f}" for value in values)


def print_json(result: Any) -> None:
    """Prints strict JSON: arrays become lists, and an infinite limit becomes null."""
    print(json.dumps(_plain(result), indent=2, ensure_ascii=False, default=str))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
