from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

class Request:
    """Holds the arguments of one step at a time."""

    def __init__(self, position_only: Sequence[bool]) -> None: ...
    def read(self, targets: Any, dt: float, center_of_mass: ArrayLike | None) -> None:
        """Check and keep the arguments. Raises IKError."""
    def has_target(self, index: int) -> bool: ...
