"""`body-tools ik`: solves for one set of targets, a file of them or a path, or balances the body."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

import numpy as np

from body_tools.cli import ik_balance
from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.ik_text import answer_as_data, print_answer
from body_tools.cli.options import add_pose, chosen_pose, format_numbers, load_model, print_json
from body_tools.cli.poses import chosen_root
from body_tools.cli.targets import add_chain, add_targets, chain_options, read_targets
from body_tools.collision import CollisionChecker
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.kinematics import IKError, IKResult, IKSolver
from body_tools.kinematics.ik.options import SolveOptions
from body_tools.kinematics.ik.solver import METHODS
from body_tools.model.body import Body

_TARGETS = ("target", "move", "targets", "path")
# The options that mean nothing to a balance request.
_FOR_TARGETS = (
    *_TARGETS,
    *("position_only", "weights", "bases", "movable", "link_group", "method", "rest_pose"),
    *(name for name in SolveOptions._fields if name != "max_joint_step"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = add_targets(parser).add_mutually_exclusive_group()
    files.add_argument("--targets", metavar="FILE", help="solve each line of LINK=POSE words from the seed")
    files.add_argument("--path", metavar="FILE", help="likewise, each from the last answer, with no restart")

    ik_balance.add_arguments(parser)
    add_pose(parser)
    parser.add_argument("--root", metavar="POSE", help="the root's pose; write --root=-1,0,0 for a minus")

    group = add_chain(parser)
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
    file = arguments.targets if arguments.path is None else arguments.path
    if not (rows := read_targets(body, seed, root, arguments, file)):
        raise InputError("give a target with --target, --move, --targets or --path, or ask for balance")
    chain = chain_options(next(iter(rows.values())), arguments)
    solver = IKSolver(body, **chain, method=arguments.method or "lm", soft_limits=arguments.soft_limits)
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
    if file is None:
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


def _print_table(body: Body, results: dict[int, IKResult], asked: int) -> None:
    """A line of joint values for each answer, which `collide --poses` reads. The rest are comments."""
    print("#", *body.joint_names)
    for line, result in results.items():
        print(format_numbers(result.q, 9) if result.success else f"# line {line}: {result.message}")
    print(f"# solved {sum(map(bool, results.values()))} of {asked}")
