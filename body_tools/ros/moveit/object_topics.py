"""Follows MoveIt's topics collision_object and attached_collision_object."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from body_tools.ros.moveit.frames import Frames
from body_tools.ros.moveit.object_changes import change_attached_object, change_world_object
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.world.served_model import ServedModel

_TOPICS: dict[str, tuple[Any, Callable[[ServedModel, Frames, Any], str]]] = {
    "collision_object": (CollisionObject, change_world_object),
    "attached_collision_object": (AttachedCollisionObject, change_attached_object),
}
_QUEUE = 1000
_POLL_PERIOD = 0.02
_MOST_FAULTS = 100


class _Arrival(NamedTuple):
    """`time` is 0 where the middleware does not give it, as Humble's Cyclone DDS does not."""

    time: int
    topic: str
    message: Any


def _in_order(batch: list[_Arrival]) -> list[_Arrival]:
    """Sort by time. Without times, a detach goes before the world's messages, and an attach after them."""
    world = [each for each in batch if isinstance(each.message, CollisionObject)]
    held = [each for each in batch if not isinstance(each.message, CollisionObject)]
    detaches = list(takewhile(lambda each: each.message.object.operation == CollisionObject.REMOVE, held))
    return sorted([*detaches, *world, *held[len(detaches) :]], key=lambda each: each.time)


class ObjectTopics:
    """Applies the messages of both topics in the order of their arrival, so that an attach finds its object.

    A message that cannot be applied is logged. It stays on /diagnostics until one for that object succeeds.
    """

    def __init__(self, node: ModelNode, namespace: str, model: Callable[[], ServedModel]) -> None:
        self._node, self._model = node, model
        self._lock = threading.Lock()
        self._arrived: deque[_Arrival] = deque()
        self._faults: dict[str, str] = {}
        self._feeds = []
        for topic, (kind, _) in _TOPICS.items():
            name = f"{namespace}/{topic}"
            qos = overridden_qos(node, name, "subscription", QoSProfile(depth=_QUEUE))
            self._feeds.append(
                node.dispatcher.polled(node, kind, name, partial(self._keep, topic), qos_profile=qos)
            )
        node.dispatcher.every(_POLL_PERIOD, self.catch_up)

    def catch_up(self) -> None:
        """Apply every message that has come so far."""
        with self._lock:
            # The second round takes what came on one topic while the other was being read.
            for feed in self._feeds * 2:
                feed.poll()
            for _, topic, message in _in_order([self._arrived.popleft() for _ in range(len(self._arrived))]):
                self._apply(topic, message)

    def statuses(self) -> list[DiagnosticStatus]:
        faults = dict(self._faults)
        return [
            DiagnosticStatus(
                level=DiagnosticStatus.ERROR if faults else DiagnosticStatus.OK,
                name=f"{self._node.get_fully_qualified_name().lstrip('/')}: MoveIt objects",
                message=f"the world lacks the last message about {', '.join(map(repr, faults))}"
                if faults
                else "ok",
                values=[KeyValue(key=name, value=cause) for name, cause in faults.items()],
            )
        ]

    def _keep(self, topic: str, data: bytes, arrival: int) -> None:
        try:
            self._arrived.append(_Arrival(arrival, topic, deserialize_message(data, _TOPICS[topic][0])))
        except Exception:
            self._node.get_logger().error(
                f"a message on {topic} cannot be read: its sender may have another moveit_msgs"
            )

    def _apply(self, topic: str, message: Any) -> None:
        node, (kind, change), name = self._node, _TOPICS[topic], getattr(message, "object", message).id
        try:
            model = self._model()
            warning = change(model, Frames(model, node.frame_prefix), message)
        except Exception as error:
            cause = node.explain(error)
            if self._faults.get(name) != cause:
                node.get_logger().error(f"{topic} '{name}' is not applied: {cause}")
            if name in self._faults or len(self._faults) < _MOST_FAULTS:
                self._faults[name] = cause
            return
        self._faults.pop(name, None)
        if kind is CollisionObject and not name:
            self._faults.clear()
        if warning and node.may_warn(topic, 1.0):
            node.get_logger().warning(f"{topic} '{name}': {warning}")
