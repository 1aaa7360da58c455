from collections.abc import Sequence

from body_tools.geometry.transforms import Array

class OBBTree:
    def __init__(
        self,
        triangles: Array,
        closed_count: int,
        primitives: Sequence[tuple[str, Array, float, float]],
    ) -> None:
        """`triangles` is (N, 3, 3), and its first `closed_count` enclose a volume.

        A primitive is its kind, its [u, v, w, origin], its radius and its stretch, as in convex.pxd.
        There must be at least one piece, and every number must be finite.
        """
