"""Keyframes, as joint values by name."""

from __future__ import annotations

from body_tools.formats.mjcf.links import LinkBuilder
from body_tools.formats.mjcf.poses import rotation_from_wxyz
from body_tools.formats.mjcf.tree import Tree, joint_type
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_VALUES
from body_tools.geometry.transforms import rpy_from_rotation

# The keyframe with the first of these names is the standard pose.
_STANDARD_NAMES = ("home", "stand", "standing", "default", "init", "initial")
_WIDTHS = {"free": 7, "ball": 4}

Pose = dict[str, float]


def read_keyframes(tree: Tree, built: LinkBuilder, context: Context) -> dict[str, Pose]:
    """Return each keyframe's joint values by link name. One with no name is called by its number."""
    joints = [part.values for node in tree.world.walk() for part in node.all("joint")]
    widths = [_WIDTHS.get(joint_type(joint), 1) for joint in joints]
    size = sum(widths)
    poses: dict[str, Pose] = {}
    for index, element in enumerate(tree.document.entries("keyframe", "key")):
        with context.report:
            key = Values(element)
            qpos = key.all_numbers("qpos")
            context.spend(len(qpos) + len(joints), MAX_VALUES, "values in keyframes", key.location)
            if len(qpos) > size:
                cause = f"the keyframe has {len(qpos)} values in qpos, for {size}; it is skipped"
                context.report.warn(key.location, cause, "a free joint takes 7, a ball joint 4, and others 1")
                continue
            pose = poses[key.text("name") or str(index)] = {}
            start = 0
            # MuJoCo leaves the joints past the end of a short qpos at their `ref`.
            for joint, width in zip(joints, widths, strict=True):
                own, start = qpos[start : start + width], start + width
                if len(own) == width and (links := built.joint_links.get(joint.element)):
                    pose |= zip(links, own if width == 1 else _ball_angles(own, key), strict=True)
    return poses


def standard_keyframe(poses: dict[str, Pose]) -> Pose | None:
    """Return the keyframe that is named as a home pose, or the only one."""
    by_name = {name.lower(): pose for name, pose in poses.items()}
    found = [by_name[name] for name in _STANDARD_NAMES if name in by_name]
    return next(iter(found or (poses.values() if len(poses) == 1 else ())), None) or None


def _ball_angles(wxyz: list[float], key: Values) -> list[float]:
    """Return the turns about X, then the new Y and then the new Z that make up a rotation."""
    return [0.0 - angle for angle in rpy_from_rotation(rotation_from_wxyz(wxyz, key, "qpos").T)]
