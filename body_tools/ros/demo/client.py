"""The demo's client: it calls the services, plays the driver, and listens to TF, as any program could."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import IDENTITY, Array
from body_tools.ros.node.model_node import LATCHED
from body_tools.ros.wire.conversions import nanoseconds_of, transform_of_message

LONGEST_WAIT = 60.0


class DemoClient(Node):
    """`check_nodes` raises if a node has ended, so that no wait outlasts it."""

    def __init__(self, check_nodes: Callable[[], None]) -> None:
        super().__init__("body_tools_demo")
        self._check_nodes = check_nodes
        self._edges: dict[str, tuple[Any, bool]] = {}
        self._driver = self.create_publisher(JointState, "joint_states", 10)
        self.create_subscription(TFMessage, "/tf", lambda message: self._keep(message, False), 100)
        self.create_subscription(TFMessage, "/tf_static", lambda message: self._keep(message, True), LATCHED)

    def call(self, name: str, kind: Any, **fields: Any) -> Any:
        client = self.create_client(kind, name)
        self.wait(client.service_is_ready, f"the service {name}")
        answer = client.call_async(kind.Request(**fields))
        self.wait(answer.done, f"a reply from {name}")
        return answer.result()

    def drive(self, state: JointState) -> None:
        state.header.stamp = self.get_clock().now().to_msg()
        self._driver.publish(state)

    def drive_and_look_up(self, state: JointState, root: str, frames: list[str]) -> list[Array]:
        """Publishes the joint state until TF shows it, and returns each frame's pose in the root's."""
        since = time.time_ns()

        def has_arrived() -> bool:
            self.drive(state)
            return all(self._look_up(root, frame, since) is not None for frame in frames)

        self.wait(has_arrived, f"{', '.join(frames)} in TF")
        return [T for frame in frames if (T := self._look_up(root, frame, since)) is not None]

    def _look_up(self, root: str, frame: str, since: int) -> Array | None:
        """By hand, since the ROS wheels have no tf2_ros."""
        T_root_frame = IDENTITY
        while frame != root:
            edge, is_static = self._edges.get(frame, (None, False))
            if edge is None or not (is_static or nanoseconds_of(edge.header.stamp) >= since):
                return None
            T_root_frame, frame = transform_of_message(edge.transform) @ T_root_frame, edge.header.frame_id
        return T_root_frame

    def _keep(self, message: TFMessage, is_static: bool) -> None:
        self._edges.update({edge.child_frame_id: (edge, is_static) for edge in message.transforms})

    def wait(self, is_done: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + LONGEST_WAIT
        while not is_done():
            self._check_nodes()
            if time.monotonic() > deadline:
                raise BodyToolsError(f"waited {LONGEST_WAIT:.0f} s in vain for {what}")
            rclpy.spin_once(self, timeout_sec=0.02)
