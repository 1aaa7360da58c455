"""The entry points of the nodes' processes. Each reads `[MODEL] [--ros-args ...]` from `sys.argv`.

This module imports little, so that a process can handle a stop signal as soon as it starts.
"""

from __future__ import annotations

import importlib.util
import os
import signal
import sys
from typing import Any

from body_tools.ros.interface_build import ensure_interfaces
from body_tools.ros.node.discovery import quick_discovery_environment
from body_tools.ros.node.lifetime import PARENT_VARIABLE, STOP_SIGNALS, end_with_parent
from body_tools.ros.node_table import NODES, POSE_PUBLISHER, QUERY_SERVER, STATE_PUBLISHER, TRACKER, NodeKind

__all__ = [
    "PARENT_VARIABLE",
    "STOP_SIGNALS",
    "body_pose_publisher",
    "body_query_server",
    "body_state_publisher",
    "body_tracker",
    "end_with_parent",
    "generate_types",
    "require_ros",
]


def body_state_publisher() -> int:
    """Run the node that turns joint states into TF. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run(STATE_PUBLISHER)


def body_query_server() -> int:
    """Run the node that serves the queries. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run(QUERY_SERVER)


def body_pose_publisher() -> int:
    """Run the node that publishes the standard pose. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run(POSE_PUBLISHER)


def body_tracker() -> int:
    """Run the node that turns targets into joint commands. It ends the process itself when it is stopped.

    Returns:
        The exit status 2, if the node cannot start because of a bad argument, parameter or model.
    """
    return _run(TRACKER)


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


def _run(kind: NodeKind) -> int:
    _prepare_process()
    from body_tools.ros.node.parameters import settings_of
    from body_tools.ros.node.runner import run_node

    known = {each.name: settings_of(_class(each.settings_class)) for each in NODES}
    return run_node(_class(kind.node_class), known)


def _class(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(importlib.import_module(f"body_tools.ros.{module}"), name)


def _prepare_process() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    end_with_parent()
    # Our matrices are tiny, and idle BLAS threads spin on the robot's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.update(quick_discovery_environment())
    require_ros()


if __name__ == "__main__":
    program, kinds = sys.argv.pop(1), {kind.name: kind for kind in NODES}
    sys.exit(generate_types() if program == "generate_types" else _run(kinds[program]))
