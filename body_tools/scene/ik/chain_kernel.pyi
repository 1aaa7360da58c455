from collections.abc import Sequence

from body_tools.geometry.transforms import Array
from body_tools.scene.ik.steps import Step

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
    def solve_two_link(self, tolerance: float) -> int:
        """0, or else the chain is untouched and this is the key of `REFUSALS` that says why."""
