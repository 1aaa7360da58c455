from collections.abc import Mapping

from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.geometry.transforms import Array

class ContactGuard:
    """Watches the pairs of a table. Each keeps `clearance` metres, or what `narrowed` gives it."""

    table: PairTable
    def __init__(
        self,
        table: PairTable,
        T_world_others: Array,
        tolerance: float,
        clearance: float,
        narrowed: Mapping[tuple[str, str], float],
    ) -> None: ...
    def place_others(self, T_world_others: Array) -> None:
        """Move the links of the other bodies. The kernel must then look around again."""
