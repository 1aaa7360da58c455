from collections.abc import Sequence

from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.model.mimics import Drive
from body_tools.model.parts import Link

INSTRUCTION_SETS: tuple[str, ...]
"""The vector instruction sets that this CPU has. Batches use the last, which is the widest."""

def use_instruction_set(name: str) -> None:
    """Make every later batch in this process use one of `INSTRUCTION_SETS`, for tests and benchmarks."""

class KinematicTree:
    """A body's joints and masses as C tables. The methods of `Body` describe the arguments and results."""

    link_count: int
    joint_count: int
    def __init__(
        self,
        links: Sequence[Link],
        parents: Sequence[int],
        drives: Sequence[Drive | None],
        joint_names: Sequence[str],
    ) -> None:
        """`drives` has an entry for each link, which is None unless the link's joint is movable."""
    def check(self, q: ArrayLike) -> Array:
        """Return `q` as finite floats of shape (joints,) or (N, joints), or raise InputError."""
    def fk(self, q: ArrayLike, T_world_root: ArrayLike | None, out: Array | None = None) -> Array: ...
    def center_of_mass(self, q: ArrayLike, T_world_root: ArrayLike | None) -> Array: ...
    def com_jacobian(self, q: ArrayLike, T_world_root: ArrayLike | None, floating: bool) -> Array: ...
    def frame_pose(
        self, link: int, T_link_frame: Array, q: ArrayLike, T_world_root: ArrayLike | None
    ) -> Array: ...
    def jacobian(
        self, link: int, T_link_frame: Array, q: ArrayLike, T_world_root: ArrayLike | None, floating: bool
    ) -> Array: ...
