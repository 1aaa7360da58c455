"""Looks up frames that are not the body's own, through tf2_ros."""

from __future__ import annotations

import threading
import time
from collections import deque
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from body_tools.geometry.transforms import Array
from body_tools.model.body import Body
from body_tools.ros.node.dispatch import PolledSubscription
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.wire.conversions import RequestError, nanoseconds_of, transform_of_message
from body_tools.ros.wire.tf_codec import unpack_transforms

# A new listener hears nothing until discovery has found the publishers.
_DISCOVERY_TIME = 2.0
_SMALLEST_JUMP = 500_000_000

# The stamp, the parent, the child, and x, y, z, qx, qy, qz, qw.
_Transform = tuple[int, str, str, list[float]]


class OutsideFrames:
    """A tf2_ros.Buffer, started on first need.

    Decoding the robot's own 1 kHz of link frames in Python would take a whole core, so they stay out of
    the buffer until a look-up or an outside frame needs them. Recent messages are then read again.
    """

    def __init__(self, node: ModelNode, timeout: float, max_age: float) -> None:
        self._node, self._timeout, self._max_age = node, timeout, max_age
        self._authority = node.get_name()
        self._lock = threading.RLock()
        self._feeds: list[PolledSubscription] = []
        self._buffer: Any = None
        self._recent: deque[bytes] = deque(maxlen=1000)
        self._static: dict[str, _Transform] = {}
        self._own_parents: dict[str, str | None] = {}
        self._skipped: set[bytes] = set()
        self._parents_seen: set[str] = set()
        self._last_time = 0
        self._scratch = TransformStamped()
        # Best effort matches every publisher, whatever its own overrides say.
        moving = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._moving_qos = overridden_qos(node, "/tf", "subscription", moving)
        self._static_qos = overridden_qos(node, "/tf_static", "subscription", latched)

    def set_body(self, body: Body) -> None:
        prefix = self._node.frame_prefix
        with self._lock:
            self._own_parents = {
                prefix + name: frame.parent and prefix + frame.parent for name, frame in body.frames.items()
            }
            self._skipped = {(prefix + joint.name).encode() for joint in body.joints}
            self._parents_seen = set()

    def poll(self) -> None:
        if not self._feeds:
            return
        with self._lock:
            now = self._node.now()
            if now < self._last_time - _SMALLEST_JUMP:
                # tf2 would refuse all that is older than what it holds. Its `clear` keeps the static frames
                # in some distributions and not in others, so a new buffer gets them from our own copy.
                self._buffer = type(self._buffer)()
                self._recent.clear()
                self._store(list(self._static.values()), self._buffer.set_transform_static)
            self._last_time = now
        for feed in self._feeds:
            feed.poll()

    def look_up(self, target: str, source: str, stamp: int = 0, waits: bool = True) -> Array:
        """`T_target_source` at `stamp`, or else the latest, which must be fresh. Raises RequestError."""
        with self._lock:
            self._start(source)
            self._admit(target)
            self._admit(source)
        from tf2_ros import TransformException

        deadline = max(time.monotonic() + self._timeout * waits, self._started + _DISCOVERY_TIME)
        while True:
            self.poll()
            try:
                with self._lock:
                    found = self._buffer.lookup_transform(target, source, Time(nanoseconds=stamp))
                found_at = nanoseconds_of(found.header.stamp)
                # A chain of static transforms has no stamp, and never grows old.
                age = (self._node.now() - found_at) * 1e-9 if found_at and not stamp else 0.0
                if abs(age) <= self._max_age:
                    break
                reason, why = (
                    "stale_transform",
                    f"it is stale: {age:.2f} s old, and max_state_age is {self._max_age}",
                )
            except TransformException as error:
                reason, why = "unknown_frame", str(error).strip()
            if time.monotonic() > deadline:
                raise RequestError(reason, f"no transform from frame '{source}' to '{target}': {why}")
            time.sleep(0.005)
        return transform_of_message(found.transform)

    def _start(self, wanted: str) -> None:
        if self._buffer is not None:
            return
        try:
            from tf2_ros import Buffer
        except ImportError:
            cause = f"looking up frame '{wanted}' in TF needs tf2_ros, which is not installed"
            raise RequestError("unknown_frame", cause) from None
        self._buffer, self._started = Buffer(), time.monotonic()
        node = self._node
        self._feeds = [
            node.dispatcher.polled(node, TFMessage, "/tf", self._on_moving, qos_profile=self._moving_qos),
            node.dispatcher.polled(
                node, TFMessage, "/tf_static", self._on_static, qos_profile=self._static_qos
            ),
        ]

    def _on_moving(self, message: bytes, _arrival: int) -> None:
        with self._lock:
            self._recent.append(message)
            self._store(unpack_transforms(message, self._skipped), self._buffer.set_transform)

    def _on_static(self, message: bytes, _arrival: int) -> None:
        with self._lock:
            transforms = unpack_transforms(message, set())
            self._static.update({transform[2]: transform for transform in transforms})
            self._store(transforms, self._buffer.set_transform_static)

    def _store(self, transforms: list[_Transform], setter: Any) -> None:
        scratch, ghost = self._scratch, self._node.frame_prefix + "standard_pose/"
        p, r, stamp = scratch.transform.translation, scratch.transform.rotation, scratch.header.stamp
        for nanoseconds, parent, child, numbers in transforms:
            if (
                parent not in self._parents_seen
                and child not in self._own_parents
                and not child.startswith(ghost)
            ):
                self._admit(parent)
            stamp.sec, stamp.nanosec = divmod(nanoseconds, 10**9)
            scratch.header.frame_id, scratch.child_frame_id = parent, child
            p.x, p.y, p.z, r.x, r.y, r.z, r.w = numbers
            setter(scratch, self._authority)

    def _admit(self, frame: str) -> None:
        """Lets the links above `frame` into the buffer from now on, with their recent past."""
        above = set()
        name: str | None = frame
        while name in self._own_parents and name is not None:
            self._parents_seen.add(name)
            above.add(name.encode())
            name = self._own_parents[name]
        if admitted := above & self._skipped:
            self._skipped = self._skipped - admitted
            for message in self._recent:
                transforms = unpack_transforms(message, self._skipped)
                self._store([t for t in transforms if t[2].encode() in admitted], self._buffer.set_transform)
