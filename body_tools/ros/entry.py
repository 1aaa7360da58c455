"""Where each node's process starts. Imports little, so that it is ready for a signal at once."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import signal
import sys

from body_tools.ros.interface_build import ensure_interfaces

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PARENT_VARIABLE = "BODY_TOOLS_PARENT_PID"

_PR_SET_PDEATHSIG = 1


def body_state_publisher() -> int:
    return _run("state_publisher", "StatePublisher")


def body_query_server() -> int:
    return _run("query_server", "QueryServer")


def body_pose_publisher() -> int:
    return _run("pose_publisher", "PosePublisher")


def generate_types() -> int:
    require_ros()
    return 0


def require_ros() -> None:
    """Ends the program, saying what to install, unless rclpy is there and our types can be made."""
    if importlib.util.find_spec("rclpy") is None:
        sys.exit("error: this needs ROS 2: source it, or install body_tools with the extra [jazzy]")
    ensure_interfaces()


def end_with_parent() -> None:
    """Has Linux end this process with its parent, if that asked for it, even when the parent is killed."""
    parent = os.environ.pop(PARENT_VARIABLE, None)
    if parent and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        # It may have ended already. Even a zombie has no `exe`.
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
