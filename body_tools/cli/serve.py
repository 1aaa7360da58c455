"""`body-tools serve`: the nodes, without launch."""

from __future__ import annotations

import argparse
import signal
import time

from body_tools.cli import options
from body_tools.formats import load
from body_tools.ros.entry import STOP_SIGNALS, require_ros
from body_tools.ros.node.processes import model_arguments, running_nodes
from body_tools.ros.node_table import POSE_PUBLISHER, TRACKER, USUAL_NODES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--standard-pose", action="store_true", help="also publish the standard pose as joint states"
    )
    parser.add_argument(
        "--tracker", action="store_true", help="also start body_tracker, which sends commands once enabled"
    )
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="the rest goes to every node, such as -p frame_prefix:=r1/ -r __ns:=/r1",
    )


def run(arguments: argparse.Namespace) -> int:
    """Runs until a signal, or until one node ends."""
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    try:
        # One clear error for a bad model, and not one from each node.
        load(arguments.model, options.xacro_args(arguments))
        require_ros()
        programs = [kind.name for kind in USUAL_NODES]
        programs += [POSE_PUBLISHER.name] if arguments.standard_pose else []
        programs += [TRACKER.name] if arguments.tracker else []
        # MODEL goes last, so that a copy of config/body_tools.yaml does not blank it.
        model = model_arguments(arguments.model, arguments.xacro)
        with running_nodes(programs, [*arguments.ros_args, "--ros-args", *model]) as children:
            while all(child.poll() is None for child in children):
                time.sleep(0.1)
            statuses = [child.returncode for child in children if child.returncode]
        return max(statuses[0], 1) if statuses else 0
    except KeyboardInterrupt:
        return 0


def _interrupt(*_: object) -> None:
    # A second signal must not cut short the wait for the nodes.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
