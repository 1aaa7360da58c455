"""The pose as files that a user can keep."""

from __future__ import annotations

import json
import math
import re

from body_tools.formats.body.values import DEGREE
from body_tools.formats.export.body_info import additional_keys, frame_keys
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.yaml_text import yaml_text
from body_tools.formats.reading.spelling import spellings
from body_tools.geometry.transforms import quaternion_from_rotation
from body_tools.model.body import Body
from body_tools.viewer.situation import Situation


def pose_json(situation: Situation) -> tuple[str, bytes]:
    """Return a file name, and the pose as `ik --json` gives it and `--pose` reads it."""
    body, T = situation.checker.body, situation.T_world_root
    root = {"position": T[:3, 3].tolist(), "quaternion_xyzw": quaternion_from_rotation(T[:3, :3]).tolist()}
    data = {"joints": dict(zip(body.joint_names, situation.q.tolist(), strict=True)), "root_pose": root}
    return _file_name(body, "json"), f"{json.dumps(data, indent=2)}\n".encode()


def pose_sidecar(situation: Situation) -> tuple[str, bytes]:
    """Return a file name, and a sidecar of the model whose `standard_pose` is this pose.

    A sidecar takes the place of the model's own additional information, so it repeats the other keys.
    """
    body = situation.checker.body
    pose = {
        joint.joint_name: round(math.degrees(value) if joint.joint_type == "revolute" else value, 8) + 0.0
        for joint, value in zip(body.joints, situation.q.tolist(), strict=True)
        if joint.mimic is None
    }
    source = {"model_file": str(body.path.absolute())} if body.path else {}
    _, keys = additional_keys(body, Omissions())
    others = {key: value for key, value in keys.items() if key not in spellings("standard_pose*")}
    if body.additional.frames:
        others["frames"] = frame_keys(body.additional, DEGREE)
    text = yaml_text(source | {"standard_pose": pose} | others)
    return _file_name(body, "yaml"), f"# Angles are in degrees, and lengths in metres.\n{text}".encode()


def _file_name(body: Body, suffix: str) -> str:
    return "{}_pose.{}".format(re.sub(r"[^\w-]+", "_", body.name)[:80].strip("_-") or "robot", suffix)
