from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array

def solve_qp(
    hessian: Array,
    linear: Array,
    lower: ArrayLike,
    upper: ArrayLike,
    rows: Array,
    bounds: Array,
    equality_count: int = 0,
    earlier_bounds: Array | None = None,
    anew: bool = False,
) -> Array | None:
    """Minimise x'Hx / 2 - linear'x for lower <= x <= upper and rows x >= bounds, or return None.

    The first `equality_count` rows are equalities. With `earlier_bounds`, the search goes on from the answer
    for those, as a tracking step's corrections do, or with `anew` as the next step does.
    """
