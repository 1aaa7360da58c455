from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import Reason

class IKResult:
    """The answer to one IK request, or else the best pose that was found. It is true if `success` is.

    Attributes:
        success: Whether every target and base, and the centre of mass if it has a goal, is within the
            tolerances by forward kinematics of `q`, with every joint within its limits and every loop that
            was moved closed.
        reason: Why the request ended as it did.
        message: The reason in words, with the link that is farthest off.
        q: Every joint's value, of shape (joints,).
        T_world_root: The root's 4x4 pose that goes with `q`.
        position_error: The largest over the targets, the bases and the centre of mass, in metres, on the
            axes that count.
        orientation_error: The same for rotations, in radians.
        restarted: Whether `q` comes from a restart, and so may be far from the seed.
        largest_joint_step: The most that any joint differs from the seed, in radians or metres.
        moved_joints: The names of the joints that differ from the seed.
        iterations: The number of iterations over all restarts.
        colliding_pair: Two links that collide in `q` if the reason is a collision, and otherwise None.
    """

    success: bool
    reason: Reason
    message: str
    q: Array
    T_world_root: Array
    position_error: float
    orientation_error: float
    restarted: bool
    largest_joint_step: float
    moved_joints: tuple[str, ...]
    iterations: int
    colliding_pair: tuple[str, str] | None
    def __bool__(self) -> bool: ...

def amend(
    result: IKResult,
    reason: Reason,
    iterations: int,
    restarted: bool,
    colliding_pair: tuple[str, str] | None = None,
    remark: str | None = None,
) -> IKResult:
    """Change a result that no caller has seen yet, and return it."""
