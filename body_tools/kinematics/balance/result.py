"""The result of a balance move."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import Reason


@dataclass(frozen=True, eq=False)
class BalanceResult:
    """The result of a balance move. It is true if `success` is.

    Attributes:
        reason: Why the move ended as it did.
        message: The reason in words.
        q: Every joint's value, of shape (joints,).
        T_world_root: The root's 4x4 pose that goes with `q`.
        position_error: The largest miss of a foot, or of the centre of mass seen from above, in metres.
        orientation_error: The largest rotation by which a foot is off, in radians.
        moved_joints: The names of the joints that differ from the starting pose.
        largest_joint_step: The most that any joint differs from it, in radians or metres.
        iterations: The number of IK iterations in all.
        colliding_pair: Two links that collide in `q` if the reason is a collision, and otherwise None.
        restarted: Always False, since a move never leaves the branch of its starting pose.
    """

    reason: Reason
    message: str
    q: Array
    T_world_root: Array
    position_error: float
    orientation_error: float
    moved_joints: tuple[str, ...]
    largest_joint_step: float
    iterations: int
    colliding_pair: tuple[str, str] | None = None
    restarted: bool = False

    @property
    def success(self) -> bool:
        """Whether the goal was reached."""
        return self.reason is Reason.SOLVED

    def __bool__(self) -> bool:
        return self.success
