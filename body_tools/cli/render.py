"""`body-tools render`: draws a model to a PNG file, or names the link at a pixel."""

from __future__ import annotations

import argparse
import math
import re
import sys
from dataclasses import replace
from typing import Any

from body_tools.cli import options
from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.poses import add_root, chosen_root
from body_tools.errors import InputError
from body_tools.pictures import VIEWS, View, render
from body_tools.pictures.picture import png_path
from body_tools.pictures.rendering import DEFAULT_ANTIALIAS, DEFAULT_BACKGROUND, DEFAULT_SIZE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    parser.add_argument("-o", "--output", metavar="PNG", help="the file to write")
    parser.add_argument(
        "--pick", nargs=2, type=int, metavar=("X", "Y"), help="name the link at a pixel, from the upper left"
    )
    options.add_pose(parser)
    add_root(parser)

    view = parser.add_argument_group("view")
    view.add_argument("--view", choices=VIEWS, default="oblique", help="where to look from (oblique)")
    view.add_argument("--azimuth", type=float, metavar="DEGREES", help="the eye's angle about Z, from X")
    view.add_argument("--elevation", type=float, metavar="DEGREES", help="the eye's angle above the horizon")
    view.add_argument("--zoom", type=float, default=1.0, help="magnification; at 1 the whole model fits")
    view.add_argument("--look-at", metavar="FRAME", help="put this link or frame in the middle")

    content = parser.add_argument_group("content")
    content.add_argument(
        "--shapes", choices=("visual", "collision", "both"), default="visual", help="which to draw (visual)"
    )
    content.add_argument(
        "--frames", nargs="*", metavar="FRAME", help="draw the axes of these frames, or of all"
    )
    content.add_argument("--colliding", action="store_true", help="draw the links that collide in red")
    content.add_argument("--no-floor", action="store_true", help="leave out the floor")
    content.add_argument("--no-shadows", action="store_true", help="leave out the shadows")

    image = parser.add_argument_group("image")
    image.add_argument("--size", type=_size, default=DEFAULT_SIZE, metavar="WxH", help="in pixels (1280x960)")
    image.add_argument(
        "--antialias",
        type=int,
        default=DEFAULT_ANTIALIAS,
        metavar="N",
        help="N by N samples a pixel, 1 to 4 (3)",
    )
    image.add_argument(
        "--background", type=_color, default=DEFAULT_BACKGROUND, metavar="COLOR", help="a name or #rrggbb"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.output is None and arguments.pick is None:
        raise InputError("give -o FILE.png to save the picture, or --pick X Y to name a link in it")
    output = None if arguments.output is None else png_path(arguments.output)
    view = _view(arguments)
    # A plain picture makes no checker, whose limits and warnings would not concern it.
    asked = ("colliding", "body", "attach", "rules", "allow", "collision_from_visual")
    checker = chosen_checker(arguments) if any(getattr(arguments, name) for name in asked) else None
    body = checker.body_with_attached if checker else options.load_model(arguments)
    q, T_world_root = options.chosen_pose(body, arguments), chosen_root(arguments)
    result: dict[str, Any] = {"file": output, "width": arguments.size[0], "height": arguments.size[1]}
    if checker and arguments.colliding:
        result["colliding"] = checker.colliding(q, T_world_root)
    picture = render(
        checker if checker and checker.other_bodies else body,
        q,
        T_world_root,
        size=arguments.size,
        view=view,
        shapes=arguments.shapes,
        frames=arguments.frames == [] or arguments.frames or False,
        colliding=result.get("colliding", ()),
        floor=not arguments.no_floor,
        shadows=not arguments.no_shadows,
        antialias=arguments.antialias,
        background=arguments.background,
    )
    result["warnings"] = picture.warnings
    for warning in picture.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    hit = picture.pick(*arguments.pick) if arguments.pick else None
    if arguments.pick:
        result["pick"] = hit and {"link": hit.name, "path": hit.path, "point": hit.point}
    if output:
        picture.save(output)
    if arguments.json:
        options.print_json(result)
    else:
        _print(result)
    return 1 if arguments.pick and hit is None else 0


def _print(result: dict[str, Any]) -> None:
    if result["file"]:
        print(f"wrote {result['file']} ({result['width']}x{result['height']})")
    if "colliding" in result:
        print("colliding:", ", ".join(" with ".join(pair) for pair in result["colliding"]) or "nothing")
    if picked := result.get("pick"):
        print(f"{picked['link']} at {options.format_numbers(picked['point'])}")
    elif "pick" in result:
        print("no link at that pixel")


def _view(arguments: argparse.Namespace) -> View:
    named = VIEWS[arguments.view]
    return replace(
        named,
        azimuth=named.azimuth if arguments.azimuth is None else math.radians(arguments.azimuth),
        elevation=named.elevation if arguments.elevation is None else math.radians(arguments.elevation),
        zoom=arguments.zoom,
        look_at=arguments.look_at,
    )


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})[xX]([0-9]{1,9})", text)):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, such as 640x480, not '{text}'")
    return int(match[1]), int(match[2])


def _color(text: str) -> list[float]:
    from PIL import ImageColor

    try:
        return [value / 255 for value in ImageColor.getrgb(text)[:3]]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected a colour such as white or #203040, not '{text}'"
        ) from None
