"""`body-tools jacobian`: how fast a frame, or the centre of mass, moves for each joint."""

from __future__ import annotations

import argparse

from body_tools.cli import options
from body_tools.cli.poses import add_root, chosen_root

_ROWS = ("vx", "vy", "vz", "wx", "wy", "wz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "frame", metavar="FRAME", nargs="?", default="center_of_mass", help="any frame (center_of_mass)"
    )
    options.add_pose(parser)
    add_root(parser)
    parser.add_argument(
        "--floating", action="store_true", help="put six columns for the root's velocity first"
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    body = options.load_model(arguments)
    q, T_world_root = options.chosen_pose(body, arguments), chosen_root(arguments)
    # As in TF, a frame of the model's own keeps its name.
    if arguments.frame == "center_of_mass" and arguments.frame not in body.frames:
        jacobian = body.com_jacobian(q, T_world_root, arguments.floating)
    else:
        jacobian = body.jacobian(arguments.frame, q, T_world_root, arguments.floating)
    rows = _ROWS[: len(jacobian)]
    columns = [*(f"root {row}" for row in _ROWS if arguments.floating), *body.joint_names]
    if arguments.json:
        options.print_json({"rows": rows, "columns": columns, "jacobian": jacobian})
        return 0
    # A terminal has more room for lines than for columns, so the matrix is printed transposed.
    width = max(map(len, columns), default=0)
    print(f"{'':{width}}  {' '.join(f'{row:>7}' for row in rows)}")
    for name, column in zip(columns, jacobian.T, strict=True):
        if column.any():
            print(f"{name:{width}}  {options.format_numbers(column)}")
    if zero := int((~jacobian.any(axis=0)).sum()):
        print(f"{zero} of the {len(columns)} columns are zero, and are not shown")
    return 0
