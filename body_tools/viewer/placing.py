"""Moves the nodes of viser's scene.

viser's own setters compare with `numpy.allclose`, and its messages are encoded by their type hints, which
together would be most of the cost of a drag. These send the same bytes, and nothing for an unchanged value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import viser
from viser._messages import EntityLifecycle, Message

from body_tools.geometry.transforms import Array, quaternion_from_rotation


class _PoseMessage(
    Message, entity=EntityLifecycle("scene", "update_simple", "name"), include_in_scene_serialization=True
):
    """Stands in for viser's message of type `kind`, which sets one `field` of the node called `name`."""

    def __init__(self, kind: str, name: str, field: str, value: tuple[float, ...]) -> None:
        self.name, self._fields = name, {"name": name, field: value, "owner": "", "type": kind}
        # This is viser's key too, so that a later message of either class replaces this one.
        self._key = f"scene:{name}:update:{kind}"

    def redundancy_key(self) -> str:
        return self._key

    def entity_state_key(self) -> tuple[str, str]:
        return "scene", self.name

    def as_serializable_dict(self, binary_buffers: object = None) -> dict[str, Any]:
        return self._fields


def placement(T: Array) -> dict[str, Any]:
    """Return a 4x4 pose as the arguments with which viser makes a node."""
    x, y, z, w = quaternion_from_rotation(T[:3, :3]).tolist()
    return {"wxyz": (w, x, y, z), "position": tuple(T[:3, 3].tolist())}


def place(node: viser.SceneNodeHandle, T: Array) -> None:
    wxyz, position = placement(T).values()
    turn(node, wxyz)
    shift(node, position)


def shift(node: viser.SceneNodeHandle, position: Sequence[float] | Array) -> None:
    x, y, z = map(float, position)
    if (shown := node._impl.position).tolist() != [x, y, z]:
        shown[0], shown[1], shown[2] = x, y, z
        _send(node, "SetPositionMessage", "position", (x, y, z))


def turn(node: viser.SceneNodeHandle, wxyz: tuple[float, float, float, float]) -> None:
    if tuple((shown := node._impl.wxyz).tolist()) != wxyz:
        shown[0], shown[1], shown[2], shown[3] = wxyz
        _send(node, "SetOrientationMessage", "wxyz", wxyz)


def set_property(node: viser.SceneNodeHandle, name: str, value: object) -> None:
    """Send a property that the caller knows to have changed, and has given the type that viser wants."""
    setattr(node._impl.props, name, value)
    node._queue_update(name, value)


def _send(node: viser.SceneNodeHandle, kind: str, field: str, value: tuple[float, ...]) -> None:
    state = node._impl
    state.api._websock_interface.queue_message(_PoseMessage(kind, state.name, field, value))
