"""The one table of the nodes that exist. It imports nothing, so that any part may read it."""

from __future__ import annotations

from typing import NamedTuple


class NodeKind(NamedTuple):
    """One of our programs.

    Attributes:
        name: The name of the program, and the default name of its node.
        node_class: Its `ModelNode`, as `module:Class` below `body_tools.ros`.
        settings_class: The class of its parameters, likewise.
        optional: Whether `serve` and the launch files start it only when they are asked to.
    """

    name: str
    node_class: str
    settings_class: str
    optional: bool = False


STATE_PUBLISHER = NodeKind(
    "body_state_publisher", "tf.state_publisher:StatePublisher", "tf.settings:PublisherSettings"
)
QUERY_SERVER = NodeKind(
    "body_query_server", "services.query_server:QueryServer", "services.settings:ServerSettings"
)
POSE_PUBLISHER = NodeKind(
    "body_pose_publisher", "rviz.pose_publisher:PosePublisher", "rviz.settings:PoseSettings", optional=True
)
TRACKER = NodeKind(
    "body_tracker", "tracking.tracker_node:TrackerNode", "tracking.settings:TrackerSettings", optional=True
)

NODES = (STATE_PUBLISHER, QUERY_SERVER, POSE_PUBLISHER, TRACKER)
USUAL_NODES = tuple(kind for kind in NODES if not kind.optional)
