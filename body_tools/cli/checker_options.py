"""The options with which `pairs` and `collide` set up their checker."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from body_tools.cli.options import add_json, add_model, chosen_pose, load_model
from body_tools.cli.poses import parse_pose
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.errors import InputError, UnknownNameError
from body_tools.formats import parse_collision_rules

_SWITCHES = ("collision_detection", "self_collision")
_JOINT_PREFIX = "joint."
_MOST_TEXT_BYTES = 200_000_000


def add_checker(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_json(parser)
    group = parser.add_argument_group("what is checked")
    group.add_argument(
        "--rules",
        action="append",
        default=[],
        metavar="YAML",
        help="add rules after the file's, such as '[{disabled_links: [HEAD]}]', or those in @FILE",
    )
    group.add_argument(
        "--default-chain-level", type=int, default=1, metavar="N", help="for a file without rules (1)"
    )
    group.add_argument("--no-self-collision", action="store_true", help="check only against other bodies")
    group.add_argument("--no-collision-detection", action="store_true", help="check only the other bodies")
    group.add_argument(
        "--body",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME=FILE", "SETTING"),
        help="add another body, with any of pose=POSE, joint.NAME=VALUE, self_collision=on and "
        "collision_detection=off",
    )


def chosen_checker(arguments: argparse.Namespace) -> CollisionChecker:
    """The checker that `add_checker` asked for."""
    body = load_model(arguments)
    rules: list[CollisionRule] = []
    for text in arguments.rules:
        if text.startswith("@"):
            rules += parse_collision_rules(read_text(text[1:]), body, text[1:])
        else:
            rules += parse_collision_rules(text, body, "--rules")
    checker = CollisionChecker(
        body,
        rules,
        arguments.default_chain_level,
        collision_detection=not arguments.no_collision_detection,
        self_collision=not arguments.no_self_collision,
    )
    for source, *settings in arguments.body:
        checker = _with_body(checker, source, settings)
    return checker


def read_text(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            data = file.read(_MOST_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read '{name}': {error.strerror}") from None
    if len(data) > _MOST_TEXT_BYTES:
        raise InputError(f"'{name}' is larger than the limit of {_MOST_TEXT_BYTES} bytes")
    return data.decode("utf-8-sig", errors="replace")


def _with_body(checker: CollisionChecker, source: str, settings: Sequence[str]) -> CollisionChecker:
    name, _, path = source.partition("=")
    if not name or not path:
        raise InputError(f"--body starts with NAME=FILE, not '{source}'")
    if name in checker.other_bodies:
        raise InputError(f"two bodies are named '{name}'")
    T_world_root, joints, switches = None, [], {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key == "pose":
            T_world_root = parse_pose(value, f"the pose of '{name}'")
        elif key.startswith(_JOINT_PREFIX):
            joints.append(setting.removeprefix(_JOINT_PREFIX))
        elif key not in _SWITCHES:
            raise UnknownNameError("--body setting", key, ("pose", f"{_JOINT_PREFIX}NAME", *_SWITCHES))
        elif value in ("on", "off"):
            switches[key] = value == "on"
        else:
            raise InputError(f"{key} is 'on' or 'off', not '{value}'")
    body = load_model(argparse.Namespace(model=path))
    q = chosen_pose(body, argparse.Namespace(pose="initial", joint=joints))
    return checker.with_body(name, body, T_world_root, q, **switches)
