from typing import Any

from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.kinematics.plan import Plan
from body_tools.kinematics.result import IKResult

class SolverKernel:
    """`options` holds the fields of `options.Limits`, in order."""

    def __init__(self, plan: Plan, method: int) -> None: ...
    def check_targets(self, targets: ArrayLike, many: bool) -> Array:
        """Rigid 4x4 matrices, one for each target link, and with `many` that for each of N requests."""
    def check_seed(self, seed: ArrayLike | None, count: int) -> Array:
        """One pose, or `count` of them. None is the standard pose."""
    def check_root(self, T_world_root: ArrayLike | None) -> Array | None: ...
    def solve(
        self,
        target: ArrayLike,
        seed: ArrayLike | None,
        T_world_root: ArrayLike | None,
        options: tuple[Any, ...],
        stance: Array | None = None,
        start: Array | None = None,
    ) -> IKResult:
        """`stance` places the bases, and the search begins at `start`. Both default to the seed."""
    def solve_slice(
        self,
        targets: Array,
        seeds: Array,
        T_world_root: Array | None,
        options: tuple[Any, ...],
        start: int,
        stop: int,
    ) -> list[IKResult]:
        """`targets` and `seeds` must have passed their checks, and the slice must lie within them."""
