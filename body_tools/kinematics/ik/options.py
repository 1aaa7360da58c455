"""The tolerances and budgets that a request may set."""

from __future__ import annotations

from typing import NamedTuple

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
