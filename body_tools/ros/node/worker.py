"""Runs slow work in a process of its own, where it cannot hold the interpreter lock against TF."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from body_tools.errors import BodyToolsError
from body_tools.ros.node.lifetime import PARENT_VARIABLE, end_with_parent

Result = TypeVar("Result")


def child_environment() -> dict[str, str]:
    """For a Python child that finds the same modules as this process, and ends with it."""
    modules = os.pathsep.join(entry for entry in sys.path if entry)
    return {**os.environ, PARENT_VARIABLE: str(os.getpid()), "PYTHONPATH": modules}


def call_in_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)` at low priority. A BodyToolsError comes back with its message."""
    child = subprocess.run(
        [sys.executable, "-m", __name__],
        input=pickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        env=child_environment(),
        # Ctrl-C is for the node, which then ends this child.
        start_new_session=True,
    )
    if child.returncode != 0 or not child.stdout:
        raise BodyToolsError(f"the process that reads the model ended with status {child.returncode}")
    result: Result
    result, error = pickle.loads(child.stdout)
    if error:
        raise BodyToolsError(error)
    return result


def _answer() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    end_with_parent()
    os.nice(10)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a library prints must not get into the reply.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    function, arguments = pickle.load(sys.stdin.buffer)
    outcome: tuple[Any, str | None]
    try:
        outcome = function(*arguments), None
    except BodyToolsError as error:
        outcome = None, str(error)
    with replies:
        pickle.dump(outcome, replies)


if __name__ == "__main__":
    _answer()
