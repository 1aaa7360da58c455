"""The results of collision queries."""

from __future__ import annotations

from typing import NamedTuple

from body_tools.geometry.transforms import Array


class Proximity(NamedTuple):
    """The distance between two links, and the point of each that is nearest to the other.

    Attributes:
        first: One link's name.
        second: The other link's name.
        distance: The distance in metres. It is 0 for links that collide, however deeply they overlap.
        first_point: The nearest point of `first` in the world, of shape (3,).
        second_point: The nearest point of `second`. If the links collide, both points are one point that the
            links share.
    """

    first: str
    second: str
    distance: float
    first_point: Array
    second_point: Array

    @property
    def pair(self) -> tuple[str, str]:
        """The two names, as `(first, second)`."""
        return self.first, self.second


class Contact(NamedTuple):
    """How near two links are, or how deeply they overlap, and which way parts them.

    In the world, `second_point` is `first_point + distance * normal`.

    Attributes:
        first: One link's name.
        second: The other link's name.
        distance: The signed distance in metres, which is negative where the links overlap.
        first_point: The point of `first` that is nearest to `second`, or deepest in it, of shape (3,).
        second_point: The same point of `second`.
        normal: The unit direction, of shape (3,), along which moving `second` parts the two.
    """

    first: str
    second: str
    distance: float
    first_point: Array
    second_point: Array
    normal: Array

    @property
    def pair(self) -> tuple[str, str]:
        """The two names, as `(first, second)`."""
        return self.first, self.second


class MotionContact(NamedTuple):
    """The first contact along a motion: two links that come within the tolerance of each other.

    Attributes:
        first: One link's name.
        second: The other link's name.
        fraction: How far along the motion that happens, from 0 to 1. No checked pair touches before it.
    """

    first: str
    second: str
    fraction: float

    @property
    def pair(self) -> tuple[str, str]:
        """The two names, as `(first, second)`."""
        return self.first, self.second
