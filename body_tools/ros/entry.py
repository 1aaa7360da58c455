"""The entry points of the nodes' processes. Each reads its ROS arguments from `sys.argv`.

This module imports little, so that a process can handle a stop signal as soon as it starts.
"""

from __future__ import annotations

import importlib.util
import os
import signal
import sys

from body_tools.ros.interface_build import ensure_interfaces
from body_tools.ros.node.lifetime import PARENT_VARIABLE, STOP_SIGNALS, end_with_parent

__all__ = [
    "PARENT_VARIABLE",
    "STOP_SIGNALS",
    "body_pose_publisher",
    "body_query_server",
    "body_state_publisher",
    "end_with_parent",
    "generate_types",
    "require_ros",
]


def body_state_publisher() -> int:
    """Run the node that turns joint states into TF. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    _prepare_process()
    from body_tools.ros.node.runner import run_node
    from body_tools.ros.tf.state_publisher import StatePublisher

    return run_node(StatePublisher)


def body_query_server() -> int:
    """Run the node that serves the queries. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    _prepare_process()
    from body_tools.ros.node.runner import run_node
    from body_tools.ros.services.query_server import QueryServer

    return run_node(QueryServer)


def body_pose_publisher() -> int:
    """Run the node that publishes the standard pose. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    _prepare_process()
    from body_tools.ros.node.runner import run_node
    from body_tools.ros.rviz.pose_publisher import PosePublisher

    return run_node(PosePublisher)


def generate_types() -> int:
    """Generate the message and service types as `require_ros` does, and return the exit status 0."""
    require_ros()
    return 0


def require_ros() -> None:
    """Make sure that rclpy and `body_tools_msgs` can be imported.

    Types that are missing or out of date are generated into this Python's environment, which can take a few
    minutes.

    Raises:
        SystemExit: ROS 2 or a build tool is missing, or the build failed. The message says what to install.
    """
    if importlib.util.find_spec("rclpy") is None:
        sys.exit("error: this needs ROS 2: source it, or install body_tools with the extra [jazzy]")
    ensure_interfaces()


def _prepare_process() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    end_with_parent()
    # Our matrices are tiny, and idle BLAS threads spin on the robot's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    require_ros()


if __name__ == "__main__":
    programs = (body_state_publisher, body_query_server, body_pose_publisher, generate_types)
    sys.exit({program.__name__: program for program in programs}[sys.argv.pop(1)]())
