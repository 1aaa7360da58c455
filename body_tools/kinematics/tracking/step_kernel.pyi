from body_tools.geometry.transforms import Array
from body_tools.kinematics.tracking.guard import ContactGuard
from body_tools.kinematics.tracking.plan import StepPlan
from body_tools.kinematics.tracking.request import Request
from body_tools.kinematics.tracking.steps import TrackerStep

class StepKernel:
    """Holds the state, and takes steps from it, for as long as the bases stay the same."""

    def __init__(self, plan: StepPlan, q: Array, T_world_root: Array, velocity: Array) -> None: ...
    def watch(self, guard: ContactGuard | None, scout: ContactGuard | None) -> None:
        """Keep the guard's pairs apart from now on. The scout is its twin, for looking ahead."""
    def state(self) -> tuple[Array, Array, Array]:
        """Return new arrays of `q`, the root's pose and the joints' velocities."""
    def support_margin(self) -> float: ...
    def step(
        self,
        request: Request,
        is_braking: bool,
        tasks: list[tuple[Array, Array, Array]],
    ) -> TrackerStep:
        """Take a step. Each task is its errors, its Jacobian and its weights, which have been checked."""
