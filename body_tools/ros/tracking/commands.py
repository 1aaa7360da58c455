"""Publishes joint positions in the form that a driver or a controller takes."""

from __future__ import annotations

import array
from collections.abc import Sequence

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import QoSProfile
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.tracking.settings import TrackerSettings

_TYPES = {kind.__name__: kind for kind in (JointState, JointTrajectory, Float64MultiArray)}


class CommandPublisher:
    """A command has positions and no velocities, so that a driver which hears no more holds still.

    Raises:
        InputError: The topic is invalid or is one of measured states, or the joints' order is left open.
    """

    def __init__(self, node: ModelNode[TrackerSettings]) -> None:
        settings = node.settings
        try:
            validate_topic_name(settings.command_topic)
            self.topic: str = node.resolve_topic_name(settings.command_topic)
        except (InvalidTopicNameException, RuntimeError) as error:
            raise InputError(f"parameter 'command_topic' is no topic name: {error}") from None
        if self.topic == node.resolve_topic_name("joint_states") or self.topic.endswith("/joint_states"):
            raise InputError(
                f"the commands cannot go to {self.topic}, where they would pass for measurements; "
                "choose another command_topic"
            )
        kind = _TYPES[settings.command_type]
        if kind is Float64MultiArray and not any(settings.command_joints):
            raise InputError(
                "a Float64MultiArray has no names, so the parameter 'command_joints' must list the "
                "controller's joints in its order"
            )
        qos = overridden_qos(node, settings.command_topic, "publisher", QoSProfile(depth=10))
        self._publisher = node.create_publisher(kind, settings.command_topic, qos)
        self._message = kind()
        if kind is JointTrajectory:
            # The stamp stays zero, which a controller reads as "from now".
            self._message.points = [JointTrajectoryPoint()]
            self._message.points[0].time_from_start.nanosec = round(1e9 / settings.control_rate)

    def publish(self, names: Sequence[str], positions: Array, stamp: int) -> None:
        """Send one command. Only one thread at a time may call this."""
        message, values = self._message, array.array("d", positions.tobytes())
        if isinstance(message, JointState):
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
            message.name, message.position = names, values
        elif isinstance(message, JointTrajectory):
            message.joint_names, message.points[0].positions = names, values
        else:
            message.data = values
        self._publisher.publish(message)
