from typing import Any

from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.ik.posture import Posture
from body_tools.kinematics.ik.result import IKResult

METHODS: dict[str, int]

class SolverKernel:
    """`options` holds the fields of `SolveOptions`, in order. Each check raises IKError."""

    def __init__(self, plan: Plan, method: str) -> None: ...
    def check_targets(self, targets: ArrayLike, many: bool) -> Array:
        """Return a rigid 4x4 matrix for each target link, and with `many` those for each of N requests."""
    def check_seed(self, seed: ArrayLike | None, count: int = -1, what: str = "the seed") -> Array:
        """Return one pose, or `count` of them. None stands for the standard pose."""
    def check_root(self, T_world_root: ArrayLike | None, count: int = -1) -> Array | None:
        """Return one 4x4 matrix, or `count` of them. None stays None."""
    def solve(
        self,
        target: ArrayLike,
        seed: ArrayLike | None,
        T_world_root: ArrayLike | None,
        options: tuple[Any, ...],
        stance: Array | None = None,
        start: Array | None = None,
        posture: Posture | None = None,
    ) -> IKResult:
        """`stance` places the bases, and the search begins at `start`. Both default to the seed."""
    def solve_slice(
        self, targets: Array, seeds: Array, T_world_roots: Array | None, options: tuple[Any, ...]
    ) -> list[IKResult]:
        """Solve N checked targets. `seeds` and `T_world_roots` each hold one pose, or N."""
