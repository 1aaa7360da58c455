"""The node body_pose_publisher: a pose as joint states, for display without a robot."""

from __future__ import annotations

import time

from sensor_msgs.msg import JointState

from body_tools.errors import InputError
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.node.running_model import Prepared
from body_tools.ros.node_table import POSE_PUBLISHER, TRACKER
from body_tools.ros.rviz.rviz_config import HANDLES_NEED, has_marker_server
from body_tools.ros.rviz.settings import PoseSettings
from body_tools.ros.wire.conversions import joint_state_message

# Long enough for discovery to show a driver that is running already.
_LISTEN_FIRST = 1.5


class PosePublisher(ModelNode[PoseSettings]):
    def __init__(self, dispatcher: Dispatcher, model_argument: str) -> None:
        super().__init__(POSE_PUBLISHER, PoseSettings, dispatcher, model_argument)
        self._handles = None
        if self.settings.handles:
            if not has_marker_server():
                raise InputError(HANDLES_NEED)
            from body_tools.ros.rviz.handles import Handles

            self._handles = Handles(self, lambda: self._model[1], self._is_silent)
        self.load_first_model()
        self._publisher = self.create_publisher(JointState, "joint_states", 10)
        self._silent_until = time.monotonic() + _LISTEN_FIRST
        self._last_stamp = 0
        dispatcher.every(1 / self.settings.rate, self._publish)
        dispatcher.every(1.0, self.publish_diagnostics)

    def destroy_node(self) -> None:
        if self._handles:
            self._handles.close()
        super().destroy_node()

    def prepare_model(self, model: PinnedModel) -> Prepared:
        body = model.body
        pose = self._handles.prepare(body) if self._handles else None

        def commit() -> None:
            self._model = body, pose

        # The state publisher logs the first model's warnings; a second copy would only be noise.
        return Prepared(commit, body.warnings if self.peers.own.version.token else ())

    def _is_silent(self) -> bool:
        topic = self._publisher.topic_name
        if self.count_publishers(topic) > 1:
            cause = f"another node publishes {topic}"
        elif self.peers.statuses(TRACKER):
            cause = f"{TRACKER.name} would take a displayed pose on {topic} for the robot's"
        else:
            return time.monotonic() < self._silent_until
        if self.may_warn("silent", every=30.0):
            self.get_logger().warning(f"{cause}, so this node stays silent")
        return True

    def _publish(self) -> None:
        stamp, (body, pose) = self.now(), self._model
        if not self._is_silent() and stamp != self._last_stamp:
            self._last_stamp = stamp
            self._publisher.publish(
                joint_state_message(body, pose.now.q if pose else body.standard_pose, stamp)
            )
