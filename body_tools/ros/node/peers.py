"""The other nodes of the same robot, and what each says of itself on the latched topic body_nodes."""

from __future__ import annotations

import threading
import time
import traceback
import uuid
from collections.abc import Callable
from typing import Any

from body_tools_msgs.msg import NodeStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from body_tools.ros.node_table import USUAL_NODES, NodeKind

# Room for the last message of every publisher, those of other robots in the namespace too.
_HEARD = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Nodes that start together need not wait out discovery_time for a third that may not exist.
_SHORTEST_SEARCH = 1.0
# A node's status can arrive before the graph lists that node.
_LONGEST_GRAPH_DELAY = 10.0


class Peers:
    """The nodes with this one's namespace and frame prefix.

    They talk through a hidden node with a thread of its own. So they hear each other before the node proper
    has a model, and while its executor is inside a parameter callback that waits for them.

    Attributes:
        own: This node's status. Change it through `announce`.
        others: The latest status of each other node that is running, by id.
        changed: Guards both, and is notified whenever anything has been heard or announced.
        listeners: Each is called on such a change, with `changed` held.
    """

    def __init__(self, node: Node, kind: NodeKind, frame_prefix: str, discovery_time: float) -> None:
        self._node, self._discovery_time, self._started = node, discovery_time, time.monotonic()
        self.own = NodeStatus(
            id=uuid.uuid4().hex[:16],
            name=node.get_fully_qualified_name(),
            kind=kind.name,
            frame_prefix=frame_prefix,
        )
        self.others: dict[str, NodeStatus] = {}
        self.changed = threading.Condition()
        self.listeners: list[Callable[[], None]] = []
        self._ever_heard = {self.own.id}
        self._counts_until: dict[str, float] = {}
        self._hidden = Node(
            _hidden_name(self.own.id),
            namespace=node.get_namespace(),
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._publisher = self.publisher(NodeStatus, "body_nodes")
        self.subscribe(NodeStatus, "body_nodes", self._hear)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._hidden)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        self.announce()

    def publisher(self, kind: Any, topic: str, depth: int = 1) -> Any:
        """Make a latched publisher. The topic follows the node's remappings."""
        latched = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return self._hidden.create_publisher(kind, self._node.resolve_topic_name(topic), latched)

    def subscribe(self, kind: Any, topic: str, callback: Callable[[Any], None], raw: bool = False) -> None:
        """Pass each message of a latched topic to a quick callback, with `changed` held, and then notify."""

        def hear(message: Any) -> None:
            with self.changed:
                callback(message)
                self._notify()

        self._hidden.create_subscription(kind, self._node.resolve_topic_name(topic), hear, _HEARD, raw=raw)

    def announce(self, **fields: Any) -> None:
        """Change fields of this node's status, and publish it."""
        with self.changed:
            if not self.own.leaving:
                for name, value in {**fields, "peers": list(self.others)}.items():
                    setattr(self.own, name, value)
                self._publisher.publish(self.own)
                self._notify()

    def wait(self, condition: Callable[[], object], seconds: float) -> bool:
        """Wait until `condition()` holds, the time is up or this node leaves, and return whether it holds."""
        with self.changed:
            self.changed.wait_for(lambda: self.own.leaving or condition(), seconds)
            return bool(condition())

    def statuses(self, kind: NodeKind | None = None) -> list[NodeStatus]:
        """Return the statuses of the other nodes, or of those of one kind."""
        with self.changed:
            return [other for other in self.others.values() if kind is None or other.kind == kind.name]

    def search_time_left(self) -> float:
        return max(0.0, self._started + self._discovery_time - time.monotonic())

    def are_found(self) -> bool:
        """Return True once there is no more reason to expect a running node that has not been heard."""
        if not self.search_time_left():
            return True
        others = self.others.values()
        if not all(self._ever_heard.issuperset(other.peers) for other in others):
            return False
        kinds = {status.kind for status in (self.own, *others) if status.version.token}
        together = all(kind.name in kinds for kind in USUAL_NODES)
        searched = time.monotonic() - self._started >= _SHORTEST_SEARCH
        return any(other.settled for other in others) or (together and searched)

    def are_all_heard(self) -> bool:
        """Return True if every node that discovery has found so far has been heard."""
        return bool(self._hidden.count_publishers(self._publisher.topic_name) <= len(self._ever_heard))

    def forget_the_gone(self) -> None:
        """Drop the nodes that have left the graph without a word, as one that was killed does."""
        with self.changed:
            if not self.others:
                return
            listed, now, count = set(self._hidden.get_node_names()), time.monotonic(), len(self.others)
            for other in list(self.others):
                if _hidden_name(other) in listed:
                    self._counts_until[other] = now
                elif now > self._counts_until[other]:
                    del self.others[other]
            if len(self.others) < count:
                self.announce()

    def leave(self) -> None:
        """Tell the others not to wait for this node, and end every `wait`."""
        self.announce(leaving=True)
        self._executor.wake()
        self._thread.join(1.0)

    def destroy(self) -> None:
        self._executor.shutdown(1.0)
        self._hidden.destroy_node()

    def _spin(self) -> None:
        while not self.own.leaving:
            try:
                self._executor.spin_once()
            except Exception:
                if not self.own.leaving:
                    self._node.get_logger().error(
                        f"dropped another node's message:\n{traceback.format_exc()}"
                    )

    def _hear(self, status: NodeStatus) -> None:
        is_new = status.id not in self._ever_heard
        self._ever_heard.add(status.id)
        if status.id == self.own.id or status.frame_prefix != self.own.frame_prefix:
            return
        before = set(self.others)
        if is_new:
            # A node that restarts replaces itself. One that was killed stays in the graph for a while.
            self.others = {key: other for key, other in self.others.items() if other.name != status.name}
        if status.id not in before:
            self._counts_until[status.id] = time.monotonic() + _LONGEST_GRAPH_DELAY
        self.others[status.id] = status
        if status.leaving:
            del self.others[status.id]
        if set(self.others) != before or self.own.id not in status.peers:
            self.announce()

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()
        self.changed.notify_all()


def _hidden_name(node_id: str) -> str:
    return f"_body_tools_{node_id}"
