import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.collision.kernels.link_sets import LinkSet
from body_tools.geometry.transforms import Array
from body_tools.model.tree_kernel import KinematicTree

_Found = tuple[str, str, float, Array, Array]

class PairTable:
    """`T_world_others` is always a C-ordered (links, 4, 4) array, for the sets that are not carried."""

    kept: NDArray[np.uint8]
    """Whether each of the given pairs is in the table. One with a link that has no triangles is not."""
    def __init__(self, robot: KinematicTree, sets: list[LinkSet], indices: NDArray[np.intc]) -> None:
        """`robot` has the links of every carried set, in order. Reads meshes, and may raise ModelError."""
    def add_patches(self) -> None:
        """Build what contacts and motions need of the meshes, unless that has been done."""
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
