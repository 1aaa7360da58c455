"""Interactive markers by which to drag the displayed pose in RViz."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion
from interactive_markers import InteractiveMarkerServer, MenuHandler
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    Marker,
)

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, inverse, quaternion_from_rotation, transform
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.node.model_node import LATCHED, ModelNode
from body_tools.ros.rviz.displayed_pose import DisplayedPose
from body_tools.ros.rviz.rviz_config import DISPLAY_WORLD, HANDLES
from body_tools.ros.rviz.shape_markers import new_marker
from body_tools.ros.tf.tf_plan import Edge
from body_tools.ros.wire.conversions import pose_message, transform_of
from body_tools.ros.wire.tf_codec import pack_transforms

ZMP_MARK = "ZMP mark"

_PERIOD = 0.1
_BALL, _MARK = (1.0, 0.75, 0.1, 0.6), (0.1, 0.9, 0.3, 0.9)
# A control acts along its own X axis. These turn that onto each of the world's.
_HALF = 0.5**0.5
_AXES = {"x": Quaternion(), "y": Quaternion(z=_HALF, w=_HALF), "z": Quaternion(y=_HALF, w=_HALF)}


class Handles:
    """Shows handles while the node publishes the pose, and none while a driver does.

    The marker server is not safe for threads, so only callbacks of the node's default group touch it.

    Args:
        node: The node that publishes the pose.
        current: Returns the pose, which is a new one after a reload.
        is_silent: Returns whether the node leaves the joint states to another.
    """

    def __init__(
        self, node: ModelNode[Any], current: Callable[[], DisplayedPose | None], is_silent: Callable[[], bool]
    ) -> None:
        self._node, self._current, self._is_silent = node, current, is_silent
        self._frame = node.frame_prefix + DISPLAY_WORLD
        # With the server's own depth of 1, a drag's last event could push out a click on the menu.
        self._server = InteractiveMarkerServer(node, HANDLES, feedback_sub_qos=QoSProfile(depth=20))
        self._tf_static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._shown: DisplayedPose | None = None
        self._placed: tuple[str, bytes] | None = None
        self._menu = MenuHandler()
        node.create_timer(_PERIOD, self._keep_up, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def prepare(self, body: Body) -> DisplayedPose:
        """Return the pose to show of a new model. This may read its meshes, to find its hands and feet."""
        return DisplayedPose(body)

    def close(self) -> None:
        self._server.shutdown()

    def _keep_up(self) -> None:
        """Follow a reload, and a driver that comes or goes."""
        if (pose := self._current()) is None:
            return
        self._place_world(pose)
        wanted = None if self._is_silent() else pose
        if wanted is not self._shown:
            self._server.clear()
            self._server.applyChanges()
            self._shown, self._menu = wanted, MenuHandler()
            if wanted:
                wanted.release()
                for submenu, entries in wanted.menu.items():
                    parent = self._menu.insert(submenu, callback=self._on_feedback)
                    for entry in entries:
                        choice = partial(self._on_feedback, choice=(submenu, entry))
                        self._menu.insert(entry, parent=parent, callback=choice)
                self._show(wanted, "")
                self._server.applyChanges()

    def _place_world(self, pose: DisplayedPose) -> None:
        """The world hangs below the robot in TF, so that the root stays free to have a parent of its own."""
        base = floating_parts(pose.body).base
        T_base_world = inverse(pose.now.link_pose(base))
        if self._placed != (base, T_base_world.tobytes()):
            self._placed = base, T_base_world.tobytes()
            place = T_base_world[:3, 3].tolist(), quaternion_from_rotation(T_base_world[:3, :3]).tolist()
            edge = Edge(self._node.frame_prefix + base, self._frame, *place)
            self._tf_static.publish(pack_transforms([edge], self._node.now()))

    def _on_feedback(
        self, feedback: InteractiveMarkerFeedback, choice: tuple[str, str] | None = None
    ) -> None:
        """The server sends the changes once this returns."""
        pose, name, event = self._shown, feedback.marker_name, feedback.event_type
        if pose is None or self._is_silent():
            return
        try:
            if choice:
                pose.choose(*choice)
            elif event == feedback.POSE_UPDATE:
                self._move(pose, feedback)
                return
            elif event == feedback.MOUSE_UP:
                pose.release()
            else:
                return
        except Exception as error:
            pose.notice = self._node.explain(error)
        if pose.notice and self._node.may_warn(f"handle {name}", every=1.0):
            self._node.get_logger().warning(f"{name}: {pose.notice}")
        self._place_world(pose)
        self._show(pose, name)

    def _move(self, pose: DisplayedPose, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.header.frame_id not in ("", self._frame):
            raise InputError(f"a handle's pose must be in '{self._frame}', not '{feedback.header.frame_id}'")
        T_world_handle = transform_of(feedback.pose, "the handle's pose")
        if feedback.marker_name == ZMP_MARK:
            pose.zmp = T_world_handle[:3, 3]
        else:
            pose.drag(feedback.marker_name, T_world_handle)
            self._place_world(pose)
            for link in set(pose.links) - {feedback.marker_name}:
                self._server.setPose(link, pose_message(pose.now.link_pose(link)))

    def _show(self, pose: DisplayedPose, noticed: str) -> None:
        """Put each handle on its link, and the notice above the one that is named."""
        size = max(float(np.ptp(pose.body.fk(pose.body.standard_pose)[:, :3, 3], axis=0).max()) / 6, 0.02)
        markers = [self._handle(link, pose.now.link_pose(link), size) for link in pose.links]
        if pose.zmp is None:
            self._server.erase(ZMP_MARK)
        else:
            markers.append(self._mark(pose.zmp, size))
        for marker in markers:
            marker.description = pose.notice if marker.name == noticed else ""
            self._server.insert(marker, feedback_callback=self._on_feedback)
            self._menu.apply(self._server, marker.name)

    def _handle(self, link: str, T_world_link: Array, size: float) -> InteractiveMarker:
        """A ball that moves freely, and an arrow and a ring for each axis, which RViz draws by itself."""
        ball = _control("move", InteractiveMarkerControl.MOVE_3D, "x")
        ball.markers, ball.always_visible = (
            [new_marker("", "", 0, Marker.SPHERE, _BALL, (size / 2,) * 3)],
            True,
        )
        modes = {"move": InteractiveMarkerControl.MOVE_AXIS, "rotate": InteractiveMarkerControl.ROTATE_AXIS}
        axes = [_control(f"{verb}_{axis}", mode, axis) for verb, mode in modes.items() for axis in _AXES]
        return self._marker(link, T_world_link, size, [ball, *axes])

    def _mark(self, zmp: Array, size: float) -> InteractiveMarker:
        disc = _control("move", InteractiveMarkerControl.MOVE_PLANE, "z")
        sizes = size / 3, size / 3, size / 20
        disc.markers, disc.always_visible = [new_marker("", "", 0, Marker.CYLINDER, _MARK, sizes)], True
        return self._marker(ZMP_MARK, transform(zmp), size, [disc])

    def _marker(
        self, name: str, T_world_marker: Array, size: float, controls: list[InteractiveMarkerControl]
    ) -> InteractiveMarker:
        # With no stamp, RViz locks the marker to its frame and gives feedback in that frame.
        marker = InteractiveMarker(
            name=name, pose=pose_message(T_world_marker), scale=size, controls=controls
        )
        marker.header.frame_id = self._frame
        return marker


def _control(name: str, mode: int, axis: str) -> InteractiveMarkerControl:
    return InteractiveMarkerControl(
        name=name,
        orientation=_AXES[axis],
        orientation_mode=InteractiveMarkerControl.FIXED,
        interaction_mode=mode,
    )
