"""The topics on which targets come, and a target once it is placed in the world."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from body_tools.geometry.transforms import Array
from body_tools.ros.node.dispatch import PolledSubscription
from body_tools.ros.node.model_node import ModelNode

# It stands for the centre of mass among the names of the tracked links, none of which is empty.
CENTER_OF_MASS = ""

# Best effort matches every publisher, and only the newest target counts.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Target(NamedTuple):
    """Where a link or the centre of mass is to be.

    Attributes:
        value: A pose or a point in the world, or None if the message could not be used.
        time: The earlier of its stamp and its arrival, in nanoseconds, or None if it never grows stale.
        fault: Why the message could not be used.
    """

    value: Array | None
    time: int | None
    fault: str = ""


def target_topics(links: Iterable[str]) -> dict[str, str]:
    """Return each link's topic. What ROS does not allow in a name becomes an underscore."""
    topics: dict[str, str] = {}
    for link in links:
        word = re.sub(r"^(?=\d)", "_", re.sub(r"[^A-Za-z0-9]+", "_", link))
        topic, count = f"~/targets/{word}", 1
        while topic in topics.values():
            count += 1
            topic = f"~/targets/{word.rstrip('_')}_{count}"
        topics[link] = topic
    return topics


class TargetFeed:
    """Keeps the newest message of each topic until it is taken."""

    def __init__(self, node: ModelNode) -> None:
        self._node = node
        self._feeds: dict[str, PolledSubscription] = {}
        self._newest: dict[str, tuple[bytes, int]] = {}
        self._topics: dict[str, str] = {}

    def listen(self, links: Iterable[str]) -> None:
        """Take the targets of these links from now on, and those of the centre of mass."""
        node, topics = self._node, {**target_topics(links), CENTER_OF_MASS: "~/center_of_mass"}
        for name, topic in topics.items():
            if topic not in self._feeds:
                keep = partial(self._keep, topic)
                self._feeds[topic] = node.dispatcher.polled(
                    node, _kind(name), topic, keep, qos_profile=_NEWEST
                )
        self._topics = topics

    def take(self) -> Iterator[tuple[str, PoseStamped | PointStamped, int]]:
        """Yield the name, the message and the time of arrival of each target that is new."""
        for name, topic in self._topics.items():
            self._feeds[topic].poll()
            if newest := self._newest.pop(topic, None):
                yield name, deserialize_message(newest[0], _kind(name)), newest[1]

    def _keep(self, topic: str, message: bytes, system_arrival: int) -> None:
        self._newest[topic] = message, self._node.time_of_arrival(system_arrival, self._node.now())


def _kind(name: str) -> Any:
    return PointStamped if name == CENTER_OF_MASS else PoseStamped
