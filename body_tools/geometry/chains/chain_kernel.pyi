from collections.abc import Sequence

from body_tools.geometry.chains.steps import Step
from body_tools.geometry.transforms import Array

class ChainKernel:
    values: Array
    end: Array
    error: float
    def __init__(
        self,
        steps: Sequence[Step],
        values: Sequence[float],
        lower: Sequence[float],
        upper: Sequence[float],
        tip: Array,
        target: Array,
    ) -> None:
        """`tip` is the end in the last step's frame."""
    def sweep(self) -> None: ...
    def iterate(self, tolerance: float, max_iterations: int) -> None: ...
    def solve_two_link(self, tolerance: float) -> str | None:
        """Solve the chain and return None, or leave it untouched and return why it is no two-link chain."""
