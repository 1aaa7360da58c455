"""Which way is up, from an IMU or from odometry."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu

from body_tools.errors import InputError
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.tf.tf_kernel import TfStream


class Attitude(NamedTuple):
    stamp: int
    frame: str
    xyzw: tuple[float, ...]


class AttitudeFeed:
    """Hands the newest attitude to the TF stream. It reads the wire form, since an IMU may run at 1 kHz."""

    def __init__(self, node: ModelNode, imu_topic: str, odometry_topic: str) -> None:
        if imu_topic and odometry_topic:
            raise InputError("set the parameter imu_topic or odometry_topic, not both")
        self.topic = imu_topic or odometry_topic
        self.problem = "it has had no message within max_state_age"
        self._is_imu, self._prefix = bool(imu_topic), node.frame_prefix
        self._newest: bytes | None = None
        qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        kind = Imu if imu_topic else Odometry
        try:
            self._feed = node.dispatcher.polled(node, kind, self.topic, self._keep, qos_profile=qos)
        except InvalidTopicNameException as error:
            raise InputError(f"imu_topic or odometry_topic is no topic name: {error}") from None

    def feed(self, body: Body, stream: TfStream) -> None:
        self._feed.poll()
        message, self._newest = self._newest, None
        if message is None:
            return
        attitude = _decode(message, self._is_imu)
        if attitude is None:
            self.problem = "its messages hold no orientation"
            return
        name = attitude.frame.removeprefix(self._prefix)
        parts = floating_parts(body)
        frame = body.frames.get(name) or (body.frames[parts.base] if name in ("", "base_link") else None)
        if frame is None or not parts.is_on_base(frame.link):
            fault = "is none of this body's" if frame is None else "lies beyond a floating joint"
            self.problem = f"its frame '{attitude.frame}' {fault}"
            return
        x, y, z, w = attitude.xyzw
        # The rotation's last row is the world's Z in the sensor's frame.
        up = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)
        stream.set_attitude(
            body.link_index(frame.link), frame.T_link_frame[:3, :3].dot(up).tolist(), attitude.stamp
        )
        self.problem = "its stamps, or the joints above its frame, are older than max_state_age"

    def _keep(self, message: bytes, _arrival: int) -> None:
        self._newest = message


def _decode(message: bytes, is_imu: bool) -> Attitude | None:
    """Both types start with a header; Odometry has a child frame and a position before its orientation."""
    order, data = "<" if message[1:2] == b"\1" else ">", memoryview(message)[4:]
    try:
        seconds, nanoseconds = struct.unpack_from(f"{order}iI", data)
        at = 8
        for _ in range(1 if is_imu else 2):
            at += -at % 4
            (length,) = struct.unpack_from(f"{order}I", data, at)
            frame = bytes(data[at + 4 : at + 3 + length]).decode(errors="replace")
            at += 4 + length
        *xyzw, covariance = struct.unpack_from(f"{order}5d", data, at + -at % 8 + (0 if is_imu else 24))
    except struct.error:
        return None
    norm = math.hypot(*xyzw)
    # An IMU with no orientation says so with a covariance of -1.
    if not 0.5 < norm < 2 or (is_imu and covariance == -1):
        return None
    return Attitude(seconds * 10**9 + nanoseconds, frame, tuple(value / norm for value in xyzw))
