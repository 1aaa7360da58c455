"""Runs a node until a signal ends it."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Collection, Mapping

import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from body_tools.errors import BodyToolsError, InputError
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.lifetime import STOP_SIGNALS
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node.unused_parameters import unused_parameters

_LONGEST_EXIT = 4


def run_node(node_class: Callable[[Dispatcher, str], ModelNode], known: Mapping[str, Collection[str]]) -> int:
    """Return 2 if the node refuses to start, and otherwise end the process when the node is stopped.

    `known` has the names of the parameters of each of our programs.
    """
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"error: bad ROS arguments: {error}", file=sys.stderr)
        return 2
    dispatcher = Dispatcher()
    try:
        node = node_class(dispatcher, _model_argument())
    except BodyToolsError as error:
        print(f"error: {error}", file=sys.stderr)
        for job in dispatcher.on_stop:
            job()
        rclpy.shutdown()
        return 2
    for warning in unused_parameters(node, known, sys.argv):
        node.get_logger().warning(warning)

    # Whichever thread the kernel hands a signal to, Python writes its number to this pipe.
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    dispatcher.start(node, on_crash=lambda: os.write(wake, b"\0"))
    node.started()
    crashed = os.read(woken, 1) == b"\0"

    # Leaving the graph is a courtesy: should DDS hang in it, SIGALRM ends the process.
    signal.alarm(_LONGEST_EXIT)
    if dispatcher.stop():
        node.destroy_node()
        rclpy.shutdown()
    sys.stdout.flush()
    sys.stderr.flush()
    # A long query may still be in compiled code, which the interpreter's own exit would wait for or break.
    os._exit(1 if crashed else 0)


def _model_argument() -> str:
    """Return the model that was given as a positional argument, or empty text."""
    words = [word for word in remove_ros_args(sys.argv)[1:] if word]
    if len(words) > 1 or (words and words[0].startswith("-")):
        raise InputError(f"the arguments are [MODEL] [--ros-args ...], not '{' '.join(words)}'")
    # A name that is not UTF-8 cannot be the value of model_file.
    if words and words[0].encode(errors="replace").decode() != words[0]:
        raise InputError(f"the model's name {words[0]!r} is not UTF-8")
    return words[0] if words else ""
