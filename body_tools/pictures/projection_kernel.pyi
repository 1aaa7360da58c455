import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array

def moved(vertices: Array, matrix: Array) -> Array:
    """`vertices` (V, 3) under the first three rows of `matrix`, which must have four columns."""

def nearness_map(vertices: Array, faces: NDArray[np.int32], matrix: Array, size: int) -> NDArray[np.float32]:
    """The greatest nearness at each texel, or minus infinity.

    `matrix` takes a vertex to its column, row and nearness. The faces must be a Stage's.
    """
