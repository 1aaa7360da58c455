"""The result of following a path of targets."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import Reason
from body_tools.kinematics.result import IKResult


@dataclass(frozen=True, eq=False)
class IKPath:
    """`q` and `T_world_root` have a row for each target reached. `results` also has the failure, if any."""

    results: tuple[IKResult, ...]
    q: Array
    T_world_root: Array

    @property
    def success(self) -> bool:
        return len(self.q) == len(self.results)

    @property
    def failed_index(self) -> int | None:
        return None if self.success else len(self.q)

    @property
    def reason(self) -> Reason:
        return Reason.SOLVED if self.success else self.results[-1].reason

    @property
    def message(self) -> str:
        return "solved" if self.success else f"target {self.failed_index}: {self.results[-1].message}"

    @property
    def largest_joint_step(self) -> float:
        """From the seed to the first pose, or from one pose to the next."""
        return max((result.largest_joint_step for result in self.results[: len(self.q)]), default=0.0)

    def __bool__(self) -> bool:
        return self.success

    def __repr__(self) -> str:
        return f"<IKPath of {len(self.q)} poses: {self.message}>"
