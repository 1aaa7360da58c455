from collections.abc import Sequence

from numpy.typing import ArrayLike

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.results import Contact
from body_tools.geometry.transforms import Array
from body_tools.model.tree_kernel import KinematicTree

class ContactFinder:
    """With a `tolerance` above 0, in metres, it remembers each pair with a mesh. With 0 it is exact."""

    table: PairTable
    def __init__(self, table: PairTable, tolerance: float) -> None: ...
    def contacts(
        self, q: ArrayLike, T_world_root: ArrayLike | None, T_world_others: Array, margin: float
    ) -> list[Contact]: ...
    def nearest(
        self, q: ArrayLike, T_world_root: ArrayLike | None, T_world_others: Array
    ) -> Contact | None: ...

def distance_gradients(
    tree: KinematicTree,
    T_world_links: Array,
    contacts: Sequence[tuple[int, int, Array, Array]],
    floating: bool,
) -> Array:
    """Each contact is its first and second link, a point and the normal. A link of -1 stands in the world."""
