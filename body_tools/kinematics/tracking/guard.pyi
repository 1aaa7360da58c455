from collections.abc import Mapping

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.geometry.transforms import Array

# The distance to aim at, and the least that a step may leave, in metres.
Clearance = tuple[float, float]

class ContactGuard:
    """Watches the pairs of a table. Each keeps `clearance`, or what `narrowed` gives it."""

    def __init__(
        self,
        table: PairTable,
        T_world_others: Array,
        tolerance: float,
        clearance: Clearance,
        narrowed: Mapping[tuple[str, str], Clearance],
    ) -> None: ...
    def place_others(self, T_world_others: Array) -> None:
        """Move the links of the other bodies. The kernel must then look around again."""
