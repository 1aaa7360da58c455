"""`body-tools view`: serves a page on which to see a model and drag it."""

from __future__ import annotations

import argparse
import importlib.util
import signal
import sys
from contextlib import ExitStack, closing, suppress
from functools import partial

from body_tools.cli import options
from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.poses import add_root, chosen_root
from body_tools.errors import InputError
from body_tools.kinematics.trajectory import read_trajectory
from body_tools.viewer.viewer import LiveSource, Viewer, require_viser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    options.add_pose(parser)
    add_root(parser)
    group = parser.add_argument_group("the page")
    group.add_argument("--port", type=int, metavar="N", help="by default the first free one from 8080")
    group.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="the address to listen on (127.0.0.1)"
    )
    group = parser.add_argument_group("what moves the robot")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--trajectory", metavar="FILE", help="play a CSV file, with its faults marked")
    source.add_argument("--live", action="store_true", help="follow a running robot; nothing is published")
    group.add_argument(
        "--dt", type=float, metavar="SECONDS", help="between the poses of a file without times"
    )
    group.add_argument("--degrees", action="store_true", help="the file's angles are in degrees")
    group.add_argument("--topic", help="the topic that --live follows (joint_states)")


def run(arguments: argparse.Namespace) -> int:
    """Serve the page until Ctrl-C."""
    require_viser()
    if arguments.trajectory is None and (arguments.dt is not None or arguments.degrees):
        raise InputError("--dt and --degrees need --trajectory")
    if arguments.topic is not None and not arguments.live:
        raise InputError("--topic needs --live")
    with ExitStack() as stack:
        live = _follow(arguments.topic or "joint_states", stack) if arguments.live else None
        load = partial(chosen_checker, arguments)
        viewer = stack.enter_context(Viewer(load, host=arguments.host, port=arguments.port, live=live))
        q, root = options.chosen_pose(viewer.body, arguments), chosen_root(arguments)
        if root is not None or arguments.joint or arguments.pose != "standard":
            viewer.set_pose(q, root, move_floor=True)
        if arguments.trajectory is not None:
            _play(viewer, arguments)
        if not viewer.is_private:
            print(
                f"warning: anyone who can reach {arguments.host} can use this page, and read the model: "
                "there is no password",
                file=sys.stderr,
            )
        # A script's background job starts with SIGINT ignored.
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        with suppress(KeyboardInterrupt):
            if arguments.json:
                options.print_json({"url": viewer.url})
            else:
                print(f"Open {viewer.url} in a browser. Ctrl-C ends the viewer.")
            sys.stdout.flush()
            viewer.wait()
    return 0


def _follow(topic: str, stack: ExitStack) -> LiveSource:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("--live needs ROS 2: source it, or install body_tools with the extra [jazzy]")
    from body_tools.ros.joint_follower import JointFollower

    return stack.enter_context(closing(JointFollower(topic))).read


def _play(viewer: Viewer, arguments: argparse.Namespace) -> None:
    file = read_trajectory(arguments.trajectory, viewer.body, degrees=arguments.degrees, base=viewer.q)
    for warning in file.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.dt is None:
        file.check_times()
    if (dt := file.times if arguments.dt is None else arguments.dt) is None:
        raise InputError(f"'{arguments.trajectory}' has no time column, so give --dt SECONDS")
    viewer.play(file.poses, dt, viewer.T_world_root if file.T_world_root is None else file.T_world_root)
