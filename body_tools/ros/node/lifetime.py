"""When a node's process ends: on a signal, or with the process that started it."""

from __future__ import annotations

import ctypes
import os
import signal
import sys

# Each of these stops a node cleanly.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# The environment variable that `end_with_parent` reads.
PARENT_VARIABLE = "BODY_TOOLS_PARENT_PID"

_PR_SET_PDEATHSIG = 1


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
