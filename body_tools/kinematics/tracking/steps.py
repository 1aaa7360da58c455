"""What a tracking step returns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from body_tools.geometry.transforms import Array

# In the order of Kind in pace.pxd.
KINDS = ("position_limit", "velocity_limit", "acceleration_limit", "collision", "balance", "reach", "limit")


class Limiter(str):
    """One thing that holds a step back. It is a string, such as "collision: hand, chest".

    Attributes:
        kind: "position_limit", "velocity_limit" or "acceleration_limit" with a joint, "collision" with two
            links, "balance", "limit" with the name of a user's `Limit`, or "reach" with a target that is
            missed though nothing else holds it back.
        names: The names of that joint, those links, that limit or that target.
    """

    kind: str
    names: tuple[str, ...]

    def __new__(cls, kind: str, names: Iterable[str] = ()) -> Limiter:
        names = tuple(names)
        limiter = super().__new__(cls, f"{kind}: {', '.join(names)}" if names else kind)
        limiter.kind, limiter.names = kind, names
        return limiter

    def __reduce__(self) -> tuple[Any, ...]:
        return Limiter, (self.kind, self.names)


@dataclass(eq=False, slots=True)
class TrackerStep:
    """The state after one step of a `Tracker`. Its arrays are the caller's own.

    Attributes:
        q: Every joint's value, of shape (joints,), in radians and metres.
        velocity: The change of `q` in this step, divided by `dt`.
        T_world_root: The root's 4x4 pose that goes with `q`.
        position_error: The largest of `position_errors`.
        orientation_error: The largest of `orientation_errors`.
        position_errors: How far each link is from its target, in metres, on the axes that count. It is 0
            for a link that was given no target.
        orientation_errors: The same for rotations, in radians.
        center_of_mass: The centre of mass in the world, with what the robot holds, of shape (3,).
        support_margin: How far the centre of mass is inside the nearest edge of the support polygon, in
            metres, as seen from above. It is negative outside, and infinite if balance is not kept.
        limited_by: What holds the step back. It is empty if nothing does.
    """

    q: Array
    velocity: Array
    T_world_root: Array
    position_error: float
    orientation_error: float
    position_errors: Array
    orientation_errors: Array
    center_of_mass: Array
    support_margin: float
    limited_by: tuple[Limiter, ...]
