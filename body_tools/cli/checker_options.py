"""The options with which `pairs` and `collide` set up their checker."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from body_tools.cli.options import add_json, add_model, chosen_pose, load_model
from body_tools.cli.poses import parse_numbers, parse_pose
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.collision.members import as_body
from body_tools.errors import InputError, UnknownNameError
from body_tools.files import read_text
from body_tools.formats import parse_collision_rules
from body_tools.formats.srdf import load_srdf
from body_tools.geometry.transforms import Array
from body_tools.geometry.upright import PRIMITIVE_SIZES, upright_primitive
from body_tools.model.body import Body

_SWITCHES = ("collision_detection", "self_collision", "movable")
PRIMITIVE_FORMS = ", ".join(f"{kind}:{','.join(sizes).upper()}" for kind, sizes in PRIMITIVE_SIZES.items())
_JOINT_PREFIX = "joint."


def add_checker(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_json(parser)
    group = parser.add_argument_group("what is checked")
    group.add_argument(
        "--rules",
        action="append",
        default=[],
        metavar="YAML",
        help="add rules after the file's, such as '[{disabled_links: [HEAD]}]', or @FILE or @FILE.srdf",
    )
    group.add_argument(
        "--default-chain-level", type=int, default=1, metavar="N", help="for a file without rules (1)"
    )
    group.add_argument("--no-self-collision", action="store_true", help="check only against other bodies")
    group.add_argument("--no-collision-detection", action="store_true", help="check only the other bodies")
    group.add_argument(
        "--collision-from-visual",
        action="extend",
        nargs="+",
        default=[],
        metavar="LINK",
        help="let these links, or all, collide with their visual shapes if they have no others",
    )
    group.add_argument(
        "--body",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME=FILE", "SETTING"),
        help=f"add another body, from a file or as {PRIMITIVE_FORMS}, with any of pose=POSE, "
        "joint.NAME=VALUE, self_collision=on, collision_detection=off and movable=on",
    )
    group.add_argument(
        "--attach",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME=FILE", "SETTING"),
        help="let the robot hold a body or a primitive, with link=LINK and any of pose=POSE (in that link), "
        "touch=LINK,LINK, joint.NAME=VALUE and mass=KG",
    )
    group.add_argument(
        "--allow",
        action="append",
        nargs=2,
        default=[],
        metavar="NAME",
        help="let two links, or whole bodies, touch",
    )


def chosen_checker(arguments: argparse.Namespace) -> CollisionChecker:
    """Return the checker that `add_checker` asked for. What it cannot see goes to standard error."""
    body, from_visual = load_model(arguments), arguments.collision_from_visual
    checker = CollisionChecker(
        body,
        (),
        arguments.default_chain_level,
        collision_detection=not arguments.no_collision_detection,
        self_collision=not arguments.no_self_collision,
        collision_from_visual="all" if from_visual == ["all"] else from_visual,
    )
    for source, *settings in arguments.body:
        checker = _with_body(checker, source, settings)
    for source, *settings in arguments.attach:
        checker = with_attached(checker, source, settings)
    for text in arguments.rules:
        checker = checker.with_rules(_read_rules(text, checker))
    for first, second in arguments.allow:
        checker = checker.with_allowed(first, second)
    for warning in checker.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return checker


def _read_rules(text: str, checker: CollisionChecker) -> tuple[CollisionRule, ...]:
    """Return the rules that one `--rules` gives: as YAML, or in a YAML or SRDF file."""
    if text.startswith("@") and ".srdf" in Path(text.lower()).suffixes:
        srdf = load_srdf(text[1:], checker.body)
        for warning in srdf.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        return srdf.rules
    text, source = (read_text(text[1:]), text[1:]) if text.startswith("@") else (text, "--rules")
    return parse_collision_rules(text, checker.body, source, checker.link_names)


def _with_body(checker: CollisionChecker, source: str, words: Sequence[str]) -> CollisionChecker:
    name, body, q, settings = _read_body("--body", source, words, ("pose", *_SWITCHES))
    if name in checker.other_bodies:
        raise InputError(f"two bodies are named '{name}'")
    T_world_root = parse_pose(settings.pop("pose"), f"the pose of '{name}'") if "pose" in settings else None
    for key, value in settings.items():
        if value not in ("on", "off"):
            raise InputError(f"{key} is 'on' or 'off', not '{value}'")
    switches = {key: value == "on" for key, value in settings.items()}
    return checker.with_body(name, body, T_world_root, q, **switches)


def with_attached(checker: CollisionChecker, source: str, words: Sequence[str]) -> CollisionChecker:
    """Return the checker with the object that one `--attach` describes."""
    name, body, q, settings = _read_body("--attach", source, words, ("link", "pose", "touch", "mass"))
    if "link" not in settings:
        raise InputError(f"--attach needs link=LINK, the robot's link that holds '{name}'")
    T_link_thing = parse_pose(settings["pose"], f"the pose of '{name}'") if "pose" in settings else None
    mass = (
        float(parse_numbers(settings["mass"], (1,), "mass", "kilograms")[0]) if "mass" in settings else None
    )
    touch_links = filter(None, settings.get("touch", "").split(","))
    return checker.with_attached(name, body, settings["link"], T_link_thing, touch_links, q=q, mass=mass)


def _read_body(
    flag: str, source: str, words: Sequence[str], keys: Sequence[str]
) -> tuple[str, Body, Array, dict[str, str]]:
    """Return the name, the body, its joint values, and the other settings that follow a flag."""
    name, _, path = source.partition("=")
    if not name or not path:
        raise InputError(f"{flag} starts with NAME=FILE, not '{source}'")
    joints, settings = [], {}
    for word in words:
        key, _, value = word.partition("=")
        if key.startswith(_JOINT_PREFIX):
            joints.append(word.removeprefix(_JOINT_PREFIX))
        elif key in keys:
            settings[key] = value
        else:
            raise UnknownNameError(f"{flag} setting", key, (f"{_JOINT_PREFIX}NAME", *keys))
    kind, _, sizes = path.partition(":")
    if kind in PRIMITIVE_SIZES and not Path(path).exists():
        numbers = parse_numbers(
            sizes, (len(PRIMITIVE_SIZES[kind]),), kind, ",".join(PRIMITIVE_SIZES[kind]).upper()
        )
        body = as_body(name, upright_primitive(kind, numbers.tolist()))
    else:
        body = load_model(argparse.Namespace(model=path))
    return name, body, chosen_pose(body, argparse.Namespace(pose="initial", joint=joints)), settings
