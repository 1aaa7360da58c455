"""The latched marker topics: the body's geometry, and its standard pose as a ghost."""

from __future__ import annotations

from visualization_msgs.msg import Marker, MarkerArray

from body_tools.model.body import Body
from body_tools.ros.node.model_node import LATCHED, ModelNode
from body_tools.ros.rviz.shape_markers import MarkerRenderer, Rgba
from body_tools.scene import ResourceManager


class GeometryMarkers:
    """The message is made when the first subscriber appears, since that reads every mesh."""

    def __init__(self, node: ModelNode, topic: str, frame_prefix: str, color: Rgba | None = None) -> None:
        self._node, self._topic, self._prefix, self._color = node, topic, frame_prefix, color
        self._publisher = node.create_publisher(MarkerArray, topic, LATCHED)
        self._shown: Body | None = None

    def publish(self, body: Body) -> None:
        if body is self._shown:
            return
        markers = [Marker(action=Marker.DELETEALL)]
        if self._publisher.get_subscription_count():
            self._shown = body
            self._publisher.publish(MarkerArray(markers=markers + self._draw(body)))
        elif self._shown is not None:
            # A late subscriber must not see the model that was replaced.
            self._shown = None
            self._publisher.publish(MarkerArray(markers=markers))

    def _draw(self, body: Body) -> list[Marker]:
        resources = ResourceManager(skip_unreadable=True)
        tree = body.scene_tree()
        tree.set_resource_manager(resources)
        renderer = MarkerRenderer(self._prefix, self._topic, resources, self._color)
        tree.draw(renderer)
        markers = renderer.make_markers()
        for warning in resources.warnings:
            self._node.get_logger().warning(f"{self._topic}: {warning}")
        return markers
