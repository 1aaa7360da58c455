from collections.abc import Container, Sequence
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array

class Problem(IntFlag):
    MALFORMED = 1
    NO_POSITIONS = 2
    UNEQUAL_LENGTHS = 4
    ZERO_STAMP = 8
    UNKNOWN_NAMES = 16
    NON_FINITE = 32
    FROM_BEFORE_JUMP = 64
    OUT_OF_ORDER = 128
    FROZEN_STAMP = 256

class MeasuredJoints:
    """Times are in nanoseconds. The arrays have an entry for each joint, and change in place."""

    joint_names: tuple[str, ...]
    message_count: int
    positions: Array
    stamps: NDArray[np.int64]
    arrivals: NDArray[np.int64]
    """When each joint's stamp first came. A message that repeats the stamp does not change this."""
    serials: NDArray[np.int64]
    """Which message, counted from 1, last measured each joint; 0 for none."""
    def __init__(
        self, joint_names: Sequence[str], immovable_names: Sequence[str] = (), wary: bool = False
    ) -> None:
        """A driver may report `immovable_names` without their counting as unknown.

        If `wary` is set, one much older stamp is not enough to count as a jump of the driver's clock.
        """
    def set_clock(self, now: int) -> None:
        """Note the node's ROS time, by which a late message is told from a jump of the clock."""
    def adopt(self, earlier: MeasuredJoints) -> None:
        """Takes over the measurements of the joints that have the same names."""
    def update(self, message: bytes, arrival: int, stamp_if_zero: int) -> int:
        """Takes in what is usable of one serialised message, and returns its Problem flags."""

    def fill(
        self, q: Array, skipped: Container[int], now: int, max_age: int
    ) -> tuple[list[str], list[str], int]:
        """Writes the measured joints into `q`, but for the `skipped` slots.

        Returns the joints never measured, the stale ones, and the time of the oldest fresh one.
        """
