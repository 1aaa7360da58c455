from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.geometry.hierarchy import Hierarchy
from body_tools.geometry.transforms import Array
from body_tools.model.tree_kernel import KinematicTree

_Found = tuple[str, str, float, Array, Array]

class PairTable:
    """`T_world_others` is always a C-ordered (other_count, 4, 4) array of the other bodies' links."""

    def __init__(
        self,
        robot: KinematicTree,
        other_count: int,
        hierarchies: Sequence[Hierarchy],
        links: Sequence[int],
        pairs: ArrayLike,
        names: list[tuple[str, str]],
    ) -> None:
        """`pairs` index `hierarchies`. `links` count the robot's links and then the others'."""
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
    def roots(self, T_world_roots: Sequence[ArrayLike | None] | Array) -> Array:
        """The top three rows of each root pose. Raises InputError."""
    def fill_colliding(
        self, poses: Array, roots: Array, T_world_others: Array, out: NDArray[np.uint8]
    ) -> None:
        """`out` starts as zeros, and has a column for each pair, or a single one for any pair."""
    def fill_distances(self, poses: Array, roots: Array, T_world_others: Array, out: Array) -> None: ...
