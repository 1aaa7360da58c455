"""The tolerances and budgets that a request may set."""

from __future__ import annotations

import time
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

from body_tools.kinematics.reasons import IKError

POSITION_TOLERANCE = 1e-6
ORIENTATION_TOLERANCE = 1e-5
MAX_RESTARTS = 500


class SolveOptions(NamedTuple):
    """The keyword arguments of `IKSolver.solve`, which describes them, in the order that the kernel takes."""

    position_tolerance: float = POSITION_TOLERANCE
    orientation_tolerance: float = ORIENTATION_TOLERANCE
    max_iterations: int | None = None
    time_limit: float | None = None
    max_restarts: int = MAX_RESTARTS
    max_joint_step: float | None = None


def within(total_time_limit: float | None) -> Callable[[SolveOptions], SolveOptions]:
    """Return a function that cuts a solve's time limit down to what is left of a total that starts now."""
    if total_time_limit is None:
        return lambda options: options
    if not isinstance(total_time_limit, Real) or not float(total_time_limit) >= 0:
        raise IKError(f"total_time_limit must be a number from 0 up, not {total_time_limit!r}")
    end = time.monotonic() + float(total_time_limit)

    def in_time(options: SolveOptions) -> SolveOptions:
        left, own = max(0.0, end - time.monotonic()), options.time_limit
        # A limit that is no number stays, for the kernel to refuse.
        is_cut = own is None or (isinstance(own, Real) and float(own) > left)
        return options._replace(time_limit=left) if is_cut else options

    return in_time
