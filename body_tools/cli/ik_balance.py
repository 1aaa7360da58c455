"""The balance requests of `body-tools ik`."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from body_tools.cli.ik_text import answer_as_data, print_answer
from body_tools.cli.options import format_numbers, print_json
from body_tools.cli.poses import parse_numbers
from body_tools.collision import CollisionChecker
from body_tools.errors import InputError
from body_tools.geometry.transforms import IDENTITY, Array, inverse, transform_points
from body_tools.kinematics import Balance, BalanceResult, Support
from body_tools.kinematics.ik.presets import find_frame
from body_tools.model.body import Body


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("balance, in place of targets (a FOOT is its link, left or right)")
    moves = group.add_mutually_exclusive_group()
    moves.add_argument(
        "--center-of-mass",
        metavar="PLACE",
        help="move it over middle, a FOOT or X,Y[,Z], with the feet fixed; with targets, in the same solve",
    )
    moves.add_argument("--stance-width", type=float, metavar="METRES", help="set the feet this far apart")
    group.add_argument(
        "--zmp", metavar="PLACE", help="print the ZMP target under center_of_mass, middle or a FOOT"
    )
    group.add_argument(
        "--support", action="store_true", help="print the support polygon and the margin in it"
    )
    group.add_argument(
        "--feet", action="extend", nargs="+", metavar="FOOT", help="the supporting feet (those on the floor)"
    )


def is_asked(arguments: argparse.Namespace, has_targets: bool) -> bool:
    """Return whether this is a balance request. With targets, --center-of-mass is one more of their goals."""
    asked = arguments.support or arguments.stance_width is not None or arguments.zmp is not None
    if arguments.feet and not asked and arguments.center_of_mass is None:
        raise InputError("--feet needs --center-of-mass, --stance-width, --zmp or --support")
    return bool(asked or (arguments.center_of_mass is not None and not has_targets))


def center_of_mass_goal(body: Body, q: Array, root: Array | None, arguments: argparse.Namespace) -> Array:
    """Return --center-of-mass as `IKSolver.solve` takes it together with --frame."""
    point = _point(body, arguments.center_of_mass)
    if point is not None:
        return point
    point = Balance(body).zmp_target(arguments.center_of_mass, q, root, arguments.feet)[:2]
    # The solver takes the point of the frame's plane z = 0 that is straight above or below the place.
    T_world_frame = _frame_pose(body, q, root, arguments)
    if abs(T_world_frame[2, 2]) < 1e-6:
        raise InputError("a named place for --center-of-mass needs a --frame whose Z is not horizontal")
    return np.asarray(np.linalg.solve(T_world_frame[:2, :2], point - T_world_frame[:2, 3]), np.float64)


def run(
    body: Body, q: Array, root: Array | None, checker: CollisionChecker | None, arguments: argparse.Namespace
) -> int:
    """--zmp and --support describe the pose after the move, if there is one."""
    balance = Balance(body, soft_limits=arguments.soft_limits)
    T_world_frame = _frame_pose(body, q, root, arguments)
    T_frame_world = inverse(T_world_frame)
    seed, result = q, None
    data: dict[str, Any] = {"success": True}
    if _moves(arguments):
        result = _move(balance, q, root, T_world_frame, checker, arguments)
        data, q, root = answer_as_data(body, result), result.q, result.T_world_root
    elif checker is not None or arguments.max_joint_step is not None:
        raise InputError("--avoid-collisions and --max-joint-step need a request that moves the body")
    if arguments.zmp is not None:
        point = balance.zmp_target(arguments.zmp, q, root, arguments.feet)
        data["zmp_target"] = transform_points(T_frame_world, point)
    if arguments.support:
        data["support"] = _support_as_data(balance.support(q, root, arguments.feet), T_frame_world)

    if arguments.json:
        print_json(data)
    else:
        if result is not None:
            print_answer(body, seed, result, (), moves_root=True)
        if "zmp_target" in data:
            print(f"ZMP target: {format_numbers(data['zmp_target'], 6)}")
        if "support" in data:
            _print_support(data["support"])
    return int(not data["success"])


def _frame_pose(body: Body, q: Array, root: Array | None, arguments: argparse.Namespace) -> Array:
    if not arguments.frame:
        return IDENTITY
    return body.frame_pose(find_frame(body, arguments.frame, "frame").name, q, root)


def _point(body: Body, place: str) -> Array | None:
    """Return the numbers of --center-of-mass, or None if it names a place."""
    if "," not in place or place in (foot.link for foot in body.feet):
        return None
    return np.array(parse_numbers(place, (2, 3), "--center-of-mass", "middle, a foot or X,Y[,Z]"))


def _moves(arguments: argparse.Namespace) -> bool:
    return arguments.center_of_mass is not None or arguments.stance_width is not None


def _move(
    balance: Balance,
    q: Array,
    root: Array | None,
    T_world_frame: Array,
    checker: CollisionChecker | None,
    arguments: argparse.Namespace,
) -> BalanceResult:
    options: dict[str, Any] = {"max_joint_step": arguments.max_joint_step}
    options["avoid_collisions"] = False if checker is None else checker
    if arguments.stance_width is not None:
        return balance.set_stance_width(arguments.stance_width, q, root, arguments.feet, **options)
    over = arguments.center_of_mass
    if (point := _point(balance.body, over)) is not None:
        over = transform_points(T_world_frame, [*point, 0.0][:3])
    return balance.move_center_of_mass(over, q, root, arguments.feet, **options)


def _support_as_data(support: Support, T_frame_world: Array) -> dict[str, Any]:
    return {
        "feet": support.feet,
        "polygon": transform_points(T_frame_world, support.polygon),
        "normal": T_frame_world[:3, :3] @ support.normal,
        "center_of_mass": transform_points(T_frame_world, support.center_of_mass),
        "projection": transform_points(T_frame_world, support.projection),
        "margin": support.margin,
    }


def _print_support(support: dict[str, Any]) -> None:
    print(f"supporting feet: {', '.join(support['feet'])}")
    print(f"centre of mass: {format_numbers(support['center_of_mass'], 6)}")
    print(f"on the floor:   {format_numbers(support['projection'], 6)}")
    print(
        f"margin: {support['margin']:.6f} m, {'inside' if support['margin'] > 0 else 'outside'} the polygon"
    )
    for corner in support["polygon"]:
        print(f"  {format_numbers(corner, 6)}")
