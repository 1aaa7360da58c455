from numpy.typing import ArrayLike

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.geometry.transforms import Array

def path_contacts(
    table: PairTable, poses: Array, T_world_root: ArrayLike | None, T_world_others: Array, tolerance: float
) -> list[tuple[int, str, str, float]]:
    """Return the index of the pose, the pair and the fraction, for each pair's first contact in each step."""
