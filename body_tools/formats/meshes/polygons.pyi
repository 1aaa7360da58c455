import numpy as np
from numpy.typing import NDArray

def triangulate(
    vertices: NDArray[np.float64], index_list: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
