"""The model from the topic robot_description, under the parameter use_robot_description_topic."""

from __future__ import annotations

from contextlib import suppress

from rclpy.node import Node
from std_msgs.msg import String

from body_tools.errors import BodyToolsError
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.peers import Peers
from body_tools.ros.node.reloads import Reloads
from body_tools.ros.node.running_model import RunningModel

_PATIENCE = 10.0


class DescriptionFeed:
    """The first message is the node's own model, as a file would be. Each later one that differs reloads."""

    def __init__(self, node: Node, peers: Peers) -> None:
        self._node, self._peers = node, peers
        self._latest: str | None = None
        self._used: str | None = None
        peers.subscribe(String, "robot_description", self._hear)

    def start(self, running: RunningModel) -> None:
        """Wait for a description that can be used, or for a node that runs a model already."""
        log, topic = self._node.get_logger(), self._node.resolve_topic_name("robot_description")
        while True:
            if not self._peers.wait(lambda: self._has_news() or running.newest(), _PATIENCE):
                log.warning(f"no model yet: waiting for URDF on {topic}, which must be transient local")
                continue
            self._used = self._latest
            try:
                return running.start(ModelSource("", self._used) if self._used else None)
            except BodyToolsError as error:
                if running.newest():
                    raise
                log.error(f"cannot use the model on {topic}, and waiting for another: {error}")

    def follow(self, reloads: Reloads) -> None:
        """Reload on each new description, until the node leaves."""
        while not self._peers.own.leaving:
            if self._peers.wait(self._has_news, _PATIENCE):
                before, self._used = self._used, self._latest
                # The state publisher's own URDF only echoes the running model, and has less in it.
                is_echo = any(other.publishes_description for other in self._peers.statuses())
                if before is not None and not is_echo:
                    # The reload has logged the cause.
                    with suppress(BodyToolsError):
                        reloads.reload(self._choose)

    def _choose(self, running: PinnedModel) -> ModelSource | None:
        """Decline if another node that hears the topic has done the reload already."""
        source = ModelSource("", self._latest or "")
        return None if (running.model_file, running.robot_description) == source[:2] else source

    def _has_news(self) -> bool:
        return self._latest != self._used

    def _hear(self, message: String) -> None:
        self._latest = message.data
