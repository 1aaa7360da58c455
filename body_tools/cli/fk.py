"""`body-tools fk`: where links and frames are in a pose."""

from __future__ import annotations

import argparse

from body_tools.cli import options
from body_tools.cli.poses import add_root, chosen_root
from body_tools.geometry.transforms import IDENTITY, inverse, rpy_from_rotation, transform_points


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("frames", metavar="FRAME", nargs="*", help="links or other frames (every link)")
    options.add_pose(parser)
    add_root(parser)
    parser.add_argument("--relative-to", metavar="FRAME", help="give the poses in this frame (the world)")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    body = options.load_model(arguments)
    q, root = options.chosen_pose(body, arguments), chosen_root(arguments)
    view = arguments.relative_to
    T_view_world = inverse(body.frame_pose(view, q, root)) if view else IDENTITY
    T_view_links = T_view_world @ body.fk(q, root)
    frames = [body.frame(name) for name in arguments.frames or body.link_names]
    poses = {frame.name: T_view_links[body.link_index(frame.link)] @ frame.T_link_frame for frame in frames}
    center = transform_points(T_view_world, body.center_of_mass(q, root)) if body.mass else None
    if arguments.json:
        options.print_json(
            {
                "q": dict(zip(body.joint_names, q, strict=True)),
                "frames": {name: options.pose_as_data(T) for name, T in poses.items()},
                "center_of_mass": center,
            }
        )
        return 0
    width = max(len(name) for name in [*poses, "centre of mass"])
    print(f"{'':{width}}  {'x, y, z (m)':>23}   {'roll, pitch, yaw (rad)':>23}")
    for name, T in poses.items():
        position, angles = (
            options.format_numbers(T[:3, 3]),
            options.format_numbers(rpy_from_rotation(T[:3, :3])),
        )
        print(f"{name:{width}}  {position}   {angles}")
    if center is not None and not arguments.frames:
        print(f"{'centre of mass':{width}}  {options.format_numbers(center)}")
    return 0
