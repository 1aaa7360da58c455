from collections.abc import Sequence

from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.tf.tf_plan import TfPlan
from body_tools.ros.wire.joint_state_kernel import MeasuredJoints

class TfStream:
    attitude_used: bool
    """Whether the last base_footprint was levelled by `set_attitude` and not by a sole."""
    def __init__(
        self, body: Body, plan: TfPlan, measured: MeasuredJoints, period: float, max_age: float, rest: bool
    ) -> None:
        """`period` is the throttle's, or 0. With `rest`, passive joints are published until measured."""
    def set_period(self, period: float) -> None:
        """Change the throttle's period, in seconds. The next message is due at once."""
    def set_attitude(self, link: int, up: Sequence[float], stamp: int) -> None:
        """Says which way is up, as a unit vector in the frame of link number `link`."""
    def pack(self) -> bytes | None:
        """The TFMessage for the message that `measured` took last, or None if nothing is due."""

def footprint_of(plan: TfPlan, T_base_links: Array, measured_up: Sequence[float] | None) -> Array:
    """Return the 4x4 pose of base_footprint in the base. A sole levels it if `measured_up` is None."""
