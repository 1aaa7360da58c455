"""Runs a node until a signal ends it."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable

import rclpy
from rclpy.signals import SignalHandlerOptions

from body_tools.errors import BodyToolsError
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.lifetime import STOP_SIGNALS
from body_tools.ros.node.model_node import ModelNode

_LONGEST_EXIT = 4


def run_node(node_class: Callable[[Dispatcher], ModelNode]) -> int:
    """Returns 2 if the node refuses to start. Otherwise it ends the process itself."""
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"error: bad ROS arguments: {error}", file=sys.stderr)
        return 2
    dispatcher = Dispatcher()
    try:
        node = node_class(dispatcher)
    except BodyToolsError as error:
        print(f"error: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 2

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
