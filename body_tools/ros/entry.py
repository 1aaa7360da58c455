"""The entry points of the nodes' processes. Each reads its ROS arguments from `sys.argv`.

This module imports little, so that a process can handle a stop signal as soon as it starts.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import signal
import sys

from body_tools.ros.interface_build import ensure_interfaces

# Each of these stops a node cleanly.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# The environment variable that `end_with_parent` reads.
PARENT_VARIABLE = "BODY_TOOLS_PARENT_PID"

_PR_SET_PDEATHSIG = 1


def body_state_publisher() -> int:
    """Run the node that turns joint states into TF. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run("state_publisher", "StatePublisher")


def body_query_server() -> int:
    """Run the node that serves the queries. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run("query_server", "QueryServer")


def body_pose_publisher() -> int:
    """Run the node that publishes the standard pose. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run("pose_publisher", "PosePublisher")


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


def end_with_parent() -> None:
    """Have Linux send this process SIGTERM when its parent ends, even if the parent is killed.

    It does so only if the parent has put its process id in the environment variable `BODY_TOOLS_PARENT_PID`.
    If that process has already ended, this one exits at once.
    """
    parent = os.environ.pop(PARENT_VARIABLE, None)
    if parent and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        # The parent may have ended before that call. A zombie still has its folder, but no `exe`.
        if not os.path.exists(f"/proc/{parent}/exe"):
            sys.exit(0)


def _run(module: str, node_class: str) -> int:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    end_with_parent()
    # Our matrices are tiny, and idle BLAS threads spin on the robot's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    require_ros()
    from body_tools.ros.runner import run_node

    return run_node(getattr(importlib.import_module(f"body_tools.ros.{module}"), node_class))


if __name__ == "__main__":
    programs = (body_state_publisher, body_query_server, body_pose_publisher, generate_types)
    sys.exit({program.__name__: program for program in programs}[sys.argv.pop(1)]())
