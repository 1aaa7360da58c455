"""Asks Linux to run this process promptly on a busy machine, with no privilege and no larger share."""

from __future__ import annotations

import ctypes
import os
import platform
import struct
import sys

# Neither Python nor Ubuntu 24.04's C library wraps this call.
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_SLICE_NANOSECONDS = 100_000
# How long one thread may keep the interpreter from another. Python's default is 5 ms.
_SWITCH_INTERVAL = 1e-4


def ask_for_short_slices() -> None:
    """Ask that of Python and of Linux. From 6.12, a waking thread then pre-empts those with longer slices.

    Older kernels ignore it, and a real-time policy that the user chose is left alone.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL)
    call = _SCHED_SETATTR.get(platform.machine())
    if (
        sys.platform == "linux"
        and call
        and sys.maxsize > 2**32
        and os.sched_getscheduler(0) == os.SCHED_OTHER
    ):
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline, period.
        attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, os.nice(0), 0, _SLICE_NANOSECONDS, 0, 0)
        for thread in os.listdir("/proc/self/task"):
            ctypes.CDLL(None).syscall(call, int(thread), attributes, 0)
