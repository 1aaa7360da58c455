"""Reads a pose from the JSON that `ik --json` prints, and that the viewer downloads."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from body_tools.errors import BodyToolsError, InputError
from body_tools.formats.reading.sources import read_text
from body_tools.geometry.transforms import Array, finite_array, pose_matrix


class PoseFile(NamedTuple):
    """Joint values by name, in radians or metres, and the root's pose if the file has one."""

    joints: dict[str, float]
    T_world_root: Array | None


def pose_choice(text: str) -> str | PoseFile:
    """Convert the value of `--pose`: read the file if it ends in `.json`, and else leave a pose's name."""
    if not text.lower().endswith(".json"):
        return text
    try:
        return _pose_of(json.loads(read_text(Path(text))), text)
    except json.JSONDecodeError as error:
        raise argparse.ArgumentTypeError(f"{text}:{error.lineno}: this is not JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None
    except BodyToolsError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _pose_of(data: Any, name: str) -> PoseFile:
    joints = data.get("joints") if isinstance(data, dict) else None
    if not isinstance(joints, dict):
        raise InputError("there is no mapping 'joints', as `ik --json` prints for one set of targets")
    for joint, value in joints.items():
        if type(value) not in (int, float) or not abs(value) <= sys.float_info.max:
            raise InputError(f"joint '{joint}' needs a finite number, not {json.dumps(value)[:40]}")
    if data.get("success") is False:
        print(f"warning: {name} holds the best pose of a request that was not solved", file=sys.stderr)
    if (root := data.get("root_pose")) is None:
        return PoseFile(joints, None)
    if not isinstance(root, dict) or not root.keys() >= {"position", "quaternion_xyzw"}:
        raise InputError("'root_pose' needs 'position' and 'quaternion_xyzw'")
    position = finite_array(root["position"], (3,), "the root's position")
    quaternion = finite_array(root["quaternion_xyzw"], (4,), "the root's quaternion_xyzw")
    return PoseFile(joints, pose_matrix([*position, *quaternion], "root_pose"))
