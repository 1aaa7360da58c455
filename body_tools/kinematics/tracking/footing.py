"""The support polygon that the bases give, as the edges that the centre of mass must stay within."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.balance import Balance
from body_tools.kinematics.reasons import IKError


class Footing(NamedTuple):
    """How a tracker stands.

    Attributes:
        edges: A row for each edge, as Edge in constraints.pxd. The margin is taken off already.
        margin: That margin, in metres.
        other_feet: The feet that are on the floor, but are no bases.
    """

    edges: Array = np.empty((0, 4))
    margin: float = 0.0
    other_feet: tuple[str, ...] = ()


def find_footing(
    balance: Balance, bases: Collection[str], q: Array, T_world_root: Array, margin: float
) -> Footing:
    """Find the polygon of those feet among the bases that are on the floor.

    Raises:
        IKError: No such foot is on the floor, or the polygon has no area.
    """
    on_floor = balance.support(q, T_world_root).feet
    feet = [foot for foot in on_floor if foot in bases]
    if not feet:
        raise IKError(
            f"to keep balance, a foot on the floor ({', '.join(on_floor)}) must be among the bases, which "
            f"would be {', '.join(bases) or 'none'}"
        )
    corners = balance.support(q, T_world_root, feet).polygon * (1, 1, 0)
    if len(corners) < 3:
        raise IKError(
            f"the soles of {', '.join(feet)} span no area to balance on: give the feet collision shapes, "
            "or use keep_balance=False"
        )
    inward = np.cross((0, 0, 1), np.roll(corners, -1, axis=0) - corners)
    inward /= np.linalg.norm(inward, axis=1, keepdims=True)
    offsets = (inward * corners).sum(axis=1)
    # On a narrow sole the full margin would leave no place to stand.
    middle = np.average(corners, axis=0, weights=_corner_shares(corners))
    margin = min(margin, float((inward @ middle - offsets).min()) / 2)
    others = tuple(foot for foot in on_floor if foot not in bases)
    return Footing(np.column_stack([inward, offsets + margin]), margin, others)


def _corner_shares(corners: Array) -> Array:
    """Return the length of the outline beside each corner, so that a finely rounded toe weighs no more."""
    sides = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    return sides + np.roll(sides, 1)
