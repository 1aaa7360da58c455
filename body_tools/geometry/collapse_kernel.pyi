import numpy as np
from numpy.typing import ArrayLike, NDArray

class Collapser:
    count: int
    """The number of triangles that are left."""
    def __init__(self, points: ArrayLike, faces: ArrayLike, looks: ArrayLike) -> None:
        """`points` lie within a unit box. `looks` numbers each corner's colour and texture coordinates."""
    def run_round(self, wanted: int, may_fold: bool) -> None:
        """Collapse the cheapest edges, stopping early at `wanted` triangles.

        Unless `may_fold` is set, no triangle is turned over.
        """
    def triangles(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the faces that are left and their corners' looks, each of shape (count, 3)."""
