"""Listens to a running robot's joint states, for the viewer. It publishes nothing."""

from __future__ import annotations

import math
import os
import threading
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.model.body import Body

# In seconds since a value arrived. Stamps are not used: a laptop's clock is seldom the robot's.
_MOST_AGE = 1.0


class JointFollower:
    """Keeps the latest value of each joint on a topic of JointState, until `close`.

    Raises:
        InputError: The topic's name is invalid.
    """

    def __init__(self, topic: str = "joint_states") -> None:
        self._latest: dict[str, tuple[float, float]] = {}
        self._closed = threading.Event()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self._node = rclpy.create_node(
            f"body_viewer_{os.getpid()}",
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        # Every node is made with one for parameter events.
        for publisher in list(self._node.publishers):
            self._node.destroy_publisher(publisher)
        try:
            # A best-effort reader hears reliable writers too, and can never hold one up.
            self._node.create_subscription(JointState, topic, self._keep, qos_profile_sensor_data)
        except rclpy.exceptions.NameValidationException as error:
            self._shut_down()
            raise InputError(str(error)) from None
        self._thread = threading.Thread(target=self._spin, name="joint states", daemon=True)
        self._thread.start()

    def read(self, body: Body) -> tuple[Array, list[str]]:
        """Return the latest pose, and the joints that have no fresh value.

        A joint that was never heard of is in the standard pose.
        """
        q, lacking, oldest = body.standard_pose, [], time.monotonic() - _MOST_AGE
        for slot, joint in enumerate(body.joints):
            q[slot], arrival = self._latest.get(joint.joint_name, (q[slot], -math.inf))
            if arrival < oldest and joint.mimic is None and joint.joint_name not in body.passive_joint_names:
                lacking.append(joint.joint_name)
        return q, lacking

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._shut_down()

    def _keep(self, message: JointState) -> None:
        if len(message.name) == len(message.position):
            now, values = time.monotonic(), zip(message.name, message.position, strict=True)
            self._latest.update({name: (value, now) for name, value in values if math.isfinite(value)})

    def _spin(self) -> None:
        executor = SingleThreadedExecutor(context=self._context)
        executor.add_node(self._node)
        while not self._closed.is_set():
            executor.spin_once(0.1)
        executor.shutdown()

    def _shut_down(self) -> None:
        self._node.destroy_node()
        self._context.shutdown()
