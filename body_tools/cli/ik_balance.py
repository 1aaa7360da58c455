"""The balance requests of `body-tools ik`."""

from __future__ import annotations

import argparse
from typing import Any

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
        help="move it over middle, a FOOT or X,Y[,Z], with the feet fixed",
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


def is_asked(arguments: argparse.Namespace) -> bool:
    asked = arguments.support or _moves(arguments) or arguments.zmp is not None
    if arguments.feet and not asked:
        raise InputError("--feet needs --center-of-mass, --stance-width, --zmp or --support")
    return bool(asked)


def run(
    body: Body, q: Array, root: Array | None, checker: CollisionChecker | None, arguments: argparse.Namespace
) -> int:
    """--zmp and --support describe the pose after the move, if there is one."""
    balance = Balance(body)
    T_world_frame = IDENTITY
    if arguments.frame:
        T_world_frame = body.frame_pose(find_frame(body, arguments.frame, "frame").name, q, root)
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
    if "," in over and over not in balance.feet:
        numbers = parse_numbers(over, (2, 3), "--center-of-mass", "middle, a foot or X,Y[,Z]")
        over = transform_points(T_world_frame, [*numbers, 0.0][:3])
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
