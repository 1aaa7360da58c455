"""The result of following a path of targets."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.result import IKResult
from body_tools.kinematics.reasons import Reason


@dataclass(frozen=True, eq=False)
class IKPath:
    """The result of `IKSolver.solve_path`. It is true if `success` is.

    Attributes:
        results: A result for each target that was reached, and then the failure, if there was one.
        q: The pose for each target that was reached, of shape (reached, joints).
        T_world_root: The root's pose that goes with each, of shape (reached, 4, 4).
    """

    results: tuple[IKResult, ...]
    q: Array
    T_world_root: Array

    @property
    def success(self) -> bool:
        """Whether every target was reached."""
        return len(self.q) == len(self.results)

    @property
    def failed_index(self) -> int | None:
        """The index of the target at which the path stopped, or None if it did not stop."""
        return None if self.success else len(self.q)

    @property
    def reason(self) -> Reason:
        """Why the path stopped, or `Reason.SOLVED`."""
        return Reason.SOLVED if self.success else self.results[-1].reason

    @property
    def message(self) -> str:
        """The reason in words, with the index of the target that failed."""
        return "solved" if self.success else f"target {self.failed_index}: {self.results[-1].message}"

    @property
    def largest_joint_step(self) -> float:
        """The most that a joint moves from the seed to the first pose, or from one pose to the next."""
        return max((result.largest_joint_step for result in self.results[: len(self.q)]), default=0.0)

    def __bool__(self) -> bool:
        return self.success

    def __repr__(self) -> str:
        return f"<IKPath of {len(self.q)} poses: {self.message}>"
