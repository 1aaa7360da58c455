from collections.abc import Sequence

from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.model.parts import Link

class KinematicTree:
    link_count: int
    joint_count: int
    def __init__(
        self,
        links: Sequence[Link],
        parents: Sequence[int],
        drives: Sequence[tuple[int, float, float] | None],
        joint_names: Sequence[str],
    ) -> None:
        """`drives` has a `mimics.Drive` for each movable link, and None for the others."""
    def check(self, q: ArrayLike) -> Array:
        """`q` as finite floats of shape (joints,) or (N, joints). Raises InputError."""
    def fk(self, q: ArrayLike, T_world_root: Array | None) -> Array:
        """`T_world_root` must have passed `rigid_transform`."""
