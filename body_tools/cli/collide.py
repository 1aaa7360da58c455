"""`body-tools collide`: checks a pose, a file of poses or a motion."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from typing import Any

import numpy as np

from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.options import add_pose, chosen_pose, format_numbers, print_json
from body_tools.cli.poses import add_root, chosen_root, parse_pose, roots_of
from body_tools.collision import CollisionChecker, Contact, Proximity, UncheckedContactWarning
from body_tools.collision.advice import advise_on_touching
from body_tools.errors import InputError
from body_tools.files import read_text
from body_tools.geometry.transforms import Array, finite_array
from body_tools.kinematics.trajectory.csv_file import NoHeaderError, TrajectoryFile
from body_tools.model.body import Body

Report = tuple[dict[str, Any], list[str]]

_VALUE = re.compile(r'[^\s,;"]+')
# The space keeps a spreadsheet's #N/A from hiding its pose.
_COMMENT = re.compile(r"#(\s.*|$)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    add_pose(parser)
    add_root(parser)
    parser.add_argument(
        "--depth", action="store_true", help="say how deep each overlap is, and which way parts it"
    )
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--margin", type=float, metavar="METRES", help="also list the pairs this close")
    job.add_argument("--first", action="store_true", help="stop at the first colliding pair")
    job.add_argument(
        "--poses", metavar="FILE", help="check each line of FILE: CSV with a header, or every joint"
    )
    motion = parser.add_argument_group("a motion from the pose")
    motion.add_argument("--to", action="extend", nargs="+", metavar="NAME=VALUE", help="joints at its end")
    motion.add_argument("--to-root", metavar="POSE", help="the root's pose at its end")
    motion.add_argument(
        "--tolerance", type=float, default=1e-4, metavar="METRES", help="a nearer miss may count (0.0001)"
    )


def run(arguments: argparse.Namespace) -> int:
    checker = chosen_checker(arguments)
    q, T_world_root = chosen_pose(checker.body, arguments), chosen_root(arguments)
    if arguments.depth and (arguments.first or arguments.poses or arguments.to or arguments.to_root):
        raise InputError("--depth is for one pose, and does not go with --first, --poses, --to or --to-root")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UncheckedContactWarning)
        checker.first_collision(q, T_world_root)
    notes = [str(warning.message) for warning in caught]
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
    if arguments.to or arguments.to_root is not None:
        result, lines = _check_motion(checker, q, T_world_root, arguments)
    elif arguments.poses is not None:
        numbers, poses, roots, file_notes = _read_poses(checker.body, q, T_world_root, arguments)
        result, lines = _check_poses(checker, numbers, poses, roots)
        for note in file_notes:
            print(f"warning: {note}", file=sys.stderr)
        notes += file_notes
    else:
        result, lines = _check_pose(checker, q, T_world_root, arguments)
    advice = advise_on_touching(checker, result.get("colliding", ()))
    for note in advice:
        print(f"note: {note}", file=sys.stderr)
    checked = len(checker.pairs)
    if not checked:
        print("warning: no pair is checked, so nothing can collide", file=sys.stderr)
    if arguments.json:
        print_json({**result, "checked_pairs": checked, "warnings": [*checker.warnings, *notes, *advice]})
    else:
        print(*lines, f"checked pairs: {checked}", sep="\n")
    return int(result["collides"])


def _check_pose(
    checker: CollisionChecker, q: Array, T_world_root: Array | None, arguments: argparse.Namespace
) -> Report:
    if arguments.first:
        pairs = [pair] if (pair := checker.first_collision(q, T_world_root)) else []
    else:
        pairs = checker.colliding(q, T_world_root)
    result: dict[str, Any] = {"collides": bool(pairs), "colliding": pairs}
    lines = [f"colliding: {first}  {second}" for first, second in pairs] or ["no collision"]
    if not arguments.first:
        nearest = checker.nearest(q, T_world_root)
        result["nearest"] = nearest._asdict() if nearest else None
        if nearest and not pairs:
            lines.append(f"nearest: {_describe(nearest)}")
        # Depths need convex hulls, which are slow to build.
        is_shown = arguments.depth or arguments.json
        contacts = checker.contacts(q, arguments.margin or 0, T_world_root) if is_shown else []
        result["contacts"] = [contact._asdict() for contact in contacts]
        lines += [
            _describe_overlap(contact) for contact in contacts if arguments.depth and contact.distance <= 0
        ]
    if arguments.margin is not None:
        near = checker.within(q, arguments.margin, T_world_root)
        result["within"] = [found._asdict() for found in near]
        lines += [f"within {arguments.margin:g} m: {len(near)}", *(f"  {_describe(found)}" for found in near)]
    return result, lines


def _check_motion(
    checker: CollisionChecker, q: Array, T_world_root: Array | None, arguments: argparse.Namespace
) -> Report:
    if arguments.first or arguments.margin is not None or arguments.poses is not None:
        raise InputError("--to and --to-root do not go with --first, --margin or --poses")
    end = argparse.Namespace(pose=arguments.pose, joint=arguments.joint + (arguments.to or []))
    contact = checker.motion_collision(
        q,
        chosen_pose(checker.body, end),
        T_world_root,
        _pose(arguments.to_root, "--to-root"),
        arguments.tolerance,
    )
    if contact is None:
        return {"collides": False, "colliding": [], "fraction": None}, ["no collision along the motion"]
    line = f"colliding at {contact.fraction:.1%} of the motion: {contact.first}  {contact.second}"
    return {"collides": True, "colliding": [contact.pair], "fraction": contact.fraction}, [line]


def _check_poses(checker: CollisionChecker, numbers: list[int], poses: Array, roots: Array) -> Report:
    distances = checker.batch_distance(poses, roots)
    rows, lines = [], []
    for line, q, T_world_root, distance in zip(numbers, poses, roots, distances.tolist(), strict=True):
        pairs = checker.colliding(q, T_world_root) if distance == 0 else []
        rows.append({"line": line, "distance": distance, "colliding": pairs})
        lines += [f"line {line}: colliding: {first}  {second}" for first, second in pairs]
    colliding = np.count_nonzero(distances == 0)
    lines.append(f"{colliding} of {len(poses)} poses collide; least distance {distances.min():.6f} m")
    return {"collides": bool(colliding), "poses": rows}, lines


def _read_poses(
    body: Body, q: Array, T_world_root: Array | None, arguments: argparse.Namespace
) -> tuple[list[int], Array, Array, list[str]]:
    """Return the line numbers, the poses, a root pose for each, and the warnings about the file."""
    text = read_text(arguments.poses)
    try:
        table = TrajectoryFile(arguments.poses, text, body, False, q)
    except InputError as header_error:
        # What looked like a header may be a comment that names a joint.
        try:
            by_line = _plain_poses(arguments.poses, text, body)
        except InputError:
            if isinstance(header_error, NoHeaderError):
                raise
            raise header_error from None
        if arguments.joint:
            raise InputError("--poses gives every joint, so it does not go with --joint") from None
        numbers, poses, notes = list(by_line), np.array(list(by_line.values())), []
    else:
        numbers, poses, notes = table.lines, table.poses, table.warnings
        T_world_root = roots_of(table, arguments)
    root = body.T_world_root if T_world_root is None else T_world_root
    return numbers, poses, np.broadcast_to(root, (len(poses), 4, 4)), notes


def _plain_poses(name: str, text: str, body: Body) -> dict[int, Array]:
    """By line number. Values are in the order of `joint_names`, between commas, semicolons or spaces."""
    poses = {}
    for number, line in enumerate(text.splitlines(), 1):
        if words := _VALUE.findall(_COMMENT.sub("", line)):
            poses[number] = finite_array(words, (len(body.joints),), f"{name}:{number}: the pose")
    if not poses:
        raise InputError(f"'{name}' holds no pose")
    return poses


def _describe(found: Proximity) -> str:
    points = f"[{format_numbers(found.first_point)}] to [{format_numbers(found.second_point)}]"
    return f"{found.first}  {found.second}  {found.distance:.6f} m, from {points}"


def _describe_overlap(found: Contact) -> str:
    way = f"moving {found.second} along [{format_numbers(found.normal)}] parts them"
    return f"depth: {found.first}  {found.second}  {abs(found.distance):.6f} m; {way}"


def _pose(text: str | None, option: str) -> Array | None:
    return None if text is None else parse_pose(text, option)
