from numpy.typing import ArrayLike

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.geometry.transforms import Array

def first_contact(
    table: PairTable,
    q_start: ArrayLike,
    q_end: ArrayLike,
    T_start: ArrayLike | None,
    T_end: ArrayLike | None,
    T_world_others: Array,
    tolerance: float,
    time_limit: float,
) -> tuple[str, str, float] | None:
    """Return the first pair to come within `tolerance`, and the fraction of the motion at which it does."""
