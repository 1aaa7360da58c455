from numpy import float64
from numpy.typing import ArrayLike, NDArray

def pose_matrices(values: ArrayLike, what: str, count: int = -1) -> NDArray[float64]:
    """Check one pose, or one or `count` poses, and return a new array of shape (4, 4) or (count, 4, 4).

    A pose is a 4x4 matrix or (x, y, z, qx, qy, qz, qw). An InputError names it as `what`.
    """

def is_rigid(T: ArrayLike) -> bool: ...
def rotation_from_quaternion(xyzw: ArrayLike) -> NDArray[float64]: ...
def quaternion_from_rotation(R: ArrayLike) -> NDArray[float64]: ...
