from collections.abc import Sequence
from typing import Any, Protocol

from body_tools.geometry.transforms import Array

class _Edge(Protocol):
    @property
    def parent(self) -> str: ...
    @property
    def child(self) -> str: ...
    @property
    def translation(self) -> list[float]: ...
    @property
    def rotation_xyzw(self) -> list[float]: ...

def pack_transforms(edges: Sequence[_Edge], stamp: int) -> bytes:
    """A serialised TFMessage with each edge at rest. The stamp is in nanoseconds."""

def unpack_transforms(
    message: bytes, skipped_children: set[bytes]
) -> list[tuple[int, str, str, list[float]]]:
    """Stamp, parent, child and [x, y, z, qx, qy, qz, qw] of each transform whose child is not skipped."""

def fill_poses(messages: Sequence[Any], Ts: Array) -> None:
    """Writes each of the (N, 4, 4) poses into its geometry_msgs/Pose."""
