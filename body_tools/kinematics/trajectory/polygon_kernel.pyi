import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array

def polygon_margins(points: Array, counts: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Find how far the origin is inside each of N convex hulls in the plane.

    Args:
        points: A C-ordered array of shape (N, 2, points).
        counts: Which of them count, of shape (N, points). At least one in each row does.

    Returns:
        The distances from the edge, negative outside, of shape (N,), and the unit directions in which they
        grow, of shape (N, 2).
    """
