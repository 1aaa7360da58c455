"""`body-tools ik`: solves for one set of targets, a file of them or a path, or balances the body."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from body_tools.cli import ik_balance
from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.ik_text import answer_as_data, print_answer
from body_tools.cli.options import add_pose, chosen_pose, format_numbers, load_model, print_json
from body_tools.cli.poses import POSE_FORMS, chosen_root, parse_numbers, parse_pose
from body_tools.collision import CollisionChecker
from body_tools.errors import InputError
from body_tools.files import read_text
from body_tools.geometry.transforms import Array, inverse, transform
from body_tools.kinematics import IKError, IKResult, IKSolver
from body_tools.kinematics.ik.options import SolveOptions
from body_tools.kinematics.ik.presets import find_frame
from body_tools.kinematics.ik.solver import METHODS
from body_tools.model.body import Body

_TARGETS = ("target", "move", "targets", "path")
# The options that mean nothing to a balance request.
_FOR_TARGETS = (
    *_TARGETS,
    *("position_only", "weights", "bases", "movable", "link_group", "method", "rest_pose"),
    *(name for name in SolveOptions._fields if name != "max_joint_step"),
)


class Target(NamedTuple):
    link: str
    pose: Array
    position_only: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    parser.epilog = f"A POSE is {POSE_FORMS}, in metres and radians. X,Y,Z alone leaves the orientation free."
    group = parser.add_argument_group("targets (any link or frame)")
    group.add_argument("-t", "--target", **several, default=[], metavar="LINK=POSE", help="put a link here")
    group.add_argument(
        "--move", **several, default=[], metavar="LINK=X,Y,Z", help="shift a link, keeping its orientation"
    )
    files = group.add_mutually_exclusive_group()
    files.add_argument("--targets", metavar="FILE", help="solve each line of LINK=POSE words from the seed")
    files.add_argument("--path", metavar="FILE", help="likewise, each from the last answer, with no restart")
    group.add_argument("--frame", help="the frame, as at the seed, that targets are in (the world)")
    group.add_argument(
        "--position-only", action="store_true", default=None, help="leave every orientation free"
    )
    group.add_argument(
        "--weights", **several, metavar="W,W", help="POSITION,ORIENTATION or six; once, or for each link"
    )

    ik_balance.add_arguments(parser)
    add_pose(parser)
    parser.add_argument("--root", metavar="POSE", help="the root's pose; write --root=-1,0,0 for a minus")

    group = parser.add_argument_group("what moves")
    group.add_argument("--bases", **several, metavar="LINK", help="links that stay put (the file's preset)")
    group.add_argument("--movable", **several, metavar="JOINT", help="move only these joints")
    group.add_argument("--link-group", metavar="NAME", help="move only this group's joints")
    group.add_argument(
        "--rest-pose", action="store_true", default=None, help="pull toward the seed, so that no joint drifts"
    )
    group.add_argument(
        "--soft-limits", action="store_true", help="keep within the limits of a URDF's safety_controller"
    )

    group = parser.add_argument_group("the search")
    group.add_argument("--method", choices=METHODS, help="lm, Levenberg-Marquardt, by default")
    for name, kind, unit, summary in (
        ("position_tolerance", float, "METRES", "for each target and base"),
        ("orientation_tolerance", float, "RADIANS", "for each target and base"),
        ("max_iterations", int, "N", "over all restarts"),
        ("time_limit", float, "SECONDS", "for each solve"),
        ("max_restarts", int, "N", "0 keeps to the seed's branch"),
        ("max_joint_step", float, "RADIANS", "fail rather than move a joint farther"),
    ):
        default = SolveOptions._field_defaults[name]
        summary += "" if default is None else f" ({default:g})"
        group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=unit, help=summary)
    group.add_argument("--avoid-collisions", action="store_true", help="give a collision-free answer or fail")
    add_checker(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        return _answer(arguments)
    except IKError as error:
        if arguments.json:
            print_json({"success": False, "reason": error.reason.value, "message": str(error)})
        raise


def _answer(arguments: argparse.Namespace) -> int:
    if arguments.no_collision_detection:
        raise InputError("with --no-collision-detection, no collision could be avoided")
    checker = chosen_checker(arguments) if arguments.avoid_collisions else None
    if checker is None and (arguments.rules or arguments.body or arguments.no_self_collision):
        raise InputError("the options on what is checked need --avoid-collisions")
    body = load_model(arguments) if checker is None else checker.body
    seed = chosen_pose(body, arguments)
    root = chosen_root(arguments)
    has_targets = any(getattr(arguments, name) not in (None, []) for name in _TARGETS)
    if ik_balance.is_asked(arguments, has_targets):
        for name in _FOR_TARGETS:
            if getattr(arguments, name) not in (None, []):
                raise InputError(f"--{name.replace('_', '-')} does not go with a balance request")
        return ik_balance.run(body, seed, root, checker, arguments)
    return _solve(body, seed, root, checker, arguments)


def _solve(
    body: Body,
    seed: Array,
    root: Array | None,
    checker: CollisionChecker | None,
    arguments: argparse.Namespace,
) -> int:
    rows = _read_rows(body, seed, root, arguments)
    solver = _make_solver(body, next(iter(rows.values())), arguments)
    poses = np.array([[target.pose for target in row] for row in rows.values()])
    options = {
        name: value for name in SolveOptions._fields if (value := getattr(arguments, name)) is not None
    }
    options.update(frame=arguments.frame, avoid_collisions=False if checker is None else checker)
    if arguments.rest_pose:
        options["rest_pose"] = seed
    if arguments.center_of_mass is not None:
        options["center_of_mass"] = ik_balance.center_of_mass_goal(body, seed, root, arguments)
    results: Sequence[IKResult]
    if arguments.path is not None:
        results = solver.solve_path(poses, seed, root, **options).results
    else:
        results = solver.solve_many(poses, seed, root, **options)

    success = all(results)
    about = {"success": success, "links": solver.links, "bases": solver.bases}
    lines = dict(zip(rows, results, strict=False))
    if arguments.path is None and arguments.targets is None:
        if arguments.json:
            print_json({**about, **answer_as_data(body, results[0])})
        else:
            print_answer(body, seed, results[0], solver.bases, solver.moves_root)
    elif arguments.json:
        print_json(
            {**about, "results": [{"line": n, **answer_as_data(body, each)} for n, each in lines.items()]}
        )
    else:
        _print_table(body, lines, len(rows))
    return int(not success)


def _make_solver(body: Body, targets: Sequence[Target], arguments: argparse.Namespace) -> IKSolver:
    weights = None
    if arguments.weights is not None:
        given = [parse_numbers(text, (2, 6), "--weights", "two or six numbers") for text in arguments.weights]
        table = np.array([np.repeat(each, 6 // len(each)) for each in given])
        weights = table[0] if len(table) == 1 else table
    return IKSolver(
        body,
        [target.link for target in targets],
        arguments.bases,
        joints=arguments.movable,
        link_group=arguments.link_group,
        position_only=[bool(target.position_only or arguments.position_only) for target in targets],
        weights=weights,
        method=arguments.method or "lm",
        soft_limits=arguments.soft_limits,
    )


def _read_rows(
    body: Body, seed: Array, root: Array | None, arguments: argparse.Namespace
) -> dict[int, list[Target]]:
    """The targets of each solve, by line number. Those of the command line are part of each."""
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
    name = arguments.targets if arguments.path is None else arguments.path
    if name is None:
        if not common:
            raise InputError("give a target with --target, --move, --targets or --path, or ask for balance")
        return {0: common}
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


def _print_table(body: Body, results: dict[int, IKResult], asked: int) -> None:
    """A line of joint values for each answer, which `collide --poses` reads. The rest are comments."""
    print("#", *body.joint_names)
    for line, result in results.items():
        print(format_numbers(result.q, 9) if result.success else f"# line {line}: {result.message}")
    print(f"# solved {sum(map(bool, results.values()))} of {asked}")
