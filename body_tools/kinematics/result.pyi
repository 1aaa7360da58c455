from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import Reason

class IKResult:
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
) -> IKResult:
    """Changes a result that no caller has seen yet, and returns it."""
