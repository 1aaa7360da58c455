"""What collision queries answer."""

from __future__ import annotations

from typing import NamedTuple

from body_tools.geometry.transforms import Array


class Proximity(NamedTuple):
    """Two links, their distance, and the nearest point of each in the world.

    Links that collide have distance 0, however deep they overlap, and both points are one that they share.
    """

    first: str
    second: str
    distance: float
    first_point: Array
    second_point: Array

    @property
    def pair(self) -> tuple[str, str]:
        return self.first, self.second


class MotionContact(NamedTuple):
    """Two links that come within the tolerance at `fraction` (0 to 1) of a motion. Nothing touches sooner."""

    first: str
    second: str
    fraction: float

    @property
    def pair(self) -> tuple[str, str]:
        return self.first, self.second
