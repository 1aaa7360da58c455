"""The targets and the moving joints, as `ik` and `track` take them."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from body_tools.cli.poses import POSE_FORMS, parse_numbers, parse_pose
from body_tools.errors import InputError
from body_tools.files import read_text
from body_tools.geometry.transforms import Array, inverse, transform
from body_tools.kinematics import IKSolver
from body_tools.kinematics.ik.presets import find_frame
from body_tools.model.body import Body

_SEVERAL: dict[str, Any] = {"action": "extend", "nargs": "+"}


class Target(NamedTuple):
    link: str
    pose: Array
    position_only: bool


def add_targets(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for targets, and return their group."""
    parser.epilog = f"A POSE is {POSE_FORMS}, in metres and radians. X,Y,Z alone leaves the orientation free."
    group = parser.add_argument_group("targets (any link or frame)")
    group.add_argument("-t", "--target", **_SEVERAL, default=[], metavar="LINK=POSE", help="put a link here")
    group.add_argument(
        "--move", **_SEVERAL, default=[], metavar="LINK=X,Y,Z", help="shift a link, keeping its orientation"
    )
    group.add_argument("--frame", help="the frame, as at the start, that targets are in (the world)")
    group.add_argument(
        "--position-only", action="store_true", default=None, help="leave every orientation free"
    )
    group.add_argument(
        "--weights", **_SEVERAL, metavar="W,W", help="POSITION,ORIENTATION or six; once, or for each link"
    )
    return group


def add_chain(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options for the bases and the joints that move, and return their group."""
    group = parser.add_argument_group("what moves")
    group.add_argument("--bases", **_SEVERAL, metavar="LINK", help="links that stay put (the file's preset)")
    group.add_argument("--movable", **_SEVERAL, metavar="JOINT", help="move only these joints")
    group.add_argument("--link-group", metavar="NAME", help="move only this group's joints")
    return group


def chain_options(targets: Sequence[Target], arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments that `IKSolver` and `Tracker` share, but for the body."""
    weights = None
    if arguments.weights is not None:
        given = [parse_numbers(text, (2, 6), "--weights", "two or six numbers") for text in arguments.weights]
        table = np.array([np.repeat(each, 6 // len(each)) for each in given])
        weights = table[0] if len(table) == 1 else table
    return {
        "links": [target.link for target in targets],
        "bases": arguments.bases,
        "joints": arguments.movable,
        "link_group": arguments.link_group,
        "position_only": [bool(target.position_only or arguments.position_only) for target in targets],
        "weights": weights,
    }


def read_targets(
    body: Body, seed: Array, root: Array | None, arguments: argparse.Namespace, name: str | None
) -> dict[int, list[Target]]:
    """Return the targets on each line of the file `name`, with those of the command line added to each.

    With no file, those of the command line are line 0, and there is no line if it gives none.
    """
    common = [_parse_target(word, "--target") for word in arguments.target]
    if arguments.move and body.extra_joints:
        # A shift starts from where the solver will take the link to be.
        moved = [_split(word, "--move", "LINK=X,Y,Z")[0] for word in arguments.move]
        seed = IKSolver(body, moved, body.root.name).complete_seed(seed)
    for word in arguments.move:
        link, text = _split(word, "--move", "LINK=X,Y,Z")
        shift = parse_numbers(text, (3,), "--move", "a shift as X,Y,Z")
        pose = body.frame_pose(find_frame(body, link).name, seed, root)
        if arguments.frame:
            T_world_frame = body.frame_pose(find_frame(body, arguments.frame, "frame").name, seed, root)
            pose = inverse(T_world_frame) @ pose
        common.append(Target(link, transform(shift) @ pose, False))
    if name is None:
        return {0: common} if common else {}
    rows: dict[int, list[Target]] = {}
    first = None
    for number, line in enumerate(read_text(name).splitlines(), 1):
        words = re.sub(r"\s*([,=])\s*", r"\1", " ".join(line.split("#")[0].split())).split()
        if row := [_parse_target(word, f"{name}:{number}: a target") for word in words]:
            rows[number], form = row + common, [(target.link, target.position_only) for target in row]
            first = first or form
            if form != first:
                raise InputError(
                    f"{name}:{number}: each line needs the first line's links, and forms of pose"
                )
    if not rows:
        raise InputError(f"'{name}' holds no target")
    return rows


def _split(word: str, what: str, form: str) -> tuple[str, str]:
    link, _, text = word.rpartition("=")
    if not link:
        raise InputError(f"{what} takes {form}, not '{word}'")
    return link, text


def _parse_target(word: str, what: str) -> Target:
    link, text = _split(word, what, "LINK=POSE")
    return Target(link, parse_pose(text, what), text.count(",") == 2)
