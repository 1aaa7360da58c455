from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.geometry.proximity.obb_tree import OBBTree
from body_tools.geometry.transforms import Array
from body_tools.model.tree_kernel import KinematicTree

_Found = tuple[str, str, float, Array, Array]

class PairTable:
    """`T_world_others` is always a C-ordered (other_count, 4, 4) array of the other bodies' links."""

    def __init__(
        self,
        robot: KinematicTree,
        other_count: int,
        trees: Sequence[OBBTree],
        links: Sequence[int],
        pairs: ArrayLike,
        names: list[tuple[str, str]],
    ) -> None:
        """`pairs` index `trees`. `links` count the robot's links and then the others'."""
    def colliding(
        self, q: ArrayLike, T_world_root: ArrayLike | None, T_world_others: Array, most: int
    ) -> list[tuple[str, str]]:
        """Stops after `most` pairs, unless that is 0."""
    def nearest(
        self, q: ArrayLike, T_world_root: ArrayLike | None, T_world_others: Array
    ) -> _Found | None: ...
    def within(
        self, q: ArrayLike, T_world_root: ArrayLike | None, T_world_others: Array, margin: float
    ) -> list[_Found]: ...
    def batch(
        self,
        poses: Array,
        T_world_root: ArrayLike | None,
        T_world_others: Array,
        out: Array | NDArray[np.uint8],
        threads: int | None,
    ) -> None:
        """Fill `out`, which starts as zeros, for N checked poses.

        With shape (N,) it gets the least distances. With (N, pairs) it gets which pairs collide, and with
        (N, 1) whether any does.
        """
