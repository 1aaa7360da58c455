from collections.abc import Sequence

from body_tools.geometry.transforms import Array
from body_tools.ros.tf_plan import Edge

def pack_transforms(edges: Sequence[Edge], stamp: int) -> bytes:
    """A serialised TFMessage with each edge at rest. The stamp is in nanoseconds."""

def unpack_transforms(
    message: bytes, skipped_children: set[bytes]
) -> list[tuple[int, str, str, list[float]]]:
    """Stamp, parent, child and [x, y, z, qx, qy, qz, qw] of each transform whose child is not skipped."""

def pose_numbers(T: Array) -> tuple[float, float, float, float, float, float, float]:
    """x, y, z, and the unit quaternion's x, y, z, w."""
